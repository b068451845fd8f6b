"""The program of a worker process. It runs as a script, so that it starts without Estima's imports.

It forks at once. One half calls the objective. The other, the keeper, runs no user code, so it can
always act: when the worker ends, the parent disappears or SIGTERM comes, it kills all below it.
Where there is no fork, `portable` starts `serve_unforked`, and `watcher` is the keeper.
"""

import contextlib
import io
import os
import pickle
import random
import select
import signal
import sys
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

PARENT_CHECK_SECONDS = 0.1
SET_CHILD_SUBREAPER = 36
SIGNALLED = 128  # added to a signal's number in an exit status, as shells do


class Copy:
    """The objective in another process, from the payload of `shipping.Shipment`."""

    def __init__(self, payload: bytes) -> None:
        self._function, self._shared, streams = pickle.loads(payload)
        self._unused = [(stream, pickle.dumps(stream)) for stream in streams]

    def point(self, pickled: bytes) -> Any:
        reader = pickle.Unpickler(io.BytesIO(pickled))
        reader.persistent_load = self._shared.__getitem__  # type: ignore[method-assign]
        return reader.load()

    def __call__(self, point: Any) -> Any:
        try:
            return self._function(point)
        finally:
            self._unused = [pair for pair in self._unused if not _reseeded(*pair)]


def _reseeded(stream: Any, at_first: bytes) -> bool:
    """Or all workers would draw the same noise. A generator that is only copied must stay."""
    if pickle.dumps(stream) == at_first:
        return False
    if isinstance(stream, random.Random):
        stream.seed()
    else:
        stream.state = type(stream)().state
    return True


def outcome_of(function: Callable[..., Any], *arguments: Any) -> bytes:
    """Call, and pickle the value or the exception with the seconds taken, for `shipping`."""
    import cloudpickle

    start = time.perf_counter()
    try:
        return cloudpickle.dumps((function(*arguments), None, time.perf_counter() - start))
    except (Exception, KeyboardInterrupt) as error:
        pickled, seconds = b"", time.perf_counter() - start
        with contextlib.suppress(Exception):
            pickled = cloudpickle.dumps(error)
        summary = traceback.format_exception_only(error)[0].strip()
        return pickle.dumps((None, (pickled, summary, traceback.format_exc()), seconds))


def work(connection: Connection) -> None:
    sys.path[:], sys.argv[:], payload, timed = connection.recv()
    loaded: list[Copy] = []
    connection.send_bytes(outcome_of(lambda: loaded.append(Copy(payload))))
    while True:
        point = loaded[0].point(connection.recv_bytes())
        if timed:  # only now, as loading a point can import modules
            connection.send_bytes(b"")
        outcome = outcome_of(loaded[0], point)
        flush_output()
        connection.send_bytes(outcome)


def flush_output() -> None:
    """Workers end without Python's own clearing up."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()


def serve(connection: Connection) -> None:
    try:
        work(connection)
    except EOFError, OSError:  # the parent has gone
        os._exit(0)
    except SystemExit as stop:  # without waiting for the objective's threads
        if not isinstance(stop.code, int | None):
            print(stop.code, file=sys.stderr)
        flush_output()
        os._exit(stop.code if isinstance(stop.code, int) else 1)


def serve_unforked(connection: Connection) -> None:
    """This worker shares the parent's terminal, and Ctrl-C is for the parent alone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":  # so that the programs which it starts ignore it too
        import ctypes

        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
    connection.send_bytes(b"")
    serve(connection)


def keep(worker: int, parent: int) -> int:
    """Wait for a reason to end, kill everything, and return the worker's exit status."""
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    status = 0
    while os.getppid() == parent:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == worker:
            break
        signalled = not ended and select.select([woken], [], [], PARENT_CHECK_SECONDS)[0]
        if signalled and signal.SIGTERM in os.read(woken, 4096):
            break
    with contextlib.suppress(OSError):
        os.killpg(worker, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):  # raised when no child is left
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                kill_children()
                os.wait()
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else SIGNALLED - code


def kill_children() -> None:
    """On Linux, orphans become our children, even those that left the worker's process group."""
    for name in os.listdir("/proc") if sys.platform == "linux" else ():
        if name.isdigit():
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    os.kill(int(name), signal.SIGKILL)


def main(descriptor: int, parent: int) -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])  # until the keeper can handle it
    if sys.platform == "linux":
        with contextlib.suppress(ImportError):
            import ctypes

            ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    worker = os.fork()
    with contextlib.suppress(OSError):  # in both halves, as either may run first
        os.setpgid(worker, worker)
    if worker:
        os.close(descriptor)
        os._exit(keep(worker, parent))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    os.set_inheritable(descriptor, False)
    serve(Connection(descriptor))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
