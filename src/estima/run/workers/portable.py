"""A worker where processes cannot fork, as on Windows.

loky starts it without importing the user's script again. Its executor is not used: a crash there
fails every call under way, and its workers outlive a killed parent.
"""

import contextlib
import multiprocessing
import subprocess
import sys
import threading
from multiprocessing.connection import wait

import cloudpickle
from loky.backend import get_context

from estima._core.errors import WorkerDied
from estima.run.workers import child, watcher

cloudpickle.register_pickle_by_value(child)  # so that a worker starts without Estima's imports
_starting = threading.Lock()


class WatchedWorker:
    """A worker and its watcher, handled as one `subprocess.Popen`."""

    def __init__(self) -> None:
        context = get_context("loky")
        self.connection, theirs = context.Pipe()
        with theirs:
            self._worker = context.Process(target=child.serve_unforked, args=[theirs], daemon=False)
            _start(self._worker)
        try:
            self._watcher = subprocess.Popen(
                [sys.executable, "-P", watcher.__file__, str(self._worker.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Away from our terminal, whose Ctrl-C or closing it must survive.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except BaseException:
            self.connection.close()  # which ends the worker
            raise
        if not self._both_are_ready():
            self.connection.close()
            self.terminate()
            raise WorkerDied(f"the worker process exited with code {self.wait()} while starting")

    def _both_are_ready(self) -> bool:
        assert self._watcher.stdout
        with self._watcher.stdout as report:
            watching = report.readline()
        # On Windows, the pipe stays open if the worker dies before it has taken its end.
        if watching and self.connection in wait([self.connection, self._worker.sentinel]):
            with contextlib.suppress(EOFError, OSError):
                self.connection.recv_bytes()
                return True
        return False

    def poll(self) -> int | None:
        return self._worker.exitcode

    def terminate(self) -> None:
        assert self._watcher.stdin
        self._watcher.stdin.close()

    def wait(self, timeout: float | None = None) -> int:
        self._watcher.wait(timeout)
        if self._worker.is_alive():  # somebody killed the watcher
            self._worker.terminate()
        self._worker.join()
        return self._worker.exitcode


def _start(worker: multiprocessing.Process) -> None:
    """A daemon, such as Dask's worker, may have no children lest they be orphaned. Ours cannot."""
    with _starting:
        this = multiprocessing.current_process()
        daemon, this.daemon = this.daemon, False
        try:
            worker.start()
        finally:
            this.daemon = daemon
