"""One worker process, which is replaced after a crash or a timeout."""

import os
import signal
import subprocess
import sys
import threading
from multiprocessing.connection import Connection, Pipe
from typing import Any

from estima._core.errors import EvaluationTimeout, SettingError, WorkerDied
from estima.run.workers import child
from estima.run.workers.shipping import unpack
lazy from estima.run.workers.portable import WatchedWorker

LONGEST_WAIT = 2e6  # seconds; the system counts milliseconds in 32 bits
EXIT_SECONDS = 1.0
CAN_FORK = hasattr(os, "fork")


def _launch() -> tuple[Any, Connection]:
    """A new worker, with the `poll`, `wait` and `terminate` of a `Popen`, and the line to it."""
    if not CAN_FORK:
        worker = WatchedWorker()
        return worker, worker.connection
    ours, theirs = Pipe()
    with theirs:
        # In a session of its own, Ctrl-C reaches the parent alone.
        keeper = subprocess.Popen(
            [sys.executable, "-P", child.__file__, str(theirs.fileno()), str(os.getpid())],
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    return keeper, ours


class Process:
    """One thread uses `start`, `call` and `stop`; any thread may `kill`."""

    def __init__(self, payload: bytes, timeout: float | None) -> None:
        self.payload, self.timeout = payload, timeout
        self._running: tuple[Any, Connection] | None = None
        self._lock, self._killed = threading.Lock(), False

    def start(self) -> Connection:
        """Return once a process has loaded the objective."""
        if self._running and self._running[0].poll() is None:
            return self._running[1]
        self.stop()
        with self._lock:
            if self._killed:
                raise WorkerDied("the run has ended")
            self._running = _, ours = _launch()
        try:
            ours.send((sys.path, sys.argv, self.payload, self.timeout is not None))
            loaded = ours.recv_bytes()
        except EOFError, OSError:
            raise self._died("loading the objective") from None
        try:
            unpack(loaded)
        except Exception as error:
            self.stop()
            raise SettingError(f"a worker could not load the objective: {error!r}") from error
        return ours

    def call(self, point: bytes) -> bytes:
        """The outcome for a pickled point."""
        connection = self.start()
        try:
            connection.send_bytes(point)
            if self.timeout is None:
                return connection.recv_bytes()
            connection.recv_bytes()  # the call begins
            if connection.poll(self.timeout if self.timeout < LONGEST_WAIT else None):
                return connection.recv_bytes()
        except EOFError, OSError:
            raise self._died("evaluating") from None
        self.stop()
        raise EvaluationTimeout(f"the evaluation was ended at the timeout of {self.timeout:g} s")

    def _died(self, activity: str) -> WorkerDied:
        assert self._running
        try:
            code = self._running[0].wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            how = "closed its connection"
        else:
            number = -code if code < 0 else code - child.SIGNALLED
            signalled = number in signal.valid_signals()
            how = f"died ({signal.strsignal(number)})" if signalled else f"exited with code {code}"
        self.stop()
        return WorkerDied(f"the worker process {how} while {activity}")

    def stop(self) -> None:
        """Return once the process and all below it have gone."""
        with self._lock:
            running, self._running = self._running, None
        if running:
            keeper, connection = running
            keeper.terminate()
            keeper.wait()
            connection.close()

    def kill(self) -> None:
        """End the call under way, and refuse further ones."""
        with self._lock:
            self._killed = True
            if self._running:
                self._running[0].terminate()
