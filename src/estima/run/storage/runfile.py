"""The run file: one SQLite database with a run's settings and its record."""

import contextlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any, Self
from urllib.parse import quote

lazy from filelock import FileLock, Timeout

from estima._core.errors import RunFileError
from estima.run.record import Record
from estima.run.status import Status
from estima.run.storage import schema
from estima.run.storage.encoding import entries_of, entry_cells, status_data, status_of
from estima.run.trial import Entry
from estima.spaces import Space

SECONDS_BETWEEN_WRITES = 0.2
SECONDS_BETWEEN_SYNCS = 1.0
"""A write survives a kill at once, and a power cut after the next sync."""
MOST_UNWRITTEN_BYTES = 2**22
BYTES_BESIDE_A_ROW = 400
"""A rough allowance for the rest of a trial in memory."""
MOST_READ_AT_ONCE = 256
"""More would live long enough to set off full garbage collections."""
BUSY_SECONDS = 60


@contextlib.contextmanager
def explained(path: Path, doing: str) -> Iterator[None]:
    try:
        yield
    except RunFileError:
        raise
    except (sqlite3.Error, OSError) as error:
        raise RunFileError(f"{path}: cannot {doing} the run file: {error}") from error
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        raise RunFileError(f"{path} is corrupt: {error}") from error


def address_of(path: PurePath) -> str:
    """`as_uri` would put a Windows share's server where SQLite allows only "localhost"."""
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), "/:")


class RunReader:
    """Reads a run file of any format without changing it, even while its run goes on.

    Only SQLite may open the file: closing any other handle drops all of this process's locks.
    """

    def __init__(self, path: str | os.PathLike) -> None:
        self.path = path = Path(path)
        with explained(path, "read"):
            path.stat()
            real = path.resolve()
            # In a read-only folder SQLite cannot make the files that it keeps beside a database.
            frozen = not os.access(real.parent, os.W_OK) and not any(
                Path(f"{real}-{ending}").exists() for ending in ("wal", "journal")
            )
            self.connection = sqlite3.connect(
                f"{address_of(real)}?{'immutable=1' if frozen else 'mode=rw'}",
                uri=True,
                timeout=BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                self.connection.execute("BEGIN")  # all that is read comes from one moment
                self._check()
            except BaseException:
                self.connection.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _check(self) -> None:
        ask = self.connection.execute
        try:
            ours = ask("PRAGMA application_id").fetchone()[0] == schema.APPLICATION_ID
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
                raise
            ours = False
        if not ours:
            raise RunFileError(f"{self.path} is not an Estima run file; choose another path")
        self.format = ask("PRAGMA user_version").fetchone()[0]
        if not 1 <= self.format <= schema.FORMAT:
            raise RunFileError(
                f"{self.path} has format {self.format}, and this Estima reads up to "
                f"{schema.FORMAT}; upgrade it"
            )
        if (verdict := ask("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise RunFileError(f"{self.path} is corrupt: {verdict}")
        self.facts = {name: json.loads(text) for name, text in ask("SELECT name, json FROM facts")}
        if missing := {"space", "maximize", "seed", "row_bytes"} - self.facts.keys():
            raise RunFileError(f"{self.path} is corrupt: it lacks its {min(missing)}")

    @property
    def _trials(self) -> str:
        return f"({schema.FORMAT_1_TRIALS})" if self.format == 1 else "trials"

    def count(self) -> int:
        with explained(self.path, "read"):
            return self.connection.execute(f"SELECT count(*) FROM {self._trials}").fetchone()[0]

    def has_repeats(self) -> bool:
        """Whether some point has given a value twice."""
        with explained(self.path, "read"):
            query = (
                f"SELECT count(*) > count(DISTINCT row) FROM {self._trials} WHERE state = 'done'"
            )
            return bool(self.connection.execute(query).fetchone()[0])

    def ends_in_errors(self) -> bool:
        with explained(self.path, "read"):
            query = f"SELECT error FROM {self._trials} WHERE state IN ('done', 'failed')"
            last = self.connection.execute(f"{query} ORDER BY number DESC LIMIT 1").fetchone()
            return bool(last and last[0])

    def entries(self, space: Space) -> Iterator[Entry]:
        """By number, and checked against the space."""
        with explained(self.path, "read"):
            order = "" if self.format == 1 else " ORDER BY number"
            cursor = self.connection.execute(f"SELECT * FROM {self._trials}{order}")
            while lines := cursor.fetchmany(min(self._most_at_once, MOST_READ_AT_ONCE)):
                yield from entries_of(lines, space)

    def status(self, record: Record) -> Status:
        with explained(self.path, "read"):
            declared = {"noisy": bool(self.facts.get("noisy"))}
            declared["constrained"] = bool(self.facts.get("constraints"))
            return status_of(declared | self.facts.get("state", {}), record)

    @property
    def _most_at_once(self) -> int:
        return 1 + MOST_UNWRITTEN_BYTES // (BYTES_BESIDE_A_ROW + self.facts["row_bytes"])

    def close(self) -> None:
        self.connection.close()


class RunFile(RunReader):
    """A run file that this process alone may change. A new one is made with `facts`."""

    def __init__(self, path: str | os.PathLike, facts: dict[str, Any]) -> None:
        path = Path(path)
        with explained(path, "open"):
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
        self._unwritten: dict[int, Entry] = {}
        self._written_at = self._synced_at = time.monotonic()

    def amend(self, facts: dict[str, Any], entries: list[Entry]) -> None:
        """Accept the file for a run: bring it to today's format with these changes, as one step."""
        with explained(self.path, "write"):
            self.connection.rollback()
            # With a write-ahead log, readers and the writer never wait for each other.
            self.connection.execute("PRAGMA journal_mode = WAL")
            self.connection.execute("PRAGMA synchronous = NORMAL")
            with self._transaction():
                for statement in schema.MIGRATION if self.format == 1 else ():
                    self.connection.execute(statement)
                self._store(entries, facts)
        self.format = schema.FORMAT
        self.facts |= facts

    def put(self, entry: Entry) -> None:
        self._unwritten[entry.number] = entry

    @property
    def due(self) -> bool:
        waited = time.monotonic() - self._written_at > SECONDS_BETWEEN_WRITES
        return waited or len(self._unwritten) >= self._most_at_once

    def write(self, status: Status | None, record: Record) -> None:
        facts = {"state": status_data(status, record)} if status else {}
        with explained(self.path, "write"):
            with self._transaction():
                self._store(list(self._unwritten.values()), facts)
            self._unwritten.clear()
            self._written_at = time.monotonic()
            if self._written_at - self._synced_at > SECONDS_BETWEEN_SYNCS:
                self.connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
                self._synced_at = time.monotonic()

    def close(self) -> None:
        super().close()
        self._lock.release()

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    def _store(self, entries: list[Entry], facts: dict[str, Any]) -> None:
        replace = "REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self.connection.executemany(replace, map(entry_cells, entries))
        if facts:
            _put_facts(self.connection, facts)


def _put_facts(connection: sqlite3.Connection, facts: dict[str, Any]) -> None:
    texts = [(name, json.dumps(value)) for name, value in facts.items()]
    connection.executemany("REPLACE INTO facts VALUES (?, ?)", texts)


def _create(path: Path, facts: dict[str, Any]) -> None:
    """Made aside and then moved, so that a kill never leaves half a file."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    try:
        with contextlib.closing(sqlite3.connect(draft)) as connection:
            with connection:
                connection.executescript(
                    f"BEGIN; PRAGMA application_id = {schema.APPLICATION_ID};"
                    f"PRAGMA user_version = {schema.FORMAT}; {schema.FACTS}; {schema.TRIALS};"
                )
                _put_facts(connection, facts)
            connection.execute("PRAGMA journal_mode = WAL")
        for ending in ("wal", "shm", "journal"):  # of a deleted run, whose trials would come back
            Path(f"{path}-{ending}").unlink(missing_ok=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
