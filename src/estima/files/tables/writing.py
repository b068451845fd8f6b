"""Writes a table again, with one more column."""

import csv
import gzip
import itertools
import math
from pathlib import Path

import numpy as np

from estima._core.spreadsheets import as_text
from estima.files.tables.numerals import marks
from estima.files.tables.table import Table


def write_with_column(path: Path, table: Table, name: str, values: np.ndarray, mark: str) -> None:
    """Keeps the table's decimal mark and, unless the extension says otherwise, its separator.

    A value that is not finite gives an empty cell.
    """
    while name in table.header:
        name += "_"
    packed = path.suffix.lower() == ".gz"
    extension = Path(path.stem if packed else path).suffix.lower()
    separator = table.separator
    if extension == ".tsv":
        separator = "\t"
    elif separator not in ",;" and extension == ".csv":
        separator = "," if mark == "." else ";"
    added = (repr(v).replace(".", mark) if math.isfinite(v) else "" for v in values.tolist())
    # Without a byte-order mark, Excel misreads everything beyond ASCII.
    plain = all(map(str.isascii, itertools.chain([name], table.header, *table.columns)))
    opener = gzip.open if packed else open
    with opener(path, "wt", encoding="utf-8" if plain else "utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(_inert, [*table.header, name]))
        writer.writerows(zip(*(map(_inert, cells) for cells in table.columns), added, strict=True))


def _inert(cell: str) -> str:
    """A signed number stays a number."""
    return cell if marks(cell) else as_text(cell)
