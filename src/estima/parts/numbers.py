"""Reals and integers."""

from typing import Any

import numpy as np

from estima.models.real.conditional_normal import ConditionalNormal
from estima.parts.base import Part
from estima.spaces import Box
from estima.surrogates.views import Coordinates

SHORTEST_STEP = 0.03
"""As a share of the reach."""
NEIGHBOURS_A_NUMBER = 8
"""In the size of a space, a number counts as a category with so many other values."""


class Numbers(Part):
    space: Box

    def __init__(self, space: Box, columns: np.ndarray) -> None:
        super().__init__(space, columns)
        self.views, self.neighbours = (
            [Coordinates(self.cells, space.width)],
            NEIGHBOURS_A_NUMBER * space.width,
        )
        self.low, self.high = np.zeros(space.width), np.ones(space.width)
        """Where the guided search may go."""
        self.reach = np.ones(space.width)
        """And the length of its steps."""

    def snapped(self, cells: np.ndarray, shift: Any = 0) -> np.ndarray:
        """The nearest valid cells, with each integer then moved by `shift` values."""
        space = self.space
        if not space.whole.any():
            return cells.clip(0, 1)
        values = (space.from_model(cells) + shift).clip(space.low, space.high)
        return np.where(space.whole, space.to_model(values), cells.clip(0, 1))

    def confine(self, centre: np.ndarray, reach: np.ndarray) -> None:
        """However short the reach, the next integer on each side stays inside."""
        self.low = np.minimum(centre - reach, self.snapped(centre, -1)).clip(0, 1)
        self.high = np.maximum(centre + reach, self.snapped(centre, 1)).clip(0, 1)
        self.reach = np.maximum(np.minimum(reach, 1), (self.high - self.low) / 2)

    def moves(
        self, cells: np.ndarray, slopes: list[np.ndarray], count: int, rng: np.random.Generator
    ) -> np.ndarray:
        shape = count, len(cells)
        moved = rng.random(shape) < rng.random((count, 1))
        moved[np.arange(count), rng.integers(len(cells), size=count)] = True
        steps = rng.standard_normal(shape) * self.reach * SHORTEST_STEP ** rng.random((count, 1))
        return self.snapped((cells + moved * steps).clip(self.low, self.high))

    def model(self, elite: np.ndarray, moves: Any, shares: np.ndarray | None) -> Any:
        return ConditionalNormal(self.space).fit(self.space.to_model(elite)).numbers
