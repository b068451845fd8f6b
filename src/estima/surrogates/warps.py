"""Rising transforms of values, among which a Gaussian process picks the likeliest."""

from typing import NamedTuple

import numpy as np

from estima._core.floats import LARGEST_COST

KNEES = 1e4, 4, 1
"""The multiples of a constraint's usual size at which its warps turn from linear to logarithmic."""
LEAST_USUAL = 1e-9
"""As a share of the largest amount, for a constraint that is mostly 0."""


class Warps(NamedTuple):
    """Each array has an axis for the warps, then for the trials, then for the columns."""

    values: np.ndarray
    log_slopes: np.ndarray


def unwarped(values: np.ndarray) -> Warps:
    return Warps(values[None], np.zeros((1, *values.shape)))


def cost_warps(costs: np.ndarray) -> Warps:
    """The costs as they are, with the worse half tamed once and twice, and logarithmic."""
    costs = costs / np.maximum(np.abs(costs).max(axis=0), 1 / LARGEST_COST**2)
    gaps = costs - costs.min(axis=0)
    unit = np.median(gaps, axis=0)
    unit = np.where(unit > 0, unit, gaps.max(axis=0)).clip(min=1 / LARGEST_COST)
    gaps = gaps / unit
    good, once, whole = np.minimum(gaps, 1), np.log1p(np.maximum(gaps - 1, 0)), np.log1p(gaps)
    twice = np.log1p(once)
    return Warps(
        np.array([gaps, good + once, good + twice, whole]),
        -np.array([np.zeros(gaps.shape), once, once + twice, whole]),
    )


def constraint_warps(amounts: np.ndarray) -> Warps:
    """They keep 0 where it is, and are linear up to several multiples of the usual size."""
    amounts = amounts.clip(-LARGEST_COST, LARGEST_COST)
    sizes = np.abs(amounts)
    usual = np.maximum(np.median(sizes, axis=0), LEAST_USUAL * sizes.max(axis=0)).clip(
        min=1 / LARGEST_COST
    )
    knees = np.array(KNEES)[:, None, None]
    scaled = amounts / usual / knees
    return Warps(knees * np.arcsinh(scaled), -np.log(np.hypot(1, scaled)))
