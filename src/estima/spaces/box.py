"""Rows of numbers between bounds, which models see in the unit cube."""

import math
import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima._core.floats import TINY
from estima._core.kernel import kernel
from estima.spaces.base import Space

MOST_NUMBERS = 1_000_000


class Box(Space):
    """Rows of floats, each between its bounds.

    Columns are reals, integers (`whole`), or codes (`coded`: categories and the like). Models see
    reals and integers in [0, 1], where every integer owns a stretch, and codes as they are.
    """

    def __init__(
        self,
        low: np.ndarray,
        high: np.ndarray,
        log: np.ndarray,
        whole: np.ndarray,
        coded: np.ndarray,
    ) -> None:
        self.low, self.high, self.log, self.whole, self.coded = low, high, log, whole, coded
        self.width, self.dtype = len(low), np.dtype(float)
        self.kind = "mixed" if coded.any() else "integers" if whole.any() else "reals"
        counts = np.where(whole | (low == high), high / 2 - low / 2 + 0.5, 0).clip(max=2.0**61) * 2
        self.cardinalities = counts.astype(np.int64)
        """0 for a real that can vary."""
        countable = counts.all() and np.log2(counts).sum() < 62
        self.size = math.prod(self.cardinalities.tolist()) if countable else math.inf
        edges = np.array([low - whole / 2, high + whole / 2])
        edges[:, log] = np.log(edges[:, log])
        edges[:, coded] = [[0], [1]]
        self._table = np.array([*edges, low, high, log, whole, coded])

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        units = rng.random((count, self.width))
        units[:, self.coded] = np.floor(units[:, self.coded] * self.cardinalities[self.coded])
        return self.from_model(units)

    def contains(self, rows: np.ndarray) -> np.ndarray:
        return np.all(self._fits(rows), axis=1)

    def _fits(self, rows: np.ndarray) -> np.ndarray:
        return (self.low <= rows) & (rows <= self.high) & (~self.whole | (rows == np.floor(rows)))

    def from_model(self, samples: ArrayLike) -> np.ndarray:
        """Rows for points of the unit cube. What lies outside it moves to the nearest bound."""
        units = np.ascontiguousarray(samples, float)
        if units.shape[-1:] != (self.width,):
            raise SettingError(
                f"a model of {self} must give {self.width} columns, not {units.shape}"
            )
        rows = np.empty_like(units)
        _stretch(units.reshape(-1, self.width), self._table, rows.reshape(-1, self.width))
        if self.tied:
            self.settle(rows)
        return rows

    def numbers(self, rows: np.ndarray) -> np.ndarray:
        """The cells in the user's units, where they have any."""
        return rows

    @property
    def sums(self) -> list[np.ndarray]:
        """Groups of columns whose sum is fixed."""
        return []

    def _numbers_of(self, point: Any) -> np.ndarray:
        flat = self._flat(point)
        values = np.asarray(flat, dtype=None if isinstance(flat, np.ndarray) else object)
        wanted = "one number" if self.scalar else f"{self.width} numbers"
        is_number = values.dtype.kind in "biuf" or all(
            isinstance(v, int | float | np.number) for v in values.flat
        )
        if values.shape != (() if self.scalar else (self.width,)) or not is_number:
            raise SettingError(f"expected {wanted}, got {reprlib.repr(point)}")
        try:
            return values.astype(float).reshape(self.width) + 0.0
        except OverflowError:
            raise SettingError(f"{reprlib.repr(point)} is outside {self}") from None

    def steps(self, sample: np.ndarray) -> np.ndarray:
        """How far apart neighbouring integers are in the unit cube, near a sample; else 0."""
        integer, steps = self.whole & ~self.coded, np.zeros(self.width)
        start, stop = self._table[:2, integer]
        logarithm = (start + sample[integer].clip(0, 1) * (stop - start)) * self.log[integer]
        steps[integer] = np.exp(-logarithm) / np.maximum(stop - start, TINY)
        return steps

    def to_model(self, rows: np.ndarray) -> np.ndarray:
        start, stop = self._table[:2] / 2  # halved, so that the widest range does not overflow
        scaled = np.log(rows, out=np.array(rows, float), where=self.log) / 2
        return np.divide(
            scaled - start, stop - start, out=np.full(scaled.shape, 0.5), where=stop > start
        )


class Columns(Box):
    """Some columns of a box. A point is its own row."""

    def __init__(self, box: Box, columns: np.ndarray) -> None:
        bounds = box.low, box.high, box.log, box.whole, box.coded
        super().__init__(*(bound[columns] for bound in bounds))

    def encode(self, point: Any) -> np.ndarray:
        return self.check_rows([point], "a point")[0]

    def decode(self, row: np.ndarray) -> np.ndarray:
        return row.copy()


@kernel(steps=lambda units, *_: 2 * units.size)
def _stretch(units: np.ndarray, table: np.ndarray, rows: np.ndarray) -> None:
    start, stop, low, high, log, whole, coded = (
        table[0],
        table[1],
        table[2],
        table[3],
        table[4],
        table[5],
        table[6],
    )
    for index in range(len(rows)):
        for column in range(rows.shape[1]):
            unit = units[index, column]
            value = (1 - unit) * start[column] + unit * stop[column]
            value = math.exp(value) if log[column] else value
            value = np.rint(value) if whole[column] else value
            if not (unit > 0 and value > low[column]):  # NaN lands here too
                value = high[column] if unit >= 1 and not coded[column] else low[column]
            elif value > high[column] or (unit >= 1 and not coded[column]):
                value = high[column]
            rows[index, column] = value + 0.0  # minus zero would be another key in the cache
