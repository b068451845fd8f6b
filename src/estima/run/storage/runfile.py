"""The run file: one SQLite database with a run's settings and every evaluation.

docs/checkpoints.md has the schema. It holds no pickle, no code and no internal state.
"""

import contextlib
import json
import math
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from estima._core.errors import RunFileError, SettingError
from estima.run.outcome import Outcome

FORMAT = 1
APPLICATION_ID = 0x45535449  # "ESTI"
SECONDS_BETWEEN_WRITES = 0.2
SLOW_SECONDS = 0.002
"""An evaluation that took this long is written at once."""
MOST_UNWRITTEN_BYTES = 2**22

SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE evaluations (
    id INTEGER PRIMARY KEY,
    sweep INTEGER NOT NULL,
    lanes INTEGER NOT NULL,
    row BLOB NOT NULL,
    value,
    error TEXT
);
"""


class Stored(NamedTuple):
    sweep: int
    lanes: int
    """The algorithm's lane count, or 0 for a row that it did not propose."""
    row: bytes
    outcome: Outcome


@contextlib.contextmanager
def _explained(path: Path, doing: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError, ValueError, TypeError) as error:
        if isinstance(error, RunFileError):
            raise
        raise RunFileError(f"{path}: cannot {doing} the run file: {error}") from error


class RunReader:
    """Reads a run file without changing it, even while its run goes on."""

    def __init__(self, path: str | os.PathLike) -> None:
        self.path = path = Path(path)
        with _explained(path, "read"):
            with path.open("rb") as file:
                header = file.read(100)
            if header[:16] != b"SQLite format 3\0" or header[68:72] != APPLICATION_ID.to_bytes(4):
                raise RunFileError(f"{path} is not an Estima run file; choose another path")
            uri = f"{path.resolve().as_uri()}?mode=rw"  # to undo a write that a kill cut short
            self.connection = sqlite3.connect(uri, uri=True, timeout=60, check_same_thread=False)
            try:
                self._check()
            except BaseException:
                self.close()
                raise

    def _check(self) -> None:
        ask = self.connection.execute
        if (version := ask("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise RunFileError(
                f"{self.path} has format {version}, and this Estima reads {FORMAT}; upgrade it"
            )
        if (verdict := ask("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise RunFileError(f"{self.path} is corrupt: {verdict}")
        self.facts = {name: json.loads(text) for name, text in ask("SELECT name, json FROM facts")}
        if missing := {"space", "maximize", "seed", "row_bytes"} - self.facts.keys():
            raise RunFileError(f"{self.path} is corrupt: it lacks its {min(missing)}")
        self.last_id = ask("SELECT coalesce(max(id), 0) FROM evaluations").fetchone()[0]

    def evaluations(self) -> Iterator[Stored]:
        """Those that were there at opening. Short queries never keep a writer waiting long."""
        query = "SELECT sweep, lanes, row, value, error FROM evaluations WHERE id > ? AND id <= ?"
        size = self.facts["row_bytes"]
        step = max(1, min(4_096, MOST_UNWRITTEN_BYTES // size))
        with _explained(self.path, "read"):
            for start in range(0, self.last_id, step):
                bounds = start, min(start + step, self.last_id)
                for sweep, lanes, row, value, error in self.connection.execute(
                    query, bounds
                ).fetchall():
                    if type(value) is not float:
                        value = math.nan if value is None else tuple(map(float, json.loads(value)))
                    if len(row) != size:
                        raise RunFileError(f"{self.path} is corrupt: a row has the wrong length")
                    yield Stored(sweep, lanes, row, Outcome(value, error))

    def close(self) -> None:
        self.connection.close()


class RunFile(RunReader):
    """A run file that this process alone may add to. A new one is made with `facts`."""

    def __init__(self, path: str | os.PathLike, facts: dict[str, Any]) -> None:
        from filelock import FileLock, Timeout

        path = Path(path)
        with _explained(path, "open"):
            if not path.parent.is_dir():
                raise RunFileError(f"{path}: the folder {path.parent} does not exist")
            self._lock = FileLock(f"{path.resolve()}.lock", thread_local=False)
            try:
                self._lock.acquire(timeout=0)
            except Timeout:
                raise RunFileError(
                    f"{path} is in use by another run, or by an open Optimizer"
                ) from None
            try:
                if not path.exists() or (path.is_file() and path.stat().st_size == 0):
                    _create(path.resolve(), facts)
                super().__init__(path)
            except BaseException:
                self._lock.release()
                raise
        self._unwritten: list[tuple] = []
        self._most_unwritten = max(1, MOST_UNWRITTEN_BYTES // (100 + facts["row_bytes"]))
        self._written_at = time.monotonic()

    def add(self, stored: Stored, seconds: float) -> None:
        """Take an evaluation that lasted `seconds`."""
        value, error = stored.outcome
        text = json.dumps(value) if type(value) is tuple else value
        self._unwritten.append((*stored[:3], text, error))
        due = time.monotonic() - self._written_at > SECONDS_BETWEEN_WRITES
        if due or seconds >= SLOW_SECONDS or len(self._unwritten) >= self._most_unwritten:
            self.write()

    def write(self, facts: dict[str, Any] | None = None) -> None:
        with _explained(self.path, "write"), self.connection:
            insert = "INSERT INTO evaluations VALUES (NULL, ?, ?, ?, ?, ?)"
            self.connection.executemany(insert, self._unwritten)
            _put_facts(self.connection, facts or {})
        self._unwritten.clear()
        self._written_at = time.monotonic()

    def close(self) -> None:
        super().close()
        self._lock.release()


def open_run_file(path: Any, facts: dict[str, Any], seeded: bool) -> RunFile:
    """A new run file, or one of the same run. Unless the run is `seeded`, any seed agrees."""
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"checkpoint must be a path such as 'run.db', not {path!r}")
    file = RunFile(path, facts)
    for name, value in facts.items():
        stored = file.facts.get(name)
        if json.dumps(stored) != json.dumps(value) and (seeded or name != "seed"):
            file.close()
            shown = (
                ""
                if name in ("seed", "x0")
                else f": it has {str(stored)[:300]}, and this run {str(value)[:300]}"
            )
            raise RunFileError(
                f"{path} is a run with another {name!r}{shown}. Use the same settings to resume "
                "it, or another path to start anew"
            )
    return file


def _put_facts(connection: sqlite3.Connection, facts: dict[str, Any]) -> None:
    texts = [(name, json.dumps(value)) for name, value in facts.items()]
    connection.executemany("REPLACE INTO facts VALUES (?, ?)", texts)


def _create(path: Path, facts: dict[str, Any]) -> None:
    """Made aside and then moved, so that a kill never leaves half a file."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    try:
        with contextlib.closing(sqlite3.connect(draft)) as connection, connection:
            connection.executescript(SCHEMA)
            _put_facts(connection, facts)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
