"""One run from its opening to its result: a driver, the user's callbacks, and the run file."""

import copy
import itertools
import math
import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from estima.explain.effects import Effects, measured_effects
from estima.run.driver import Driver
from estima.run.generation import Generation
from estima.run.interrupts import Interrupts
from estima.run.limits import Stop
from estima.run.objective import Precautions
from estima.run.result import Result
from estima.run.status import Status, build_result
from estima.run.storage.replay import replay
from estima.run.storage.runfile import RunFile
from estima.run.trial import Entry, Trial
from estima.sweeps.batch import Batch

SECONDS_BETWEEN_STATES = 2.0
MEASURING_GROWTH = 1.3
"""Analysing a model is slow, so a running state does it only once the run has grown so much."""


class Run:
    def __init__(self, driver: Driver, target: float | None, start: np.ndarray | None) -> None:
        self.driver, self.record, self.stages = driver, driver.record, driver.stages
        self.name = uuid.uuid4().hex
        self.file: RunFile | None = None
        self.interrupts = Interrupts()
        self.precautions = Precautions()
        self.cut_short = 0
        """Calls that began and never gave an outcome."""
        self.workers, self.worked, self.available = 0, 0.0, 0.0
        """The most workers; their seconds in finished calls, and in all."""
        prior = driver.context.prior
        self._target, self._remarks = target, prior.remark if prior else ""
        self._start = None if start is None else start[0]
        self._state_at = -math.inf
        self._stored_verdict: tuple[Any, ...] = ()
        self._measured: tuple[int, Effects | None] = 0, None

    def resume(self, file: RunFile, repeatable: bool) -> None:
        """Take in the file's trials, and keep all further ones there."""
        self.name, stored = file.facts["name"], file.status(self.record)
        if not replay(self.driver, file.entries(self.record.space), repeatable):
            self._remarks += (
                " The run did not repeat its file exactly, and went on from all stored evaluations."
            )
        noise = self.stages.noise
        noise.count_stored_checks(file.entries(self.record.space))
        noise.deviation = max(noise.deviation, stored.deviation)
        noise.matters |= stored.noisy
        if stored.estimate:
            noise.stored_estimate = stored.estimate, self.record.counts.finished
        self.file, self.driver.on_change = file, file.put
        self.driver.heed_noise()
        self.driver.settle_finished()
        self.save(now=True)

    def watch(
        self, callback: Callable[[Result], Any] | None, on_trial: Callable[[Trial], Any] | None
    ) -> None:
        def call_back() -> None:
            assert callback
            try:
                answer = callback(self.result())
            except StopIteration:
                answer = True
            # Only a real True: a callback that ends in `file.write(...)` returns a count.
            if answer is True or answer is np.True_:
                self.driver.limits.stop = self.driver.limits.stop or Stop.CALLBACK

        self.stages.after_sweep = callback and call_back
        if on_trial:
            self.driver.on_finish = lambda entry: on_trial(self.trial(entry))

    def watch_generations(self, on_generation: Callable[[Generation], Any]) -> None:
        record, rules, numbers = self.record, self.driver.rules, itertools.count(1)

        def watcher(batch: Batch, chosen: np.ndarray, before: Any, after: Any) -> None:
            # The cost of an infeasible row is only its rank.
            kept = record.table.trials[: record.kept]
            broken = {row.tobytes() for row in record.table.rows[np.flatnonzero(kept["violation"])]}
            unusable = [row.tobytes() in broken or rules.violation(row) > 0 for row in batch.trial]
            values = np.where(unusable | (batch.cost == math.inf), np.nan, record.sign * batch.cost)
            parts = record.space, batch.trial.copy(), values, chosen.copy(), before, after
            on_generation(Generation(next(numbers), *parts, maximize=record.sign < 0))

        self.driver.context.watcher = watcher

    def trial(self, entry: Entry) -> Trial:
        trial = Trial(self.record.space.decode(entry.row), entry.number, self.name)
        if outcome := entry.outcome:
            trial.state, trial.value, trial.error = entry.state, outcome.value, outcome.error
            trial.constraints, trial.extras = outcome.constraints, dict(outcome.extras or {})
            trial.seconds = entry.seconds
        return trial

    def save(self, now: bool) -> None:
        """Write the trials that have changed: `now`, or else in groups."""
        if self.file and (now or self.file.due):
            stale = time.monotonic() - self._state_at > SECONDS_BETWEEN_STATES
            stale |= self._stored_verdict != self._verdict()
            self.file.write(self._stored_status() if stale else None, self.record)

    def close(self) -> None:
        """Count what has finished, write all, and free the file."""
        try:
            self.driver.on_finish = None
            self.driver.settle_finished(in_order=False)
        finally:
            file, self.file, self.driver.on_change = self.file, None, None
            if file:
                try:
                    file.write(self._stored_status(), self.record)
                finally:
                    file.close()

    def progress(self) -> tuple[int, float]:
        return self.record.counts.finished, self.record.best_value

    def result(self) -> Result:
        model = self.driver.context.model
        if self.stages.reason is Stop.RUNNING:  # a running algorithm goes on changing its model
            model = copy.deepcopy(model)
        result = build_result(self.record, self._status(), model)
        return replace(result, rules=self.driver.rules, precautions=self.precautions)

    def _status(self) -> Status:
        stages, noise = self.stages, self.stages.noise
        return Status(
            reason=stages.reason,
            explanation=stages.explanation,
            remarks=self._remarks,
            nit=stages.nit,
            cut_short=self.cut_short,
            target=self._target,
            constrained=bool(self.driver.rules.constraints),
            started=self._began_at_the_start(),
            workers=self.workers,
            busy=min(self.worked / (self.available or 1), 1),
            noisy=noise.matters,
            deviation=noise.deviation,
            estimate=noise.estimate,
            history=stages.history(),
        )

    def _began_at_the_start(self) -> bool:
        """Not if `x0` was infeasible or repaired, or other results were told before it."""
        if self._start is None:
            return False
        table = self.record.table
        first = np.flatnonzero(table.trials["number"][: self.record.kept] == 0)
        return bool(len(first)) and np.array_equal(table.rows[first[0]], self._start)

    def _verdict(self) -> tuple[Any, ...]:
        """What `load` cannot tell from the trials, and needs at once to give the right answer."""
        noise, estimate = self.stages.noise, self.stages.noise.estimate
        return self.stages.reason, noise.matters, noise.deviation, estimate and estimate[1:]

    def _stored_status(self) -> Status:
        self._stored_verdict = self._verdict()
        finished, self._state_at = self.record.counts.finished, time.monotonic()
        ended = self.stages.reason is not Stop.RUNNING
        if ended or finished >= MEASURING_GROWTH * self._measured[0]:
            self._measured = finished, measured_effects(self.driver.context.model)
        return replace(self._status(), measured=self._measured[1])
