"""The variables of a space as users see them, and the ways to change one of them alone."""

from typing import Any

import numpy as np

from estima.spaces import Box, Space
from estima.spaces.named import leaves

MOST_CODES = 32
"""Other values of one category that are looked at."""
UNITS = (0.0, 1.0, 0.62, 0.27, 0.85, 0.44, 0.11)
"""Where a number or an item's place is tried: both ends, and then no regular grid."""
PARTNERS = 6
"""For swapping an item of a subset."""


class Variables:
    """Variable i is column i, but for a permutation it is item i, and its value is its place."""

    def __init__(self, space: Space) -> None:
        self.space, self.names = space.genotypes, space.names
        self._leaves = [
            (leaf, slice(int(columns[0]), int(columns[-1]) + 1)) for leaf, columns in leaves(space)
        ]
        counts = [leaf.width for leaf, _ in self._leaves]
        self._leaf_of = np.repeat(np.arange(len(counts)), counts)
        self.roles = np.array([role_of(leaf) for leaf, _ in self._leaves])[self._leaf_of]
        tied = np.array([leaf.tied for leaf, _ in self._leaves])[self._leaf_of]
        self.alone = np.isin(self.roles, ["code", "number"]) & ~tied
        """Whether it can change while all others stay."""

    def samples(self, rows: np.ndarray) -> np.ndarray:
        samples = self.space.to_model(rows)
        samples = samples.astype(np.float32 if samples.dtype.kind == "u" else float)
        for leaf, span in self._leaves:
            if leaf.kind == "permutation":
                samples[:, span] = samples[:, span].argsort(axis=1)
        return samples

    def values(self, row: np.ndarray) -> list[Any]:
        return [value for leaf, span in self._leaves for value in _values(leaf, row[span])]

    def variations(self, row: np.ndarray, variable: int) -> np.ndarray:
        """Other rows that differ in this variable, and otherwise only as they must."""
        leaf, span = self._leaves[self._leaf_of[variable]]
        parts = _varied(leaf, row[span], variable - span.start)
        rows = np.tile(row, (len(parts), 1))
        rows[:, span] = parts
        self.space.settle(rows)
        others = {bytes(each): each for each in rows if (each != row).any()}
        return np.array([*others.values()], row.dtype).reshape(-1, len(row))

    def are_covered(self) -> np.ndarray:
        """Whether a variable's variations stand for all of its values."""
        return self.alone & ((self.roles == "number") | (self.space.cardinalities <= MOST_CODES))


def role_of(leaf: Space) -> str:
    """What each of its variables is: a number, a code, an item of a subset, or an item's place."""
    arranged = {"permutation": "place", "subset": "item"}
    return "number" if isinstance(leaf, Box) else arranged.get(leaf.kind, "code")


def _values(leaf: Space, cells: np.ndarray) -> list[Any]:
    if leaf.kind in ("permutation", "subset"):
        return (cells.argsort() if leaf.kind == "permutation" else cells.astype(int)).tolist()
    point = leaf.decode(cells.astype(leaf.dtype))
    return [point] if leaf.scalar else point.ravel().tolist()


def _varied(leaf: Space, cells: np.ndarray, index: int) -> np.ndarray:
    if leaf.kind == "permutation":
        others = cells[cells != index]
        return np.array([np.insert(others, round(unit * len(others)), index) for unit in UNITS])
    if leaf.kind == "subset":
        partners = np.random.default_rng(index).permutation(np.flatnonzero(cells != cells[index]))
        rows = np.tile(cells, (len(partners := partners[:PARTNERS]), 1))
        rows[np.arange(len(rows)), partners], rows[:, index] = cells[index], 1 - cells[index]
        return rows
    count = leaf.cardinalities[index]
    if not isinstance(leaf, Box):
        values = np.arange(min(count, MOST_CODES))
    elif 0 < count <= len(UNITS):
        values = leaf.low[index] + np.arange(count)
    else:
        units = np.tile(leaf.to_model(cells), (len(UNITS), 1))
        units[:, index] = UNITS
        if leaf.tied:
            return leaf.from_model(units)
        values = leaf.from_model(units)[:, index]
    rows = np.tile(cells, (len(values), 1))
    rows[:, index] = values
    return rows
