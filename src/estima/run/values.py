"""What an objective or a constraint may return."""

import decimal
import math
import numbers
import reprlib
import sys
from typing import Any

import numpy as np

from estima._core.errors import ObjectiveError

MOST_OBJECTIVES = 16
PLAIN_TYPES = frozenset({float, int, bool, np.float64, np.int64, np.uint64})
"""Types that need no check while their magnitude is below `EXACT_LIMIT`."""


def is_vector(value: Any) -> bool:
    """Whether it is the values of several objectives."""
    flat = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return flat and 2 <= len(value) <= MOST_OBJECTIVES


def as_number(value: Any) -> float:
    """One value as a float: a real number, a bool, or an array that holds exactly one."""
    number = value
    if hasattr(value, "item") and math.prod(getattr(value, "shape", ())) == 1:
        number = math.nan if _has_mask(value) else value.item()
    elif isinstance(value, list | tuple) and len(value) == 1:
        return as_number(value[0])
    if not isinstance(number, numbers.Real | decimal.Decimal):
        raise ObjectiveError(
            f"the objective must return a number, or up to {MOST_OBJECTIVES} of them, "
            f"not {reprlib.repr(value)}"
        )
    if isinstance(number, int) and (
        number.bit_length() >= sys.float_info.max_exp or float(number) != number
    ):
        raise ObjectiveError(
            f"the objective returned an integer of {number.bit_length()} bits, and values are "
            "exact only up to 2**53; scale it down, or return a float to accept rounding"
        )
    return float(number)


def as_amounts(returned: Any) -> np.ndarray:
    """The values of constraints as a flat array of floats."""
    try:
        amounts = np.asarray(_unmasked(returned))
    except ValueError:  # lists of unequal lengths
        amounts = np.asarray(None)
    if amounts.dtype.kind not in "iuf":  # True might mean "feasible" or "violated"
        raise ObjectiveError(
            "a constraint must give numbers that are at most 0 where it holds, "
            f"as in x.sum() - 3, not {reprlib.repr(returned)}"
        )
    return amounts.astype(float).ravel()


def violation_of(amounts: Any) -> float:
    """The sum of all that is above 0; NaN counts as infinity."""
    total = float(np.maximum(amounts, 0).sum())
    return math.inf if math.isnan(total) else total


def split_values(values: Any, count: int) -> np.ndarray:
    """What a vectorised call returned, with an entry or a row for each point."""
    listed = isinstance(values, list | tuple)
    arrays = type(values) is tuple and all(type(each) is np.ndarray for each in values)
    if arrays and len(values) > 1 and all(each.shape == (count,) for each in values):
        raise ObjectiveError(
            "a vectorised objective must return a row for each point; to give several objectives, "
            "join their arrays with np.column_stack"
        )
    array = np.fromiter(values, object) if listed else np.asarray(_unmasked(values))
    if array.shape[:1] != (count,) or array.ndim > 2:
        raise ObjectiveError(
            f"a vectorised objective must return one number for each of its {count} points, "
            f"not {reprlib.repr(values)} of shape {array.shape}"
        )
    return array


def _has_mask(value: Any) -> bool:
    subclass = isinstance(value, np.ndarray) and type(value) is not np.ndarray
    return subclass and np.ma.is_masked(value)


def _unmasked(value: Any) -> Any:
    """NumPy would read a masked entry as whatever lies under the mask."""
    if isinstance(value, list | tuple):
        return [_unmasked(each) for each in value]
    return value.astype(float).filled(math.nan) if _has_mask(value) else value
