"""Learn the objective as a sum of small terms, and optimise that sum for free."""

import math
from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Record, Search
from estima.algorithms.searches.discrete.additivity import judge
from estima.algorithms.searches.discrete.probing import Prober
from estima.run.context import Context
from estima.solvers.term_solver import TermSolver
from estima.surrogates.polynomial import Polynomial
from estima.sweeps.climb import single_changes
from estima.sweeps.lockstep import Routine, lockstep

CUBES = 10
PROMISING, COSTLY, UNLIKELY = 50.0, 1.0, 0.1
"""Weights: nearly all evaluations, a fair share, and a trickle."""
CHEAP_SEARCH = 3.25
"""A sparse sum is found within about this many times m·ln m probes, for m single changes."""
HIGH_ORDER = 7
"""Terms this large mostly come from a hierarchy or a curved scale, and then never end."""
IDLE_SOLVES = 12


class Factorising(Search):
    """It gets priority while that looks cheap, since it ends the search where it succeeds."""

    weight = PROMISING

    def __init__(self, context: Context, record: Record) -> None:
        super().__init__(context, record)
        self.prober: Prober | None = None
        self.polynomial: Polynomial | None = None
        """Set once every single change is in it."""
        self.recalling = bool(context.prior and context.prior.groups)
        """Until an earlier run's groups are measured and their sum is optimised."""
        self._solver: TermSolver | None = None
        self._turns = self._all_turns() if context.space.width > 3 else iter(())

    def turn(self) -> Iterator[Sweep]:
        if routines := next(self._turns, None):
            yield from self.record.watch(lockstep(routines))
        else:
            self.weight, self.recalling = 0, False

    def _all_turns(self) -> Iterator[list[Routine]]:
        context, changes = self.context, single_changes(self.context.space)
        yield [self._test_additivity()]
        if not (prober := self.prober):
            return
        n = context.space.width
        step = max(1, 256 * n // changes)
        for start in range(0, n, step):
            yield [prober.measure([(variable,) for variable in range(n)[start : start + step]])]
        turns = solve_at = 0
        self.polynomial = None if prober.failed else prober.polynomial
        if context.prior and self.recalling and not prober.failed:
            yield [prober.recall(context.prior.groups, context.lanes)]
        self.recalling = False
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
                self.weight, self.own_best = UNLIKELY, math.inf
        self.own_best = math.inf
        if not prober.failed:
            yield from self._solve_on()

    def _solve_on(self) -> Iterator[list[Routine]]:
        """A wide sum is not solved at once, and more work on it costs almost no evaluations."""
        idle = 0
        while self._solver and not self._solver.proven:
            before = self.record.cost
            yield [_evaluate(self._solver.improve())]
            idle = idle + 1 if self.record.cost == before else 0
            if idle >= IDLE_SOLVES:  # it does cost time, so thousands of evaluations pass between
                self.weight = 0.01 / idle

    def _test_additivity(self) -> Routine[None]:
        space, rng, reference = self.context.space, self.context.rng, self.record.row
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
        self._solver = TermSolver(prober.polynomial.terms(), self.context.rng, self.record.row)
        before = self.record.cost
        yield from prober.explain(self._solver.improve())
        if self.record.cost < before:
            self.own_best = self.record.cost


def _evaluate(row: np.ndarray) -> Routine[None]:
    yield row[None].copy()
