"""Spaces in which each variable takes one of a few unordered values."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from estima._core.errors import SettingError, whole_number
from estima._core.kernel import kernel
from estima._core.machine import CACHE_LINE, copy_into, to_cache_line
from estima.spaces.base import MOST_VARIABLES, Count, Space, counted

MOST_CHOICES = 65_536
DEEPEST_SPACE = 3
"""Choices are searched for a misplaced space down to `("svm", {"c": space})`, and one more."""


class Codes(Space):
    """Variable i takes a code from 0 to `cardinalities[i]` - 1. A point is its own row."""

    kind = "categories"

    def __init__(self, cardinalities: ArrayLike) -> None:
        self.cardinalities = counts = np.asarray(cardinalities)
        if counts.ndim != 1 or counts.dtype.kind not in "iu" or not len(counts) or counts.min() < 1:
            raise SettingError(f"expected each variable's number of values, not {cardinalities!r}")
        most = whole_number("the number of choices", int(counts.max()), 1, MOST_CHOICES)
        self.width = len(counts)
        self.dtype = np.dtype(np.uint8 if most <= 256 else np.uint16)
        self.size = math.prod(counts.tolist()) if len(counts) < 64 or most == 1 else math.inf

    def __repr__(self) -> str:
        return f"Codes({self.cardinalities})"

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return (rng.random((count, self.width)) * self.cardinalities).astype(self.dtype)

    def encode(self, point: Any) -> np.ndarray:
        return self.check_rows([point], "a point")[0]

    def decode(self, row: np.ndarray) -> Any:
        return row.astype(np.int64)


class Bits(Codes):
    """`n` variables that are 0 or 1. A point is an array of them.

    It is int64 unless `dtype` says otherwise, because narrower types make `-x.sum()`, `sum(x)`
    or `2 * x - 1` wrap around silently.
    """

    kind = "bits"
    point_dtype: np.dtype

    def __init__(self, n: Count, dtype: DTypeLike = np.int64) -> None:
        n, self.shape = counted("the number of bits", n, MOST_VARIABLES)
        super().__init__(np.broadcast_to(2, n))
        self.point_dtype = np.dtype(dtype)
        if self.point_dtype.kind not in "biuf" or self.point_dtype.char in "eg":
            raise SettingError(f"the dtype of bits must be a number type or bool, not {dtype!r}")

    def __repr__(self) -> str:
        return f"Bits({self.shape or self.width})"

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        packed = rng.integers(0, 256, (count, (self.width + 7) // 8), np.uint8)
        return np.unpackbits(packed, axis=1, count=self.width)

    def encode(self, point: Any) -> np.ndarray:
        point = self._flat(point)
        bits = np.asarray(point, dtype=None if isinstance(point, np.ndarray) else object)
        if bits.shape != (self.width,) or not all(np.ndim(bit) == 0 for bit in bits[:1]):
            raise SettingError(f"expected {self.width} bits, got {reprlib.repr(point)}")
        wrong = np.flatnonzero((bits != 0) & (bits != 1))
        if len(wrong):
            raise SettingError(f"bit {wrong[0]} must be 0 or 1, not {bits[wrong[0]]}")
        return bits.astype(np.uint8)

    def decode(self, row: np.ndarray) -> np.ndarray:
        return self._shaped(row.astype(self.point_dtype))

    def decode_batch(self, rows: np.ndarray) -> np.ndarray:
        memory = np.empty(rows.size + CACHE_LINE, self.point_dtype)
        start = _widen(memory, rows.ravel())
        return self._shaped(np.ndarray(rows.shape, self.point_dtype, memory, start))


class Categories(Codes):
    """One of `choices`, or with `n` an array of n of them. Choices may be any objects."""

    n: int | None

    def __init__(self, choices: Iterable[Any], n: Count | None = None) -> None:
        # The order of a set changes between processes, and with it every seeded run.
        if (
            isinstance(choices, set | frozenset)
            or (isinstance(choices, str) and n is None)
            or not isinstance(choices, Iterable)
        ):
            raise SettingError(f"choices must be a list, such as ['a', 'b'], not {choices!r}")
        self.choices = tuple(choices.tolist() if isinstance(choices, np.ndarray) else choices)
        whole_number("the number of choices", len(self.choices), 1, MOST_CHOICES)
        if any(map(_holds_a_space, self.choices)):
            raise SettingError(
                "a choice is a space, whose variables would never be searched; for branches use "
                "Choice({'name': {'variable': space}, ...})"
            )
        self.n, self.shape = (None, None) if n is None else counted("n", n, MOST_VARIABLES)
        super().__init__(np.broadcast_to(len(self.choices), self.n or 1))
        self.scalar = n is None
        self._values = np.fromiter(self.choices, object, len(self.choices))
        self._codes: dict[Any, int] = {}
        for code, choice in enumerate(self.choices):
            if self._codes.setdefault(_key(choice), code) != code:
                raise SettingError(f"the choice {choice!r} is listed twice")
        kinds = {np.dtype(type(choice)) for choice in self.choices}
        if self.n and len(kinds) == 1 and kinds.pop().kind in "bif":
            numbers = np.array(self.choices)
            if numbers.tolist() == list(self.choices) and numbers.dtype.kind in "bif":
                self._values = self.lookup = numbers
                self.point_dtype = numbers.dtype

    def __repr__(self) -> str:
        count = "" if self.n is None else f", n={self.shape or self.n}"
        return f"Categories({reprlib.repr(list(self.choices))}{count})"

    def encode(self, point: Any) -> np.ndarray:
        if self.n is None:
            return np.array([self._code(point)], self.dtype)
        point = self._flat(point)
        if not isinstance(point, list | tuple | np.ndarray) or len(point) != self.n:
            raise SettingError(f"expected {self.n} choices, got {reprlib.repr(point)}")
        return np.array([self._code(value) for value in point], self.dtype)

    def _code(self, value: Any) -> int:
        if (key := _key(value)) in self._codes:
            return self._codes[key]
        for code, choice in enumerate(self.choices):
            if np.array_equal(np.array(choice, object), np.array(value, object)):
                return code
        raise SettingError(f"{reprlib.repr(value)} is not one of {reprlib.repr(self.choices)}")

    def decode(self, row: np.ndarray) -> Any:
        return self._shaped(self._values.take(row)) if self.n else self.choices[row[0]]

    def decode_batch(self, rows: np.ndarray) -> np.ndarray:
        return self._values.take(self._shaped(rows) if self.n else rows[:, 0])


def _holds_a_space(choice: Any, depth: int = DEEPEST_SPACE) -> bool:
    inner = choice.values() if isinstance(choice, Mapping) else choice
    nested = depth and isinstance(choice, Mapping | list | tuple)
    return any(_holds_a_space(v, depth - 1) for v in inner) if nested else isinstance(choice, Space)


def _key(choice: Any) -> Any:
    """Tell 1 from True and 1.0, and allow choices that cannot be hashed."""
    if isinstance(choice, np.generic):
        choice = choice.item()
    return (type(choice), choice if isinstance(choice, str | int | float) else id(choice))


@kernel(steps=lambda _, bits: len(bits) / 5)
def _widen(points: np.ndarray, bits: np.ndarray) -> int:
    """Several times as fast as `astype`. Returns the byte at which the copy starts."""
    start = to_cache_line(points)
    copy_into(points[start // points.itemsize :], bits)
    return start
