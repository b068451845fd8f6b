"""Ask and tell on the record. Every way to run a search is a short loop over these two."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from estima.run.cache import CAPACITY, Cache
from estima.run.lanes import Lanes
from estima.run.limits import Stop
from estima.run.noise import SHARE
from estima.run.outcome import Outcome
from estima.run.spares import spare_rows
from estima.run.stages import Stages, Step
from estima.run.trial import DROPPED, PENDING, Demand, Entry
from estima.sweeps.batch import Batch

OVERDUE = 4
"""A sweep stops waiting for a trial once this many times as many others have ended as are out."""
MOST_INFEASIBLE_IN_A_ROW = 30_000
"""So many rows that come no nearer to feasible end a run, since they use no budget."""

FINAL = frozenset({Stop.TARGET, Stop.TIME_LIMIT, Stop.CALLBACK})
"""No pending trial can undo these."""


class Driver:
    """In `lockstep`, a round ends before the next begins, and trials count in their order."""

    def __init__(self, stages: Stages, *, cache_room: float, lockstep: bool) -> None:
        self.stages, self.limits, self.context = stages, stages.limits, stages.context
        self.record, self.rules, self.lockstep = self.context.record, self.context.rules, lockstep
        size = self.record.space.size
        self.cache = Cache(self.record, min(size, cache_room))
        if size <= min(cache_room, CAPACITY):
            self.limits.search.points = size
        self.lanes: Lanes | None = None
        self.ended = False
        self.unfinished: list[Entry] = []
        """Pending trials from a run file, which are handed out first."""
        self.on_change: Callable[[Entry], None] | None = None
        self.on_finish: Callable[[Entry], None] | None = None
        self.workers = 0
        """How many trials can be out at once, where that is known."""
        self._steps = stages.steps()
        self._completed: Any = None
        self._out: dict[bytes, int] = {}
        """The number of each pending row."""
        self._read_by_search: set[int] = set()
        self._infeasible_in_a_row = 0
        self._objectives = 1
        self._demand: Demand | None = None
        """What the current sweep was made for."""
        self._proposed = b""
        """The bytes of the row from `propose`."""
        # A stream of its own, so that spare rows leave the algorithm's draws as they were.
        self._spare_rng = self.context.rng.spawn(1)[0]
        self.heed_noise()

    def ask(self, count: float) -> list[Entry]:
        """Up to `count` trials: fewer only at a limit or, in lockstep, at the end of a round."""
        entries = self._take_unfinished(count) if self.unfinished else []
        while len(entries) < count and (row := self.propose()) is not None:
            entries.append(self.issue(self.new_entry(row, self._proposed)))
        if len(entries) < count and not self.lockstep:
            entries += self._spares(int(count) - len(entries))
        return entries

    @property
    def abandons_pending(self) -> bool:
        """Whether the run has ended, and has no use for the trials that are still out."""
        return self.ended and self.stages.reason in FINAL and not self.stages.retesting

    def tell(self, entry: Entry, outcome: Outcome | None, seconds: float = math.nan) -> None:
        """End a pending trial. Without an outcome it is dropped, and costs no budget."""
        if outcome:
            self.record.check(outcome)
        entry.state = self.record.state_of(outcome) if outcome else DROPPED
        entry.outcome, entry.seconds = outcome, seconds
        if not self.lockstep:
            self.settle(entry)
            return
        if self.on_change:
            self.on_change(entry)
        self.settle_finished()

    def settle_finished(self, in_order: bool = True) -> None:
        """Take the trials that have ended; in lockstep, up to the first that has not."""
        pending = self.record.pending
        while pending and (entry := next(iter(pending.values()))).state is not PENDING:
            self.settle(entry)
        if not (in_order and self.lockstep):
            for entry in [each for each in pending.values() if each.state is not PENDING]:
                self.settle(entry)

    def next_step(self) -> Step | None:
        """Leave the current sweep, finished or not."""
        if self.lanes:
            self._completed, self.lanes = self.lanes.finished, None
        try:
            step = self._steps.send(self._completed)
        except StopIteration:
            self.ended = True
            return None
        except BaseException:  # it has ended the generator, and an `Optimizer` may be asked again
            self.restart()
            raise
        self._completed = False
        return step

    def restart(self) -> None:
        """Start the search anew from the record."""
        self.lanes, self.ended, self.stages.restart_due = None, False, True
        self._steps, self._completed = self.stages.steps(), None

    def complete_step(self) -> None:
        """The sweep from `next_step` has been taken to its end elsewhere."""
        self._completed = True

    def propose(self, impatient: bool = False) -> np.ndarray | None:
        """The search's next row that needs a call, or None while it waits and once it has ended.

        It stays the next until it is issued. `impatient` waits for no pending trial.
        """
        pending, stages = self.record.pending, self.stages
        while not self.ended:
            lanes = self.lanes
            lane = lanes.next_lane() if lanes else None
            waits = self.lockstep and pending
            if lane is None and lanes and not waits and lanes.next_round():
                continue
            limit = self._repeat_limit() if lanes and lanes.step.repeats else self.limits.reached()
            if lane is not None and not limit and not (stages.restart_due and self._outdated()):
                assert lanes
                if self._needs_call(lanes, row := lanes.rows[lane]):
                    return row
                continue
            if pending and self._must_wait(limit):
                return None
            if lanes and lanes.waiting and not limit and not self._outdated():
                if not (impatient or self._overdue(lanes)):
                    return None
                for number in list(lanes.waiting):  # their results will reach the inbox
                    lanes.answer(number, math.inf)
                lanes.news = True
            elif step := self.next_step():
                self.lanes, context = Lanes(step), self.context
                self._demand = Demand(context.lanes, context.wanted, context.budget)
        return None

    def new_entry(self, row: np.ndarray, key: bytes = b"") -> Entry:
        record = self.record
        return Entry(record.counts.numbered, row.copy(), key or row.tobytes(), record.ended)

    def issue(self, entry: Entry) -> Entry:
        """Begin the trial of the row from `propose`."""
        lanes = self.lanes
        assert lanes
        entry.demand = self._demand
        lanes.issue(self.begin(entry).number, entry.key)
        if not lanes.step.awaited or lanes.step.repeats:
            self._read_by_search.add(entry.number)
        return entry

    def begin(self, entry: Entry) -> Entry:
        self.record.begin(entry)
        self._out[entry.key] = entry.number
        if self.on_change:
            self.on_change(entry)
        return entry

    def settle(self, entry: Entry) -> None:
        """Pass a trial that has ended to the record, the cache and the search."""
        record, stages, number = self.record, self.stages, entry.number
        if self.lockstep and entry.outcome:  # the earlier ones may have had no say in `tell`
            record.check(entry.outcome)
        costs, violation = record.end(entry)
        self._out.pop(entry.key, None)
        if self._infeasible_in_a_row and self.limits.stop is Stop.STALLED and not self.ended:
            self.limits.stop, self._infeasible_in_a_row = None, 0  # this result may show a way on
        try:
            informs = entry.outcome and not entry.excused
            if informs and entry.breach == math.inf:
                informs = self.context.space.contains(entry.row[None])[0]
            if informs:
                self._learn(entry, costs, violation)
            rank = stages.ranking.key(costs, violation)
            if stages.ranking.provisional and math.isfinite(record.counts.best):
                stages.restart_due = True
            awaited = self.lanes and self._answer(self.lanes, entry, rank)
            if number in self._read_by_search:
                self._read_by_search.remove(number)
            elif informs and not awaited and not stages.restart_due:
                self.context.inbox.append(
                    batch := Batch.of(entry.row[None].copy(), self._objectives)
                )
                batch.cost[0] = rank
        finally:
            if self.on_change:
                self.on_change(entry)
        if self.on_finish and entry.outcome:
            self.on_finish(entry)

    def heed_noise(self) -> None:
        """Keep back evaluations for re-tests; where noise matters, trust no single value."""
        noise, limits, context = self.stages.noise, self.limits, self.context
        if not noise.present:
            return
        if noise.unweighed:
            noise.weigh(urgent=bool(limits.reached()))
        search = limits.search
        search.budget = limits.budget - noise.reserve(limits.budget)
        context.budget = min(context.budget, search.budget)
        noise.matters |= self.record.counts.known >= search.points
        if noise.matters and not context.noisy:
            context.noisy = self.record.counts.noisy = True
            search.target, search.points = math.nan, math.inf
            limits.search_time *= 1 - SHARE
            self.cache = Cache(self.record, 0)
            self.stages.reconsider()

    def _learn(self, entry: Entry, costs: Any, violation: float) -> None:
        stages, noise = self.stages, self.stages.noise
        earlier = self.cache.remember(entry.row, costs, violation)
        if self.record.objectives != self._objectives:
            self._objectives = self.record.objectives
            stages.restart_due = True
            stages.reconsider()
            self.limits.search.patience *= self._objectives**2  # it sees only the first's gains
        if type(costs) is float and math.isfinite(costs) and not entry.breach:
            noise.see(entry, costs, earlier)
            if (noise.deviation or noise.matters) and not self.context.noisy:
                self.heed_noise()
        for excused in stages.outages.see(entry):
            excused.excused = stages.restart_due = True
            self.record.excused.add(excused.number)
            self.cache.forget_failure(excused.row)
            if self.on_change:
                self.on_change(excused)

    def _answer(self, lanes: Lanes, entry: Entry, rank: Any) -> bool:
        """Returns whether a lane was waiting for this row, and has taken its rank."""
        lanes.news = True
        if entry.number not in lanes.waiting:
            return False
        as_asked = entry.planned is None
        if not as_asked and isinstance(lanes.step.sweep, Batch):
            lanes.rows[lanes.waiting[entry.number]], as_asked = entry.row, True
        usable = as_asked and not self.stages.restart_due
        lanes.answer(entry.number, rank if usable else math.inf)
        return usable

    def _needs_call(self, lanes: Lanes, row: np.ndarray) -> bool:
        """If not, the lane has been answered or held back."""
        if lanes.step.repeats:
            self._proposed = row.tobytes()
            return True
        if self.limits.time_limit < math.inf:
            _ = self.limits.deadline
        if self.rules.repairs:
            self.rules.repair(row)
        raw = self._proposed = row.tobytes()
        if (raw in lanes.taken or raw in self._out) and len(self.cache.entries):
            if lanes.step.awaited and (raw in lanes.taken or self._out[raw] in lanes.waiting):
                lanes.hold()
            else:
                self.record.counts.repeats += 1
                lanes.answer_at_once(math.inf)
        elif answer := self._free_answer(row):
            key = self.stages.ranking.key(*answer)
            lanes.answer_at_once(math.inf if self.stages.restart_due else key)
        else:
            return True
        return False

    def _free_answer(self, row: np.ndarray) -> tuple[Any, float] | None:
        """The costs and violation of a row that is known or infeasible."""
        counts = self.record.counts
        if answer := self.cache.look_up(row):
            counts.repeats += 1
        elif self.rules.constraints and (violation := self.rules.violation(row)):
            self.cache.remember(row, *(answer := (math.nan, violation)))
            counts.infeasible += 1
            nearer = self.record.see_infeasible(row, violation)
            self._infeasible_in_a_row = 0 if nearer else self._infeasible_in_a_row + 1
            if self._infeasible_in_a_row > MOST_INFEASIBLE_IN_A_ROW:
                self.limits.stop = self.limits.stop or Stop.STALLED
        else:
            self._infeasible_in_a_row = 0
        return answer

    def _outdated(self) -> bool:
        """Whether the sweep is to be left for a restart. A round that has begun is finished."""
        lanes = self.lanes
        if not self.stages.restart_due or not lanes:
            return False
        return not (lanes.step.repeats or (lanes.round and lanes.taken))

    def _repeat_limit(self) -> Stop | None:
        """Only the whole budget holds back a point that is repeated on purpose."""
        if self.lanes and not self.lanes.finished:
            counts = self.record.counts
            spent = counts.issued if self.lanes.round else counts.finished
            return Stop.BUDGET if spent >= self.limits.budget else None
        return self.limits.reached()

    def _must_wait(self, limit: Stop | None) -> bool:
        """Whether the run's next step depends on its pending trials."""
        if self.record.counts.finished >= self.limits.budget:
            return False
        if self.stages.retesting:
            return self.lockstep or self.record.counts.issued >= self.limits.budget
        if limit in FINAL:
            return False
        kept_back = self.record.counts.issued < self.limits.budget and self.context.noisy
        return self.lockstep or bool(limit and not (kept_back and self.record.counts.improved_at))

    def _overdue(self, lanes: Lanes) -> bool:
        record = self.record
        newest = record.pending[max(lanes.waiting)]
        return record.ended - newest.asked_after >= OVERDUE * max(len(lanes.waiting), self.workers)

    def _take_unfinished(self, count: float) -> list[Entry]:
        """Those that a smaller budget has no room for stay pending."""
        if self.limits.reached() is Stop.TARGET:
            self.propose()
        left = [entry for entry in self.unfinished if entry.state is PENDING]
        room = self.limits.budget - (self.record.counts.issued - len(left))
        taken = 0 if self.abandons_pending else int(max(0, min(count, room, len(left))))
        self.unfinished = left[taken:]
        return left[:taken]

    def _spares(self, count: int) -> list[Entry]:
        """Trials while every lane is waiting."""
        entries: list[Entry] = []
        rows = spare_rows(self.context, self._spare_rng, count, self._is_new)
        while len(entries) < count and self._takes_spares():
            if (row := next(rows, None)) is not None:
                entries.append(self.begin(self.new_entry(row)))
            # Workers will answer, but a person may not: where only the search finds feasible
            # points, it has to go on without its trials.
            elif not self.workers and (row := self.propose(impatient=True)) is not None:
                entries.append(self.issue(self.new_entry(row, self._proposed)))
            else:
                break
        return entries

    def _is_new(self, row: np.ndarray) -> bool:
        cached = len(self.cache.entries)
        return not (cached and (row.tobytes() in self._out or self.cache.look_up(row)))

    def _takes_spares(self) -> bool:
        return not (self.ended or self.stages.retesting or self.limits.reached())
