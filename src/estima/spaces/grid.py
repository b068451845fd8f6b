"""Numbers that come in steps. A row holds how many steps each lies above its lower bound."""

import numpy as np

from estima._core.floats import EXACT_LIMIT
from estima._core.rounding import last_digit

SLACK = 1e-6
"""Of a step: what division, or single precision, may have added to a value on the grid."""
MOST_DECIMALS = 15


class Grid:
    def __init__(self, low: np.ndarray, high: np.ndarray, step: np.ndarray) -> None:
        self.low, self.high, self.step = low, high, step
        self.last = np.floor(self.cells(high))
        """The most steps that stay inside the bounds."""
        finest = min(map(last_digit, np.unique([low, step]).tolist()))
        self._decimals = max(0, round(-np.log10(finest)))

    def numbers(self, cells: np.ndarray) -> np.ndarray:
        """As a person would write them: 0.35, where the sum is 0.35000000000000003."""
        numbers = self.low + cells * self.step
        if self._decimals <= MOST_DECIMALS:
            exact = np.abs(numbers) * 10.0**self._decimals < EXACT_LIMIT
            on_grid = exact & (cells == np.rint(cells))
            numbers = np.where(on_grid, np.round(numbers * exact, self._decimals), numbers)
        return np.where(cells == self.last, np.minimum(numbers, self.high), numbers) + 0.0

    def cells(self, numbers: np.ndarray) -> np.ndarray:
        """A number between two steps gives a fraction."""
        cells = (numbers - self.low) / self.step
        return np.where(np.abs(cells - np.rint(cells)) <= SLACK, np.rint(cells), cells) + 0.0
