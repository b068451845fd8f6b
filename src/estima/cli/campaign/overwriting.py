"""A sheet is replaced only if nothing that was typed into it gets lost."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from estima._core.errors import EstimaError, SettingError
from estima.cli.campaign.columns import Columns
from estima.cli.campaign.news import News, check_belongs
from estima.cli.campaign.sheet import Line, Sheet
from estima.files.tables import read_table, unquoted
from estima.files.tables.table import tidy
from estima.run.trial import Entry, State


def unscored_edits(
    path: Path,
    columns: Columns,
    entries: Mapping[int, Entry],
) -> dict[int, dict[str, Any]]:
    """The changed values and notes of pending trials. Raises if the file holds anything more."""
    if not (path.is_file() and path.stat().st_size):
        return {}
    with _keeping(path):
        sheet = Sheet(path, columns)
        if untold := News(sheet, entries, as_made=True).results:
            raise SettingError(f"{untold[0].line.where} has a score that is not yet told")
        edits = {}
        for line in sheet.lines:
            if line.scored or not _has_trial(line):
                continue
            entry = entries.get(line.trial() or 0)
            if entry and entry.state is State.PENDING:
                planned = columns.shown(entry.row)
                row = line.row() if sheet.has_values else planned
                check_belongs(line, columns, row, entry)
                if (cells := columns.cells(row) | line.extras()) != columns.cells(planned):
                    edits[entry.number] = cells
        return edits


def check_is_export(path: Path, header: list[str]) -> None:
    """For a run that is no campaign: only an earlier table of its trials may be replaced."""
    if not (path.is_file() and path.stat().st_size):
        return
    with contextlib.suppress(EstimaError):
        names = read_table(path, header, may_be_empty=True).names
        if names[0] == header[0] and {*map(unquoted, names)} <= {*map(tidy, header)}:
            return
    raise SettingError(f"{path} holds something else; give --output another name")


def _has_trial(line: Line) -> bool:
    try:
        if line.trial() is not None:
            return True
        line.row()
    except EstimaError:  # a remark below the table, or a repeated header
        return False
    raise SettingError(f"{line.where} has values, and no score yet")


@contextlib.contextmanager
def _keeping(path: Path) -> Iterator[None]:
    try:
        yield
    except EstimaError as error:
        raise SettingError(
            f"{path} is not overwritten: {error}. Tell it first, or give --output another name"
        ) from None
