"""The search for formulas: a population of sums of terms, and linkage learned from its terms."""

import math
from collections.abc import Iterator

import numpy as np

from estima._core.random import lane_states
from estima.formulas.mixing import Pool, improve
from estima.formulas.prototype import EMPTY, NODES, random_terms, symbols_of
from estima.formulas.table import Table
from estima.models.discrete.linkage_tree import LinkageTree
from estima.spaces.programs.functions import MULTIPLY

SEARCH_ROWS = 2_048
POPULATION = 64
PATIENCE = 2
"""Generations without progress after which a formula starts again."""
MOST_TERMS = 32
CELLS_A_TURN = 4_096
"""Formulas times rows between two pauses."""


class FormulaSearch:
    """Each formula has its own size limit, so that the population covers the whole front."""

    def __init__(
        self, table: Table, max_size: int, budget: float, rng: np.random.Generator
    ) -> None:
        self.max_size, self.rng = max_size, rng
        slots = min(max_size // 4, MOST_TERMS)
        self.bench = table.bench(SEARCH_ROWS, slots)
        self.bench.evaluations[1] = min(budget, 2**62)
        self.formulas = np.full((POPULATION, slots, 2, NODES), EMPTY, np.float64)
        self.costs, self.stalls = np.full(POPULATION, math.inf), np.zeros(POPULATION, np.int64)
        # Products build powers and interactions, and so are drawn more often.
        operations = table.operations + [MULTIPLY] * 2 * (MULTIPLY in table.operations)
        self.pool = Pool(
            donors=np.empty((0, 2, NODES)),
            groups=np.empty(0, np.int64),
            operations=np.array(operations),
            random=lane_states(rng, 1),
            scratch=np.zeros((2, 2, NODES)),
            places=np.zeros(NODES, np.int64),
            best=np.full((max_size + 1, slots, 2, NODES), EMPTY, np.float64),
            best_costs=np.full(max_size + 1, math.inf),
            best_errors=np.full(max_size + 1, math.inf),
        )
        self.limits = self._draw_limits(POPULATION)

    @property
    def evaluations(self) -> int:
        return int(self.bench.evaluations[0])

    @property
    def error(self) -> float:
        """The least mean squared error so far, as a share of the target's variance."""
        return min(1.0, float(self.pool.best_errors.min()))

    def best(self) -> np.ndarray:
        """The terms of the best formula of each size."""
        return self.pool.best[np.isfinite(self.pool.best_costs)]

    def turns(self) -> Iterator[None]:
        """Search without end, pausing every few milliseconds."""
        step = max(1, CELLS_A_TURN // (self.bench.basis.shape[1] + 256))
        while True:
            self._learn()
            before = self.costs.copy()
            for start in range(0, POPULATION, step):
                part = slice(start, start + step)
                formulas, limits = self.formulas[part], self.limits[part]
                improve(self.bench, self.pool, formulas, limits, self.costs[part])
                yield
            self.stalls = np.where(self.costs < before - 0.5, 0, self.stalls + 1)
            self._restart(np.flatnonzero(self.stalls >= PATIENCE))

    def _learn(self) -> None:
        """Terms can stand in any order, so all of them share one prototype tree."""
        terms = np.concatenate([self.formulas, self.best()]).reshape(-1, 2, NODES)
        terms = terms[terms[:, 0, 0] != EMPTY]
        fresh = random_terms(
            max(len(terms), 2 * POPULATION), self.pool.operations, self.bench.columns, self.rng
        )
        tree = LinkageTree(conditional=False)
        tree.fit(symbols_of(terms if len(terms) >= POPULATION // 2 else fresh), self.rng)
        sums = np.append(0, np.cumsum(1 << tree.variables))
        groups = np.union1d(sums[tree.spans[:, 1]] - sums[tree.spans[:, 0]], 1 << np.arange(NODES))
        self.pool = self.pool._replace(
            donors=np.concatenate([terms, fresh]), groups=self.rng.permutation(groups)
        )

    def _restart(self, stalled: np.ndarray) -> None:
        """Start from nothing, or from one of the best formulas less some of its terms."""
        rng, count = self.rng, len(stalled)
        self.limits[stalled] = self._draw_limits(count)
        self.costs[stalled], self.stalls[stalled] = math.inf, 0
        parents = rng.integers(self.limits[stalled] * 2 // 3, self.limits[stalled] + 1)
        self.formulas[stalled] = self.pool.best[parents]
        loss = np.where(rng.random((count, 1)) < 0.5, 1.0, 0.35)
        which, slots = np.nonzero(rng.random((count, self.formulas.shape[1])) < loss)
        self.formulas[stalled[which], slots, 0, 0] = EMPTY

    def _draw_limits(self, count: int) -> np.ndarray:
        """A third may be as large as allowed. After an exact fit, only smaller ones matter."""
        largest = self.max_size
        if self.error <= self.bench.floor:
            largest = int(np.argmax(self.pool.best_errors <= self.bench.floor))
        return np.minimum(self.rng.integers(5, largest * 3 // 2 + 1, count), largest)
