"""The order of a run: known points, the search, checks between its sweeps, and re-tests."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from estima._core.protocols import Sweep
from estima.run.context import Context
from estima.run.history import Recorder, Snapshot
from estima.run.limits import Limits, Stop
from estima.run.noise import CHECKS, SHARE, Noise
from estima.run.outages import Outages
from estima.run.ranking import Ranking
from estima.run.threads import on_one_thread
from estima.spaces import Space
from estima.sweeps.batch import Batch

LEAST_SECONDS = 1e-5
"""What a search itself spends on an evaluation, at least."""
WITHOUT_ALGEBRA = ("bits", "categories", "permutation", "programs")
"""Kinds of space whose sweeps are not held to one BLAS thread."""


class Search(Protocol):
    uses_blas: ClassVar[bool]

    def search(self, context: Context) -> Iterator[Sweep | np.ndarray]: ...


class Step(NamedTuple):
    sweep: Sweep
    awaited: bool = True
    """Whether the next step needs its costs."""
    repeats: bool = False
    """Its rows are known, and are evaluated again on purpose."""


Steps = Generator[Step, bool]
"""Is sent whether the last step was completed."""


class Stages:
    """`choose` gives the algorithm, which may change when noise or several objectives turn up."""

    def __init__(
        self,
        context: Context,
        limits: Limits,
        noise: Noise,
        choose: Callable[[Context], Search],
        start: np.ndarray | None,
    ) -> None:
        self.context, self.limits, self.noise, self._choose = context, limits, noise, choose
        self.ranking, self.outages = Ranking(context.record), Outages()
        self.reason, self.explanation, self.nit = Stop.RUNNING, "", 0
        self.after_sweep: Callable[[], Any] | None = None
        self.retesting = False
        self.restart_due = False
        """The search holds costs that no longer apply, so it must start again from the record."""
        self.algorithm = choose(context)
        self._start, self._recorder, self._planned_at = start, Recorder(), 0

    def reconsider(self) -> None:
        if (algorithm := self._choose(self.context)) != self.algorithm:
            self.algorithm, self.restart_due = algorithm, True

    def steps(self) -> Steps:
        self.reason, self.explanation, self.retesting = Stop.RUNNING, "", False
        if self.restart_due:
            self._restart()
        if self._start is not None:
            batch = Batch.of(self._start, self.context.record.objectives)
            if (yield Step(batch)):
                self.context.inbox.append(batch)
                self._start = None
        while True:
            if self.restart_due:
                self._restart()
            premises = self._premises()
            converged = yield from self._searching()
            reason = self.limits.reached()
            if reason or not self.restart_due:
                yield from self._last_checks(reason)
                converged &= premises == self._premises()
                if (converged and not self.restart_due) or self.limits.reached():
                    break
            self.restart_due = True
        reason = self.limits.reached() or Stop.CONVERGED
        if reason is Stop.EXHAUSTED and self.outages.under_way:
            reason, self.explanation = Stop.STALLED, "Tried every point, but the last all failed."
        elif reason is self.limits.stop is Stop.STALLED:  # a larger budget would not help
            self.explanation = "Stalled: found no new feasible point for a long time."
        elif self.context.ending and reason is Stop.CONVERGED:
            reason, self.explanation = self.context.ending
        if self.noise.present:
            yield from self._retesting(reason)
        self.reason = reason

    def _premises(self) -> tuple[bool, int]:
        """A search that trusted noisy values, or never saw a dropped point, has not converged."""
        return self.context.noisy, len(self.context.record.dropped)

    def _searching(self) -> Generator[Step, bool, bool]:
        """Returns whether the search ended by itself."""
        context = self.context
        sweeps = iter(self.algorithm.search(context))
        algebra = context.space.kind not in WITHOUT_ALGEBRA or context.record.archive
        if algebra and self.algorithm.uses_blas:
            sweeps = on_one_thread(sweeps)
        foreign = not str(self.algorithm.search.__module__).startswith("estima.")
        for sweep in sweeps:
            self._between_sweeps()
            if foreign:
                sweep = _checked(sweep, context.space, type(self.algorithm).__name__)
            step = Step(Batch.of(sweep), False) if isinstance(sweep, np.ndarray) else Step(sweep)
            if (self.noise.checks or self.outages.suspects) and not self.limits.reached():
                yield from self._checks(self.noise.unchecked and self._may_outlast(step.sweep))
            if self.restart_due or not (yield step):
                return False
            self.nit += 1
            if self.limits.time_limit < math.inf:
                self._plan_by_the_clock()
            if self.restart_due:
                return False
        self._between_sweeps()
        return True

    def _may_outlast(self, sweep: Sweep) -> bool:
        """Whether this may be the last chance to check for noise before the budget ends."""
        issued, budget = self.context.record.counts.issued, self.context.budget
        if isinstance(sweep, Batch):
            return issued + len(sweep.trial) >= budget > CHECKS[0]
        return math.inf > budget > CHECKS[0]

    def _checks(self, urgent: bool) -> Steps:
        for row in (self.outages.retry(), self.noise.check(urgent)):
            if row is not None:
                yield Step(Batch.of(row[None].copy()), awaited=False, repeats=True)

    def _last_checks(self, reason: Stop | None) -> Steps:
        """A run must not end on what noise or an outage made it believe."""
        limits, counts = self.limits, self.context.record.counts
        while not limits.stop and counts.issued < limits.budget:
            row = self.outages.retry()
            if row is None and (self.noise.unchecked or reason is Stop.EXHAUSTED):
                row = self.noise.check(urgent=True)
            if row is None:
                return
            yield Step(Batch.of(row[None].copy(), self.context.record.objectives), repeats=True)

    def _retesting(self, reason: Stop) -> Steps:
        context, budget, self.retesting = self.context, self.limits.budget, True
        count = budget - (issued := context.record.counts.issued)
        if reason is not Stop.BUDGET:
            count = min(count, self.noise.reserve(issued / (1 - SHARE) + 1))
        for rows in self.noise.retests.rounds(int(count), self._favourites(), self.noise.matters):
            yield Step(Batch.of(rows), awaited=False, repeats=True)

    def _favourites(self) -> list[np.ndarray]:
        """They may never have been proposed, so the rules have not seen them yet."""
        context, rules = self.context, self.context.rules
        rows = context.favourites() if context.favourites and context.noisy else ()
        return [row for row in map(rules.admitted, rows) if row is not None]

    def _restart(self) -> None:
        context, known = self.context, self.context.record.known()
        self.ranking.provisional = False
        context.model = context.spare_rows = context.favourites = context.ending = None
        context.inbox = (
            [Batch(known.rows.copy(), self.ranking.keys(known))] if len(known.rows) else []
        )
        self.restart_due = False

    def _between_sweeps(self) -> None:
        if self.context.record.counts.finished >= self._recorder.due:
            self._recorder.add(self._snapshot())
        if self.after_sweep and self.nit:
            self.after_sweep()

    def _plan_by_the_clock(self) -> None:
        """Turn the time that is left into a budget, whenever the run has doubled."""
        context, record, limits = self.context, self.context.record, self.limits
        if limits.started and record.counts.finished > 2 * self._planned_at:
            self._planned_at, left = record.counts.finished, limits.deadline - time.perf_counter()
            seconds = np.nan_to_num(record.table.trials["seconds"][: record.kept]).sum()
            seconds /= max(record.kept, 1)
            calls = max(left, 0) / (seconds / context.lanes + LEAST_SECONDS)
            context.budget = min(limits.search.budget, record.counts.issued + math.ceil(calls))

    def _snapshot(self) -> Snapshot:
        record = self.context.record
        return Snapshot.of(self.nit, record.counts.finished, record.best_value, self.context.model)

    def history(self) -> list[Snapshot]:
        return self._recorder.history(self._snapshot())


def _checked(sweep: Any, space: Space, name: str) -> Any:
    """A user's algorithm must not pass the objective a point outside the space."""
    if not isinstance(sweep, np.ndarray | Batch):
        return sweep
    rows = space.check_rows(getattr(sweep, "trial", sweep), f"{name}.search")
    return sweep if isinstance(sweep, Batch) else rows
