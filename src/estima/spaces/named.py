"""A dict of named spaces, and the shorthands that users may give for a space."""

import math
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.spaces.base import Mapped, Space
from estima.spaces.box import Box
from estima.spaces.numeric import Reals

ARRANGED = {"permutation", "subset", "composite"}
"""Kinds whose columns cannot be chosen one by one."""
WITH_PROGRAMS = "with programs"
"""The kind of a dict that holds `Programs`, whose columns are no variables."""
MOST_DEPTH = 32
"""Of dicts and branches inside each other."""


class Selector(str):
    """Names the variable that picks a branch. Inside a dict, that has the name of its `Choice`."""


def qualified(outer: Any, inner: Any) -> Any:
    """As in `model[svm][c]`, or `roster[0, 3]`."""
    if isinstance(inner, Selector):
        return outer
    text = ", ".join(map(str, inner)) if isinstance(inner, tuple) else str(inner)
    head, bracket, rest = text.partition("[")
    return f"{outer}[{head}]{bracket}{rest}"


class Named(Box):
    """The parts' rows side by side. A point is a dict with a value for each part."""

    def __init__(self, spaces: Mapping[Any, Any]) -> None:
        if not spaces:
            raise SettingError("a dict of spaces needs at least one")
        self.parts: dict[Any, tuple[Space, slice]] = {}
        start = 0
        for name, given in spaces.items():
            if not isinstance(given, Space | Mapping):
                raise SettingError(
                    f"{name!r} must be a space such as Reals(0, 1), Integers(1, 8) or "
                    f"Categories(['a', 'b']), not {reprlib.repr(given)}"
                )
            try:
                part = as_space(given)
            except SettingError as error:
                raise SettingError(f"{name!r}: {error}") from None
            self.parts[name] = part, slice(start, start + part.width)
            start += part.width
        parts = [part.genotypes for part, _ in self.parts.values()]
        super().__init__(*map(np.concatenate, zip(*map(_columns, parts), strict=True)))
        if (kinds := {part.kind for part in parts}) <= {"bits", "categories"}:
            self.kind = "bits" if kinds == {"bits"} else "categories"
            self.dtype = np.result_type(*(part.dtype for part in parts))
        elif kinds & {"programs", WITH_PROGRAMS}:
            self.kind = WITH_PROGRAMS
        elif len(parts) == 1 and kinds & ARRANGED:
            self.kind, self.dtype = parts[0].kind, parts[0].dtype
        elif kinds & ARRANGED:
            self.kind = "composite"
        self.size = math.prod(float(part.size) for part in parts)
        self._tied = [
            (part.genotypes, span) for part, span in self.parts.values() if part.genotypes.tied
        ]
        self.tied = bool(self._tied)
        self.depth: int = 1 + max(getattr(part, "depth", 0) for part in parts)
        if self.depth > MOST_DEPTH:
            raise SettingError(f"dicts and branches go at most {MOST_DEPTH} deep")

    def __repr__(self) -> str:
        return repr({name: part for name, (part, _) in self.parts.items()})

    @property
    def genotypes(self) -> Space:
        """A dict around one arrangement is searched as that arrangement."""
        if len(self.parts) == 1 and self.kind in ARRANGED:
            return next(iter(self.parts.values()))[0].genotypes
        return self

    def groups(self) -> list[tuple[Space, np.ndarray]]:
        """Each permutation and subset, however deep, then all the rest as one; with its columns."""
        found = list(leaves(self))
        groups = [leaf for leaf in found if leaf[0].kind in ARRANGED]
        if rest := [leaf for leaf in found if leaf[0].kind not in ARRANGED]:
            spaces, columns = zip(*rest, strict=True)
            groups.append((Named(dict(enumerate(spaces))), np.concatenate(columns)))
        return groups

    @property
    def names(self) -> Sequence[Any]:
        return [
            name if part.scalar else qualified(name, inner)
            for name, (part, _) in self.parts.items()
            for inner in part.names
        ]

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        parts = [part.sample(count, rng) for part, _ in self.parts.values()]
        self.settle(rows := np.hstack(parts, dtype=self.dtype))
        return rows

    def settle(self, rows: np.ndarray) -> None:
        for part, columns in self._tied:
            part.settle(rows[..., columns])

    def active(self, rows: np.ndarray) -> np.ndarray:
        active = np.ones(rows.shape, bool)
        for part, columns in self._tied:
            active[..., columns] = part.active(rows[..., columns])
        return active

    def numbers(self, rows: np.ndarray) -> np.ndarray:
        numbers = rows.astype(float)
        for leaf, columns in leaves(self):
            if isinstance(leaf, Box):
                numbers[..., columns] = leaf.numbers(numbers[..., columns])
        return numbers

    @property
    def sums(self) -> list[np.ndarray]:
        boxes = [(part, span) for part, span in self._tied if isinstance(part, Box)]
        return [span.start + group for part, span in boxes for group in part.sums]

    def contains(self, rows: np.ndarray) -> np.ndarray:
        inside = [
            part.genotypes.contains(rows[:, columns]) for part, columns in self.parts.values()
        ]
        return np.all(inside, axis=0)

    def from_model(self, samples: Any) -> np.ndarray:
        return super().from_model(samples).astype(self.dtype, copy=False)

    def to_model(self, rows: np.ndarray) -> np.ndarray:
        return super().to_model(rows) if self.dtype == float else rows

    def encode(self, point: Any) -> np.ndarray:
        return self._encoded(point, lambda part, value: part.encode(value))

    def encode_past(self, point: Any) -> np.ndarray:
        return self._encoded(point, lambda part, value: part.encode_past(value))

    def _encoded(self, point: Any, encode: Callable[[Space, Any], np.ndarray]) -> np.ndarray:
        if not isinstance(point, Mapping):
            raise SettingError(f"expected a dict of {list(self.parts)}, got {reprlib.repr(point)}")
        for name in (*self.parts, *point):
            if name not in point or name not in self.parts:
                state = "missing" if name in self.parts else "unknown"
                raise SettingError(f"{name!r} is {state}; the variables are {list(self.parts)}")
        row = np.empty(self.width, self.dtype)
        for name, (part, columns) in self.parts.items():
            try:
                row[columns] = encode(part, point[name])
            except SettingError as error:
                raise SettingError(f"{name!r}: {error}") from None
        return row

    def decode(self, row: np.ndarray) -> dict[Any, Any]:
        return {
            name: part.decode(row[columns].astype(part.dtype, copy=False))
            for name, (part, columns) in self.parts.items()
        }

    def decode_batch(self, rows: np.ndarray) -> dict[Any, Any]:
        """A dict of columns."""
        return {
            name: part.decode_batch(rows[:, columns].astype(part.dtype))
            for name, (part, columns) in self.parts.items()
        }


def nested(space: Space) -> Iterator[Space]:
    """The space and all that it holds, mappings too, in the order of their columns."""
    yield space
    if isinstance(space, Mapped):
        yield from nested(space.space)
    elif isinstance(space, Named):
        for part, _ in space.parts.values():
            yield from nested(part)


def leaves(space: Space, start: int = 0) -> Iterator[tuple[Space, np.ndarray]]:
    """The spaces that hold no others, without their mappings; each with its columns."""
    if isinstance(space := space.genotypes, Named):
        for part, span in space.parts.values():
            yield from leaves(part, start + span.start)
    else:
        yield space, np.arange(start, start + space.width)


def _columns(space: Space) -> tuple[np.ndarray, ...]:
    if isinstance(space, Box):
        return space.low, space.high, space.log, space.whole, space.coded
    yes = np.ones(space.width, bool)
    return np.zeros(space.width), space.cardinalities - 1.0, ~yes, yes, yes


def as_space(given: Any) -> Space:
    """A space, a dict of spaces, or (low, high) pairs or `Bounds` as in SciPy."""
    if isinstance(given, Mapping):
        return Named(given)
    if hasattr(given, "lb") and hasattr(given, "ub"):
        given = Reals(np.atleast_1d(given.lb), np.atleast_1d(given.ub))
    elif isinstance(given, list | tuple | np.ndarray):
        pairs = np.array(given, object)
        if pairs.ndim != 2 or pairs.shape[1] != 2:
            raise SettingError(
                "bounds must be one (low, high) pair for each variable, as in "
                f"[(0, 1), (-5, 5), (0, 10)], not {reprlib.repr(given)}"
            )
        given = Reals(pairs[:, 0], pairs[:, 1])
    if not isinstance(given, Space):
        raise SettingError(
            "the space must be one such as Bits(20), Reals(0, 1, n=5), a dict of named spaces or "
            f"a list of (low, high) pairs, not {reprlib.repr(given)}"
        )
    if given.genotypes.fault:
        raise SettingError(given.genotypes.fault)
    return given
