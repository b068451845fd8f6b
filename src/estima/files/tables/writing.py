"""Writes tables that a spreadsheet opens as they are meant."""

import csv
import itertools
import math
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from estima._core.spreadsheets import as_text
from estima.files.packing import extension, open_text
from estima.files.tables.numerals import SYMBOLS, amount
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
        _write(path, texts, "\t" if extension(path) == ".tsv" else separator, plain)


def unquoted(cell: str) -> str:
    """The text that `write_table` was given. Some spreadsheets keep its apostrophe."""
    return cell[1:] if cell.startswith("'") and _quoted(cell[1:]) == cell else cell


def write_with_column(path: Path, table: Table, name: str, values: np.ndarray, mark: str) -> None:
    """Keeps the table's decimal mark and, unless the extension says otherwise, its separator.

    The values belong to the last rows. Rows above those, and values that are not finite, get an
    empty cell.
    """
    while name in table.header:
        name += "_"
    separator = table.separator
    if extension(path) == ".tsv":
        separator = "\t"
    elif separator not in ",;" and extension(path) == ".csv":
        separator = "," if mark == "." else ";"
    values = np.pad(values, (len(table.lines) - len(values), 0), constant_values=math.nan)
    added = (_cell(value if math.isfinite(value) else None, mark) for value in values.tolist())
    plain = all(map(str.isascii, itertools.chain([name], table.header, *table.columns)))
    rows = zip(*(map(_inert, cells) for cells in table.columns), added, strict=True)
    _write(path, itertools.chain([map(_inert, [*table.header, name])], rows), separator, plain)


def _write(path: Path, rows: Iterable[Iterable[str]], separator: str, plain: bool) -> None:
    # Without a byte-order mark, Excel misreads everything beyond ASCII.
    with open_text(path, "w", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def _cell(value: Any, mark: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value).replace(".", mark)
    return "" if value is None else _quoted(str(value))


def _quoted(text: str) -> str:
    return f"'{text}" if _REWRITTEN.fullmatch(text) else as_text(text)


def _inert(cell: str) -> str:
    """A lone sign, -12 or -12% can run nothing. Letters could name a cell or a function."""
    if (text := as_text(cell)) == cell or cell in ("-", "+"):
        return cell
    return cell if (found := amount(cell)) and found.unit in ("", *SYMBOLS) else text
