"""Probabilistic Incremental Program Evolution (Sałustowicz and Schmidhuber, 1997)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from estima._core.errors import SettingError, real_number, whole_number
from estima._core.protocols import Sweep
from estima.algorithms.base import Algorithm
from estima.algorithms.textbook.plain_rule import PlainRule
from estima.models.tree.prototype_tree import PrototypeTree
from estima.run.context import Context
from estima.spaces import Programs, Space
from estima.sweeps.batch import Batch

POPULATION = 10
MOST_NUMBERS = 10**8
"""In the positions that one generation may create."""


class Scored(NamedTuple):
    cost: float
    size: int
    row: np.ndarray


@dataclass(frozen=True)
class PIPE(Algorithm, PlainRule):
    """Sample a prototype tree, adapt it towards the best program, mutate it and prune it.

    The settings are, in order, the paper's PS, P_T, P_el, lr, ε, c, P_M, mr, T_R and T_P.
    The population defaults to 10, or to the batch size if that is larger. The defaults are the
    published rule, so `textbook=True` only keeps the population at 10.
    """

    kinds = ("programs",)
    has_generations = True
    population: int | None = None
    terminal_probability: float = 0.8
    elitist_probability: float = 0.01
    learning_rate: float = 0.01
    epsilon: float = 1.0
    step: float = 0.1
    mutation_probability: float = 0.4
    mutation_rate: float = 0.4
    constant_threshold: float = 0.3
    prune_threshold: float = 0.999999

    def __post_init__(self) -> None:
        if self.population is not None:
            object.__setattr__(self, "population", whole_number("population", self.population, 1))
        for name in ("terminal_probability", "learning_rate", "step"):
            real_number(name, getattr(self, name), 1e-6, 1)
        for name in ("mutation_probability", "mutation_rate", "constant_threshold"):
            real_number(name, getattr(self, name), 0, 1)
        real_number("elitist_probability", self.elitist_probability, 0, 0.99)
        real_number("prune_threshold", self.prune_threshold, 0.5, 1)
        real_number("epsilon", self.epsilon, 0, 1e300, above=True)
        self.take_plain_rule(population=self.population or POPULATION)

    def check(self, space: Space) -> None:
        super().check(space)
        programs = cast(Programs, space)
        most = max(10, MOST_NUMBERS // (programs.max_size * len(programs.arities)))
        if (self.population or 0) > most:
            raise SettingError(f"population must be at most {most:,} on {space}")

    def search(self, context: Context) -> Iterator[Sweep]:
        context.model = tree = PrototypeTree(
            cast(Programs, context.space),
            self.terminal_probability,
            self.constant_threshold,
            context.rng,
        )
        elite = None
        while True:
            if context.inbox:
                batch = context.take_inbox()
            elif elite is not None and context.rng.random() < self.elitist_probability:
                self._learn(tree, elite, elite, mutation_probability=0)
                continue
            else:
                batch = Batch.of(tree.grow(self.population or max(POPULATION, context.lanes)))
                yield batch
            best, place = _best(batch)
            if elite is None or (best.cost, best.size) < (elite.cost, elite.size):
                elite = best
            if best.cost < math.inf:  # failures teach nothing
                update = partial(self._learn, tree, best, elite, self.mutation_probability)
                context.learn(tree, batch, np.array([place]), update)

    def _learn(
        self, tree: PrototypeTree, program: Scored, elite: Scored, mutation_probability: float
    ) -> None:
        tree.learn(
            program.row,
            self.learning_rate * merit(program.cost, elite.cost, self.epsilon),
            self.step * self.learning_rate,
            mutation_probability=mutation_probability,
            mutation_rate=self.mutation_rate,
            prune_threshold=self.prune_threshold,
        )


def merit(cost: float, elite: float, epsilon: float) -> float:
    """(ε + elite)/(ε + cost). Below zero, both costs are shifted so that the elite's is |elite|."""
    if math.isinf(cost) or math.isinf(elite):
        return float(cost == -math.inf)
    return 1 / (1 + (cost / 2 - elite / 2) / (epsilon / 2 + abs(elite) / 2))


def _best(batch: Batch) -> tuple[Scored, int]:
    """With its index. Fewer nodes break ties."""
    sizes = (batch.trial[:, : batch.trial.shape[1] // 2] >= 0).sum(axis=1)
    index = np.lexsort((sizes, batch.cost))[0]
    return Scored(float(batch.cost[index]), int(sizes[index]), batch.trial[index]), index
