"""Branches, each with variables of its own."""

import math
import reprlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima._core.floats import EXACT_LIMIT
from estima.spaces.arrangements import Permutation, Subset
from estima.spaces.base import Space
from estima.spaces.box import Box
from estima.spaces.discrete import Categories
from estima.spaces.named import ARRANGED, Named, Selector, qualified


class Choice(Named):
    """One of several branches, each a dict of spaces. A point is `(name, values)`.

    `values` has only the variables of that branch. In a row, those of the others rest at fixed
    values, so that equal points have equal rows.
    """

    def __init__(self, branches: Mapping[Any, Any]) -> None:
        if not isinstance(branches, Mapping) or not branches:
            raise SettingError(
                "Choice takes a dict of branches, as in Choice({'knn': {'k': Integers(1, 9)}, "
                f"'mean': {{}}}}), not {reprlib.repr(branches)}; for plain values use Categories"
            )
        self.selector = Categories(list(branches))
        filled = {name: own for name, own in branches.items() if not _is_empty(own)}
        label = "branch"
        while label in filled:  # a branch keeps its name
            label += "_"
        super().__init__({Selector(label): self.selector} | filled)
        self.tied, self._owners = True, np.full(self.width, -1)
        self.branches: list[tuple[Space | None, slice]] = []
        """By their codes."""
        for code, name in enumerate(branches):
            part, span = self.parts[name] if name in filled else (None, slice(0))
            self.branches.append((part, span))
            self._owners[span] = code
        self._resting = resting_row(self)
        size = sum(float(part.size) if part else 1.0 for part, _ in self.branches)
        self.size = size if size < EXACT_LIMIT else math.inf

    def __repr__(self) -> str:
        pairs = zip(self.selector.choices, self.branches, strict=True)
        return f"Choice({ {name: part or {} for name, (part, _) in pairs} })"

    def active(self, rows: np.ndarray) -> np.ndarray:
        return super().active(rows) & self._chosen(rows)

    def settle(self, rows: np.ndarray) -> None:
        super().settle(rows)
        np.copyto(rows, self._resting, "unsafe", ~self._chosen(rows))

    def _chosen(self, rows: np.ndarray) -> np.ndarray:
        return (self._owners < 0) | (self._owners == rows[..., :1])

    def _encoded(self, point: Any, encode: Callable[[Space, Any], np.ndarray]) -> np.ndarray:
        if not isinstance(point, tuple | list) or len(point) != 2:
            raise SettingError(
                f"expected a branch and its values, such as ({self.selector.choices[0]!r}, "
                f"{{...}}), got {reprlib.repr(point)}"
            )
        row, (name, values) = self._resting.astype(self.dtype), point
        row[0] = code = self.selector.encode(name).item()
        part, span = self.branches[code]
        try:
            if part:
                row[span] = encode(part, values)
            elif not _is_empty(values):
                raise SettingError(f"this branch has no variables, but got {reprlib.repr(values)}")
        except SettingError as error:
            raise SettingError(f"{name!r}: {error}") from None
        return row

    def decode(self, row: np.ndarray) -> Any:
        part, span = self.branches[code := int(row[0])]
        values = part.decode(row[span].astype(part.dtype, copy=False)) if part else {}
        return self.selector.choices[code], values

    def decode_batch(self, rows: np.ndarray) -> Any:
        return [self.decode(row) for row in rows]


def flat_values(space: Space, point: Any, name: str = "") -> Any:
    """A dict's variables by flat dotted names, as a space file has them."""
    prefix = f"{name}." if name else ""
    if isinstance(space, Choice):
        branch, values = point
        part, _ = space.branches[space.selector.encode(branch).item()]
        return {name or "branch": branch} | (
            flat_values(part, values, f"{prefix}{branch}") if part else {}
        )
    if not isinstance(space, Named):
        return {name: point} if name else point
    parts = (
        flat_values(part, point[key], f"{prefix}{key}") for key, (part, _) in space.parts.items()
    )
    return {inner: value for part in parts for inner, value in part.items()}


def separate_parts(
    space: Space, start: int = 0, name: Any = None
) -> Iterator[tuple[Any, Space, slice]]:
    """What can be put back on its own: single variables, or an order, a subset, shares, a branch.

    Each has the name of the space that holds it, that space, and its columns.
    """
    if isinstance(space, Named) and not isinstance(space, Choice):
        for key, (part, span) in space.parts.items():
            inner = key if name is None else qualified(name, key)
            yield from separate_parts(part, start + span.start, inner)
    elif space.genotypes.tied or space.kind in ARRANGED:
        yield name, space, slice(start, start + space.width)
    else:
        yield from ((name, space, slice(at, at + 1)) for at in range(start, start + space.width))


def _is_empty(values: Any) -> bool:
    return isinstance(values, Mapping) and not values


def resting_row(space: Space) -> np.ndarray:
    """Numbers rest in the middle, which is nearest to any other value."""
    if isinstance(space, Named):
        return np.concatenate([resting_row(part.genotypes) for part, _ in space.parts.values()])
    if isinstance(space, Box):
        return space.from_model(np.full(space.width, 0.5))
    places = np.arange(space.width, dtype=float)
    if isinstance(space, Subset):
        return (places < space.k) * 1.0
    return places if isinstance(space, Permutation) else 0 * places
