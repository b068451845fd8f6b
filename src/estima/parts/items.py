"""Exactly k of n items."""

from typing import Any

import numpy as np

from estima.models.discrete.inclusion import Inclusion
from estima.parts.base import Part, changes_made, favoured
from estima.spaces import Subset
from estima.surrogates.views import Coordinates
from estima.sweeps.moves.items import ItemMoves


class Items(Part):
    space: Subset

    def __init__(self, space: Subset, columns: np.ndarray) -> None:
        super().__init__(space, columns)
        self.views = [Coordinates(self.cells, space.width)]
        self.neighbours = space.width  # few swaps of each item are worth trying

    def moves(
        self, cells: np.ndarray, slopes: list[np.ndarray], count: int, rng: np.random.Generator
    ) -> np.ndarray:
        inside, outside = np.flatnonzero(cells), np.flatnonzero(cells == 0)
        made = changes_made(min(len(inside), len(outside)), count, rng)
        leaving = inside[favoured(-slopes[0][inside], made, rng)]
        entering = outside[favoured(slopes[0][outside], made, rng)]
        rows = np.tile(cells, (count, 1))
        for makes, old, new in zip(made.T, leaving.T, entering.T, strict=True):
            each = np.flatnonzero(makes)
            each = each[rows[each, old[each]] > rows[each, new[each]]]
            rows[each, old[each]], rows[each, new[each]] = 0, 1
        return rows

    def annealing_moves(self, lanes: int) -> ItemMoves:
        return ItemMoves.of(self.space, lanes)

    def model(self, elite: np.ndarray, moves: Any, shares: np.ndarray | None) -> Inclusion:
        return Inclusion(self.space.width, self.space.k).fit(elite)
