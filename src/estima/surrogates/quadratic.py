"""A quadratic surrogate of the costs near a normal distribution."""

import math

import numpy as np

from estima._core.kernel import kernel
from estima._core.triangular import SUMS, colour, solve, whiten
from estima.models.real.normal import Normal

MOST_VARIABLES = 40
MOST_TERMS = 240
"""Enough for all products of 20 variables. A fit costs the cube of the number of terms."""
KEPT_SHARE = 0.85
"""The worst points are left out of a fit."""


class Quadratic:
    """Rank-weighted least squares on recent points, in coordinates that make `normal` round.

    As points arrive it is first linear, then has squares, then all products.
    """

    def __init__(self, normal: Normal, population: int) -> None:
        self._normal, width = normal, len(normal.mean)
        sizes = (width + 1, 2 * width + 1, (width + 1) * (width + 2) // 2)
        self._sizes = [size for size in sizes if size <= MOST_TERMS]
        self._capacity = max(2 * self._sizes[-1], 15, 2 * population)
        self._points, self._costs = np.empty((0, width)), np.empty(0)
        self._mean, self._factor, self._terms = normal.mean, normal.factor, np.zeros(1 + width)
        self._least, self.fitted = 0.0, False

    def add(self, points: np.ndarray, costs: np.ndarray) -> None:
        """Remember these, the last the longest. Infinite costs are left out."""
        finite = np.isfinite(costs)
        self._points = np.concatenate([self._points, points[finite]])[-self._capacity :]
        self._costs = np.concatenate([self._costs, costs[finite]])[-self._capacity :]

    def fit(self, checked: int) -> float:
        """Returns Kendall's rank correlation with the costs of the last `checked` points."""
        count = len(self._costs)
        kept = max(int(KEPT_SHARE * count), min(count, self._sizes[0] + 2))
        size = max((size for size in self._sizes if 1.1 * size + 1 <= kept), default=0)
        self.fitted = False
        if not size:
            return 0.0
        mean, factor, terms = self._normal.mean.copy(), self._normal.factor.copy(), np.empty(size)
        best = self._costs.argsort(kind="stable")[:kept]
        table = self._table(self._points[best], mean, factor, size + 1)
        if not _regress(table, self._costs[best], np.empty((size, size)), terms):
            return 0.0
        self._mean, self._factor, self._terms, self.fitted = mean, factor, terms, True
        self._least = self._costs[best[0]]
        return _agreement(self.predict(self._points[-checked:]), self._costs[-checked:])

    def predict(self, points: np.ndarray) -> np.ndarray:
        table = self._table(points, self._mean, self._factor, len(self._terms))
        return self._least + np.einsum("i,ij->j", self._terms, table)

    def minimum(self) -> np.ndarray | None:
        """The lowest point, if there is one."""
        width, terms = len(self._mean), self._terms
        if not self.fitted or len(terms) <= width + 1:
            return None
        hessian, step = np.diag(2 * terms[width + 1 : 2 * width + 1]), -terms[1 : width + 1]
        if len(products := terms[2 * width + 1 :]):
            hessian[np.tri(width, k=-1, dtype=bool)] = products
        if not solve(hessian, step) or not np.abs(step).max() < 1e6:
            return None
        colour(self._factor, self._mean, step[None])
        return step.clip(0, 1)

    @staticmethod
    def _table(points: np.ndarray, mean: np.ndarray, factor: np.ndarray, size: int) -> np.ndarray:
        table = np.empty((size, len(points)))
        _expand(points - mean, factor, table)
        return table


@kernel(fastmath=SUMS)
def _expand(steps: np.ndarray, factor: np.ndarray, table: np.ndarray) -> None:
    """Fill a row for each term, while there is room: 1, the variables, squares, products."""
    count, width = steps.shape
    for index in range(count):
        whiten(factor, steps[index])
        table[0, index] = 1.0
        for i in range(width):
            table[1 + i, index] = steps[index, i]
    i = j = 0
    for term in range(1 + width, len(table)):
        if term <= 2 * width:
            i = j = term - 1 - width
        elif term == 2 * width + 1:
            i, j = min(1, width - 1), 0
        else:
            i, j = (i, j + 1) if j + 1 < i else (min(i + 1, width - 1), 0)
        row, first, second = table[term], table[1 + i], table[1 + j]
        for index in range(count):
            row[index] = first[index] * second[index]


@kernel(fastmath=SUMS)
def _regress(table: np.ndarray, costs: np.ndarray, gram: np.ndarray, terms: np.ndarray) -> bool:
    """Fit `terms` to rising costs, the first weighing most. The table's last row is scratch."""
    size, count = len(terms), len(costs)
    weights = table[size]
    for index in range(count):
        weights[index] = 20 - 19 * index / (count - 1)
    for i in range(size):
        row, total = table[i], 0.0
        for index in range(count):
            row[index] *= weights[index]
            total += row[index] * weights[index] * (costs[index] - costs[0])
        terms[i] = total
        for j in range(i + 1):
            other, total = table[j], 0.0
            for index in range(count):
                total += row[index] * other[index]
            gram[i, j] = total
        gram[i, i] *= 1 + 1e-13
    return costs[-1] > costs[0] and solve(gram, terms) and abs(terms[0]) < math.inf


@kernel
def _agreement(first: np.ndarray, second: np.ndarray) -> float:
    count, total = len(first), 0.0
    for i in range(count):
        for j in range(i):
            total += np.sign(first[i] - first[j]) * np.sign(second[i] - second[j])
    return 2 * total / (count * (count - 1))
