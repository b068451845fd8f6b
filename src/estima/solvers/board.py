"""Solves n-queens by swapping attacked queens, with a count for each diagonal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.random import random_below, random_unit
from estima.models.structure import Link, all_linked
from estima.solvers.order_solver import STRETCH, OrderSolver

PARTNERS = 16


class Board(NamedTuple):
    n: int

    def structure(self) -> list[Link]:
        return all_linked(self.n)


@kernel(forceinline=True)
def _put(counts: np.ndarray, row: int, column: int, queens: int) -> int:
    """Add 1 or -1 queens to a square, and return the change in attacking pairs."""
    rising, falling = row + column, 3 * (len(counts) // 4) + row - column
    counts[rising] += queens
    counts[falling] += queens
    return queens * (counts[rising] + counts[falling] - queens - 1)


@kernel
def fill(columns: np.ndarray, counts: np.ndarray) -> int:
    """Put the queens on 4n empty diagonals, and return the attacking pairs."""
    pairs = 0
    for row in range(len(columns)):
        pairs += _put(counts, row, columns[row], 1)
    return pairs


@kernel(_nrt=True)  # scratch space among the arguments would be shared between threads
def attacking_pairs(columns: np.ndarray) -> int:
    return fill(columns, np.zeros(4 * len(columns), np.int64))


@kernel
def swap(columns: np.ndarray, counts: np.ndarray, a: int, b: int) -> int:
    """Swap the columns of two rows, and return the change in attacking pairs."""
    change = _put(counts, a, columns[a], -1) + _put(counts, b, columns[b], -1)
    columns[a], columns[b] = columns[b], columns[a]
    return change + _put(counts, a, columns[a], 1) + _put(counts, b, columns[b], 1)


@kernel
def _repair(
    columns: np.ndarray, counts: np.ndarray, pairs: int, states: np.ndarray, sweeps: int
) -> int:
    n = len(columns)
    for visit in range(sweeps * n):
        row = visit % n
        for _ in range(PARTNERS):
            if counts[row + columns[row]] + counts[3 * n + row - columns[row]] == 2:
                break
            other = (row + 1 + random_below(states, 0, n - 1)) % n
            change = swap(columns, counts, row, other)
            # Only small boards have local minima, so only they take many steps uphill.
            if change > 0 and random_unit(states, 0) * n * n > 1:
                change += swap(columns, counts, row, other)
            pairs += change
        if pairs == 0:
            break
    return pairs


class BoardSolver(OrderSolver):
    def __init__(
        self, board: Board, rng: np.random.Generator, start: np.ndarray | None = None
    ) -> None:
        super().__init__(board.n, rng, start)

    def _evaluate(self, order: np.ndarray) -> float:
        return attacking_pairs(order)

    def _explore(self, start: np.ndarray | None) -> Iterator[int]:
        n = len(self.row)
        columns = self._rng.permutation(n) if start is None else start
        counts, sweeps = np.zeros(4 * n, np.int64), max(STRETCH // (30 * n), 1)
        pairs = fill(columns, counts)
        while True:
            pairs = _repair(columns, counts, pairs, self._states, sweeps)
            self.offer(columns)
            self.proven = self.cost == 0
            yield 30 * n * sweeps
