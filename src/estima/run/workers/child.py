"""The program of a worker process. It runs as a script, so that it starts without Estima's imports.

It forks at once. One half calls the objective. The other, the keeper, runs no user code, so it can
always act: when the worker ends, the parent disappears or SIGTERM comes, it kills all below it.
Where there is no fork, `portable` starts `serve_unforked`, and `watcher` is the keeper.
"""

import contextlib
import os
import pickle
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
    loaded: list[Any] = []
    connection.send_bytes(outcome_of(lambda: loaded.append(pickle.loads(payload))))
    while True:
        point = pickle.loads(connection.recv_bytes())
        if timed:  # only now, as loading a point can import modules
            connection.send_bytes(b"")
        outcome = outcome_of(loaded[0], point)
        for stream in (sys.stdout, sys.stderr):  # workers end by being killed
            with contextlib.suppress(Exception):
                stream.flush()
        connection.send_bytes(outcome)


def serve(connection: Connection) -> None:
    try:
        work(connection)
    except EOFError, OSError:  # the parent has gone
        os._exit(0)
    except SystemExit as stop:  # without waiting for the objective's threads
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
