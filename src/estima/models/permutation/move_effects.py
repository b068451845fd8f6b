"""Moves on a permutation, and four linear models of what a move does to the cost.

A move is a kind, a span from `first` to `last`, and for rotations the `shift`. Each family of
models gives a weight to a pair (an item at a position, two neighbours, an item and its successor,
or an item before another) and predicts the weights gained minus the weights lost.
"""

import numpy as np

from estima._core.kernel import kernel
from estima._core.machine import copy_into
from estima._core.random import random_unit

MOVES = ("swap", "insertion", "reversal", "block move")
SWAP, INSERTION, REVERSAL, BLOCK = range(4)
FAMILIES = ("position", "adjacency", "succession", "order")
POSITION, ADJACENCY, SUCCESSION, ORDER = range(4)

Move = tuple[int, int, int, int]


@kernel(forceinline=True)
def move_at(kind: int, n: int, one: float, other: float, length: float) -> Move:
    """The move that three uniform numbers stand for.

    Spans too short for a kind to differ from a swap are left to swaps. This and `source` have no
    branches, so their `py_func` also takes arrays.
    """
    kind = kind * (np.minimum(kind, REVERSAL) + 1 < n)
    gap = np.minimum(kind, REVERSAL)  # the fewest places between the ends
    start, end = np.int64(one * (n - gap)), np.int64(other * (n - gap - 1))
    end += end >= start
    first, last = np.minimum(start, end), np.maximum(start, end) + gap
    # Mostly a short block. `**` takes long to compile.
    shift = 1 + (kind == BLOCK) * (1 + np.int64(length * length * length * (last - first - 2)))
    return kind, first, last, shift + (start > end) * (last - first + 1 - 2 * shift)


@kernel(forceinline=True)
def source(move: Move, place: int) -> int:
    """Where the item that the move brings to `place` comes from."""
    kind, first, last, shift = move
    mirrored = (kind == REVERSAL) | (kind == SWAP) & ((place == first) | (place == last))
    rotated = (kind == INSERTION) | (kind == BLOCK)
    step = mirrored * (first + last - 2 * place)
    step += rotated * (shift - (place + shift > last) * (last - first + 1))
    return place + ((first <= place) & (place <= last)) * step


@kernel
def draw_move(kind: int, n: int, random: np.ndarray, lane: int) -> Move:
    one, other = random_unit(random, lane), random_unit(random, lane)
    return move_at(kind, n, one, other, random_unit(random, lane))


@kernel
def apply_move(move: Move, row: np.ndarray, moved: np.ndarray) -> None:
    copy_into(moved, row)
    for place in range(move[1], move[2] + 1):
        moved[place] = row[source(move, place)]


@kernel
def list_pairs(family: int, move: Move, row: np.ndarray, pairs: np.ndarray) -> int:
    """Write the gained pairs to `pairs[0]` and the lost to `pairs[1]`; return how many each."""
    kind, first, last, shift = move
    n, count = len(row), 0
    if family == POSITION:
        for place in range(first, last + 1, last - first if kind == SWAP else 1):
            pairs[0, count] = np.int64(row[source(move, place)]) * n + place
            pairs[1, count] = np.int64(row[place]) * n + place
            count += 1
    elif family == ORDER:
        # Only a single item's jump reverses few enough pairs to be worth listing.
        for side in range(2):
            if kind == SWAP or (
                kind != REVERSAL and shift == (1, last - first)[side] and not count
            ):
                item = np.int64(row[(first, last)[side]])
                for place in range(first + 1 - (side and kind != SWAP), last + 1 - side):
                    pairs[side, count] = np.int64(row[place]) * n + item
                    pairs[1 - side, count] = item * n + row[place]
                    count += 1
    else:
        whole = kind == REVERSAL and family == SUCCESSION
        for cut in range(last - first + 2 if whole else (4, 3, 2, 3)[kind] - (last == first + 1)):
            for side in range(2):
                inner = first if kind == SWAP else (last - shift, first + shift - 1)[side]
                place = first - 1 + cut if whole else (first - 1, last, inner, last - 1)[cut]
                left, right = place if place >= 0 else n - 1, place + 1 if place + 1 < n else 0
                if side == 0:
                    left, right = source(move, left), source(move, right)
                a, b = np.int64(row[left]), np.int64(row[right])
                pairs[side, count] = b * n + a if family == ADJACENCY and b < a else a * n + b
            count += 1
    return count


@kernel
def predict(weights: np.ndarray, pairs: np.ndarray, count: int) -> float:
    """The length of `weights` is a power of two; if it is below n², pairs share weights."""
    mask, total = len(weights) - 1, 0.0
    for index in range(count):
        total += weights[pairs[0, index] & mask] - weights[pairs[1, index] & mask]
    return total


@kernel
def correct(weights: np.ndarray, pairs: np.ndarray, count: int, error: float) -> None:
    """The smallest change of the weights that removes the error (Kaczmarz's step)."""
    mask, share = len(weights) - 1, error / max(2 * count, 1)
    for index in range(count):
        weights[pairs[0, index] & mask] += share
        weights[pairs[1, index] & mask] -= share
