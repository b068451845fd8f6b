"""Finds a table's separator and header, and splits it into cells with the `csv` module."""

import codecs
import csv
import gzip
import io
import itertools
import os
import statistics
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from estima._core.errors import FileFormatError, SettingError
from estima.files.tables.numerals import marks
from estima.files.tables.table import Table, tidy

SEPARATORS = "\t;|, "
"""Those first that are least likely to stand inside a cell."""
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
LINES_TO_LOOK_AT = 200
ROWS_A_BLOCK = 20_000
TEXT = np.dtypes.StringDType()

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


def read_table(
    path: str | os.PathLike[str],
    wanted: Sequence[str] = (),
    encoding: str = "utf-8-sig",
    *,
    otherwise: str | None = None,
    may_be_empty: bool = False,
) -> Table:
    """Read the cells as text. The names in `wanted` help to tell the header from titles.

    A file that is marked as UTF-16 is read as that. One that is not in `encoding` is read in the
    encoding `otherwise`, if there is one.
    """
    path = Path(path)
    if path.suffix.lower() in WORKBOOKS:
        raise FileFormatError(f"{path}: this is a workbook; save the sheet as CSV UTF-8")
    try:
        "".encode(encoding)
    except LookupError:
        raise SettingError(f"unknown encoding {encoding!r}; try cp1252 or utf-16") from None
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            if file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                encoding = "utf-16"
            with io.TextIOWrapper(file, encoding) as lines:
                return _table(str(path), lines, _folded(wanted), may_be_empty)
    except UnicodeError:
        if otherwise:
            return read_table(path, wanted, otherwise, may_be_empty=may_be_empty)
        raise FileFormatError(
            f"{path}: this is not {encoding.removesuffix('-sig').upper()} text; save it as "
            "CSV UTF-8, or give its --encoding, such as cp1252 or utf-16"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FileFormatError(f"{path}: cannot be unpacked: {error}") from None


def _table(source: str, lines: Iterator[str], wanted: set[str], may_be_empty: bool) -> Table:
    head = list(itertools.islice(lines, LINES_TO_LOOK_AT))
    if any("\0" in line for line in head):
        raise FileFormatError(f"{source}: this is not plain text; save it as CSV UTF-8")
    separator, (header_line, names) = _layout(source, head, wanted)
    rest = itertools.chain(head[header_line - 1 :], lines)
    rows = _rows(source, rest, separator, header_line, strict=True)
    next(rows)
    width = len(names)
    blocks: list[np.ndarray] = [np.empty((0, width), TEXT)]
    starts: list[np.ndarray] = [np.empty(0, int)]
    while block := list(itertools.islice(rows, ROWS_A_BLOCK)):
        for line, cells in block:
            if len(cells) > width:
                raise FileFormatError(
                    f"{source}:{line}: {cells[-1]!r} is cell {len(cells)}, but line {header_line} "
                    f"names {width} columns; name every column, and quote cells that hold "
                    f"{separator!r}"
                )
            cells += [""] * (width - len(cells))
        blocks.append(np.array([cells for _, cells in block], TEXT))
        starts.append(np.array([line for line, _ in block]))
    table = np.concatenate(blocks)
    if not (len(table) or may_be_empty):
        raise FileFormatError(f"{source}:{header_line}: there are no rows below the column names")
    used = [i for i, name in enumerate(names) if name or (table[:, i] != "").any()]
    return Table(
        source,
        [tidy(names[i]) for i in used],
        [table[:, i] for i in used],
        np.concatenate(starts),
        header_line,
        separator,
    )


def _rows(
    source: str, lines: Iterable[str], separator: str, first: int = 1, *, strict: bool = False
) -> Iterator[Row]:
    """The rows that are not empty, without the empty cells at their ends."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    # A last line of its own shows a quote that was never closed, which would swallow rows.
    ended = itertools.chain(lines, ["\n", "\0"] if strict else [])
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    line = first
    try:
        for raw in reader:
            if raw and raw[-1].endswith("\n\0"):
                raise csv.Error
            cells = [cell.strip() for cell in raw] if raw != ["\0"] else []
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = first + reader.line_num
    except csv.Error:
        if strict:
            raise FileFormatError(
                f'{source}:{line}: a cell has no end; close or remove its opening "'
            ) from None


def _layout(source: str, head: list[str], wanted: set[str]) -> tuple[str, Row]:
    """The separator, and the header that it gives."""
    splits = {separator: list(_rows(source, head, separator)) for separator in SEPARATORS}
    if not splits[","]:
        raise FileFormatError(f"{source}: the table is empty")
    # Short titles may outnumber the rows of a small table, so its lower half tells the width.
    widths = {
        separator: max(statistics.multimode(len(cells) for _, cells in rows[len(rows) // 2 :]))
        for separator, rows in splits.items()
        if rows
    }
    several = [separator for separator, width in widths.items() if width > 1]
    headers = [
        (separator, row)
        for separator in several
        if (row := _header(splits[separator], widths[separator], wanted))
    ]
    # With one column, a comma is a decimal mark and a space is part of the name.
    if not headers and "\t" not in several and (row := _header(splits["\t"], 1, wanted)):
        alone = not several or wanted == _folded(row[1])
        headers = [("\t", row)] if alone else []

    def likeness(header: tuple[str, Row]) -> tuple[int, int]:
        separator, (_, names) = header
        numbers = sum(bool(marks(cell)) for _, cells in splits[separator] for cell in cells)
        return len(wanted & _folded(names)), numbers

    if headers:
        return max(headers, key=likeness)
    separator = several[0] if several else ","
    line, cells = splits[separator][0]
    raise FileFormatError(
        f"{source}:{line}: expected the names of {widths[separator]} columns, found "
        f"{separator.join(cells)[:60]!r}; put one name above each column"
    )


def _header(rows: list[Row], width: int, wanted: set[str]) -> Row | None:
    """Above the first row of numbers, the row that looks most like `width` names."""
    above = []
    for line, cells in rows:
        if len(cells) >= width and all(marks(cell) for cell in cells if cell):
            break
        above.append((line, cells))

    def likeness(row: Row) -> tuple[int, bool]:
        named = sum(map(bool, row[1]))
        return len(wanted & _folded(row[1])), named >= max(width - 1, min(width, 2))

    wide = [row for row in above if len(row[1]) >= width]
    return max(wide, key=likeness, default=None)


def _folded(names: Iterable[str]) -> set[str]:
    return {tidy(name).casefold() for name in names}
