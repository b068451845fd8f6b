"""The shape of the valley around the best of some evaluated points."""

import numpy as np

from estima.models.real.covariance_adaptation import MOST_CORRELATED

MOST_FITTED = 40
"""A fit of all products costs the sixth power of the number of variables."""
MOST_POINTS = 3_000
"""In one fit, to bound its time."""
GOOD_FIT = 0.03
"""The largest typical error of a quadratic, as a share of a point's height above the best."""
LEAST_RATIO = 1e-14
"""Of a curvature to the sum of all, which keeps the result positive definite."""
POINTS_A_VARIABLE = 4
"""The better half then has twice as many points as its scatter has directions."""
ROUNDING = 1e-6
"""Heights below this share of the best cost may be rounding, and get no more weight."""
POINTS_A_TERM = 1.2
"""A fit needs more points than terms, or its error would say nothing."""
WHITENING_ROUNDS, WHITENING_RIDGE = 12, 1e-3
"""The ridge limits how far one round stretches a direction in which there are no steps."""
SINGULAR = 1e-13
"""A smaller share of the largest singular value is rounding."""


def curvature(points: np.ndarray, costs: np.ndarray) -> np.ndarray | None:
    """A positive definite multiple of the Hessian, or None if the points are too few or too wide.

    It is that of a quadratic where one fits, and else the inverse scatter of the better points.
    """
    width, order = points.shape[1], costs.argsort(kind="stable")
    if width > MOST_CORRELATED or len(order) < POINTS_A_VARIABLE * width + 2:
        return None
    steps, heights = points[order] - points[order[0]], costs[order] - costs[order[0]]
    with np.errstate(all="ignore"):
        try:
            hessian = _best_fit(steps, heights, ROUNDING * abs(costs[order[0]]))
            if hessian is None:
                whitener = _whitener(steps[_spread(len(steps) // 2)])
                hessian = whitener @ whitener.T
        except np.linalg.LinAlgError:
            return None
        hessian /= hessian.trace()
    return hessian + LEAST_RATIO * np.eye(width) if np.isfinite(hessian).all() else None


def _best_fit(steps: np.ndarray, heights: np.ndarray, rounding: float) -> np.ndarray | None:
    """Tries all points, then the better ones; and squared heights, which suit a norm."""
    count, width = steps.shape
    for share, power in ((1, 1), (1, 2), (2, 1), (4, 1)) if width <= MOST_FITTED else ():
        if len(chosen := _spread(count // share)) > POINTS_A_TERM / 2 * (width + 1) * (width + 2):
            error, hessian = _fit(steps[chosen], heights[chosen] ** power, rounding**power)
            if error < GOOD_FIT and np.linalg.eigvalsh(hessian)[0] > 0:
                return hessian
    return None


def _spread(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, MOST_POINTS)).astype(int)


def _whitener(steps: np.ndarray) -> np.ndarray:
    """Evens out the directions of these steps (Tyler's estimator), whatever their lengths."""
    steps, whitener = steps[steps.any(axis=1)], np.eye(steps.shape[1])
    for _ in range(WHITENING_ROUNDS):
        directions = steps @ whitener
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        values, vectors = np.linalg.eigh(directions.T @ directions)
        whitener = whitener @ vectors / np.sqrt(values / values[-1] + WHITENING_RIDGE)
    return whitener


def _fit(steps: np.ndarray, heights: np.ndarray, rounding: float) -> tuple[float, np.ndarray]:
    """The typical relative error of the best quadratic, and its Hessian."""
    width = steps.shape[1]
    first, second = np.triu_indices(width)
    scales = heights + max(rounding, heights[len(heights) // 2])
    table = np.column_stack([steps[:, first] * steps[:, second], steps, np.ones(len(steps))])
    table /= scales[:, None]
    table /= (norms := np.linalg.norm(table, axis=0))
    hessian = np.zeros((width, width))
    if not (np.isfinite(table).all() and np.isfinite(scales).all()):
        return np.inf, hessian
    terms = np.linalg.lstsq(table, heights / scales, rcond=SINGULAR)[0]
    hessian[first, second] = (terms / norms)[: len(first)]
    return float((table @ terms - heights / scales).std()), hessian + hessian.T
