"""Writes tables that a spreadsheet opens as they are meant."""

import csv
import gzip
import itertools
import math
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from estima._core.spreadsheets import as_text
from estima.files.tables.numerals import marks
from estima.files.tables.table import Table

_REWRITTEN = re.compile(r"0\d+|\d{16,}|\d+(?:[-/:.,eE]\d+)+%?|\d+%|'.*", re.DOTALL)
"""Text that a spreadsheet would turn into a number or a date, or that `unquoted` would change."""


def write_table(path: Path | None, rows: Sequence[Sequence[Any]], mark: str) -> None:
    """Rows of numbers, text and None, the names first. Without a path, to standard output."""
    texts = [[_cell(value, mark) for value in row] for row in rows]
    separator = "," if mark == "." else ";"
    if path is None:
        csv.writer(sys.stdout, delimiter=separator, lineterminator="\n").writerows(texts)
    else:
        plain = all(map(str.isascii, itertools.chain(*texts)))
        _write(path, texts, "\t" if _extension(path) == ".tsv" else separator, plain)


def unquoted(cell: str) -> str:
    """The text that `write_table` was given. Some spreadsheets keep its apostrophe."""
    return cell[1:] if cell.startswith("'") and _quoted(cell[1:]) == cell else cell


def write_with_column(path: Path, table: Table, name: str, values: np.ndarray, mark: str) -> None:
    """Keeps the table's decimal mark and, unless the extension says otherwise, its separator.

    A value that is not finite gives an empty cell.
    """
    while name in table.header:
        name += "_"
    extension, separator = _extension(path), table.separator
    if extension == ".tsv":
        separator = "\t"
    elif separator not in ",;" and extension == ".csv":
        separator = "," if mark == "." else ";"
    added = (_cell(value if math.isfinite(value) else None, mark) for value in values.tolist())
    plain = all(map(str.isascii, itertools.chain([name], table.header, *table.columns)))
    rows = zip(*(map(_inert, cells) for cells in table.columns), added, strict=True)
    _write(path, itertools.chain([map(_inert, [*table.header, name])], rows), separator, plain)


def _write(path: Path, rows: Iterable[Iterable[str]], separator: str, plain: bool) -> None:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    # Without a byte-order mark, Excel misreads everything beyond ASCII.
    with opener(path, "wt", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def _extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _cell(value: Any, mark: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value).replace(".", mark)
    return "" if value is None else _quoted(str(value))


def _quoted(text: str) -> str:
    return f"'{text}" if _REWRITTEN.fullmatch(text) else as_text(text)


def _inert(cell: str) -> str:
    """A signed number stays a number."""
    return cell if marks(cell) else as_text(cell)
