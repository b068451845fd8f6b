"""Reals and integers. Rows hold the values themselves, unless they come in steps."""

import math
import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima._core.floats import EXACT_LIMIT
from estima.spaces.base import Count, counted
from estima.spaces.box import MOST_NUMBERS, Box
from estima.spaces.grid import Grid


class _Numbers(Box):
    _number: type

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        n: Count | None = None,
        *,
        log: ArrayLike = False,
        step: ArrayLike | None = None,
    ) -> None:
        wanted: tuple[int, ...] = ()
        if n is not None:
            width, several = counted("n", n, MOST_NUMBERS)
            wanted = several or (width,)
        settings = low, high, 1 if step is None else step
        try:
            shape = np.broadcast_shapes(wanted, *map(np.shape, (*settings, log)))
            given = [np.broadcast_to(setting, shape).ravel() for setting in settings]
            *bounds, steps = (np.array(setting, float) for setting in given)
            if 0 in shape or wanted not in ((), shape) or any(g.dtype.kind in "US" for g in given):
                raise ValueError
        except TypeError, ValueError, OverflowError:
            raise SettingError(
                f"low and high must be numbers, or lists with one number for each variable, as in "
                f"{type(self).__name__}([0, 1], [5, 9]); "
                f"got {reprlib.repr(low)} and {reprlib.repr(high)}"
                + (f" for n={n}" if wanted else "")
                + (f" with step={reprlib.repr(step)}" if step is not None else "")
            ) from None
        self.scalar, logs = shape == (), np.broadcast_to(log, shape).ravel().astype(bool)
        self.shape, self.grid = shape if len(shape) > 1 else None, None
        stepped = step is not None and not (self._number is int and (steps == 1).all())
        self.fault = self._find_fault(bounds[0], bounds[1], logs, steps if stepped else None)
        if self.fault:
            # Raised where the space is used, since only there is the variable's name known.
            bounds, logs = [np.ones(len(logs))] * 2, np.zeros(len(logs), bool)
        elif self._number is int:
            bounds = [_inwards(bounds[0], given[0], 1), _inwards(bounds[1], given[1], -1)]
        self.bounds = bounds
        """In the user's units, unlike `low` and `high` where there are steps."""
        if stepped and not self.fault:
            self.grid = Grid(bounds[0], bounds[1], steps)
            bounds = [np.zeros(len(logs)), self.grid.last]
        whole = np.full(len(logs), self._number is int or self.grid is not None)
        super().__init__(bounds[0], bounds[1], logs, whole, np.zeros(len(logs), bool))
        self.point_dtype = None if self.scalar or self.grid else np.dtype(self._number)

    def _find_fault(
        self, low: np.ndarray, high: np.ndarray, log: np.ndarray, step: np.ndarray | None
    ) -> str | None:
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
        if step is not None:
            faults["a log scale takes no step; list its values in Ordered"] = log
            faults["the step must be a number above 0"] = ~(np.isfinite(step) & (step > 0))
            faults["the step of integers must be whole"] = (self._number is int) & (
                step != np.floor(step)
            )
            faults["the step is too small for the range"] = (
                high / EXACT_LIMIT - low / EXACT_LIMIT > step
            )
        for cause, wrong in faults.items():
            if wrong.any():
                index = wrong.argmax()
                place = "" if self.scalar else f"variable {index}: "
                return f"{place}{cause}, but low is {low[index]:g} and high is {high[index]:g}" + (
                    "" if step is None else f", with step {step[index]:g}"
                )
        return None

    def __repr__(self) -> str:
        def shown(values: np.ndarray, kind: type) -> str:
            return (
                repr(kind(values[0]))
                if (values == values[0]).all()
                else reprlib.repr([*map(kind, values)])
            )

        parts = [shown(bound, self._number) for bound in self.bounds]
        parts += [] if self.scalar else [f"n={self.shape or self.width}"]
        parts += [f"log={shown(self.log, bool)}"] if self.log.any() else []
        parts += [f"step={shown(self.grid.step, self._number)}"] if self.grid else []
        return f"{type(self).__name__}({', '.join(parts)})"

    def numbers(self, rows: np.ndarray) -> np.ndarray:
        return self.grid.numbers(rows) if self.grid else rows

    def cells(self, numbers: np.ndarray) -> np.ndarray:
        """The inverse of `numbers`."""
        return self.grid.cells(numbers) if self.grid else numbers

    def encode(self, point: Any) -> np.ndarray:
        row = self.cells(self._numbers_of(point))
        return self._checked(row, self._fits(row))

    def encode_past(self, point: Any) -> np.ndarray:
        row = self.cells(numbers := self._numbers_of(point))
        return self._checked(row, np.isfinite(row) & (self._typed(numbers) == numbers))

    def _typed(self, numbers: np.ndarray) -> np.ndarray:
        return np.floor(numbers) if self._number is int else numbers

    def _checked(self, row: np.ndarray, fits: np.ndarray) -> np.ndarray:
        if not fits.all():
            place = "" if self.scalar else f"variable {self.names[int(fits.argmin())]}: "
            raise SettingError(f"{place}{self.numbers(row)[fits.argmin()]:g} is outside {self}")
        return row

    def decode(self, row: np.ndarray) -> Any:
        if self.grid:
            row = self._rounded(row)
        return self._number(row[0]) if self.scalar else self._shaped(row.astype(self._number))

    def decode_batch(self, rows: np.ndarray) -> np.ndarray:
        rows = self._rounded(rows) if self.grid else rows
        return (rows[:, 0] if self.scalar else self._shaped(rows)).astype(self._number)

    def _rounded(self, rows: np.ndarray) -> np.ndarray:
        """An integer between two steps may come back just short of itself."""
        return np.rint(self.numbers(rows)) if self._number is int else self.numbers(rows)


def _inwards(bounds: np.ndarray, exact: np.ndarray, direction: int) -> np.ndarray:
    """Past 2**53, a bound may have been rounded to a float outside the range."""
    for index in np.flatnonzero(np.abs(bounds) >= EXACT_LIMIT):
        if (int(bounds[index]) - int(exact[index])) * direction < 0 or bounds[index] == 2.0**63:
            bounds[index] = np.nextafter(bounds[index], direction * math.inf)
    return bounds


class Reals(_Numbers):
    """A float from `low` to `high`, both included; with `n` or lists of bounds, an array of them.

    `n` may be a shape. With `log`, the search treats equal ratios as equal steps. With `step`, the
    values are `low`, `low + step` and so on.
    """

    _number = float


class Integers(_Numbers):
    """Like `Reals`, for whole numbers. Past 2**53, only those that a float can hold are tried."""

    _number = int
