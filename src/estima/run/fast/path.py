"""Takes sweeps from the driver, and gives one back when a value is more than a number."""

import math
from abc import ABC, abstractmethod
from collections import deque

import numpy as np

from estima._core.protocols import Sweep
from estima.run.fast.rounds import ANSWERED, QUEUED, READY, Books, Round, keep_answer
from estima.run.lanes import Lanes
from estima.run.objective import Objective, blame
from estima.run.outcome import Outcome
from estima.run.run import Run
from estima.run.stages import Step
from estima.sweeps.batch import Batch


class FastPath(ABC):
    """The `shortcut` of the serial loop, for a run without rules, a run file or `on_trial`."""

    def __init__(self, run: Run, objective: Objective) -> None:
        self.run, self.objective, self.limits = run, objective, run.driver.limits
        self.space, self.sign = run.record.space, run.record.sign
        self.round = Round.of(0)
        self.books = self._books()
        self.calling = 0
        """How many queued rows the objective is working on, after those that it has answered."""

    @abstractmethod
    def evaluate(self, sweep: Sweep) -> list[Outcome] | None:
        """Answer rounds until there are no more, or the run must stop.

        Returns the outcomes of the last call if they are not plain numbers.
        """

    def __call__(self) -> bool:
        driver, noise = self.run.driver, self.run.stages.noise
        if driver.lanes and not driver.lanes.finished:
            return True
        while step := driver.next_step():
            if step.repeats or noise.unweighed:
                driver.lanes = Lanes(step)
                return True
            if len(step.sweep.trial) > len(self.round.queue):
                self.round = Round.of(len(step.sweep.trial))
            if self.books.cache is not driver.cache.entries:
                self.books = self._books()
            if self.limits.stop:
                continue
            try:
                outcomes = self.evaluate(step.sweep)
            except BaseException as error:
                self._leave_round(step.sweep, error)
                raise
            if outcomes:
                self._hand_back(step, outcomes)
                return False
            _, queued, ready = self.round.tally.tolist()
            if queued:
                self._leave_round(step.sweep)
            elif not ready:
                driver.complete_step()
            if noise.deviation:
                driver.heed_noise()
        return False

    def progress(self) -> tuple[int, float]:
        """The evaluations and the best value, counting the round under way."""
        counts, values = self.run.record.counts, self.round.values[: self.round.tally[ANSWERED]]
        costs = [cost for cost in (counts.best, *(self.sign * values)) if not math.isnan(cost)]
        best = math.nan if self.run.record.archive else self.sign * min(costs, default=math.nan)
        return counts.finished + len(values), best

    def queued_rows(self, sweep: Sweep, start: int, stop: int, count: int) -> np.ndarray:
        """A block of the `count` rows in the queue."""
        rows = sweep.trial
        whole = count == len(rows) and type(sweep) is Batch  # all rows, and in their order
        return rows[start:stop] if whole else rows.take(self.round.queue[start:stop], 0)

    def _books(self) -> Books:
        run = self.run
        return Books(run.record.table, run.driver.cache.entries, self.limits.array, self.sign)

    def _leave_round(self, sweep: Sweep, error: BaseException | None = None) -> list[float]:
        """Keep the answers of a round that was cut short, and return their costs."""
        round_, counts = self.round, self.run.record.counts
        lanes = round_.queue[: round_.tally[QUEUED]]
        costs = [
            keep_answer(self.books, round_, place, sweep.trial[lane])
            for place, lane in enumerate(lanes[: round_.tally[ANSWERED]])
        ]
        round_.tally[ANSWERED], counts.issued = 0, counts.finished
        if error:
            self.run.cut_short = self.calling
        if isinstance(error, Exception) and self.calling:
            rows = sweep.trial[lanes[len(costs) :][: self.calling]]
            blame(error, self.objective.points(self.space, rows))
        return costs

    def _hand_back(self, step: Step, outcomes: list[Outcome]) -> None:
        """Let the driver go on from the very row at which this path stops."""
        driver, round_ = self.run.driver, self.round
        costs = self._leave_round(step.sweep)
        queued = round_.queue[: round_.tally[QUEUED]].tolist()
        driver.lanes = lanes = Lanes(step)
        lanes.round, lanes.held = (
            deque(queued),
            round_.lanes["ready"][: round_.tally[READY]].tolist(),
        )
        lanes.proposed = {*queued, *lanes.held}
        for cost in costs:
            lanes.answer_for_next_round(cost)
        entries = [driver.issue(driver.new_entry(lanes.rows[lanes.round[0]])) for _ in outcomes]
        self.run.cut_short = len(entries)
        for entry, outcome in zip(entries, outcomes, strict=True):
            driver.tell(entry, outcome, round_.seconds.item(len(costs)))
            self.run.cut_short -= 1
