"""Run files for the tuning runs that name none."""

import contextlib
import os
import secrets
import tempfile
import time
from pathlib import Path

lazy from filelock import FileLock

from estima._core.errors import RunFileError
lazy from estima.run.limits import Stop
lazy from estima.run.storage.runfile import RunReader

NEWEST_KEPT = 20
UNFINISHED_SECONDS = 30 * 86_400
"""A run that was cut short stays this long, however many follow it."""
PATTERN = "tune-*.db"


def new_run_file() -> Path:
    """A path that no other run has, in a folder that is tidied first."""
    for find in (_state_folder, _temporary_folder):
        with contextlib.suppress(OSError, RuntimeError):  # read-only, or there is no home
            (folder := find()).mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder) as probe:
                if folder.lstat().st_uid != os.fstat(probe.fileno()).st_uid:
                    continue  # another user made it
            _tidy(folder)
            return folder / f"tune-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}.db"
    raise RunFileError("no folder can hold a run file; name one with --checkpoint")


def _state_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "estima").absolute()


def _temporary_folder() -> Path:
    return Path(tempfile.gettempdir(), f"estima-{getattr(os, 'getuid', str)()}")


def _tidy(folder: Path) -> None:
    ages = {}
    for path in folder.glob(PATTERN):
        with contextlib.suppress(OSError):  # another run is tidying too
            ages[path] = time.time() - path.stat().st_mtime
    for path in sorted(ages, key=ages.__getitem__)[NEWEST_KEPT - 1 :]:
        # A run that goes on holds the lock, and failing to get it is an OSError.
        with contextlib.suppress(OSError, RunFileError):
            if ages[path] > UNFINISHED_SECONDS or _finished(path):
                with FileLock(f"{path}.lock", timeout=0):
                    path.unlink()
                for companion in folder.glob(f"{path.name}?*"):
                    companion.unlink()


def _finished(path: Path) -> bool:
    with RunReader(path) as reader:
        reason = reader.facts.get("state", {}).get("reason", Stop.RUNNING)
    return reason not in (Stop.RUNNING, Stop.INTERRUPTED, Stop.ERROR)
