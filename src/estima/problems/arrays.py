"""Checked arrays for kernels, and decimals as whole numbers so that their sums are exact."""

import reprlib
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima._core.floats import EXACT_LIMIT
from estima._core.random import Seed

# Below this, multiplying by a power of ten cannot round to the wrong whole number.
_SCALED_TOTAL = 2**50


def number_array(name: str, values: Any, length: int | None = None, ndim: int = 1) -> np.ndarray:
    """A float64 copy of finite `values`, whose last axis has `length` entries."""
    try:
        array = np.array(values, np.float64, order="C", ndmin=ndim)
        usable = array.ndim == ndim and np.isfinite(array).all()
    except TypeError, ValueError, OverflowError:
        usable = False
    if not usable:
        shape = "a list" if ndim == 1 else "equally long rows"
        raise SettingError(f"{name} must be {shape} of finite numbers, not {reprlib.repr(values)}")
    if length is not None and array.shape[-1] != length:
        raise SettingError(f"expected {length:,} {name}, got {array.shape[-1]:,}")
    return array


def index_array(name: str, values: np.ndarray, low: int, high: int) -> np.ndarray:
    """`values` as int64. Kernels do not check indices, so each must lie in low .. high."""
    wrong = values[(values < low) | (values > high) | (values != np.floor(values))]
    if wrong.size:
        raise SettingError(f"{name} must be whole numbers from {low} to {high}, not {wrong[0]:g}")
    return values.astype(np.int64)


def whole_units(name: str, values: np.ndarray) -> tuple[np.ndarray, float]:
    """Return int64 `units` and a power of ten `scale` with `units / scale == values`.

    Digits beyond about the 15th of the total are rounded down. So whatever fits a capacity before
    the conversion fits after it.
    """
    with np.errstate(over="ignore"):
        total = np.abs(values).sum()
    check_exact(f"a sum of the {name}", total)
    for places in range(309):
        scale = float(10**places)
        units = np.rint(values * scale)
        if np.array_equal(units / scale, values) or total * scale * 10 > _SCALED_TOTAL:
            break
    return (units - (units / scale > values)).astype(np.int64), scale


def edge_array(edges: Any, n: int) -> np.ndarray:
    """One row for each pair of vertices, which count from 0."""
    ends = number_array("edges", edges, ndim=2)
    if ends.size and ends.shape[1] != 2:
        raise SettingError(f"an edge is a pair of vertices, not {ends.shape[1]} numbers")
    return index_array("vertices", ends.reshape(-1, 2), 0, n - 1)


def is_seed(setting: Seed) -> bool:
    """False switches a setting off, although NumPy would take it for the seed 0."""
    return setting is not None and setting is not False


def shuffled(n: int, shuffle: Seed) -> np.ndarray:
    """0 .. n − 1, in order unless `shuffle` gives a seed."""
    order = np.arange(n, dtype=np.int64)
    if is_seed(shuffle):
        np.random.default_rng(shuffle).shuffle(order)
    return order


def square_array(name: str, values: Any) -> np.ndarray:
    matrix = number_array(name, values, ndim=2)
    rows, columns = matrix.shape
    if rows != columns:
        raise SettingError(f"{name} must be a square matrix, not {rows} rows of {columns}")
    return matrix


def check_exact(name: str, largest: float) -> None:
    if largest >= EXACT_LIMIT:
        raise SettingError(
            f"{name} could reach {largest:.4g}, but sums are exact only below "
            f"2**53 = {EXACT_LIMIT:,.0f}; use a larger unit"
        )
