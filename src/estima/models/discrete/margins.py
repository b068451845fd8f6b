"""Margins keep every value possible, so that chance cannot fix a variable for good."""

import numpy as np

from estima._core.errors import real_number
from estima._core.floats import TINY


def margin_for(margin: float | None, variables: int) -> float:
    """The checked margin; by default 1/n, or 1/3 where that would leave no room to learn."""
    return min(1 / variables, 1 / 3) if margin is None else real_number("margin", margin, 0, 0.5)


def lift_to_margin(table: np.ndarray, cardinalities: np.ndarray, margin: float) -> np.ndarray:
    """Give each row's other values at least `margin` in all, whichever value leads."""
    counts = cardinalities[:, None]
    floor = (np.arange(table.shape[1]) < counts) * margin / np.maximum(counts - 1, 1)
    excess = np.maximum(table - floor, 0)
    room = 1 - floor.sum(axis=1, keepdims=True)
    return floor + excess * room / np.maximum(excess.sum(axis=1, keepdims=True), TINY)
