"""A space as plain data, for run files. Rebuilding one never runs code."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from estima.spaces.arrangements import Permutation, Subset
from estima.spaces.base import Mapped, Space
from estima.spaces.choice import Choice
from estima.spaces.discrete import Bits, Categories
from estima.spaces.named import Named, nested
from estima.spaces.numeric import Integers, Reals
from estima.spaces.ordered import Ordered
from estima.spaces.simplex import Simplex

PLAIN_TYPES = frozenset({str, int, float, bool, type(None)})
"""Those whose stored text says all about a value."""


def stable_repr(value: Any) -> str:
    """Without the memory addresses that differ between processes."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def plain(value: Any) -> Any:
    """For JSON: arrays and tuples become lists, and other objects their text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key if isinstance(key, str) else repr(key): plain(v) for key, v in value.items()}
    return value if isinstance(value, str | int | float | None) else stable_repr(value)


def describe(space: Space) -> dict[str, Any]:
    if isinstance(space, Mapped):
        return describe(space.space)
    if isinstance(space, Choice):
        named = zip(space.selector.choices, space.branches, strict=True)
        parts = [[plain(name), part and describe(part)] for name, (part, _) in named]
        return {"type": "Choice", "parts": parts}
    if isinstance(space, Named):
        parts = [[plain(name), describe(part)] for name, (part, _) in space.parts.items()]
        return {"type": "dict", "parts": parts}
    kind, n = type(space).__name__, plain(space.shape) or space.width
    if isinstance(space, Reals | Integers):
        settings = dict(zip(("low", "high", "log"), (*space.bounds, space.log), strict=True))
        settings |= {"step": space.grid.step} if space.grid else {}
        shape = {"n": n} if space.shape else {}
        return {
            "type": kind,
            "scalar": space.scalar,
            **{key: cells.tolist() for key, cells in settings.items()},
            **shape,
        }
    if isinstance(space, Categories | Ordered):
        kind = "Ordered" if isinstance(space, Ordered) else "Categories"
        return {"type": kind, "choices": plain(space.choices), "n": None if space.scalar else n}
    if isinstance(space, Subset):
        return {"type": "Subset", "n": n, "k": space.k}
    if isinstance(space, Bits | Permutation | Simplex):
        return {"type": kind, "n": n}
    return {"type": "rows", "text": stable_repr(space), "n": space.width, "dtype": space.dtype.name}


def bit_types(space: Space) -> list[str]:
    """Kept beside the description, since rows mean the same whatever these are."""
    return [part.point_dtype.name for part in nested(space) if isinstance(part, Bits)]


def undescribed(space: Space) -> Iterator[Any]:
    """What else decides the points that an objective gets, and so belongs in its fingerprint."""
    for part in nested(space):
        if isinstance(part, Mapped):
            yield part.mapping
        elif isinstance(part, Categories | Ordered):
            yield from (choice for choice in part.choices if type(choice) not in PLAIN_TYPES)
        elif isinstance(part, Bits):
            if part.point_dtype != np.int64:
                yield part.point_dtype.name
        elif not isinstance(part, Named | Reals | Integers | Permutation | Subset | Simplex):
            yield part


def rebuild(data: dict[str, Any], types: Iterator[str] | None = None) -> Space:
    """`types` goes through the `bit_types`."""
    match data["type"]:
        case "dict":
            return Named({_hashable(name): rebuild(part, types) for name, part in data["parts"]})
        case "Choice":
            parts = data["parts"]
            return Choice(
                {_hashable(name): rebuild(part, types) if part else {} for name, part in parts}
            )
        case "Reals" | "Integers" as kind:
            shape = () if data["scalar"] else data.get("n", -1)
            keys = data.keys() & {"low", "high", "log", "step"}
            settings: dict[str, Any] = {key: np.reshape(data[key], shape) for key in keys}
            return (Reals if kind == "Reals" else Integers)(**settings)
        case "Categories" | "Ordered" as kind:
            return (Ordered if kind == "Ordered" else Categories)(_stored_choices(data), data["n"])
        case "Subset":
            return Subset(data["n"], data["k"])
        case "Simplex":
            return Simplex(data["n"])
        case "Bits":
            return Bits(data["n"], next(types, np.int64) if types else np.int64)
        case "Permutation":
            return Permutation(data["n"])
    return _Rows(data["text"], int(data["n"]), np.dtype(data["dtype"]))


def choice_texts(data: dict[str, Any]) -> list[str]:
    """What a choice is recognised by in another run. Those of bits are 0 and 1."""
    return list(map(json.dumps, _stored_choices(data) if "choices" in data else (0, 1)))


def has_lookalikes(data: dict[str, Any]) -> bool:
    """Whether several choices are objects with the same text."""
    return len(set(map(json.dumps, data["choices"]))) < len(data["choices"])


def _stored_choices(data: dict[str, Any]) -> list[Any]:
    choices = list(map(_hashable, data["choices"]))
    if has_lookalikes(data):
        return [f"{choice} #{code}" for code, choice in enumerate(choices)]
    return choices


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


class _Rows(Space):
    """Stands in for a space that needs its user's code; a point is the row itself."""

    kind, size = "rows", float("inf")

    def __init__(self, text: str, width: int, dtype: np.dtype) -> None:
        self.text, self.width, self.dtype = text, width, dtype

    def __repr__(self) -> str:
        return self.text

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        raise TypeError(f"a stored run cannot sample {self.text}")

    def contains(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows), bool)

    def encode(self, point: Any) -> np.ndarray:
        return np.asarray(point, self.dtype)

    def decode(self, row: np.ndarray) -> np.ndarray:
        return row.copy()
