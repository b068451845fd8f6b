"""Scores a sum of terms: least squares for the coefficients, Gauss-Newton for inner constants.

The terms' columns are made orthonormal one after another. So with the other terms in place, a
changed term costs one run over the rows and one projection.
"""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima.formulas.prototype import EMPTY, NODES, express
from estima.spaces.programs import functions as op
from estima.spaces.programs.evaluator import find_ends, run_block

MOST_CONSTANTS = 12
"""The most inner constants that are fitted at once."""
RISK_PRICE, RISK_PRICE_A_ROW = 25.0, 2.0
"""In nats, for a term with a pole among the rows, or that is undefined close to them. Only a far
better fit can pay it, however many rows there are."""
BLOW_UP = 3.0
"""A quotient that grows this much between the rows has a pole there."""
COEFFICIENT_PRICE = 0.5
LINEAR_DISCOUNT, LEAST_LINEAR_PRICE = 1.8, 1.0
"""A plain column is the likeliest term, and among a few costs no more than Akaike's one nat."""
INDEPENDENT, INDEPENDENT_SLOPE = 1e-18, 1e-12
"""The share of a column's squares that must be new; below it, rounding noise would be fitted."""


class Fit(NamedTuple):
    """A formula so far, whose `rank` columns are the first of the bench's basis."""

    rank: int
    size: int
    parameters: int
    price: float
    """The nats that it takes to write down."""


class Bench(NamedTuple):
    """The rows of a regression, and room to work on them."""

    columns: np.ndarray
    probes: np.ndarray
    """Made-up rows between and just outside the real ones."""
    prices: np.ndarray
    floor: float
    """Errors below this are rounding."""
    evaluations: np.ndarray
    """How many were made, and how many may be."""
    operations: np.ndarray
    values: np.ndarray
    places: np.ndarray
    ends: np.ndarray
    tape: np.ndarray
    basis: np.ndarray
    triangle: np.ndarray
    residuals: np.ndarray
    """Row r is what the first r + 1 columns leave of the target."""
    squares: np.ndarray
    shares: np.ndarray
    solution: np.ndarray
    tuned: np.ndarray
    """For each constant being fitted: its term, its place, its value and its step."""
    largest: np.ndarray
    """Each node's largest magnitude on the rows."""

    @classmethod
    def of(
        cls,
        columns: np.ndarray,
        target: np.ndarray,
        probes: np.ndarray,
        prices: np.ndarray,
        floor: float,
        terms: int,
    ) -> "Bench":
        rows, ranks = len(target), 1 + terms + MOST_CONSTANTS
        basis, residuals = np.empty((2, ranks, rows))
        squares, shares, solution = np.zeros((3, ranks))
        triangle = np.zeros((ranks, ranks))
        basis[0], residuals[0], triangle[0, 0] = rows**-0.5, target - target.mean(), rows**0.5
        squares[0], shares[0] = residuals[0] @ residuals[0], target.mean() * rows**0.5
        operations, places, ends = np.zeros((3, NODES), np.int64)
        return cls(
            *(columns, probes, prices, floor, np.array([0, 2**62])),
            *(operations, np.zeros(NODES), places, ends),
            np.empty((NODES, max(rows, probes.shape[1]))),
            *(basis, triangle, residuals, squares, shares, solution, np.zeros((ranks, 4))),
            np.zeros(NODES),
        )


@kernel(forceinline=True)
def intercept_only() -> Fit:
    return Fit(1, 1, 1, 0.0)


@kernel(forceinline=True)
def spent(bench: Bench) -> bool:
    return bench.evaluations[0] >= bench.evaluations[1]


@kernel
def description_length(error: float, rows: int, parameters: int, floor: float) -> float:
    """The nats for the residuals of a target of variance 1; each parameter uses up a row."""
    free = rows - parameters
    return 0.5 * free * math.log(max(error * rows / free, floor)) if free > 0 else math.inf


@kernel(forceinline=True)
def cost_of(bench: Bench, fit: Fit) -> float:
    rows = bench.basis.shape[1]
    error = bench.squares[fit.rank - 1] / rows
    return fit.price + description_length(error, rows, fit.parameters, bench.floor)


@kernel
def extend(bench: Bench, fit: Fit, terms: np.ndarray, most_nodes: int, bar: float) -> Fit:
    """Add terms to a fit. Only a fit that costs at most `bar` is checked for risks."""
    rank, nodes, parameters, price = fit
    operations, rows = bench.operations, bench.basis.shape[1]
    for index in range(len(terms)):
        if terms[index, 0, 0] == EMPTY:
            continue
        size = express(terms[index], operations, bench.values, bench.places)
        # A constant numerator doubles as the coefficient.
        merged = int(operations[0] == op.DIVIDE and operations[1] == op.CONSTANT)
        nodes += size + 3 - 2 * merged
        parameters += 1 - merged
        price += COEFFICIENT_PRICE - merged * bench.prices[op.CONSTANT]
        for node in range(size):
            parameters += operations[node] == op.CONSTANT
            price += bench.prices[operations[node]]
        if size == 1:
            price -= min(
                LINEAR_DISCOUNT, COEFFICIENT_PRICE + bench.prices[op.VARIABLE] - LEAST_LINEAR_PRICE
            )
        if nodes > most_nodes:
            return Fit(rank, nodes, parameters, math.inf)
        _run(bench, size, bench.columns)
        if not _add_column(bench, rank, bench.tape[0, :rows], INDEPENDENT):
            return Fit(rank, nodes, parameters, math.inf)
        rank += 1
        if cost_of(bench, Fit(rank, nodes, parameters, price)) <= bar:
            price += _risk(bench, size)
    return Fit(rank, nodes, parameters, price)


@kernel
def fit_constants(bench: Bench, base: Fit, terms: np.ndarray, fit: Fit, steps: int) -> Fit:
    """Improve the constants inside `terms`, which have just extended `base` to `fit`.

    The coefficients are solved anew at each step (variable projection).
    """
    for _ in range(steps):
        if fit.price == math.inf or spent(bench):
            break
        cost, count = cost_of(bench, fit), _plan_step(bench, base, terms, fit)
        gain = cost - cost_of(bench, Fit(fit.rank + count, fit.size, fit.parameters, fit.price))
        if not gain > 0.05:
            break
        for length in (1.0, 0.3, 0.05, 0.0):
            length *= not spent(bench)
            for index in range(count):
                term, place = int(bench.tuned[index, 0]), int(bench.tuned[index, 1])
                terms[term, 1, place] = bench.tuned[index, 2] + length * bench.tuned[index, 3]
            fit = extend(bench, base, terms, fit.size + 1000, math.inf)
            if length == 0:
                return fit
            bench.evaluations[0] += 1
            if cost_of(bench, fit) < cost:
                break
    return fit


@kernel
def solve(bench: Bench, rank: int) -> None:
    """Put the least-squares weights of the first `rank` columns in `bench.solution`."""
    for row in range(rank - 1, -1, -1):
        rest = bench.shares[row]
        for column in range(row + 1, rank):
            rest -= bench.triangle[row, column] * bench.solution[column]
        bench.solution[row] = rest / bench.triangle[row, row]


@kernel
def _plan_step(bench: Bench, base: Fit, terms: np.ndarray, fit: Fit) -> int:
    """Fill `bench.tuned` from a fit to the slopes too; redundant constants are left out."""
    solve(bench, fit.rank)
    count, column, rows = 0, base.rank - 1, bench.basis.shape[1]
    for index in range(len(terms)):
        if terms[index, 0, 0] == EMPTY:
            continue
        column += 1
        size = express(terms[index], bench.operations, bench.values, bench.places)
        for node in range(size):
            merged = node == 1 and bench.operations[0] == op.DIVIDE
            if bench.operations[node] != op.CONSTANT or merged or count == MOST_CONSTANTS:
                continue
            value, slope = bench.values[node], bench.residuals[fit.rank + count]
            nudge = 1e-6 * abs(value) + 1e-12
            weight = bench.solution[column] / nudge
            for side in range(2):
                bench.values[node] = value + nudge * (1 - side)
                _run(bench, size, bench.columns)
                results = bench.tape[0]
                for row in range(rows):
                    slope[row] = (slope[row] - results[row]) * weight if side else results[row]
            if _add_column(bench, fit.rank + count, slope, INDEPENDENT_SLOPE):
                tuned = bench.tuned[count]
                tuned[0], tuned[1], tuned[2] = index, bench.places[node], value
                count += 1
    solve(bench, fit.rank + count)
    for index in range(count):
        bench.tuned[index, 3] = bench.solution[fit.rank + index]
    return count


@kernel
def _run(bench: Bench, size: int, columns: np.ndarray) -> None:
    operations = bench.operations[:size]
    find_ends(operations, bench.ends)
    run_block(operations, bench.values, bench.ends, columns, bench.tape, 0, columns.shape[1])


@kernel(fastmath={"reassoc", "contract"})
def _add_column(bench: Bench, rank: int, source: np.ndarray, least_new: float) -> bool:
    """One step of modified Gram-Schmidt; false for a column that is not finite or not new."""
    column, whole, new = bench.basis[rank], 0.0, 0.0
    for row in range(len(column)):
        column[row] = source[row]
        whole += source[row] * source[row]
    if not 1e-280 < whole < 1e280:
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
    bench.triangle[rank, rank], bench.shares[rank], bench.squares[rank] = 1 / scale, share, squares
    return True


@kernel
def _risk(bench: Bench, size: int) -> float:
    """The price of the term on the tape; infinite if a division by zero or overflow is hidden."""
    operations, risk, partial = bench.operations, 0.0, False
    for node in range(size):
        partial |= operations[node] in _PARTIAL
    for probing in range(2 * partial):
        rows = bench.probes.shape[1] if probing else bench.columns.shape[1]
        if probing:
            _run(bench, size, bench.probes)
        for node in range(size):
            if operations[node] not in _PARTIAL:
                continue
            divides = operations[node] == op.DIVIDE
            results, last = bench.tape[node], bench.tape[bench.ends[node + 1] if divides else node]
            finite, positive, largest = 0, 0, 0.0
            for row in range(rows):
                finite += abs(results[row]) < math.inf
                positive += last[row] > 0
                largest = max(largest, abs(results[row]))
            if finite < rows and not probing:
                return math.inf
            if not probing:
                bench.largest[node] = largest
            pole = 0 < positive < rows or largest > BLOW_UP * bench.largest[node]
            if finite < rows or (divides and pole):
                risk = RISK_PRICE + RISK_PRICE_A_ROW * bench.columns.shape[1]
    return risk


_PARTIAL = (op.DIVIDE, op.LOG, op.SQRT, op.EXP, op.POWER)
