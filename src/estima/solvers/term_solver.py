"""Minimises a sum of terms: exactly where its graph is narrow, by local search elsewhere."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from estima.solvers.base import MOST_WORK, Solver
from estima.solvers.pair_walk import DENSE_SHARE, PairWalk
from estima.solvers.term_elimination import eliminate
from estima.solvers.term_walk import TIGHTENING, Walk
from estima.solvers.terms import Terms
from estima.spaces.discrete import Codes

SMALL_TABLE, LARGE_TABLE = 2**16, 2**22
TURNS_BEFORE_LARGE_TABLES = 5
MOST_FACTORS_TO_ELIMINATE = 500_000
"""Planning an elimination takes up to a kilobyte for each."""
DESCENT = 1e-300
"""A temperature barely above zero."""
FIRST_SWEEPS, GROWTH = 16, 1.2
MOST_REPAIR_SWEEPS, REPAIR_TIGHTENING = 200, 2.0
"""Mending one constraint often breaks a lighter one, so repairs come in long chains."""
REPAIR_SHARE = 0.04
"""Of a run's limit. Until it is repaired, a long anneal may have nothing to show."""
STEPS_IN_HAND = 3
"""The long anneal ends so many of its steps before the limit, since their times vary."""
CALLS_A_PIECE = 4
TIGHTENING_IN_A_RUN = 50
"""The logarithm of the growth of a constraint's weight, if it stayed broken for a whole run.
Weights that change slowly disturb the anneal least."""
EASED_SHARE = 0.8
"""Easing fades out over this share of the long anneal. While it lasts, some constraints are always
broken, and mending many in haste undoes the anneal."""
CALL_WORK, WORK_TO_EVALUATE_A_MEMBER = 50_000, 15
"""What the Python around a call of the walk costs."""
MEMBERS_IN_CACHE, MOST_SLOWNESS = 100_000, 8
"""Beyond the processor's caches, a unit of work takes several times as long."""
ROUNDING, OUTLIER, SMALL_RISE = 1e-13, 10, 0.05
"""Among rises: a share of the largest that is none, a multiple of the median, and a quantile."""
LEADS = -3, 2
"""Each short run that annealing or weighting wins halves the other's length, within these."""
SHORT_RUNS = 0.08
"""The share of a run's limit that short runs get, before one long anneal takes the rest."""
ENOUGH_HITS = 3
"""Short runs go on instead if they have ended at the best cost so often: they are long enough."""
HEAT, HEAT_RANGE, CHILL = 0.3, 2.0, 0.1
"""Shares of the rises around a local minimum. Spin glasses freeze at about 0.3 of their mean, and
short runs vary that by up to this factor. Runs end at a share of a small rise."""


class TermSolver(Solver):
    """`cost` is the value of `terms` at `row`, and is never worse than at `start`."""

    def __init__(
        self, terms: Terms, rng: np.random.Generator, start: np.ndarray | None = None
    ) -> None:
        self.terms, self._rng = terms, rng
        self._space = space = Codes(terms.cardinalities)
        self.row = space.sample(1, rng)[0] if start is None else space.encode(start).copy()
        self.cost, self._lowest = math.inf, terms.extremes()[0]
        degrees = np.bincount(terms.factors.variables, minlength=space.width)
        self._solved, self._exact_row = degrees == 0, self.row.copy()  # these keep their start
        self._walk = (PairWalk if PairWalk.suits(terms) else Walk).on(terms, rng)
        self._weighs = isinstance(self._walk, Walk)
        members = len(terms.factors.variables)
        slowness = min(1 + members // MEMBERS_IN_CACHE, MOST_SLOWNESS) if self._weighs else 1
        self._most_work = MOST_WORK // slowness
        self._overhead = CALL_WORK + WORK_TO_EVALUATE_A_MEMBER * members
        self._dense = bool(degrees.mean() > DENSE_SHARE * space.width)
        too_dense = (
            not self._weighs
            and degrees[degrees > 0].min(initial=len(terms)) > math.log2(LARGE_TABLE) + 1
        )
        hopeless = too_dense or len(terms) > MOST_FACTORS_TO_ELIMINATE
        self._exact, self._search = iter(()) if hopeless else self._eliminate(), self._searching()
        self.offer(self.row)

    def offer(self, row: np.ndarray) -> None:
        """Keep `row`, with the solved components put right, unless it is worse."""
        row = np.where(self._solved, self._exact_row, row).astype(self._space.dtype)
        entries = self.terms.factors.entries[self.terms.positions(row)]
        if (cost := self.terms.constant + float(entries.sum())) <= self.cost:
            self.row, self.cost = row, cost
        self.proven |= bool(self._solved.all() or (entries == self._lowest).all())

    def _eliminate(self) -> Iterator[int]:
        for largest in (SMALL_TABLE, LARGE_TABLE):
            yield from eliminate(self.terms, largest, self._exact_row, self._solved)
            self.offer(self.row)
            # Large tables are slow, so the search has some turns first.
            yield from [MOST_WORK] * TURNS_BEFORE_LARGE_TABLES

    def _searching(self) -> Iterator[int]:
        """Ever longer runs of annealing and of weighting. The better of the two gets more work."""
        sweeps, lead, hits = float(FIRST_SWEEPS), 0, 0
        yield from self._run(self.row, FIRST_SWEEPS // 2, DESCENT, DESCENT)
        hot, cold = self._temperatures()
        while self.progress() < SHORT_RUNS or lead < 0 or self._restarts_pay(sweeps, hits):
            before, heat = self.cost, hot * HEAT_RANGE ** self._rng.uniform(-1, 1)
            ended = yield from self._run(
                self.row, math.ceil(sweeps / 2 ** max(-lead, 0)), heat, cold
            )
            if self._weighs:
                length = math.ceil(sweeps / 2 ** max(lead, 0))
                weighted = yield from self._run(self._restart(), length, 0, 0)
                lead = int(np.clip(lead + (ended < weighted) - (ended > weighted), *LEADS))
            hits, sweeps = 0 if self.cost < before else hits + (ended <= self.cost), sweeps * GROWTH
        yield from self._long_anneal(hot, cold)
        while True:
            yield from self._run(self.row, math.ceil(sweeps), hot / HEAT_RANGE, cold)

    def _restarts_pay(self, sweeps: float, hits: int) -> bool:
        """One long anneal wins by settling many regions at once, which takes a large problem.

        A dense one is a single region, and a small one is settled by the short runs already.
        """
        return self._dense or sweeps > len(self.row) or hits >= ENOUGH_HITS

    def _temperatures(self) -> tuple[float, float]:
        """From the rises around the walk's row, without those that break a hard constraint."""
        rises = self._walk.rises(np.flatnonzero(~self._solved))
        rises = np.sort(rises[rises > ROUNDING * rises.max()])
        if not len(rises):
            return 1.0, CHILL
        hot = HEAT * float(rises.clip(max=OUTLIER * np.median(rises)).mean())
        return hot, min(CHILL * float(rises[int(SMALL_RISE * len(rises))]), hot / HEAT_RANGE**2)

    def _restart(self) -> np.ndarray:
        return np.where(self._solved, self.row, self._space.sample(1, self._rng)[0])

    def _run(
        self, row: np.ndarray, sweeps: int, hot: float, cold: float
    ) -> Generator[int, None, float]:
        """Returns the lowest cost of the run's second half, which its start does not flatter."""
        walk, movable = self._walk, np.flatnonzero(~self._solved)
        walk.begin(self.terms, row, sweeps, hot, cold)
        state, late = walk.state[0], math.inf
        start = self.cost if row is self.row else self.terms(row)
        yield self._overhead * self._weighs + CALL_WORK
        for left in (sweeps // 2, sweeps - sweeps // 2):
            state["sweeps"] = left
            while state["sweeps"]:
                work = walk.advance(movable, self._quota // CALLS_A_PIECE)
                late = start + float(min(state["cost"], state["best"]))
                yield work + self._harvest(start)
            state["best"] = math.inf
        yield from self._repair(start)
        return min(late, start + float(min(state["cost"], state["best"])))

    def _repair(self, start: float) -> Iterator[int]:
        """Sweep on at an anneal's last temperature, so that the constraints it left broken grow."""
        walk, movable = self._walk, np.flatnonzero(~self._solved)
        state = walk.state[0]
        state["cooling"], state["tightening"] = 0, REPAIR_TIGHTENING
        for _ in range(MOST_REPAIR_SWEEPS):
            if not state["broken"]:
                return
            state["sweeps"] = 1
            yield walk.advance(movable, MOST_WORK) + self._harvest(start) + CALL_WORK

    def _long_anneal(self, hot: float, cold: float) -> Iterator[int]:
        """Its temperature follows the run's progress, so that it is cold just before the end."""
        walk, movable, start = self._walk, np.flatnonzero(~self._solved), self.cost
        walk.begin(self.terms, self.row, 2**62, hot, hot)
        state, step, swept = walk.state[0], 0.0, 0
        first = last = self.progress()
        reserve = REPAIR_SHARE if self.terms.hard else 0.0
        while (now := self.progress()) < (end := 1 - max(STEPS_IN_HAND * step, reserve)):
            step, last = (now - last) or step, now
            share = (now - first) / (end - first)
            state["temperature"] = hot + (cold - hot) * share
            rate = min(TIGHTENING_IN_A_RUN * step / max(swept, 1), math.log(TIGHTENING))
            state["tightening"] = math.exp(rate)
            state["easing"] = math.exp(-rate * max(1 - share / EASED_SHARE, 0))
            left, work = state["sweeps"], walk.advance(movable, self._quota // CALLS_A_PIECE)
            swept = left - state["sweeps"]
            yield work + self._harvest(start)
        state["temperature"], state["sweeps"] = cold, FIRST_SWEEPS
        yield walk.advance(movable, MOST_WORK) + self._harvest(start)
        yield from self._repair(start)

    def _harvest(self, start: float) -> int:
        """Keep the best row of a walk that began at this cost. Returns the work."""
        walk, state = self._walk, self._walk.state[0]
        if start + min(state["cost"], state["best"]) >= self.cost:
            return 0
        self.offer(walk.row if state["cost"] < state["best"] else walk.best_row)
        state["best"] = max(state["best"], self.cost - start)  # or rounding could offer it for ever
        return self._overhead
