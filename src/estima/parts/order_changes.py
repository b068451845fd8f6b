"""What each of many moves on one permutation does to a linear model, in constant time a move.

A move's parts are arrays. The tables are by place: an item goes by the place where it is now.
"""

import numpy as np

from estima.models.permutation.move_effects import REVERSAL, SWAP, source

type Moves = tuple[np.ndarray, ...]


def precedence_changes(moves: Moves, turns: np.ndarray) -> np.ndarray:
    """`turns[p, q]` is the change if the item at p comes to stand after that at a later q."""
    kind, first, last, shift = moves
    spans = np.zeros((len(turns) + 1,) * 2)  # of reversing from one place to before another
    spans[:-1, 1:] = np.triu(turns, 1)[::-1].cumsum(axis=0)[::-1].cumsum(axis=1)
    kept = np.where(
        kind == SWAP,
        spans[first + 1, last],
        spans[first, first + shift] + spans[first + shift, last + 1],
    )
    return spans[first, last + 1] - (kind != REVERSAL) * kept


def position_changes(moves: Moves, table: np.ndarray) -> np.ndarray:
    """`table[p, q]` is the cost of having at p the item that is now at q."""
    kind, first, last, shift = moves
    n, gains = len(table), table - table.diagonal()[:, None]
    # A reversal takes its items from one rising diagonal, and a rotation from two falling ones.
    # Read with rows that are one cell shorter or longer, the diagonals become columns.
    twice, (rising, falling) = np.zeros(n * (2 * n + 1)), np.zeros((2, n + 1, n))
    twice[:-n].reshape(n, 2, n)[:] = gains[:, None]
    twice[n:-n].reshape(n, -1)[:, :n].cumsum(axis=0, out=rising[1:])
    twice.reshape(n, -1)[:, :n].cumsum(axis=0, out=falling[1:])
    mirror, cut, back = (first + last) % n, last + 1 - shift, shift - (last + 1 - first)
    rotations = falling[cut, shift] - falling[first, shift]
    rotations += falling[last + 1, back] - falling[cut, back]
    reversals = rising[last + 1, mirror] - rising[first, mirror]
    swaps = gains[first, last] + gains[last, first]
    return np.where(kind == SWAP, swaps, np.where(kind == REVERSAL, reversals, rotations))


def adjacency_changes(moves: Moves, table: np.ndarray) -> np.ndarray:
    """`table[p, q]` is the cost of the items at p and q being neighbours, either way round."""
    kind, first, last, shift = moves
    n = len(table)
    before, after = (first - 1) % n, (last + 1) % n
    new_before, new_first, new_last = source.py_func(moves, np.array([before, first, last]))
    ends = table[new_before, new_first] - table[before, first]
    ends += (after != first) * (table[new_last, after] - table[last, after])  # else the same pair
    swaps = table[last, first + 1] - table[first, first + 1]
    swaps += table[last - 1, first] - table[last - 1, last]
    rotations = table[last, first] - table[first + shift - 1, first + shift]
    inside = np.where(kind == SWAP, (last > first + 1) * swaps, (kind != REVERSAL) * rotations)
    return ends + inside
