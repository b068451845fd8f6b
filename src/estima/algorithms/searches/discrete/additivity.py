"""A few dozen evaluations tell whether an objective is a sum of small terms, and on what scale."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

NEGLIGIBLE = 1e-4
"""An interaction this small, relative to the effect of one change, is taken for rounding."""
EXACT = 1e-7
"""The same for a fitted scale or a dense sum, either of which can imitate a smooth curve."""
LEAST_ROUNDING = 1e-9
"""Relative to the effect of one change: room for the error that adding many terms builds up."""
MOST_DECIMALS = 12
"""Costs with more decimal places count as not rounded."""
LEAST_BEND, MOST_BEND, BISECTIONS = -31.0, 33.5, 56
"""The exponents that are searched, and enough halvings for a double's digits. The range is
lopsided, so that bisection does not land on 0, by which the scales divide.
"""
NO_BEND = 1e-30
"""Stands for an exponent of 0, and gives the scale's limit there."""

Scale = Callable[[np.ndarray], np.ndarray]


class Additivity(NamedTuple):
    scale: Scale
    """The rising function that turns costs into a sum."""
    rounding: float
    """The error in one cost on that scale."""


def judge(cubes: np.ndarray) -> Additivity | None:
    """`cubes[t, a, b, c]` is the cost with or without each of three random changes.

    In a sparse sum most pairs of changes do not interact. Failing that, they may on a power or
    exponential scale, as for a root mean square, a product, or the logarithm of a sum. The last
    hope is a dense sum of pairs, in which triples do not interact.
    """
    squares = np.concatenate([cubes[:, :, :, 0], cubes[:, :, 0], cubes[:, 0]])
    with np.errstate(all="ignore"):
        for family in (None, _power, _exponential):
            scale = _fitted(family, squares) if family else np.asarray
            if (rounding := _rounding(scale(squares), EXACT if family else NEGLIGIBLE)) is not None:
                return Additivity(scale, rounding)
        rounding = _rounding(cubes, EXACT)
    return None if rounding is None else Additivity(np.asarray, rounding)


def _interaction(values: np.ndarray) -> np.ndarray:
    """The mixed difference over all axes but the first."""
    while values.ndim > 1:
        values = values[..., 1] - values[..., 0]
    return values


def _rounding(values: np.ndarray, negligible: float) -> float | None:
    """The size of the interactions that are negligible, if at least half are."""
    flat = values.reshape(len(values), -1)
    if not np.isfinite(flat).all():
        return None
    spreads = np.ptp(flat, axis=1)
    effect = np.median(spreads[spreads > 0]) if spreads.any() else 0.0
    sizes = np.abs(_interaction(values))
    small = sizes[sizes <= negligible * effect]
    if 2 * len(small) < len(sizes):
        return None
    steps = [step for step in _grid_steps(flat) if step <= negligible * effect]
    return float(max(small.max(), LEAST_ROUNDING * effect, np.spacing(np.abs(flat).max()), *steps))


def _grid_steps(costs: np.ndarray) -> list[float]:
    """To what the costs seem rounded. Few distinct costs can hide that from their differences."""
    if (costs == costs.round()).all():
        return []
    steps = [
        10.0**-places
        for places in range(1, MOST_DECIMALS + 1)
        if (costs == costs.round(places)).all()
    ][:1]
    if (costs == (singles := costs.astype(np.float32))).all():
        steps.append(float(np.spacing(np.abs(singles).max())))
    return steps


def _power(costs: np.ndarray, bend: np.ndarray | float, centre: float, spread: float) -> np.ndarray:
    return centre * np.expm1(bend * np.log(costs / centre)) / bend


def _exponential(
    costs: np.ndarray, bend: np.ndarray | float, centre: float, spread: float
) -> np.ndarray:
    return np.expm1(bend * (costs - centre) / spread) / bend


def _fitted(family: Callable[..., np.ndarray], squares: np.ndarray) -> Scale:
    """Bisect for the bend that makes each pair additive, and take the median."""
    scale = functools.partial(family, centre=squares[0, 0, 0], spread=np.ptp(squares))
    low, high = np.full(len(squares), LEAST_BEND), np.full(len(squares), MOST_BEND)

    def sign(bends: np.ndarray) -> np.ndarray:
        return np.sign(_interaction(scale(squares, bend=bends[:, None, None])))

    at_low = sign(low)
    crosses = at_low * sign(high) < 0
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        same = sign(middle) == at_low
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    bend = np.median(low[crosses]) if crosses.any() else np.nan
    return functools.partial(scale, bend=bend or NO_BEND)
