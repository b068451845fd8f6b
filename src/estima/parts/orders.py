"""Permutations: seen by where the items are, by what precedes what, and by who are neighbours."""

import functools
from typing import Any

import numpy as np

from estima._core.kernel import kernel
from estima._core.random import lane_states, random_below
from estima.models.permutation import move_effects as effects
from estima.models.permutation.order_preferences import OrderPreferences
from estima.parts.base import Part, favoured
from estima.spaces import Space
from estima.surrogates.views import Codes, Coordinates, Flags
from estima.sweeps.moves.orders import OrderMoves

DRAWN_FOR_EACH = 10
"""So many moves are scored by their slopes for each that becomes a candidate."""
FAMILY_OF_VIEW = ("order", "position", "order", "adjacency")


class Order(Part):
    def __init__(self, space: Space, columns: np.ndarray) -> None:
        super().__init__(space, columns)
        n = space.width
        self.neighbours, self._words = n * n, n * (n - 1) // 128 + 1
        self.views = [
            Coordinates(self._places, n),
            Codes(self.cells, n, n),
            Flags(functools.partial(self._flags, neighbours=False)),
            Flags(functools.partial(self._flags, neighbours=True)),
        ]

    def moves(
        self, cells: np.ndarray, slopes: list[np.ndarray], count: int, rng: np.random.Generator
    ) -> np.ndarray:
        n, row = len(cells), cells.astype(self.space.dtype)
        later, positions = slopes[:2]
        before, beside = np.zeros((2, n, n))
        below = np.tri(n, k=-1, dtype=bool)
        before[below], beside[below] = (table[: n * (n - 1) // 2] for table in slopes[2:])
        # What it costs to turn round the pair at two places, and the sum of that over each span.
        turns = (before - before.T + later[:, None] - later)[np.ix_(row, row)]
        spans = np.zeros((n + 1, n + 1))
        spans[:-1, 1:] = np.triu(turns, 1)[::-1].cumsum(axis=0)[::-1].cumsum(axis=1)
        moves, changes = (
            np.empty((DRAWN_FOR_EACH * count, 4), int),
            np.empty(DRAWN_FOR_EACH * count),
        )
        _draw_moves(row, spans, positions, beside + beside.T, lane_states(rng, 1), moves, changes)
        rows = np.empty((count, n), row.dtype)
        _apply_moves(row, moves[favoured(changes, np.ones((count, 1), bool), rng)[:, 0]], rows)
        return rows

    def annealing_moves(self, lanes: int) -> OrderMoves:
        return OrderMoves.of(self.space, lanes)

    def model(self, elite: np.ndarray, moves: Any, shares: np.ndarray | None) -> OrderPreferences:
        if moves is not None and moves.experienced:
            return OrderPreferences(elite, *moves.lessons())
        matters = None if shares is None else FAMILY_OF_VIEW[shares.argmax()]
        return OrderPreferences(
            elite, dict.fromkeys(effects.MOVES, 1 / len(effects.MOVES)), matters
        )

    def _places(self, samples: np.ndarray) -> np.ndarray:
        places = np.empty((len(samples), len(self.columns)))
        each = np.arange(len(samples))[:, None]
        places[each, self.cells(samples).astype(np.intp)] = np.arange(len(self.columns))
        return places

    def _flags(self, samples: np.ndarray, neighbours: bool) -> np.ndarray:
        """A bit for each pair of items, in the order of the cells below a table's diagonal."""
        n, words = len(self.columns), np.zeros((len(samples), self._words), np.uint64)
        _set_flags(self.cells(samples), neighbours, np.empty((n + 63) // 64, np.uint64), words)
        return words


@kernel
def _set_flags(orders: np.ndarray, neighbours: bool, seen: np.ndarray, words: np.ndarray) -> None:
    """Set the pairs that are neighbours in the ring, or else those whose lower item comes first."""
    one = np.uint64(1)
    for index in range(len(orders)):
        order, flags = orders[index], words[index]
        for word in range(len(seen)):
            seen[word] = 0
        for place in range(len(order)):
            item, previous = int(order[place]), int(order[place - 1])
            if neighbours:
                high = max(item, previous)
                bit = high * (high - 1) // 2 + min(item, previous)
                flags[bit >> 6] |= one << np.uint64(bit & 63)
                continue
            for word in range((item + 63) >> 6):  # the lower items so far, 64 at a time
                count, bit = min(item - 64 * word, 64), item * (item - 1) // 2 + 64 * word
                lower = seen[word] & (~np.uint64(0) >> np.uint64(64 - count))
                flags[bit >> 6] |= lower << np.uint64(bit & 63)
                if (bit & 63) + count > 64:
                    flags[(bit >> 6) + 1] |= lower >> np.uint64(64 - (bit & 63))
            seen[item >> 6] |= one << np.uint64(item & 63)


@kernel
def _draw_moves(
    row: np.ndarray,
    spans: np.ndarray,
    positions: np.ndarray,
    beside: np.ndarray,
    random: np.ndarray,
    moves: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Random moves, and their changes by the spans and the tables of position and adjacency."""
    for index in range(len(moves)):
        move = effects.draw_move(random_below(random, 0, len(effects.MOVES)), len(row), random, 0)
        kind, first, last, shift = move
        change = spans[first, last + 1]
        if kind == effects.SWAP:
            change -= spans[first + 1, last]
        elif kind != effects.REVERSAL:
            change -= spans[first, first + shift] + spans[first + shift, last + 1]
        was = now = row[first - 1]
        if last - first == len(row) - 1:  # the ring closes inside the span
            now = row[effects.source(move, last)]
        else:
            after = row[(last + 1) % len(row)]
            change += beside[row[effects.source(move, last)], after] - beside[row[last], after]
        for place in range(first, last + 1):
            old, new = row[place], row[effects.source(move, place)]
            change += positions[place, new] - positions[place, old]
            change += beside[now, new] - beside[was, old]
            was, now = old, new
        changes[index] = change
        for part in range(4):
            moves[index, part] = move[part]


@kernel
def _apply_moves(row: np.ndarray, moves: np.ndarray, rows: np.ndarray) -> None:
    for index in range(len(moves)):
        move = moves[index]
        effects.apply_move((move[0], move[1], move[2], move[3]), row, rows[index])
