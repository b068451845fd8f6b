"""The loops that call an objective: here, or on workers."""

import contextlib
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue

from estima._core.errors import ObjectiveError
from estima.run.driver import FINAL
from estima.run.limits import Stop
from estima.run.objective import Objective, blame, outcome_of
from estima.run.result import Result
from estima.run.run import Run
from estima.run.trial import Entry
from estima.run.workers import Workers

SLOW_SECONDS = 0.002
"""An evaluation that took this long is written at once."""
SHORT_CALL_SECONDS = 1.0
"""Beside a longer call, the tens of milliseconds of a careful choice are negligible."""
WANTED_IN_A_HURRY = 2
"""A search refines as many rows as are wanted, while all the free workers wait."""
POLL_SECONDS = 0.1
"""How often a wait for workers looks at the clock, and at how many there are."""
BACKLOG = 4
"""Calls queued for each worker in lockstep: enough to feed it, without copying a generation."""


def to_the_end(run: Run, loop: Callable[[], None]) -> Result:
    """However the loop ends, the run is closed and its result can be had."""
    try:
        with run.interrupts as interrupts:
            try:
                loop()
            except BaseException as error:
                interrupted = isinstance(error, KeyboardInterrupt)
                run.stages.reason = Stop.INTERRUPTED if interrupted else Stop.ERROR
                run.stages.explanation = ""
                if not interrupted:
                    raise
            finally:
                interrupts.held = True
                run.close()
                if run.stages.reason is Stop.INTERRUPTED:  # a repeat must not cost the result
                    interrupts.waiting = None
    except Exception as error:
        error.result = run.result()  # type: ignore[attr-defined]
        error.add_note("Estima: the best so far is in this exception's `result` attribute.")
        raise
    return run.result()


def serial(run: Run, objective: Objective, shortcut: Callable[[], bool] | None) -> None:
    """`shortcut` takes whole sweeps where it can, and returns False once it never will again."""
    driver, space, interrupts = run.driver, run.record.space, run.interrupts
    while True:
        if shortcut and not shortcut():
            shortcut = None
        if not (entries := driver.ask(math.inf if objective.vectorized else 1)):
            return
        run.cut_short, start = len(entries), time.perf_counter()
        outcomes = objective.outcomes(space, [entry.row for entry in entries])
        interrupts.held = True
        run.cut_short, seconds = 0, time.perf_counter() - start
        untold = zip(entries, outcomes, strict=True)
        try:
            for entry, outcome in untold:
                driver.tell(entry, outcome, seconds / len(entries))
        except BaseException:  # the rest of a batch is paid for
            driver.on_finish = None
            for entry, outcome in untold:
                with contextlib.suppress(ObjectiveError):
                    driver.tell(entry, outcome, seconds / len(entries))
            raise
        if run.file:
            run.save(now=seconds >= SLOW_SECONDS)
        interrupts.release()


class Parallel:
    """A free worker gets a trial at once, unless the driver is in lockstep."""

    def __init__(self, run: Run, workers: Workers, forgiving: bool) -> None:
        self.run, self.workers, self.forgiving = run, workers, forgiving
        self._unsent: deque[Entry] = deque()
        self._running: dict[Future, tuple[Entry, float]] = {}
        self._finished: SimpleQueue[Future] = SimpleQueue()
        self._clock, self._told = time.perf_counter(), 0

    def __call__(self) -> None:
        try:
            while self._submit():
                self._collect()
        finally:
            self.run.interrupts.held = True
            self._abandon()

    def _submit(self) -> bool:
        """Returns whether there is anything to wait for."""
        driver, room = self.run.driver, self.workers.count
        if driver.lockstep:
            self._unsent += driver.ask(math.inf)
            room = max(BACKLOG * room, driver.context.lanes)
        else:
            driver.workers = driver.context.lanes = room
            free = room - len(self._running)
            # A final limit must end the run even while no worker is free.
            if free > 0 or (driver.limits.reached() in FINAL and not driver.stages.retesting):
                context = driver.context
                context.hurried = self.run.worked < SHORT_CALL_SECONDS * self._told
                context.wanted = max(min(free, WANTED_IN_A_HURRY) if context.hurried else free, 1)
                self._unsent += driver.ask(max(free, 1))
        if driver.abandons_pending:
            return False
        self.run.interrupts.held = True
        while self._unsent and (len(self._running) < room or not driver.lockstep):
            entry = self._unsent.popleft()
            future = self.workers.submit(driver.record.space.decode(entry.row))
            self._running[future] = entry, time.perf_counter()
            future.add_done_callback(self._finished.put)
        self.run.interrupts.release()
        return bool(self._running)

    def _collect(self) -> None:
        try:
            finished = [self._finished.get(timeout=POLL_SECONDS)]
        except Empty:
            finished = []
        self.run.interrupts.held = True
        seconds = sum(map(self._tell, finished))
        while not self._finished.empty():
            seconds += self._tell(self._finished.get())
        self._count_time(seconds)
        self.run.save(now=seconds >= SLOW_SECONDS)
        self.run.interrupts.release()

    def _count_time(self, worked: float) -> None:
        run = self.run
        count = self.workers.count
        before = self._clock
        self._clock = time.perf_counter()
        run.workers, run.worked = max(run.workers, count), run.worked + worked
        run.available += count * (self._clock - before)

    def _tell(self, future: Future) -> float:
        entry, sent_at = self._running.pop(future)
        try:
            outcome = outcome_of(future, self.forgiving)
        except BaseException as error:
            self.run.cut_short += 1
            if isinstance(error, Exception):
                blame(error, self.run.record.space.decode(entry.row))
            raise
        seconds = getattr(future, "seconds", time.perf_counter() - sent_at)
        self.run.driver.tell(entry, outcome, seconds)
        self._told += 1
        return seconds

    def _abandon(self) -> None:
        """Keep what has finished, and count the calls that had started."""
        started = [future for future in self._running if not future.cancel()]
        self.run.driver.on_finish = None
        for future in started:
            if not future.done() or future.exception() is not None:
                self.run.cut_short += 1
                continue
            try:
                self._tell(future)
            except ObjectiveError:
                continue
