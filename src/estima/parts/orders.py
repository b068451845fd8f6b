"""Permutations: seen by where the items are, by what precedes what, and by who are neighbours."""

import functools
from typing import Any

import numpy as np

from estima._core.kernel import kernel
from estima._core.machine import side_by_side
from estima.models.permutation import move_effects as effects
from estima.models.permutation.order_preferences import OrderPreferences
from estima.parts.base import Part, favoured
from estima.parts.order_changes import adjacency_changes, position_changes, precedence_changes
from estima.spaces import Space
from estima.surrogates.views import STEPS_A_WORD, Codes, Coordinates, Flags
from estima.sweeps.moves.orders import OrderMoves

DRAWN_FOR_EACH = 10
"""So many moves are scored by their slopes for each that becomes a candidate."""
FAMILY_OF_VIEW = ("order", "position", "order", "adjacency")
PIECE = 32
"""Flags are set so many at a time: shifted to their place, they still fit one integer."""


class Order(Part):
    def __init__(self, space: Space, columns: np.ndarray) -> None:
        super().__init__(space, columns)
        n = space.width
        self.neighbours, self._words = n * n, (n * (n - 1) // 2 + PIECE) // 64 + 1
        self.views = [
            Coordinates(self._places, n),
            Codes(self.cells, n, n),
            Flags(functools.partial(self._flags, neighbours=False)),
            Flags(functools.partial(self._flags, neighbours=True)),
        ]

    def moves(
        self, cells: np.ndarray, slopes: list[np.ndarray], count: int, rng: np.random.Generator
    ) -> np.ndarray:
        n, row, drawn = len(cells), cells.astype(np.intp), DRAWN_FOR_EACH * count
        later, positions, before, beside = slopes
        pairs, signs = self._bits.take(row, 0).take(row, 1), np.sign(row - row[:, None])
        move = effects.move_at.py_func(
            rng.integers(len(effects.MOVES), size=drawn), n, *rng.random((3, drawn))
        )
        changes = (
            precedence_changes(move, later[row, None] - later[row] - signs * before[pairs])
            + position_changes(move, positions.take(row, 1))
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
    def _bits(self) -> np.ndarray:
        """The flag of each two items."""
        items = np.arange(len(self.columns))
        return _bit_of.py_func(items[:, None], items)

    def _places(self, samples: np.ndarray) -> np.ndarray:
        places = np.empty((len(samples), len(self.columns)))
        each = np.arange(len(samples))[:, None]
        places[each, self.cells(samples).astype(np.intp)] = np.arange(len(self.columns))
        return places

    def _flags(self, samples: np.ndarray, neighbours: bool) -> np.ndarray:
        words = np.zeros((len(samples), self._words), np.uint64)
        seen = np.zeros((len(samples), -(-len(self.columns) // PIECE)), np.int64)
        _set_flags(self.cells(samples), neighbours, seen, words.view(np.uint32))
        return words


@kernel(forceinline=True)
def _bit_of(one: int, other: int) -> int:
    """Pairs are numbered like the cells below a table's diagonal."""
    high = np.maximum(one, other)
    return (high * (high - 1) >> 1) + np.minimum(one, other)


@kernel(steps=lambda *arguments: STEPS_A_WORD * arguments[-1].shape[1] // 2)
def _set_flags(orders: np.ndarray, neighbours: bool, seen: np.ndarray, pieces: np.ndarray) -> None:
    """Set the pairs that are neighbours in the ring, or else those whose lower item comes first."""
    for index in side_by_side(len(orders)):
        for place in range(orders.shape[1]):
            item = np.int64(orders[index, place])
            if neighbours:
                bit = _bit_of(item, np.int64(orders[index, place - 1]))
                pieces[index, bit // PIECE] |= np.uint32(1 << bit % PIECE)
                continue
            for piece in range(seen.shape[1]):  # the lower items so far, a piece at a time
                start = np.minimum(PIECE * piece, item)
                bit, mask = _bit_of(item, start), (1 << np.minimum(item - start, PIECE)) - 1
                lower = (seen[index, piece] & mask) << bit % PIECE
                pieces[index, bit // PIECE] |= np.uint32(lower)
                pieces[index, bit // PIECE + 1] |= np.uint32(lower >> PIECE)
            seen[index, item // PIECE] |= 1 << item % PIECE
