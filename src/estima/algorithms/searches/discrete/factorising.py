"""Learn the objective as a sum of small terms, and optimise that sum for free."""

import math
from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.parts.layout import Layout
from estima.algorithms.portfolio import best_so_far, effort, evaluations_left
from estima.algorithms.searches.discrete.additivity import judge
from estima.algorithms.searches.discrete.group import OnChoices
from estima.algorithms.searches.discrete.probing import Prober
from estima.algorithms.searches.guided.search import lead
from estima.run.context import Context
from estima.solvers.term_solver import TermSolver
from estima.surrogates.polynomial import Polynomial
from estima.sweeps.lockstep import Routine, lockstep

CUBES = 10
FIRST_PASS, PROMISING, COSTLY, UNLIKELY = 1e3, 50.0, 1.0, 0.1
"""Claims: all evaluations, nearly all, a fair share, and a trickle."""
CHEAP_SEARCH = 3.25
"""A sparse sum is found within about this many times m·ln m probes, for m single changes."""
HIGH_ORDER = 7
"""Terms this large mostly come from a hierarchy or a curved scale, and then never end."""
IDLE_SOLVES = 12


class Factorising(OnChoices):
    """It gets priority while that looks cheap, since it ends the search where it succeeds."""

    def __init__(self, context: Context, layout: Layout) -> None:
        super().__init__(context, layout)
        self.weight = FIRST_PASS
        self.prober: Prober | None = None
        self.polynomial: Polynomial | None = None
        """Set once every single change is in it."""
        self._recalling = bool(self.inner.prior and self.inner.prior.groups)
        self._solver: TermSolver | None = None
        self._turns = self._all_turns()

    @property
    def exact(self) -> bool:
        return bool(self.prober and self.prober.finished and not self.prober.failed)

    def claim(self) -> float:
        context, changes = self.context, self.changes
        if self.spent or self._recalling:
            return self.weight * bool(best_so_far(context))
        # It begins where it can finish, or where its one pass is all that the run can afford.
        search = CHEAP_SEARCH * changes * math.log(changes + 1)
        left, first = evaluations_left(context), lead(context, self.layout)
        affordable = left > 2 * search or (first < changes < 0.8 * left)
        due = effort(context) >= min(first, 2 * changes) and context.record.counts.best < math.inf
        return self.weight * (affordable and due)

    def work(self) -> Iterator[Sweep]:
        if routines := next(self._turns, None):
            yield from lockstep(routines)
        else:
            self.weight = 0

    def _all_turns(self) -> Iterator[list[Routine]]:
        context, changes = self.inner, self.changes
        yield [self._test_additivity()]
        if not (prober := self.prober):
            return
        n = context.space.width
        step = max(1, 256 * n // changes)
        for start in range(0, n, step):
            yield [prober.measure([(variable,) for variable in range(n)[start : start + step]])]
        turns = solve_at = 0
        self.polynomial = None if prober.failed else prober.polynomial
        if context.prior and self._recalling and not prober.failed:
            yield [prober.recall(context.prior.groups, context.lanes)]
        while not prober.failed:
            if turns >= solve_at or prober.finished:
                solve_at = int(1.5 * turns) + 1
                yield [self._optimise(prober)]
                if prober.finished:
                    break
            end = context.proposals + changes
            yield [self._probe(prober, end) for _ in range(context.lanes)]
            turns += 1
            overrun = min(prober.probes / (CHEAP_SEARCH * changes * math.log(changes + 1)), 2)
            self.weight = max(COSTLY, PROMISING / (1 + overrun**12))
            if prober.largest_order >= HIGH_ORDER:
                self.weight = UNLIKELY
        if not prober.failed:
            yield from self._solve_on()

    def _solve_on(self) -> Iterator[list[Routine]]:
        """A wide sum is not solved at once, and more work on it costs almost no evaluations."""
        idle = 0
        while self._solver and not self._solver.proven:
            before = self.cost
            yield [_evaluate(self._solver.improve())]
            idle = idle + 1 if self.cost == before else 0
            if idle >= IDLE_SOLVES:  # it does cost time, so thousands of evaluations pass between
                self.weight = 0.01 / idle

    def _test_additivity(self) -> Routine[None]:
        space, rng, reference = self.inner.space, self.context.rng, self.cells
        rows = np.tile(reference, (CUBES, 2, 2, 2, 1))
        for cube in rows:
            for axis, variable in enumerate(rng.choice(space.width, 3, replace=False)):
                count = space.cardinalities[variable]
                value = (int(reference[variable]) + rng.integers(1, max(2, count))) % count
                np.moveaxis(cube, axis, 0)[1, ..., variable] = value
        cubes = (yield rows.reshape(-1, space.width)).reshape(-1, 2, 2, 2)
        if additivity := judge(cubes):
            constant = float(additivity.scale(cubes[0, 0, 0, 0]))
            polynomial = Polynomial(reference, space.cardinalities, constant)
            self.prober = Prober(polynomial, additivity, rng)

    def _probe(self, prober: Prober, end: int) -> Routine[None]:
        while self.context.proposals < end and not prober.finished:
            yield from prober.step()

    def _optimise(self, prober: Prober) -> Routine[None]:
        self._solver = TermSolver(prober.polynomial.terms(), self.context.rng, self.cells)
        yield from prober.explain(self._solver.improve())


def _evaluate(row: np.ndarray) -> Routine[None]:
    yield row[None].copy()
