"""The script that kills a portable worker and all that it started.

It acts when the worker ends or its own input closes, which also happens when the run is killed.
It is a process, because a thread in the worker stands still while compiled code runs.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator

import psutil

LOOK_SECONDS = 0.1  # a look reads the table of all processes
DYING_SECONDS = 5.0  # a process that is stuck in a driver must not hold up the run
PAUSE_SECONDS = 0.005  # between looks at the dying
MAY_JOIN_A_JOB = 0x0101  # PROCESS_SET_QUOTA | PROCESS_TERMINATE


def is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def with_descendants(family: set[psutil.Process]) -> set[psutil.Process]:
    """Those alive. Members are remembered, since an orphan cannot be found from the worker."""
    found: set[psutil.Process] = set()
    for member in sorted(family, key=psutil.Process.create_time):
        if member not in found:
            with contextlib.suppress(psutil.Error):
                found |= {member, *member.children(recursive=True)}
    return set(filter(is_alive, found))


@contextlib.contextmanager
def job_around(pid: int) -> Iterator[None]:
    """On Windows, a job object also holds those that were orphaned between two looks."""
    if sys.platform == "win32":
        import ctypes
        from ctypes.wintypes import HANDLE

        system = ctypes.windll.kernel32
        system.CreateJobObjectW.restype = system.OpenProcess.restype = HANDLE
        job = HANDLE(system.CreateJobObjectW(None, None))
        system.AssignProcessToJobObject(job, HANDLE(system.OpenProcess(MAY_JOIN_A_JOB, False, pid)))
        yield
        system.TerminateJobObject(job, 1)
    else:
        yield


def main(pid: int) -> None:
    worker = psutil.Process(pid)
    family = {worker}
    reader = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    reader.start()
    with job_around(pid):
        print("watching", flush=True)
        while reader.is_alive() and worker in family:
            reader.join(LOOK_SECONDS)
            family = with_descendants(family)
    deadline = time.monotonic() + DYING_SECONDS
    while (family := with_descendants(family)) and time.monotonic() < deadline:
        # The eldest first, or it would see its child die and carry on.
        for member in sorted(family, key=psutil.Process.create_time):
            with contextlib.suppress(psutil.Error):
                member.kill()
        time.sleep(PAUSE_SECONDS)


if __name__ == "__main__":
    with contextlib.suppress(psutil.NoSuchProcess, BrokenPipeError):  # over before it began
        main(int(sys.argv[1]))
    os._exit(0)  # without waiting for the reader
