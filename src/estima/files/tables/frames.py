"""Workbooks and Parquet files, which pandas reads."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from estima._core.errors import FileFormatError
from estima._core.extras import needing
from estima.files.tables.layout import HEAD_ROWS, Layout, Row, find_header, folded, width_of
from estima.files.tables.table import TEXT, Table, tidy

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
PARQUET = (".parquet", ".pq")
RARER_ENGINES = {".xls": " xlrd", ".ods": " odfpy"}


def _read(reader: str, path: Path, **settings: Any) -> Any:
    path.stat()
    packages = "pandas openpyxl pyarrow" + RARER_ENGINES.get(path.suffix.lower(), "")
    with needing(packages, f"{path}: save it as CSV UTF-8, or add a reader"):
        import pandas

        try:
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
                return getattr(pandas, reader)(path, **settings)
        except ImportError, MemoryError:
            raise
        except Exception as error:  # each engine has errors of its own for a damaged file
            raise FileFormatError(
                f"{path}: cannot be read ({error}); save it as CSV UTF-8"
            ) from None


def sheet_of(path: Path, wanted: Sequence[str]) -> tuple[Layout, Iterator[Row]]:
    """The first sheet with most of the wanted names: its header, and the rows below that."""
    found = []
    for frame in _read(
        "read_excel", path, sheet_name=None, header=None, dtype=str, na_filter=False
    ).values():
        rows = [
            (line, cells)
            for line, values in enumerate(frame.values.tolist(), 1)
            if (cells := _cells(values))
        ]
        head = rows[:HEAD_ROWS]
        if head and (layout := find_header(head, ",", width_of(head), wanted)):
            found.append((layout, rows))
    if not found:
        raise FileFormatError(f"{path}: no sheet has a row of names above its columns")
    layout, rows = max(found, key=lambda each: len(folded(wanted) & folded(each[0].names)))
    return layout, (row for row in rows if row[0] > layout.line)


def _cells(values: list[Any]) -> list[str]:
    cells = [str(value).strip() for value in values]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def parquet_table(path: Path, as_numbers: bool) -> Table:
    frame, columns = _read("read_parquet", path), []
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    for _, column in frame.items():
        if as_numbers and column.dtype.kind in "iuf":
            columns.append(column.to_numpy(float, na_value=np.nan))
        else:
            columns.append(
                np.array(column.astype(object).where(column.notna(), "").map(str).tolist(), TEXT)
            )
    names = [tidy(str(name)) for name in frame.columns]
    return Table(str(path), names, columns, np.arange(len(frame)) + 1, 0, ",")
