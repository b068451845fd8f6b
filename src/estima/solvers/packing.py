"""Knapsack constraints: their prices, and the repair of a choice of items."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima.models.structure import Link, strongest_first

PRICE_STEPS, STEP_DECAY = 400, 0.98
"""The last step is a three-thousandth of the first."""
LEAST_DIVISOR = 1e-200
"""Any profit over it still fits a float."""


class Packing(NamedTuple):
    """Maximise `row @ profits` with `row @ weights <= capacities`, all in whole numbers."""

    profits: np.ndarray
    weights: np.ndarray
    """One row an item, never negative."""
    capacities: np.ndarray

    def structure(self) -> list[Link]:
        """The items that share a constraint. Its strength is their weight over its capacity."""
        return strongest_first(
            Link(tuple(np.flatnonzero(column).tolist()), float(column.sum() / max(capacity, 1)))
            for column, capacity in zip(self.weights.T, self.capacities, strict=True)
            if column.sum() > capacity
        )

    def useful(self) -> np.ndarray:
        """The items that pay, and that fit on their own."""
        return np.flatnonzero((self.profits > 0) & (self.weights <= self.capacities).all(axis=1))

    def ratios(self, prices: np.ndarray) -> np.ndarray:
        """Profit per surrogate weight: the item's weights at these prices."""
        return self.profits / np.maximum(self.weights @ prices, LEAST_DIVISOR)

    def find_prices(self) -> Generator[int, None, np.ndarray]:
        """Lagrange multipliers with a low bound on the profit, by subgradient steps."""
        scales = np.maximum(self.capacities, 1.0)
        prices = self._rescaled(1 / scales)
        if len(prices) == 1:
            return prices
        shares, profits = self.weights / scales, self.profits.astype(np.float64)
        values = prices * scales
        best, lowest, step = values, np.inf, float(np.linalg.norm(values)) / 2
        for _ in range(PRICE_STEPS):
            gains = profits - shares @ values
            if (bound := values.sum() + gains[gains > 0].sum()) < lowest:
                best, lowest = values, bound
            slope = (gains > 0) @ shares - self.capacities / scales
            slope[(values == 0) & (slope < 0)] = 0
            values = np.maximum(values + step * slope / (np.linalg.norm(slope) + LEAST_DIVISOR), 0)
            step *= STEP_DECAY
            yield 25_000 + 3 * shares.size
        return self._rescaled(best / scales)

    def _rescaled(self, prices: np.ndarray) -> np.ndarray:
        """The best multiple of `prices`: the first item that does not fit just breaks even."""
        ratios = self.ratios(prices)
        order = np.argsort(-ratios, kind="stable")
        over = np.cumsum((self.weights @ prices)[order]) > self.capacities @ prices
        return prices * (ratios[order[over.argmax()]] if over.any() else 0)

    def repair(self, rows: np.ndarray, best_first: np.ndarray) -> np.ndarray:
        """Keep what fits of each row, best first, then add what else fits. Returns the profits."""
        totals, room = np.empty(len(rows), np.int64), self.capacities.copy()
        _repair(*self, best_first, rows, room, totals)
        return totals


@kernel
def _repair(
    profits: np.ndarray,
    weights: np.ndarray,
    capacities: np.ndarray,
    best_first: np.ndarray,
    rows: np.ndarray,
    room: np.ndarray,
    totals: np.ndarray,
) -> None:
    for index in range(len(rows)):
        for limit in range(len(room)):
            room[limit] = capacities[limit]
        totals[index] = 0
        # The row's own items have the first claim on the room.
        for wanted in (1, 0):
            for item in best_first:
                if rows[index, item] == wanted:
                    fits = True
                    for limit in range(len(room)):
                        fits &= weights[item, limit] <= room[limit]
                    rows[index, item] = fits
                    if fits:
                        totals[index] += profits[item]
                        for limit in range(len(room)):
                            room[limit] -= weights[item, limit]
