"""Constraints in SciPy's forms, as functions whose values hold where they are at most 0."""

import functools
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.run.values import as_amounts

TOLERANCE = 1e-8
"""An equality holds within this, times the size of its bound if that is above 1."""


def as_constraint(given: Any) -> Callable[[Any], Any]:
    if isinstance(given, Mapping) and given.get("type") in ("eq", "ineq") and "fun" in given:
        upper = 0 if given["type"] == "eq" else np.inf
        return functools.partial(_between, given["fun"], given.get("args", ()), 0, upper)
    if hasattr(given, "lb") and hasattr(given, "A"):
        return functools.partial(_between, _linear, (given.A,), given.lb, given.ub)
    if hasattr(given, "lb") and hasattr(given, "fun"):
        return functools.partial(_between, given.fun, (), given.lb, given.ub)
    if not callable(given):
        raise SettingError(
            "a constraint must be a function of one point, or SciPy's LinearConstraint or "
            f"NonlinearConstraint, not {given!r}"
        )
    return given


def _linear(point: Any, matrix: Any) -> np.ndarray:
    cells = np.ravel(point)
    if cells.dtype.kind not in "biuf" or len(cells) != matrix.shape[1]:
        raise SettingError(
            f"a LinearConstraint with {matrix.shape[1]} columns needs an array of as many numbers, "
            f"not {reprlib.repr(point)}; for a dict, use a NonlinearConstraint"
        )
    return matrix @ cells.astype(float)


def _between(function: Callable[..., Any], args: tuple, low: Any, high: Any, point: Any) -> Any:
    values = as_amounts(function(point, *args))
    try:
        low, high = (np.broadcast_to(bound, values.shape) for bound in (low, high))
    except ValueError:
        raise SettingError(
            f"a constraint gave {len(values)} values, and has {np.size(low)} lower and "
            f"{np.size(high)} upper bounds"
        ) from None
    equal = low == high
    below, above = ~equal & (low > -np.inf), ~equal & (high < np.inf)
    gaps = np.abs(values[equal] - low[equal]) - TOLERANCE * np.maximum(1, np.abs(low[equal]))
    return np.concatenate([gaps, low[below] - values[below], values[above] - high[above]])
