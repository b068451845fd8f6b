"""The rows that formulas are fitted to, and the room that kernels need to work on them.

A formula is a weighted sum of terms. It is held as two arrays, operations and values as in a
`Program`, with one term after another. A constant is always its operation's left argument, except
as an exponent.
"""

from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.machine import CACHE_LINE, to_cache_line
from estima.spaces.programs import functions as op
from estima.spaces.programs.evaluator import find_ends, run_block

MOST_CONSTANTS = 12
"""The most inner constants that are fitted at once."""
MADE, ALLOWED, WORK = range(3)
"""The entries of `Bench.counts`: formulas tried, the most that may be, and the cost of all that."""
CALL_WORK, SLOW_WORK = 100, 5
"""Work is counted in nodes times rows. Starting on a node costs as much as so many rows, and a
function as so many sums.
"""


class Fit(NamedTuple):
    """A formula so far, whose `rank` columns are the first of the bench's basis."""

    rank: int
    size: int
    parameters: int
    price: float
    """The nats that it takes to write down."""


class Bench(NamedTuple):
    columns: np.ndarray
    roots: np.ndarray
    """The square root of each row's weight."""
    prices: np.ndarray
    """In nats: for each operation, and last for a plain constant."""
    counts: np.ndarray
    ends: np.ndarray
    tape: np.ndarray
    """Each node's results."""
    slopes: np.ndarray
    """The derivative of the formula by each node's results."""
    basis: np.ndarray
    triangle: np.ndarray
    residuals: np.ndarray
    """Row r is what the first r + 1 columns leave of the target."""
    fitted: np.ndarray
    """For each column: the squares left, its share of the target, and its weight."""
    scratch: np.ndarray

    @classmethod
    def of(
        cls,
        columns: np.ndarray,
        target: np.ndarray,
        roots: np.ndarray,
        prices: np.ndarray,
        counts: np.ndarray,
        nodes: int,
    ) -> Bench:
        """The intercept is its first column. Errors are shares of the target's variance."""
        rows, ranks = len(target), nodes // 2 + MOST_CONSTANTS
        roots = roots / np.linalg.norm(roots)
        basis, residuals = _aligned(ranks, rows), _aligned(ranks, rows)
        fitted, triangle = np.zeros((3, ranks)), np.zeros((ranks, ranks))
        fitted[SHARE, 0] = roots @ (roots * target)
        basis[0], residuals[0], triangle[0, 0] = roots, roots * (target - fitted[SHARE, 0]), 1
        fitted[SQUARES, 0] = residuals[0] @ residuals[0]
        return cls(
            *(np.ascontiguousarray(columns), roots, prices, counts, np.zeros(nodes, np.int64)),
            *(_aligned(nodes, rows), _aligned(nodes, rows), basis, triangle, residuals, fitted),
            np.zeros((MOST_CONSTANTS + 4, MOST_CONSTANTS + 1)),
        )


SQUARES, SHARE, WEIGHT = range(3)
INTERCEPT = Fit(rank=1, size=1, parameters=1, price=0.0)


def _aligned(lines: int, rows: int) -> np.ndarray:
    memory = np.empty(lines * rows + CACHE_LINE)
    return np.ndarray((lines, rows), float, memory, to_cache_line(memory))


@kernel(forceinline=True)
def spent(bench: Bench) -> bool:
    return bench.counts[MADE] >= bench.counts[ALLOWED]


@kernel(forceinline=True)
def run(
    bench: Bench, operations: np.ndarray, values: np.ndarray, columns: np.ndarray, rows: int
) -> None:
    """Fill `bench.ends`, and `bench.tape` for the first so many rows."""
    for operation in operations:
        slow = op.SQRT <= operation <= op.TANH or operation in (op.DIVIDE, op.POWER)
        bench.counts[WORK] += (SLOW_WORK if slow else 1) * rows + CALL_WORK
    find_ends(operations, bench.ends)
    run_block(operations, values, bench.ends, columns, bench.tape, np.int64(0), rows, np.bool(True))
