"""The Mallows distribution under Kendall's distance."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import brentq

from estima._core.kernel import kernel
from estima._core.random import Seed
from estima.models.fitting import rows_to_fit
from estima.models.permutation.orders import OrderModel, positions_of


class MallowsDistribution(OrderModel):
    """P(order) is in proportion to `dispersion` ** (pairs of items in another order than `centre`).

    `dispersion` is exp(−θ): 0 is the centre alone, and 1 is uniform. `fit` sorts the items by mean
    position (Borda), and makes the expected distance the rows' mean distance plus `smoothing`.
    """

    def __init__(self, n: int, smoothing: float = 1.0) -> None:
        super().__init__(n, smoothing)
        self.centre, self.dispersion = np.arange(self.n), 1.0

    def __repr__(self) -> str:
        return f"MallowsDistribution(centre={self.centre}, dispersion={self.dispersion:.3g})"

    def fit(self, rows: ArrayLike) -> Self:
        rows = rows_to_fit(self._space, rows)
        self.centre = positions_of(rows).sum(axis=0).argsort(kind="stable")
        distance = self._total_distance(rows) / len(rows) + self.smoothing
        if distance >= self._expected_distance(1.0):
            self.dispersion = 1.0
        else:
            self.dispersion = brentq(lambda q: self._expected_distance(q) - distance, 0, 1)
        return self

    def _totals(self) -> np.ndarray:
        """The centre's item j overtakes v of the j before it, with weight dispersion ** v."""
        return np.cumsum(self.dispersion ** np.arange(self.n))

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        totals = self._totals()
        draws = np.random.default_rng(rng).random((count, self.n)) * totals
        rows = np.empty((count, self.n), self._space.dtype)
        _insert(np.asarray(self.centre), totals.searchsorted(draws), rows)
        return rows

    def log_probability(self, order: ArrayLike) -> float:
        distance = self._total_distance(self._space.encode(order)[None])
        if self.dispersion == 0:
            return -math.inf if distance else 0.0
        totals = self._totals()
        return distance * math.log(self.dispersion) - float(np.log(totals).sum())

    def summary(self) -> np.ndarray:
        """The centre, and after it the dispersion."""
        return np.append(self.centre, self.dispersion)

    def _total_distance(self, rows: np.ndarray) -> int:
        return _count_inversions(np.argsort(self.centre)[rows])

    def _expected_distance(self, dispersion: float) -> float:
        overtaken = np.arange(self.n)
        weights = dispersion**overtaken
        return float((np.cumsum(overtaken * weights) / np.cumsum(weights)).sum())


@kernel
def _count_inversions(ranks: np.ndarray) -> int:
    total = 0
    for index in range(len(ranks)):
        for right in range(ranks.shape[1]):
            for left in range(right):
                total += ranks[index, left] > ranks[index, right]
    return total


@kernel
def _insert(centre: np.ndarray, overtaken: np.ndarray, rows: np.ndarray) -> None:
    for index in range(len(rows)):
        for rank in range(len(centre)):
            place = rank - overtaken[index, rank]
            for position in range(rank, place, -1):
                rows[index, position] = rows[index, position - 1]
            rows[index, place] = centre[rank]
