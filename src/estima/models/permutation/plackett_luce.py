"""The Plackett-Luce distribution: one weight an item."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.kernel import kernel
from estima._core.random import Seed
from estima.models.fitting import rows_to_fit
from estima.models.permutation.orders import OrderModel

SMOOTHING = 1e-4
MOST_STEPS = 500
TOLERANCE = 1e-7
LEAST_WEIGHT = 1e-200


class PlackettLuceDistribution(OrderModel):
    """Each position in turn takes one of the free items, in proportion to their `weights`.

    `fit` climbs the likelihood from the present weights by Hunter's MM steps, at most `MOST_STEPS`.
    `smoothing` credits every item with that many wins a row, as a gamma prior on its weight.
    """

    def __init__(self, n: int, smoothing: float = SMOOTHING) -> None:
        super().__init__(n, smoothing)
        self.weights = np.full(self.n, 1 / self.n)

    def fit(self, rows: ArrayLike) -> Self:
        rows = rows_to_fit(self._space, rows)
        weights = self.weights / np.sum(self.weights)
        _climb(rows, self.smoothing * len(rows), np.empty((3, self.n)), weights)
        self.weights = weights
        return self

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        # A race of exponential clocks finishes in just this order.
        times = np.random.default_rng(rng).standard_exponential((count, self.n)) / self.weights
        return times.argsort(axis=1).astype(self._space.dtype)

    def log_probability(self, order: ArrayLike) -> float:
        last_first = np.asarray(self.weights)[self._space.encode(order)[::-1]]
        return float(np.log(last_first / np.cumsum(last_first)).sum())

    def summary(self) -> np.ndarray:
        return self.weights


@kernel
def _climb(rows: np.ndarray, prior: float, scratch: np.ndarray, weights: np.ndarray) -> None:
    """A weight becomes its item's wins over the sum of 1 / (free weight) in the draws it was in.

    The last item counts as winning its draw against nobody, which moves no fixed point.
    """
    n, free, exposure, moved = len(weights), scratch[0], scratch[1], scratch[2]
    for _ in range(MOST_STEPS):
        for item in range(n):
            exposure[item] = prior * n
        for index in range(len(rows)):
            total = running = 0.0
            for position in range(n - 1, -1, -1):
                total += weights[rows[index, position]]
                free[position] = total
            for position in range(n):
                running += 1 / free[position]
                exposure[rows[index, position]] += running
        total = change = 0.0
        for item in range(n):
            moved[item] = (len(rows) + prior) / exposure[item]
            total += moved[item]
        for item in range(n):
            weight = max(moved[item] / total, LEAST_WEIGHT)
            change = max(change, abs(weight / weights[item] - 1))
            weights[item] = weight
        if change < TOLERANCE:
            return
