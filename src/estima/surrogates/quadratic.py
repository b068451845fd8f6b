"""A quadratic surrogate of the costs near a normal distribution."""

import functools
import math

import numpy as np
lazy from scipy.linalg import lapack

from estima.models.real.normal import Normal

MOST_VARIABLES = 40
"""Beyond this no surrogate is fitted, which saves time at the cost of evaluations."""
MOST_TERMS = 240
"""Enough for all products of 20 variables. A fit costs the cube of the number of terms."""
KEPT_SHARE = 0.85
"""The worst points are left out of a fit."""
FIRST_WEIGHT = 20
"""Of the best point, beside 1 for the worst, as in lq-CMA-ES (Hansen, 2019)."""
RIDGE = 1e-13
"""A share of the diagonal, which keeps the normal equations solvable."""
FARTHEST = 1e6
"""In deviations: a minimum beyond this comes from rounding."""
FEWEST_CHECKED = 15
"""Points for a rank correlation. Fewer would too often agree by chance."""
POINTS_A_TERM = 1.1
"""A fit needs more points than terms, or it would only interpolate."""


class Quadratic:
    """Rank-weighted least squares on recent points, in coordinates that make `normal` round.

    As points arrive it is first linear, then has squares, then all products.
    """

    def __init__(self, normal: Normal, population: int) -> None:
        self._normal, width = normal, len(normal.mean)
        sizes = (width + 1, 2 * width + 1, (width + 1) * (width + 2) // 2)
        self._sizes = [size for size in sizes if size <= MOST_TERMS]
        self._capacity = max(2 * self._sizes[-1], FEWEST_CHECKED, 2 * population)
        self._points, self._costs = np.empty((0, width)), np.empty(0)
        self._mean, self._factor, self._terms = normal.mean, normal.factor, np.zeros(1 + width)
        self._least, self.fitted = 0.0, False

    def add(self, points: np.ndarray, costs: np.ndarray) -> None:
        """Remember these, the last the longest. Infinite costs are left out."""
        finite = np.isfinite(costs)
        self._points = np.concatenate([self._points, points[finite]])[-self._capacity :]
        self._costs = np.concatenate([self._costs, costs[finite]])[-self._capacity :]

    @np.errstate(all="ignore")
    def fit(self, checked: int) -> float:
        """Returns Kendall's rank correlation with the costs of the last `checked` points."""
        count = len(self._costs)
        kept = max(int(KEPT_SHARE * count), min(count, self._sizes[0] + 2))
        size = max((size for size in self._sizes if POINTS_A_TERM * size + 1 <= kept), default=0)
        self.fitted = False
        if not size:
            return 0.0
        mean, factor = self._normal.mean.copy(), self._normal.factor.copy()
        best = self._costs.argsort(kind="stable")[:kept]
        terms = _regress(_table(self._points[best], mean, factor, size), self._costs[best])
        if terms is None:
            return 0.0
        self._mean, self._factor, self._terms, self.fitted = mean, factor, terms, True
        self._least = self._costs[best[0]]
        return _agreement(self.predict(self._points[-checked:]), self._costs[-checked:])

    @np.errstate(all="ignore")
    def predict(self, points: np.ndarray) -> np.ndarray:
        table = _table(points, self._mean, self._factor, len(self._terms))
        return self._least + self._terms @ table

    def minimum(self) -> np.ndarray | None:
        """The lowest point, if there is one."""
        width, terms = len(self._mean), self._terms
        if not self.fitted or len(terms) <= width + 1:
            return None
        hessian = np.diag(2 * terms[width + 1 : 2 * width + 1])
        if len(products := terms[2 * width + 1 :]):
            hessian[_pairs(width)] = products
        step = _solved(hessian, -terms[1 : width + 1])
        if step is None or np.abs(step).max() > FARTHEST:
            return None
        return (self._mean + self._factor @ step).clip(0, 1)


def _table(points: np.ndarray, mean: np.ndarray, factor: np.ndarray, size: int) -> np.ndarray:
    """A row for each term, as far as `size` goes: 1, the variables, their squares and products."""
    width, table = len(mean), np.ones((size, len(points)))
    table[1 : width + 1] = steps = lapack.dtrtrs(factor, (points - mean).T, lower=1)[0]
    if size > width + 1:
        table[width + 1 : 2 * width + 1] = steps * steps
    if size > 2 * width + 1:
        first, second = _pairs(width)
        np.multiply(table[1 + first], table[1 + second], out=table[2 * width + 1 :])
    return table


@functools.cache
def _pairs(width: int) -> tuple[np.ndarray, ...]:
    return np.tril_indices(width, -1)


def _solved(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray | None:
    """None unless the matrix, of which the lower triangle counts, is positive definite."""
    _, solution, failed = lapack.dposv(matrix, vector, lower=1)
    return None if failed or not np.isfinite(solution).all() else solution


def _regress(table: np.ndarray, costs: np.ndarray) -> np.ndarray | None:
    """The terms that fit rising costs, of which the first weighs most."""
    weights = FIRST_WEIGHT - (FIRST_WEIGHT - 1) / (len(costs) - 1) * np.arange(len(costs))
    table *= weights
    gram = table @ table.T
    gram.flat[:: len(gram) + 1] *= 1 + RIDGE
    return _solved(gram, table @ (weights * (costs - costs[0]))) if costs[-1] > costs[0] else None


def _agreement(first: np.ndarray, second: np.ndarray) -> float:
    signs = [np.sign(each[:, None] - each) for each in (first, second)]
    return float(np.vdot(*signs)) / (len(first) * (len(first) - 1) or math.nan)
