"""Reals and integers. Rows hold the values themselves; models see the unit cube."""

import math
import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError, whole_number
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
        return rows

    def steps(self, sample: np.ndarray) -> np.ndarray:
        """How far apart neighbouring integers are in the unit cube, near a sample; else 0."""
        integer, steps = self.whole & ~self.coded, np.zeros(self.width)
        start, stop = self._table[:2, integer]
        logarithm = (start + sample[integer].clip(0, 1) * (stop - start)) * self.log[integer]
        steps[integer] = np.exp(-logarithm) / np.maximum(stop - start, 1e-300)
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


@kernel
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


class _Numbers(Box):
    _number: type

    def __init__(
        self, low: ArrayLike, high: ArrayLike, n: int | None = None, *, log: ArrayLike = False
    ) -> None:
        shape = () if n is None else (whole_number("n", n, 1, MOST_NUMBERS),)
        try:
            shape = np.broadcast_shapes(shape, *map(np.shape, (low, high, log)))
            given = [np.broadcast_to(bound, shape).ravel() for bound in (low, high)]
            bounds = [np.array(bound, float) for bound in given]
            if (
                len(shape) > 1
                or shape == (0,)
                or (n and shape != (n,))
                or given[0].dtype.kind in "US"
            ):
                raise ValueError
        except (TypeError, ValueError, OverflowError):
            raise SettingError(
                f"low and high must be numbers, or lists with one number for each variable, as in "
                f"{type(self).__name__}([0, 1], [5, 9]); "
                f"got {reprlib.repr(low)} and {reprlib.repr(high)}" + (f" for n={n}" if n else "")
            ) from None
        self.scalar, logs = shape == (), np.broadcast_to(log, shape).ravel().astype(bool)
        self.fault = self._find_fault(bounds[0], bounds[1], logs)
        if self.fault:
            # Raised where the space is used, since only there is the variable's name known.
            bounds, logs = [np.ones(len(logs))] * 2, np.zeros(len(logs), bool)
        elif self._number is int:
            bounds = [_inwards(bounds[0], given[0], 1), _inwards(bounds[1], given[1], -1)]
        whole = np.full(len(logs), self._number is int)
        super().__init__(bounds[0], bounds[1], logs, whole, np.zeros(len(logs), bool))
        self.point_dtype = None if self.scalar else np.dtype(self._number)

    def _find_fault(self, low: np.ndarray, high: np.ndarray, log: np.ndarray) -> str | None:
        faults = {
            "the bounds must be finite": ~(np.isfinite(low) & np.isfinite(high)),
            "low must not be above high": low > high,
            "a log scale needs low above 0": log & (low <= 0),
        }
        if self._number is int:
            faults["the bounds must be whole numbers"] = (low != np.floor(low)) | (
                high != np.floor(high)
            )
            faults["the bounds must fit 64 bits"] = np.maximum(-low, high) > 2.0**63
        for cause, wrong in faults.items():
            if wrong.any():
                index = wrong.argmax()
                place = "" if self.scalar else f"variable {index}: "
                return f"{place}{cause}, but low is {low[index]:g} and high is {high[index]:g}"
        return None

    def __repr__(self) -> str:
        def shown(values: np.ndarray, kind: type) -> str:
            return (
                repr(kind(values[0]))
                if (values == values[0]).all()
                else reprlib.repr([*map(kind, values)])
            )

        parts = [shown(self.low, self._number), shown(self.high, self._number)]
        parts += [] if self.scalar else [f"n={self.width}"]
        parts += [f"log={shown(self.log, bool)}"] if self.log.any() else []
        return f"{type(self).__name__}({', '.join(parts)})"

    def encode(self, point: Any) -> np.ndarray:
        values = np.asarray(point, dtype=None if isinstance(point, np.ndarray) else object)
        wanted = "one number" if self.scalar else f"{self.width} numbers"
        is_number = values.dtype.kind in "biuf" or all(
            isinstance(v, int | float | np.number) for v in values.flat
        )
        if values.shape != (() if self.scalar else (self.width,)) or not is_number:
            raise SettingError(f"expected {wanted}, got {reprlib.repr(point)}")
        row = values.astype(float).reshape(self.width) + 0.0
        if not (fits := self._fits(row)).all():
            place = "" if self.scalar else f"variable {fits.argmin()}: "
            raise SettingError(f"{place}{row[fits.argmin()]:g} is outside {self}")
        return row

    def decode(self, row: np.ndarray) -> Any:
        return self._number(row[0]) if self.scalar else row.astype(self._number)

    def decode_batch(self, rows: np.ndarray) -> np.ndarray:
        return (rows[:, 0] if self.scalar else rows).astype(self._number)


def _inwards(bounds: np.ndarray, exact: np.ndarray, direction: int) -> np.ndarray:
    """Past 2**53, a bound may have been rounded to a float outside the range."""
    for index in np.flatnonzero(np.abs(bounds) >= 2.0**53):
        if (int(bounds[index]) - int(exact[index])) * direction < 0 or bounds[index] == 2.0**63:
            bounds[index] = np.nextafter(bounds[index], direction * math.inf)
    return bounds


class Reals(_Numbers):
    """A float from `low` to `high`, both included; with `n` or lists of bounds, an array of them.

    With `log`, the search treats equal ratios as equal steps.
    """

    _number = float


class Integers(_Numbers):
    """Like `Reals`, for whole numbers. Past 2**53, only those that a float can hold are tried."""

    _number = int
