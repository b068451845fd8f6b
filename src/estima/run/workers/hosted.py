"""What a run keeps in a process of someone else's executor or cluster."""

import contextlib
import functools
import os
import threading

from estima._core.errors import WorkerDied
from estima.run.workers.child import Copy, outcome_of
from estima.run.workers.process import Process


class Children:
    """Killable processes for the calls of one run, reused from call to call."""

    def __init__(self) -> None:
        self.lock, self.closed = threading.Lock(), False
        self.busy: set[Process] = set()
        self.idle: dict[Process, threading.Timer] = {}

    def call(self, payload: bytes, timeout: float | None, linger: float, point: bytes) -> bytes:
        with self.lock:
            if self.closed:
                raise WorkerDied("the run has ended")
            if self.idle:
                process, timer = self.idle.popitem()
                timer.cancel()
            else:
                process = Process(payload, timeout)
            self.busy.add(process)
        try:
            return process.call(point)
        finally:
            # Nobody may be able to tell us that the run is over, so idle processes expire.
            with self.lock:
                self.busy.remove(process)
                if self.closed:
                    process.stop()
                else:
                    timer = self.idle[process] = threading.Timer(linger, self._expire, [process])
                    timer.daemon = True
                    timer.start()

    def _expire(self, process: Process) -> None:
        with self.lock:
            if self.idle.pop(process, None):
                process.stop()

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for process in self.busy:
                process.kill()
            while self.idle:
                process, timer = self.idle.popitem()
                timer.cancel()
                process.stop()


_runs: dict[tuple[int, str], Children] = {}


def _children(run: str) -> Children:
    return _runs.setdefault((os.getpid(), run), Children())  # a forked copy starts afresh


def call_in_child(
    run: str, payload: bytes, timeout: float | None, linger: float, point: bytes
) -> bytes:
    return _children(run).call(payload, timeout, linger, point)


def release(run: str) -> None:
    _children(run).close()


@functools.lru_cache(maxsize=1)
def _load(run: str, payload: bytes) -> Copy:
    return Copy(payload)


def call_here(run: str, payload: bytes, point: bytes) -> bytes:
    # Loading is no part of the call's time. If it fails, it fails again below.
    with contextlib.suppress(Exception):
        _load(run, payload)
    return outcome_of(lambda: (copy := _load(run, payload))(copy.point(point)))
