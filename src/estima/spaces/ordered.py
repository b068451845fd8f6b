"""Values that have an order, but no distances."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from estima.spaces.base import Count
from estima.spaces.box import Box
from estima.spaces.discrete import Categories


class Ordered(Box):
    """One of `choices`, or with `n` an array of them. Neighbours in the list are taken to be alike.

    Choices may be any objects. A row holds their places in the list.
    """

    def __init__(self, choices: Iterable[Any], n: Count | None = None) -> None:
        self._labels = labels = Categories(choices, n)
        self.choices, self.scalar, self.shape = labels.choices, labels.scalar, labels.shape
        no = np.zeros(labels.width, bool)
        super().__init__(np.zeros(labels.width), labels.cardinalities - 1.0, no, ~no, no)

    def __repr__(self) -> str:
        count = "" if self.scalar else f", n={self.shape or self.width}"
        return f"Ordered({reprlib.repr(list(self.choices))}{count})"

    def encode(self, point: Any) -> np.ndarray:
        return self._labels.encode(point).astype(float)

    def decode(self, row: np.ndarray) -> Any:
        return self._labels.decode(row.astype(np.intp))

    def decode_batch(self, rows: np.ndarray) -> np.ndarray:
        return self._labels.decode_batch(rows.astype(np.intp))
