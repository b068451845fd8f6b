"""What every space does: turn users' values into fixed-width rows and back."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from estima._core.errors import SettingError, whole_number

MOST_VARIABLES = 100_000_000

Count = int | Sequence[int]
"""A number of variables, or the shape of an array of them."""


def counted(name: str, n: Count, most: int) -> tuple[int, tuple[int, ...] | None]:
    """The number of variables, and their shape if that has several axes."""
    lengths = n if isinstance(n, tuple | list) and n else [n]
    shape = tuple(whole_number(name, length, 1, most) for length in lengths)
    return whole_number(name, math.prod(shape), 1, most), shape if len(shape) > 1 else None


class Space(ABC):
    """A set of points. Algorithms see each point as a row of `width` numbers of type `dtype`."""

    kind: str
    """Which algorithms apply: "bits", "categories" and so on."""
    width: int
    dtype: np.dtype
    size: float
    """The number of points, or infinity where that is beyond counting."""
    cardinalities: np.ndarray
    """The number of values of each variable; their codes in a row start at 0."""
    point_dtype: np.dtype | None = None
    """The element type of a point that is a numeric array, as compiled objectives need."""
    lookup: np.ndarray | None = None
    """The point's number for each code in a row, where the two differ."""
    scalar = False
    """Whether a point is a single value rather than an array or dict."""
    shape: tuple[int, ...] | None = None
    """Of a point that is an array with several axes."""
    tied = False
    """Whether some cells of a row depend on others, so that rows have to `settle`."""
    fault: str | None = None
    """What is wrong with its bounds, if anything."""

    @property
    def point_width(self) -> int:
        """The length of a point that is an array."""
        return self.width

    @property
    def genotypes(self) -> Space:
        """The space that algorithms search: this one, unless it is `Mapped`."""
        return self

    @property
    def names(self) -> Sequence[Any]:
        """What the user calls each variable."""
        return list(np.ndindex(self.shape)) if self.shape else range(self.width)

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw rows uniformly."""

    @abstractmethod
    def encode(self, point: Any) -> np.ndarray:
        """The row of a point; raises `SettingError` if the point is not in the space."""

    def encode_past(self, point: Any) -> np.ndarray:
        """Like `encode`, but numbers may lie outside their bounds, or between their steps."""
        return self.encode(point)

    def settle(self, rows: np.ndarray) -> None:  # noqa: B027
        """Rewrite rows, in place, as the one row of the point that each stands for."""

    def active(self, rows: np.ndarray) -> np.ndarray:
        """For each cell, whether its variable is part of that row's point."""
        return np.ones(rows.shape, bool)

    def _shaped(self, cells: np.ndarray) -> np.ndarray:
        return cells.reshape(*cells.shape[:-1], *self.shape) if self.shape else cells

    def _flat(self, point: Any) -> Any:
        """The values of a shaped point, as one list. They may be lists themselves."""
        if not self.shape:
            return point
        cells = [point.tolist() if isinstance(point, np.ndarray) else point]
        for length in self.shape:
            if not all(
                isinstance(cell, list | tuple | np.ndarray) and len(cell) == length
                for cell in cells
            ):
                raise SettingError(f"expected shape {self.shape}, got {reprlib.repr(point)}")
            cells = [inner for cell in cells for inner in cell]
        return cells

    @abstractmethod
    def decode(self, row: np.ndarray) -> Any:
        """The point of a row, sharing no memory with it."""

    def decode_batch(self, rows: np.ndarray) -> Any:
        """The points of many rows, as a vectorised objective gets them."""
        return self.decode(rows)

    def to_model(self, rows: np.ndarray) -> np.ndarray:
        """Rows in the coordinates of models, which differ only for reals and integers."""
        return rows

    def from_model(self, samples: Any) -> np.ndarray:
        """The rows for a model's samples."""
        return samples

    def sampled_rows(self, model: Any, count: int, rng: np.random.Generator) -> np.ndarray:
        """Rows from any model, even a user's, checked against the space."""
        source = f"{type(model).__name__}.sample"
        rows = self.check_rows(self.from_model(model.sample(count, rng)), source)
        if len(rows) != count:
            raise SettingError(f"{source} was asked for {count} rows and returned {len(rows)}")
        return rows

    def check_rows(self, rows: Any, source: str) -> np.ndarray:
        """Rows from a user's code, as an array of the space's type."""
        rows = np.asarray(rows)
        if rows.ndim != 2 or rows.shape[1] != self.width:
            raise SettingError(f"{source} must have shape (count, {self.width}), not {rows.shape}")
        inside = self.contains(rows)
        if not inside.all():
            raise SettingError(f"{source}: the row {rows[np.argmin(inside)]} is outside {self}")
        return np.array(rows, self.dtype, order="C")

    def contains(self, rows: np.ndarray) -> np.ndarray:
        """Whether each row stands for a point."""
        return ((rows >= 0) & (rows < self.cardinalities) & (rows == np.floor(rows))).all(axis=1)

    def encode_table(self, points: Any, source: str, past: bool = False) -> np.ndarray:
        """The rows of one point or of a table of points."""
        encode = self.encode_past if past else self.encode
        try:
            return encode(points)[None]
        except SettingError as error:
            table = _table_rows(points, self.scalar)
            if not table:
                raise SettingError(f"{source}: {error}") from None
        rows = np.empty((len(table), self.width), self.dtype)
        for index, point in enumerate(table):
            try:
                rows[index] = encode(point)
            except SettingError as error:
                raise SettingError(f"{source}[{index}]: {error}") from None
        return rows


def _table_rows(points: Any, scalar: bool) -> list[Any]:
    """The points of a table, or nothing if `points` is not nested deeply enough to be one."""
    if hasattr(points, "__array__"):
        points = np.asarray(points).tolist()
    if not isinstance(points, list | tuple) or not points:
        return []
    nested = isinstance(points[0], list | tuple | dict | np.ndarray)
    return list(points) if nested or scalar else []


class Mapped(Space):
    """A space whose points pass through a genotype-to-solution mapping.

    The objective and `result.x` get `mapping(genotype)`; `x0` is given as a genotype.
    """

    def __init__(self, space: Space, mapping: Callable[[Any], Any]) -> None:
        if not isinstance(space, Space) or not callable(mapping):
            raise SettingError("Mapped takes a space and a function, as in Mapped(Bits(8), decode)")
        self.space, self.mapping, self.scalar = space, mapping, space.scalar
        self.kind, self.width, self.dtype = space.kind, space.width, space.dtype
        self.size, self.cardinalities = space.size, space.cardinalities

    def __repr__(self) -> str:
        return f"Mapped({self.space})"

    @property
    def genotypes(self) -> Space:
        return self.space.genotypes

    @property
    def names(self) -> Sequence[Any]:
        return self.space.names

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.genotypes.sample(count, rng)

    def encode(self, point: Any) -> np.ndarray:
        return self.space.encode(point)

    def encode_past(self, point: Any) -> np.ndarray:
        return self.space.encode_past(point)

    def decode(self, row: np.ndarray) -> Any:
        return self.mapping(self.space.decode(row))

    def decode_batch(self, rows: np.ndarray) -> Any:
        return [self.decode(row) for row in rows]
