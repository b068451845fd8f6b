"""Distributions with a component for each stretch of the front."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from estima._core.random import Seed
from estima.algorithms.searches.pareto import moves
from estima.algorithms.searches.pareto.moves import Draw, Pool
from estima.algorithms.searches.pareto.ranking import Ranked
from estima.models.discrete.linkage_tree import LinkageTree
from estima.spaces import Named, Space

CLUSTER_SIZE = 20
"""The rows that a move learns from. More give a steadier shape, but a less local one."""
MEMORY = 0.9
"""How much of a move's record is left after a generation."""
EVEN_SHARE = 0.2
"""The part of the samples that is shared evenly among the moves, however they have fared."""
TRAIL_RATE = 0.2
"""The trail closes this share of its gap to the mean in each generation."""
TREE_PERIOD, VARIABLES_A_PERIOD = 2, 50
"""Linkage is slow to learn, so a tree lasts so many generations, and one more for so many
variables.
"""
LEAST_GAIN = 1e-3
"""Keeps the shares defined while no move gains."""


class FrontMixture:
    """A component for each row of the population: that row, varied by what its cluster holds.

    A cluster is the rows with the most similar costs. Each move varies one part of the space, and
    is used as often as its samples have lately been selected.
    """

    def __init__(self, space: Space) -> None:
        self.space, self._fits = space, 0
        whole = [(space, np.arange(space.width))]
        parts = space.groups() if isinstance(space, Named) and space.kind == "composite" else whole
        self._columns = [columns for _, columns in parts]
        self._pools = [Pool(part, np.empty(0)) for part, _ in parts]
        self._moves = [
            (index, move)
            for index, (part, _) in enumerate(parts)
            for move in moves.MOVES.get(part.kind, (moves.afresh,))
        ]
        self._gains, self._uses = np.ones((2, len(self._moves)))

    def fit(self, population: Ranked, rng: np.random.Generator) -> None:
        self.population = population
        for pool, columns in zip(self._pools, self._columns, strict=True):
            part = pool.space
            pool.rows = part.to_model(population.rows[:, columns].astype(part.dtype))
            mean = pool.rows.mean(axis=0)
            pool.trail = (
                mean if pool.trail is None else pool.trail + TRAIL_RATE * (mean - pool.trail)
            )
            if (
                moves.MOVES.get(part.kind) is moves.CODES
                and part.width <= moves.MOST_LINKED_VARIABLES
                and part.cardinalities.max() <= moves.MOST_LINKED_CHOICES
                and self._fits % (TREE_PERIOD + part.width // VARIABLES_A_PERIOD) == 0
            ):
                pool.tree = LinkageTree(conditional=False).fit(pool.rows, rng)
        self._fits += 1

    def reward(self, used: np.ndarray, gains: np.ndarray) -> None:
        self._uses = MEMORY * self._uses + np.bincount(used, minlength=len(self._moves))
        self._gains = MEMORY * self._gains + np.bincount(used, gains, len(self._moves))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Rows of the space, and the move that made each."""
        rates = (self._gains + LEAST_GAIN) / (self._uses + 1)
        shares = (1 - EVEN_SHARE) * rates / rates.sum() + EVEN_SHARE / len(rates)
        used = rng.choice(len(shares), count, p=shares)
        # The cube favours the first rows: the ends of the front, then those that fill it best.
        parents = (len(self.population.rows) * rng.random(count) ** 3).astype(np.intp)
        rows = self.population.rows[parents]
        clusters = self.population.nearest(parents, CLUSTER_SIZE)
        for number in np.unique(used):
            (index, move), lanes = self._moves[number], np.flatnonzero(used == number)
            pool = self._pools[index]
            samples = move(Draw(pool, parents[lanes], clusters[lanes], rng))
            rows[lanes[:, None], self._columns[index]] = pool.space.from_model(samples)
        return rows, used

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        return self.space.to_model(self.draw(count, np.random.default_rng(rng))[0])


@dataclass
class ClusterModels:
    """An even mixture of `models`, one for each cluster along the front."""

    models: list[Any]

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        rng = np.random.default_rng(rng)
        counts = np.bincount(rng.integers(len(self.models), size=max(count, 1)))
        parts = [self.models[i].sample(int(counts[i]), rng) for i in np.flatnonzero(counts)]
        return rng.permutation(np.concatenate(parts))[:count]
