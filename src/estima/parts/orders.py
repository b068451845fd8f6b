"""Permutations: seen by where the items are, by what precedes what, and by who are neighbours."""

import functools
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from estima.models.permutation import move_effects as effects
from estima.models.permutation.order_preferences import OrderPreferences
from estima.parts.base import Part, favoured
from estima.parts.order_changes import adjacency_changes, position_changes, precedence_changes
from estima.spaces import Space
from estima.surrogates.views import Codes, Coordinates, Flags, packed
from estima.sweeps.moves.orders import OrderMoves

DRAWN_FOR_EACH = 10
"""So many moves are scored by their slopes for each that becomes a candidate."""
FAMILY_OF_VIEW = ("order", "position", "order", "adjacency")


class Order(Part):
    """Pairs of items are numbered round a ring: each item with the next, then the next but one."""

    def __init__(self, space: Space, columns: np.ndarray) -> None:
        super().__init__(space, columns)
        n = space.width
        self.neighbours, self._pairs = n * n, n * (n - 1) // 2
        self.views = [
            Coordinates(lambda samples: self._places(samples).astype(float), n),
            Codes(self.cells, n, n),
            Flags(self._precedences),
            Flags(self._adjacencies),
        ]

    def moves(
        self, cells: np.ndarray, slopes: list[np.ndarray], count: int, rng: np.random.Generator
    ) -> np.ndarray:
        n, row, drawn = len(cells), cells.astype(np.intp), DRAWN_FOR_EACH * count
        later, positions, before, beside = slopes
        pairs, signs = (table[row][:, row] for table in self._pair_table)
        move = effects.move_at.py_func(
            rng.integers(len(effects.MOVES), size=drawn), n, *rng.random((3, drawn))
        )
        changes = (
            precedence_changes(move, later[row, None] - later[row] - signs * before[pairs])
            + position_changes(move, positions[:, row])
            + adjacency_changes(move, beside[pairs])
        )
        chosen = favoured(changes, np.ones((count, 1), bool), rng)
        # Short integers make this several times as quick.
        move = tuple(part[chosen].astype(np.int16) for part in move)
        return row.take(effects.source.py_func(move, np.arange(n, dtype=np.int16)))

    def annealing_moves(self, lanes: int) -> OrderMoves:
        return OrderMoves.of(self.space, lanes)

    def model(self, elite: np.ndarray, moves: Any, shares: np.ndarray | None) -> OrderPreferences:
        if moves is not None and moves.experienced:
            return OrderPreferences(elite, *moves.lessons())
        matters = None if shares is None else FAMILY_OF_VIEW[shares.argmax()]
        return OrderPreferences(
            elite, dict.fromkeys(effects.MOVES, 1 / len(effects.MOVES)), matters
        )

    @functools.cached_property
    def _pair_table(self) -> tuple[np.ndarray, np.ndarray]:
        """For two items: their pair's number, and 1 if it names them in that order, else −1."""
        n, numbers = len(self.columns), np.arange(self._pairs)
        one, other = numbers % n, (numbers + numbers // n + 1) % n
        pairs, signs = np.zeros((2, n, n), np.intp)
        pairs[one, other] = pairs[other, one] = numbers
        signs[one, other], signs[other, one] = 1, -1
        return pairs, signs

    def _places(self, samples: np.ndarray) -> np.ndarray:
        places = np.empty((len(samples), len(self.columns)), self.space.dtype)
        each = np.arange(len(samples))[:, None]
        places[each, self.cells(samples).astype(np.intp)] = np.arange(len(self.columns))
        return places

    def _precedences(self, samples: np.ndarray) -> np.ndarray:
        """For each pair, whether the item that it names first comes first."""
        n, places = len(self.columns), self._places(samples)
        others = sliding_window_view(np.hstack([places, places]), n, axis=1)[:, 1 : n // 2 + 1]
        flags = np.less(places[:, None], others, order="C").reshape(len(samples), n // 2 * n)
        return packed(flags[:, : self._pairs])

    def _adjacencies(self, samples: np.ndarray) -> np.ndarray:
        """For each pair, whether its items are neighbours in the ring."""
        orders = self.cells(samples).astype(np.intp)
        pairs = self._pair_table[0].take(orders * len(self.columns) + np.roll(orders, 1, axis=1))
        flags = np.zeros((len(samples), self._pairs), bool)
        flags[np.arange(len(samples))[:, None], pairs] = True
        return packed(flags)
