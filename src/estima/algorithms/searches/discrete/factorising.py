"""Learn the objective as a sum of small terms, and optimise that sum for free."""

import math
from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import effort, evaluations_left, has_start
from estima.algorithms.searches.discrete.additivity import judge
from estima.algorithms.searches.discrete.group import OnChoices
from estima.algorithms.searches.discrete.probing import Prober
from estima.algorithms.searches.guided.search import lead
from estima.parts.layout import Layout
from estima.run.context import Context
from estima.solvers.term_solver import TermSolver
from estima.surrogates.polynomial import Polynomial
from estima.sweeps.climb import Climb
from estima.sweeps.lockstep import Routine, lockstep

CUBES = 10
"""The test for a sum tries so many triples of changes, at eight rows each."""
FIRST_PASS, PROMISING, COSTLY, UNLIKELY = 1e3, 200.0, 0.2, 0.02
"""Claims: all evaluations, nearly all, a small share, and a trickle."""
CHEAP_SEARCH, LONG_SEARCH = 3.5, 6.0
"""A sum of few terms is found within about so many times m·ln m evaluations, for m single changes.
One that looks like taking longer is as quickly solved by the others."""
HIGH_ORDER = 7
"""Terms this large mostly come from a hierarchy or a curved scale, and then never end."""
DENSE = 2.5
"""Where probes of so few changes fail, only a sum of pairs can be learned."""
IDLE_SOLVES = 12
"""After so many rounds of the solver without a gain, its claim falls to `IDLE_CLAIM` over their
number.
"""
IDLE_CLAIM = 0.01
"""Solving costs few evaluations but much time, so the other searches get thousands in between."""
CHANGES_A_TURN = 256
"""About so many single changes are measured before another search may have a turn."""
SOLVING_GROWTH = 1.5
"""The sum is solved again whenever the turns have grown by this factor, which bounds the time."""
SMOOTHING_TURNS = 3
"""The size of the probes is averaged over about so many turns."""
STEEPNESS = 32
"""Makes the claim almost a step, from `PROMISING` to `COSTLY`, where the search becomes long."""


class Factorising(OnChoices):
    """It gets priority while that looks cheap, since it ends the search where it succeeds."""

    bonus = 0  # gains on the way say nothing of how far the end is

    def __init__(self, context: Context, layout: Layout) -> None:
        super().__init__(context, layout)
        self.weight = FIRST_PASS
        self.prober: Prober | None = None
        self.polynomial: Polynomial | None = None
        """Set once every single change is in it."""
        self._recalling = bool(self.inner.prior and self.inner.prior.groups)
        self._climbs = True
        self._solver: TermSolver | None = None
        self._probe_size = math.sqrt(len(self.columns))
        self._turns = self._all_turns()

    @property
    def exact(self) -> bool:
        return bool(self.prober and self.prober.finished and not self.prober.failed)

    @property
    def found_a_hierarchy(self) -> bool:
        """Nearly every variable interacts with some others, in ever larger groups."""
        prober = self.prober
        if not prober or prober.largest_order < HIGH_ORDER or prober.probe_size <= DENSE:
            return False
        return 2 * sum(map(bool, prober.neighbours.values())) > len(self.columns)

    @property
    def under_way(self) -> bool:
        return self.weight > UNLIKELY and self.prober is not None

    def claim(self) -> float:
        context, changes = self.context, self.changes
        if self.spent or self._recalling:
            return self.weight * has_start(context)
        # It begins where it can finish, or where its one pass is all that the run can afford.
        search = CHEAP_SEARCH * changes * math.log(changes + 1)
        left, first = evaluations_left(context), lead(context, self.layout)
        affordable = left > search or (first < len(self.columns) and changes < left)
        due = effort(context) >= min(first, 2 * changes) and context.record.counts.best < math.inf
        return self.weight * (affordable and due)

    def work(self) -> Iterator[Sweep]:
        climbs, self._climbs = self._climbs, False
        if climbs and self.inner.lanes == 1:
            # Around a local optimum, a sum has the fewest terms. One pass solves a separable one.
            rows, costs = self.cells[None].copy(), np.array([self.cost])
            yield Climb.of(rows, costs, self.inner.space, self.context.rng)
            self.offer(rows, costs)
        elif routines := next(self._turns, None):
            yield from lockstep(routines)
        else:
            self.weight = 0

    def _all_turns(self) -> Iterator[list[Routine]]:
        context, changes = self.inner, self.changes
        yield [self._test_additivity()]
        if not (prober := self.prober):
            return
        n = context.space.width
        step = max(1, CHANGES_A_TURN * n // changes)
        for start in range(0, n, step):
            yield [prober.measure([(variable,) for variable in range(n)[start : start + step]])]
        turns = solve_at = 0
        self.polynomial = None if prober.failed else prober.polynomial
        if context.prior and context.prior.groups and not prober.failed:
            yield [prober.recall(context.prior.groups, context.lanes)]
        while not prober.failed:
            if turns >= solve_at or prober.finished:
                solve_at = int(SOLVING_GROWTH * turns) + 1
                yield [self._optimise(prober)]
                if prober.finished:
                    break
            end = context.proposals + changes
            yield [self._probe(prober, end) for _ in range(context.lanes)]
            turns += 1
            self.weight = self._worth(prober)
        if not prober.failed:
            yield from self._solve_on()

    def _worth(self, prober: Prober) -> float:
        """Its claim, by what the whole search now seems to cost."""
        n, pairs = len(self.columns), sum(map(len, prober.neighbours.values())) / 2
        self._probe_size += (min(prober.probe_size, n) - self._probe_size) / SMOOTHING_TURNS
        # Probes of this size fail half of the time, which tells how many pairs are missing.
        missing = math.log(2) * (n / self._probe_size) ** 2
        rest = missing * max(self.spent - 2 * self.changes, 0) / (pairs + 1)
        endless = prober.largest_order >= (HIGH_ORDER if self._probe_size > DENSE else 3)
        if endless or rest > evaluations_left(self.context):
            return UNLIKELY
        overrun = (self.spent + rest) / (LONG_SEARCH * self.changes * math.log(self.changes + 1))
        return max(COSTLY, PROMISING / (1 + min(overrun, 2) ** STEEPNESS))

    def _solve_on(self) -> Iterator[list[Routine]]:
        """A wide sum is not solved at once, and more work on it costs almost no evaluations."""
        idle = 0
        while self._solver and not self._solver.proven:
            before = self.cost
            yield [_evaluate(self._solver.improve())]
            idle = idle + 1 if self.cost == before else 0
            if idle >= IDLE_SOLVES:
                self.weight = IDLE_CLAIM / idle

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
