"""A sheet is replaced only if nothing that was typed into it gets lost."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from estima._core.errors import EstimaError, SettingError
from estima.cli.campaign.columns import Columns
from estima.cli.campaign.news import News, check_belongs, is_rounding
from estima.cli.campaign.notes import unstored
from estima.cli.campaign.sheet import Line, Sheet
from estima.files.tables import read_table, unquoted
from estima.files.tables.table import tidy
from estima.run.trial import Entry, State

COMMENT = re.compile(rb"^#", re.MULTILINE)


def unscored_edits(
    path: Path,
    columns: Columns,
    entries: Mapping[int, Entry],
) -> dict[int, dict[str, Any]]:
    """The changed values and notes of pending trials. Raises if the file holds anything more."""
    if not (path.is_file() and path.stat().st_size):
        return {}
    with _keeping(path, "Tell it first, or give"):
        sheet = Sheet(path, columns)
        news = News(sheet, entries, as_made=True)
        if news.results:
            raise SettingError(f"{news.results[0].line.where} has a score that is not yet told")
        for line, entry in news.matched:
            added, changed = unstored(line.extras(), entry)
            for name in added | changed:
                untold = "not yet told" if name in added else "changed, which needs --correct"
                raise SettingError(f"{line.where}: the note in column {name!r} is {untold}")
    with _keeping(path, "Give"):
        if sheet.table.notes or sheet.table.header_line > 1 or COMMENT.search(path.read_bytes()):
            raise SettingError("it has a title, a row of units or a comment")
        edits: dict[int, dict[str, Any]] = {}
        for line in sheet.lines:
            if line.is_header or (line.scored and (line.outcome() or line.trial() is not None)):
                continue
            if (number := line.trial()) is None or number not in entries:
                raise SettingError(f"{line.where} has neither a trial of this campaign nor a score")
            cells = _edit(line, sheet, entries[number])
            if cells and edits.setdefault(number, cells) != cells:
                raise SettingError(f"{line.where} is a second row for trial {number}")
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


def _edit(line: Line, sheet: Sheet, entry: Entry) -> dict[str, Any] | None:
    """The cells of a trial's row without a score, if they have to be carried over."""
    columns = sheet.columns
    planned = columns.shown(entry.row)
    cells = columns.cells(row := line.row() if sheet.has_values else planned)
    if entry.state is State.PENDING:
        check_belongs(line, columns, row, entry)
        cells |= line.extras()
        return None if cells == columns.cells(planned) else cells
    for known in map(columns.cells, (planned, entry.row, entry.asked, columns.shown(entry.asked))):
        if all(is_rounding(value, known.get(label)) for label, value in cells.items()):
            return None
    raise SettingError(f"{line.where} has other values than trial {entry.number}, and no score")


@contextlib.contextmanager
def _keeping(path: Path, advice: str) -> Iterator[None]:
    try:
        yield
    except EstimaError as error:
        raise SettingError(
            f"{path} is not overwritten: {error}. {advice} --output another name"
        ) from None
