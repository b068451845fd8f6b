"""Rounds a trial's reals to numbers that a person can weigh out and type."""

import math
from collections.abc import Callable

import numpy as np

from estima.spaces import Box, Space

DIGITS = (3, 4, 6)
"""A real moves in steps of at most 10**-3 of its range; in finer ones if constraints need that."""
CORNERS = 16
"""Where the nearest numbers break a constraint, so many others around the trial are tried."""
TYPED_DIGITS = 9
"""A number this short came from a person, as a default or a result to repeat, and stays."""


def shortened(row: np.ndarray, box: Space, violation: Callable[[np.ndarray], float]) -> np.ndarray:
    """A row nearby that keeps the bounds, the sums of shares, and the constraints."""
    if not isinstance(box, Box):
        return row
    long = [
        place
        for place in np.flatnonzero(~box.whole & (box.low < box.high))
        if float(f"{row[place]:.{TYPED_DIGITS}g}") != row[place]
    ]
    if not long or violation(row):
        return row
    scales = np.minimum(box.high - box.low, np.where(box.log, row, np.inf))[long]
    # The same for each call, so that a trial reads the same in every sheet.
    shifts = np.random.default_rng(0).uniform(-0.5, 0.5, (CORNERS, len(long)))
    for digits in DIGITS:
        decimals = [digits - math.floor(math.log10(scale)) for scale in scales]
        for shift in (0, *shifts):
            near = row.copy()
            moved = row[long] + shift * 10.0 ** -np.array(decimals)
            near[long] = list(map(round, moved.tolist(), decimals, strict=True))
            near = near.clip(box.low, box.high) + 0.0
            for shares in box.sums:
                largest = shares[near[shares].argmax()]
                near[largest] = round(near[largest] + 1 - near[shares].sum(), TYPED_DIGITS)
            box.settle(near)
            if not violation(near):
                return near
    return row
