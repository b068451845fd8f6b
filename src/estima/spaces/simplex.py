"""Shares of a whole."""

from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.spaces.base import Count, counted
from estima.spaces.box import MOST_NUMBERS, Box

EXACT = 1e-12
"""Shares whose sum is this near to 1 are left alone, so that settling twice changes nothing."""
ROUNDED, MOST_ROUNDED = 0.005, 0.05
"""Typed shares may miss their sum by so much for each, as with two decimals, and in all."""


class Simplex(Box):
    """An array of `n` shares that sum to 1. A share can be exactly 0.

    With a shape for `n`, the shares along its last axis sum to 1.
    """

    tied = True

    def __init__(self, n: Count) -> None:
        width, self.shape = counted("the number of shares", n, MOST_NUMBERS)
        self.shares = self.shape[-1] if self.shape else width
        no, low = np.zeros(width, bool), np.full(width, float(self.shares == 1))
        super().__init__(low, np.ones(width), no, no, no)

    def __repr__(self) -> str:
        return f"Simplex({self.shape or self.width})"

    @property
    def sums(self) -> list[np.ndarray]:
        return list(np.arange(self.width).reshape(-1, self.shares))

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        rows = rng.dirichlet(np.ones(self.shares), (count, self.width // self.shares))
        return rows.reshape(count, self.width)

    def contains(self, rows: np.ndarray) -> np.ndarray:
        whole = np.abs(self._grouped(rows).sum(axis=-1) - 1) <= EXACT * self.shares
        return super().contains(rows) & whole.all(axis=-1)

    def settle(self, rows: np.ndarray) -> None:
        """To the nearest shares: all move by one amount, and those below 0 stop there."""
        groups = self._grouped(rows)
        falling = -np.sort(-groups, axis=-1)
        excess = ((falling.cumsum(axis=-1) - 1) / np.arange(1, self.shares + 1)).max(axis=-1)
        settled = (np.abs(groups.sum(axis=-1) - 1) <= EXACT) & (falling[..., -1] >= 0)
        rows[:] = (groups - (excess * ~settled)[..., None]).clip(0, 1).reshape(rows.shape) + 0.0

    def encode_past(self, point: Any) -> np.ndarray:
        groups = self._grouped(self._numbers_of(point))
        sums = groups.sum(axis=-1, keepdims=True)
        worst = sums.flat[np.abs(sums - 1).argmax()]
        if (
            groups.min() < 0
            or not abs(worst - 1) <= min(ROUNDED * self.shares, MOST_ROUNDED) + EXACT
        ):
            raise SettingError(
                f"shares must be at least 0 and sum to 1, and these sum to {worst:g}"
            )
        return np.where(np.abs(sums - 1) <= EXACT, groups, groups / sums).ravel()

    encode = encode_past

    def decode(self, row: np.ndarray) -> np.ndarray:
        return self._shaped(row.astype(float))

    def _grouped(self, rows: np.ndarray) -> np.ndarray:
        return rows.reshape(*rows.shape[:-1], self.width // self.shares, self.shares)
