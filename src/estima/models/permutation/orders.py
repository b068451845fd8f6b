"""What all distributions over permutations share."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import real_number, whole_number
from estima.spaces.arrangements import Permutation

MOST_ITEMS = 2_000
"""Tables of all pairs, and the time for one row, grow with the square of this."""
MOST_SMOOTHING = 1e6


def order_space(n: int) -> Permutation:
    """The permutations of `n` items, if that many can be modelled."""
    return Permutation(whole_number("the number of items for a model of orders", n, 1, MOST_ITEMS))


class OrderModel(ABC):
    """A distribution over the permutations of `n` items; uniform until it is fitted."""

    def __init__(self, n: int, smoothing: float) -> None:
        self._space = order_space(n)
        self.n = self._space.width
        self.smoothing = real_number("smoothing", smoothing, 0, MOST_SMOOTHING)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(\n{np.array2string(self.summary(), precision=3)})"

    @abstractmethod
    def summary(self) -> np.ndarray:
        """What it has learned, as one array."""

    @abstractmethod
    def log_probability(self, order: ArrayLike) -> float:
        """The logarithm of `probability`, which does not underflow for many items."""

    def probability(self, order: ArrayLike) -> float:
        """The exact chance that `sample` draws this permutation."""
        return math.exp(self.log_probability(order))


def positions_of(rows: np.ndarray) -> np.ndarray:
    """`[row, item]` is where that row holds the item."""
    positions = np.empty(rows.shape, np.int64)
    np.put_along_axis(positions, rows, np.arange(rows.shape[1]), axis=1)
    return positions
