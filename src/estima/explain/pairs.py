"""Direct evidence: two trials that differ in one variable alone."""

import numpy as np

from estima._core.random import GOLDEN

ROUNDING = 1e-12
"""A relative difference up to this comes from the order of arithmetic."""


def differ(first: np.ndarray, second: np.ndarray | float) -> np.ndarray:
    """NaN is a trial that failed or was infeasible, which differs from every value."""
    with np.errstate(all="ignore"):
        gaps = np.abs(first - second) > ROUNDING * np.minimum(np.abs(first), np.abs(second))
    return gaps | (np.isnan(first) != np.isnan(second))


class Pairs:
    """Rows are compared by 64-bit hashes, so a variable takes one sort and not n² looks."""

    def __init__(self, rows: np.ndarray, costs: np.ndarray) -> None:
        self._rows, self._costs = rows, costs
        self._hashes = np.zeros(len(rows), np.uint64)
        for column in range(rows.shape[1]):
            self._hashes += self._cell_hashes(column)

    def show_noise(self) -> bool:
        """Whether one row has had two values."""
        first, second = _neighbours(self._hashes)
        both = ~np.isnan(self._costs[first] + self._costs[second])
        return bool(differ(self._costs[first], self._costs[second])[both].any())

    def effect(self, column: int) -> float | None:
        """The mean change of those that changed the value, where any did; 0 for failures alone."""
        first, second = _neighbours(self._hashes - self._cell_hashes(column))
        changed = self._rows[first, column] != self._rows[second, column]
        one, other = self._costs[first[changed]], self._costs[second[changed]]
        gaps = np.abs(one - other)[differ(one, other)]
        return float(np.nan_to_num(gaps).mean()) if len(gaps) else None

    def _cell_hashes(self, column: int) -> np.ndarray:
        cells = self._rows[:, column].astype(float).view(np.uint64) + np.uint64(column + 1)
        for _ in range(3):
            cells = (cells ^ (cells >> np.uint64(31))) * GOLDEN
        return cells


def _neighbours(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of places with one key, in chains that link all of them."""
    order = keys.argsort()
    same = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    return order[same], order[same + 1]
