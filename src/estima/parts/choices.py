"""Bits and categories."""

from typing import Any

import numpy as np

from estima.models.discrete.landscape import Landscape
from estima.parts.base import Part, changes_made, favoured
from estima.spaces import Space
from estima.surrogates.views import Codes
from estima.sweeps.climb import single_changes
from estima.sweeps.moves.choices import ChoiceMoves

EXCHANGES = 0.05
"""The share of moves in which two variables trade values, and so keep every count."""


class Choices(Part):
    def __init__(self, space: Space, columns: np.ndarray) -> None:
        super().__init__(space, columns)
        self.views = [Codes(self.cells, space.width, int(space.cardinalities.max()))]
        self.neighbours = single_changes(space)

    def moves(
        self, cells: np.ndarray, slopes: list[np.ndarray], count: int, rng: np.random.Generator
    ) -> np.ndarray:
        (table,), now, counts = slopes, cells.astype(int), self.space.cardinalities
        codes = np.arange(table.shape[1])
        variables, values = np.nonzero((codes != now[:, None]) & (codes < counts[:, None]))
        made = changes_made(len(cells), count, rng)
        trading = np.flatnonzero(rng.random(count) < EXCHANGES)
        made[trading, 1:] = False
        picks = favoured(table[variables, values] - table[variables, now[variables]], made, rng)
        rows = np.tile(cells, (count, 1))
        rows[made.nonzero()[0], variables[picks[made]]] = values[picks[made]]
        given, taken = now[variables[picks[trading, 0]]], values[picks[trading, 0]]
        able = (now == taken[:, None]) & (given[:, None] < counts)
        partners = (able * (1 + rng.random(able.shape))).argmax(axis=1)
        rows[trading, partners] = np.where(able.any(axis=1), given, rows[trading, partners])
        return rows

    def annealing_moves(self, lanes: int) -> ChoiceMoves:
        return ChoiceMoves.of(self.space, lanes)

    def model(self, elite: np.ndarray, moves: Any, shares: np.ndarray | None) -> Landscape:
        return Landscape(elite, self.space.cardinalities)
