"""Opens a table: text through the `csv` module, and workbooks and Parquet through pandas."""

import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from estima._core.errors import FileFormatError, SettingError
from estima.files.packing import reading
from estima.files.tables import frames
from estima.files.tables.layout import HEAD_ROWS, Layout, Row, layout_of, rows_of
from estima.files.tables.table import TEXT, Table, tidy

CELLS_A_BLOCK = 200_000
MOST_FAULTS = 5


def read_table(
    path: str | os.PathLike[str],
    wanted: Sequence[str] = (),
    encoding: str = "utf-8-sig",
    *,
    may_be_empty: bool = False,
    as_numbers: bool = False,
    faults: list[str] | None = None,
) -> Table:
    """The names in `wanted` help to tell the header from titles, and the sheet from others.

    Cells are text; `as_numbers` allows columns of floats, which are far quicker to get. A row
    that does not fit the header is an error, or else is left out and described in `faults`.
    """
    path, found = Path(path), [] if faults is None else faults
    if path.suffix.lower() in frames.PARQUET:
        table = frames.parquet_table(path, as_numbers)
    elif path.suffix.lower() in frames.WORKBOOKS:
        layout, rows = frames.sheet_of(path, wanted)
        table = _table(str(path), layout, rows, found)
    else:
        table = _text_table(path, wanted, encoding, as_numbers, found)
    if faults is None and found:
        raise FileFormatError("; ".join(found))
    if not (len(table.lines) or may_be_empty):
        raise FileFormatError(
            f"{path}:{table.header_line}: there are no rows below the column names"
        )
    return table


def _text_table(
    path: Path, wanted: Sequence[str], encoding: str, as_numbers: bool, faults: list[str]
) -> Table:
    try:
        "".encode(encoding)
    except LookupError:
        raise SettingError(f"unknown encoding {encoding!r}; try cp1252 or utf-16") from None
    try:
        with reading(path, encoding=encoding) as lines:
            head = list(itertools.islice(lines, HEAD_ROWS))
            if any("\0" in line for line in head):
                raise FileFormatError(f"{path}: this is not plain text; save it as CSV UTF-8")
            layout = layout_of(str(path), head, wanted)
            if as_numbers and len(head) == HEAD_ROWS and lines.seekable():
                if table := _plain_numbers(str(path), layout, itertools.chain(head, lines)):
                    return table
                lines.seek(0)
                head = []
            rest = itertools.islice(itertools.chain(head, lines), layout.line - 1, None)
            rows = rows_of(str(path), rest, layout.separator, layout.line, strict=True)
            next(rows)
            return _table(str(path), layout, rows, faults)
    except UnicodeError:
        raise FileFormatError(
            f"{path}: this is not {encoding.removesuffix('-sig').upper()} text; save it as "
            "CSV UTF-8, or give its --encoding, such as cp1252 or utf-16"
        ) from None


def _plain_numbers(source: str, layout: Layout, lines: Iterable[str]) -> Table | None:
    """NumPy's reader, for a table in which every cell is a number that reads in one way only."""
    if layout.separator not in ", " and not layout.has_decimal_points:
        return None
    separator, blanks = layout.separator.strip(" ") or None, []

    def filled() -> Iterator[str]:
        for place, line in enumerate(itertools.islice(lines, layout.line, None)):
            if line.isspace():
                blanks.append(place)
            else:
                yield line

    try:
        with warnings.catch_warnings(action="error"):
            values = np.loadtxt(filled(), comments=None, delimiter=separator, ndmin=2)
    except ValueError, UserWarning:
        return None
    if values.shape[1] != len(layout.names) or not np.isfinite(values).all():
        return None
    starts = np.delete(np.arange(len(values) + len(blanks)), blanks) + layout.line + 1
    return Table(
        source, list(map(tidy, layout.names)), list(values.T), starts, layout.line, layout.separator
    )


def _table(source: str, layout: Layout, rows: Iterator[Row], faults: list[str]) -> Table:
    width, misfits, comments = len(layout.names), [], []
    blocks: list[np.ndarray] = [np.empty((0, width), TEXT)]
    starts: list[int] = []
    while block := list(itertools.islice(rows, CELLS_A_BLOCK // width + 1)):
        kept = []
        for line, cells in block:
            if layout.is_comment(cells):
                comments.append(line)
                continue
            if len(cells) > width and cells[width].startswith("#"):
                del cells[width:]
            if len(cells) > width or (len(cells) < width and layout.separator == " "):
                misfits.append(f"{source}:{line}: {layout.misfit(cells)}")
            else:
                kept.append(cells + [""] * (width - len(cells)) if len(cells) < width else cells)
                starts.append(line)
        blocks.append(np.array(kept, TEXT).reshape(-1, width))
    faults += misfits[:MOST_FAULTS]
    faults += [f"{len(misfits) - MOST_FAULTS:,} more rows are like those"] * (
        len(misfits) > MOST_FAULTS
    )
    table = np.concatenate(blocks)
    used = [i for i, name in enumerate(layout.names) if name or (table[:, i] != "").any()]
    notes = [
        f"{len(comments):,} rows that start with # are taken for comments, the first on line {line}"
        for line in comments[:1]
    ]
    return Table(
        source,
        [tidy(layout.names[i]) for i in used],
        [table[:, i] for i in used],
        np.array(starts, int),
        layout.line,
        layout.separator,
        tuple(notes),
    )
