"""Finds rows of totals and means, which are no observations."""

import math
from collections.abc import Container, Iterable

import numpy as np

from estima._core.errors import FileFormatError
from estima.files.tables.numerals import among
from estima.files.tables.table import Table

_WORDS = ("total", "totals", "grand total", "grand totals", "subtotal", "sum", "average", "mean")
LABELS = [word + end for word in _WORDS for end in ("", ":")]
ROUNDING = 0.005
"""The most by which a figure of three digits differs from what it stands for, as a share."""


def refuse_summaries(
    table: Table, labels: Iterable[np.ndarray], values: np.ndarray, exempt: Container[int] = ()
) -> None:
    """`labels` are the columns to search, and `values` has each row's outcome, or NaN.

    The rows in `exempt` are known to be no summaries, or to do no harm.
    """
    for cells in labels:
        if cells.dtype.kind == "f":
            continue
        rows = np.flatnonzero(among(cells, LABELS))
        distinct = np.unique(cells[rows], return_index=True, return_counts=True)
        for label, first, count in zip(*distinct, strict=True):
            if (row := rows[first]) not in exempt and _sums_up(values, row, label.lower(), count):
                raise FileFormatError(
                    f"{table.source}:{table.lines[row]}: {label!r} looks like a summary of "
                    "other rows; delete the row, or change its label"
                )


def _sums_up(values: np.ndarray, row: int, label: str, count: int) -> bool:
    """A label may be a name or a rating too, so its place or its value must bear it out."""
    if count == 1 and np.isnan(values[row + 1 :]).all():
        return True
    others = values[:row] if row else values[1:]
    others = others[~np.isnan(others)]
    if len(others) < 2 or (count > 1 and "total" not in label):
        return False
    figure = others.mean() if label.startswith(("average", "mean")) else others.sum()
    return math.isclose(values[row], figure, rel_tol=ROUNDING)
