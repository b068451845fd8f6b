"""Recognises a pending trial in a point that was written down and typed back."""

import numpy as np

from estima._core.rounding import last_digit
from estima.run.trial import Entry
from estima.spaces import Box, Space
from estima.spaces.simplex import ROUNDED

SINGLE_PRECISION = 2.0**-23
FARTHEST = 0.15
"""As a share of a variable's range. A told 0.5 or 100 could be the rounding of too much."""


def rounded_from(row: np.ndarray, pending: list[Entry], space: Space) -> Entry | None:
    """The nearest trial whose reals round to this row's, and whose other values are the same."""
    if not pending:
        return None
    rows, box = np.array([entry.row for entry in pending]), space.genotypes
    if not isinstance(box, Box):
        same = (rows == row).all(axis=1)
        return pending[same.argmax()] if same.any() else None
    last_digits = np.array([last_digit(value) for value in row.tolist()])
    allowed = np.where(box.whole, 0, last_digits / 2 + SINGLE_PRECISION * np.abs(row))
    for shares in box.sums:  # they were scaled to a sum of 1, which hides their digits
        allowed[shares] = 2 * ROUNDED
    distances = np.abs(box.to_model(rows) - box.to_model(row[None]).astype(float)).max(axis=1)
    fits = (np.abs(rows.astype(float) - row) <= allowed).all(axis=1) & (distances <= FARTHEST)
    return pending[np.where(fits, distances, np.inf).argmin()] if fits.any() else None
