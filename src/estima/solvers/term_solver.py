"""Minimises a sum of terms: exactly where its graph is narrow, by local search elsewhere."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from estima.solvers.base import MOST_WORK, Solver
from estima.solvers.term_elimination import eliminate
from estima.solvers.term_walk import Walk, advance
from estima.solvers.terms import Terms
from estima.spaces.discrete import Codes

SMALL_TABLE, LARGE_TABLE = 2**16, 2**22
TURNS_BEFORE_LARGE_TABLES = 5
MOST_FACTORS_TO_ELIMINATE = 500_000
"""Planning an elimination takes up to a kilobyte for each."""


class TermSolver(Solver):
    """`cost` is the value of `terms` at `row`, and is never worse than at `start`."""

    def __init__(
        self, terms: Terms, rng: np.random.Generator, start: np.ndarray | None = None
    ) -> None:
        self.terms, self._rng = terms, rng
        self._space = space = Codes(terms.cardinalities)
        self.row = space.sample(1, rng)[0] if start is None else space.encode(start).copy()
        self.cost = terms(self.row)
        self._lowest = terms.extremes()[0]
        # A variable in no term keeps its start.
        self._solved = np.bincount(terms.factors.variables, minlength=space.width) == 0
        self._exact_row = self.row.copy()
        # Beyond the processor's caches, a unit of work takes several times as long.
        self._most_work = MOST_WORK // min(1 + len(terms.factors.variables) // 100_000, 8)
        self._exact, self._search = self._eliminate(), self._walk()
        self.offer(self.row)

    def offer(self, row: np.ndarray) -> None:
        """Keep `row`, with the solved components put right, unless it is worse."""
        row = np.where(self._solved, self._exact_row, row).astype(self._space.dtype)
        entries = self.terms.factors.entries[self.terms.positions(row)]
        if (cost := self.terms.constant + float(entries.sum())) <= self.cost:
            self.row, self.cost = row, cost
        self.proven |= bool(self._solved.all() or (entries == self._lowest).all())

    def _eliminate(self) -> Iterator[int]:
        if len(self.terms) > MOST_FACTORS_TO_ELIMINATE:
            return
        for largest in (SMALL_TABLE, LARGE_TABLE):
            yield from eliminate(self.terms, largest, self._exact_row, self._solved)
            self.offer(self.row)
            # Large tables are slow, so the search has some turns first.
            yield from [MOST_WORK] * TURNS_BEFORE_LARGE_TABLES

    def _walk(self) -> Iterator[int]:
        """Ever longer runs of annealing and of weighting. The better of the two gets more work."""
        walk = Walk.on(self.terms, self._rng)
        # Barely above zero: a plain descent. The rises around its end give the scale of the costs.
        yield from self._run(walk, self.row, 8, 1e-300, 1e-300)
        sweeps, lead = 16.0, 0
        while True:
            rises = walk.rises(np.flatnonzero(~self._solved))
            hot, cold = _temperatures(rises, self._rng)
            length = math.ceil(sweeps / 2 ** max(-lead, 0))
            annealed = yield from self._run(walk, self.row, length, hot, cold)
            length = math.ceil(sweeps / 2 ** max(lead, 0))
            weighted = yield from self._run(walk, self._restart(), length, 0, 0)
            lead = min(max(lead + (annealed < weighted) - (annealed > weighted), -3), 5)
            sweeps *= 1.2
            yield from self._run(walk, self.row, 1, 1e-300, 1e-300)

    def _restart(self) -> np.ndarray:
        return np.where(self._solved, self.row, self._space.sample(1, self._rng)[0])

    def _run(
        self, walk: Walk, row: np.ndarray, sweeps: int, hot: float, cold: float
    ) -> Generator[int, None, float]:
        """Returns the lowest cost of the run's second half, which its start does not flatter."""
        movable = np.flatnonzero(~self._solved)
        walk.begin(self.terms, row, sweeps, hot, cold)
        state, offered, late = walk.state[0], 0.0, math.inf
        start = self.terms(row)
        overhead = 50_000 + 15 * len(walk.variables)
        yield overhead
        for left in (sweeps // 2, sweeps - sweeps // 2):
            state["sweeps"] = left
            while state["sweeps"]:
                work = advance(walk, movable, self._quota // 4)
                if (late := min(state["cost"], state["best"])) < offered:
                    offered, work = late, work + overhead
                    self.offer(walk.row if state["cost"] < state["best"] else walk.best_row)
                yield work
            state["best"] = math.inf
        return start + float(late)


def _temperatures(rises: np.ndarray, rng: np.random.Generator) -> tuple[float, float]:
    """Hot enough to leave a local minimum with these rises, and cold enough to freeze."""
    rises = np.sort(rises[rises > 1e-13 * rises.max()])
    if not len(rises):
        return 1.0, 0.1
    # Rises may differ by orders of magnitude, as with hard clauses, so runs vary in their heat.
    typical = rises[int(len(rises) * rng.uniform(0.3, 0.9))]
    return 0.5 * float(typical), 0.12 * float(rises[len(rises) // 20])
