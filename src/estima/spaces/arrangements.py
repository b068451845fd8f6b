"""Orders of n items, and choices of exactly k of them."""

import math
import reprlib
from typing import Any

import numpy as np

from estima._core.errors import SettingError, whole_number
from estima.spaces.base import Space

MOST_ORDERED = 65_535
MOST_ITEMS = 1_000_000
COUNTED_ORDER, COUNTED_SUBSET = 20, 32
"""Beyond so many items, and so many both chosen and not, the size exceeds 2**62, and counts as
infinite.
"""


def _indices(point: Any, count: int, items: int) -> np.ndarray:
    """`count` distinct whole numbers below `items`."""
    values = np.array(sorted(point) if isinstance(point, set | frozenset) else point, object)
    numbers = all(isinstance(value, int | float | np.number) for value in values.flat)
    if values.shape != (count,) or not numbers:
        raise SettingError(f"expected {count} indices, got {reprlib.repr(point)}")
    for value in values:
        if not (0 <= value < items and value == int(value)):
            raise SettingError(f"{value} is not an index from 0 to {items - 1}")
    indices = values.astype(np.int64)
    if len(repeated := np.flatnonzero(np.bincount(indices) > 1)):
        raise SettingError(f"the index {repeated[0]} occurs more than once")
    return indices


class Permutation(Space):
    """An order of n items. A point, like a row, holds each of 0 .. n - 1 once."""

    kind = "permutation"

    def __init__(self, n: int) -> None:
        self.width = n = whole_number("the number of items", n, 1, MOST_ORDERED)
        self.dtype, self.point_dtype = np.dtype(np.uint16), np.dtype(np.int64)
        self.size = math.factorial(n) if n <= COUNTED_ORDER else math.inf
        self.cardinalities = np.broadcast_to(n, n)

    def __repr__(self) -> str:
        return f"Permutation({self.width})"

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.permuted(np.tile(np.arange(self.width, dtype=self.dtype), (count, 1)), axis=1)

    def contains(self, rows: np.ndarray) -> np.ndarray:
        return (np.sort(rows, axis=1) == np.arange(self.width)).all(axis=1)

    def encode(self, point: Any) -> np.ndarray:
        try:
            return _indices(point, self.width, self.width).astype(self.dtype)
        except SettingError as error:
            raise SettingError(f"not a permutation: {error}") from None

    def decode(self, row: np.ndarray) -> np.ndarray:
        return row.astype(np.int64)


class Subset(Space):
    """Exactly k of n items. A point is their indices in rising order; a row has a bit for each."""

    kind = "subset"

    def __init__(self, n: int, k: int) -> None:
        self.width = n = whole_number("the number of items", n, 1, MOST_ITEMS)
        self.k = k = whole_number("k", k, 0, n)
        self.dtype, self.point_dtype = np.dtype(np.uint8), np.dtype(np.int64)
        self.size = math.comb(n, k) if min(k, n - k) <= COUNTED_SUBSET else math.inf
        self.cardinalities = np.broadcast_to(2, n)

    def __repr__(self) -> str:
        return f"Subset({self.width}, {self.k})"

    @property
    def point_width(self) -> int:
        return self.k

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        first = (np.arange(self.width) < self.k).astype(np.uint8)
        return rng.permuted(np.tile(first, (count, 1)), axis=1)

    def contains(self, rows: np.ndarray) -> np.ndarray:
        return super().contains(rows) & (rows.sum(axis=1) == self.k)

    def encode(self, point: Any) -> np.ndarray:
        row = np.zeros(self.width, np.uint8)
        row[_indices(point, self.k, self.width)] = 1
        return row

    def decode(self, row: np.ndarray) -> np.ndarray:
        return row.nonzero()[0]

    def decode_batch(self, rows: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(rows.nonzero()[1]).reshape(len(rows), self.k)
