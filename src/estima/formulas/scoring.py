"""Scores a sum of terms by the length of its description, with least squares for the weights.

The terms' columns are made orthonormal one after another. So with the other terms in place, a
changed term costs one run over the rows and one projection.
"""

import math

import numpy as np

from estima._core.kernel import kernel
from estima.formulas.bench import CALL_WORK, SHARE, SQUARES, WEIGHT, WORK, Bench, Fit, run
from estima.spaces.programs import functions as op

EXACT = 1e-20
"""A smaller share of the target's variance is rounding."""
INDEPENDENT = 1e-18
"""The share of a column's squares that must be new; below it, rounding noise would be fitted."""
LARGEST_PLAIN = 4
LINEAR_PRICE = 1.1
"""For the weight of a plain column. With its name, that is about a test at 5% over all columns."""
LEAST_SQUARES, MOST_SQUARES = 1e-280, 1e280
"""Of a column. Beyond them, its products with others could underflow or overflow."""


@kernel(forceinline=True)
def is_plain(value: float) -> bool:
    """Halves and small whole numbers cost little to write, and are not fitted."""
    return abs(value) <= LARGEST_PLAIN and 2 * value == np.rint(2 * value)


@kernel(forceinline=True)
def is_factor(operations: np.ndarray, root: int) -> bool:
    """log |u| as a term of the target's logarithm makes a power of u a factor of the target."""
    return operations[root] == op.LOG and operations[root + 1] == op.ABS


@kernel(forceinline=True)
def description_length(error: float, rows: float, parameters: int) -> float:
    """The nats for the residuals of a target of variance 1; each parameter uses up a row."""
    free = rows - parameters
    return 0.5 * free * math.log(max(error * rows / free, EXACT)) if free > 0 else math.inf


@kernel(forceinline=True)
def error_of(bench: Bench, fit: Fit) -> float:
    return bench.fitted[SQUARES, fit.rank - 1] / bench.fitted[SQUARES, 0]


@kernel(forceinline=True)
def cost_of(bench: Bench, fit: Fit, trust: float) -> float:
    """Each row counts `trust` times. Less than 1 asks more of every further node."""
    if fit.price == math.inf:
        return math.inf
    rows = len(bench.roots)
    return fit.price + trust * description_length(error_of(bench, fit), rows, fit.parameters)


@kernel
def extend(bench: Bench, fit: Fit, operations: np.ndarray, values: np.ndarray) -> Fit:
    """Add terms to a fit. Its price is infinite if one is not finite, or is nothing new."""
    rank, size, parameters, price = fit
    run(bench, operations, values, bench.columns, len(bench.roots))
    for node in range(len(operations)):
        constant = operations[node] == op.CONSTANT
        plain = constant and is_plain(values[node])
        parameters += constant and not plain
        price += bench.prices[-1 if plain else operations[node]]
    root = 0
    while root < len(operations):
        if not add_column(bench, rank, bench.tape[root], INDEPENDENT):
            return Fit(rank, size, parameters, math.inf)
        rank, parameters, price = rank + 1, parameters + 1, price + bench.prices[op.CONSTANT]
        size += bench.ends[root] - root + 3  # with its weight, a product and a sum
        if is_factor(operations, root):
            size -= 2
            price -= bench.prices[op.LOG] + bench.prices[op.ABS]
        elif operations[root] == op.VARIABLE:
            price -= bench.prices[op.CONSTANT] - LINEAR_PRICE + math.log(rank - 1)
        elif operations[root] == op.DIVIDE and operations[root + 1] == op.CONSTANT:
            size, price = size - 2, price - bench.prices[-1]  # the weight takes its place
        root = bench.ends[root]
    return Fit(rank, size, parameters, price)


@kernel
def solve(bench: Bench, rank: int) -> None:
    """Find the least-squares weights of the first `rank` columns."""
    weights = bench.fitted[WEIGHT]
    for row in range(rank - 1, -1, -1):
        rest = bench.fitted[SHARE, row]
        for column in range(row + 1, rank):
            rest -= bench.triangle[row, column] * weights[column]
        weights[row] = rest / bench.triangle[row, row]


@kernel(fastmath={"reassoc", "contract"})
def add_column(bench: Bench, rank: int, source: np.ndarray, least_new: float) -> bool:
    """One step of modified Gram-Schmidt; false for a column that is not finite or not new."""
    if rank == len(bench.basis):
        return False
    column, roots, whole, new = bench.basis[rank], bench.roots, 0.0, 0.0
    bench.counts[WORK] += (rank + 2) * (len(column) + CALL_WORK) // 2
    for row in range(len(column)):
        column[row] = source[row] * roots[row]
        whole += column[row] * column[row]
    if not LEAST_SQUARES < whole < MOST_SQUARES:
        return False
    for earlier in range(rank):
        other, overlap = bench.basis[earlier], 0.0
        for row in range(len(column)):
            overlap += other[row] * column[row]
        for row in range(len(column)):
            column[row] -= overlap * other[row]
        bench.triangle[earlier, rank] = overlap
    before, after, share, squares = bench.residuals[rank - 1], bench.residuals[rank], 0.0, 0.0
    for row in range(len(column)):
        new += column[row] * column[row]
        share += column[row] * before[row]
    if not new > least_new * whole:
        return False
    scale = 1 / math.sqrt(new)
    share *= scale
    for row in range(len(column)):
        column[row] *= scale
        after[row] = before[row] - share * column[row]
        squares += after[row] * after[row]
    bench.triangle[rank, rank] = 1 / scale
    bench.fitted[SHARE, rank], bench.fitted[SQUARES, rank] = share, squares
    return True
