"""Fits the constants inside terms by Levenberg-Marquardt, with the weights projected out."""

import math

import numpy as np

from estima._core.kernel import kernel
from estima.formulas.bench import (
    CALL_WORK,
    MOST_CONSTANTS,
    SHARE,
    SQUARES,
    WEIGHT,
    WORK,
    Bench,
    Fit,
)
from estima.formulas.scoring import EXACT, add_column, error_of, extend, is_plain, solve
from estima.formulas.slopes import fill_slopes
from estima.spaces.programs import functions as op

INDEPENDENT_SLOPE = 1e-14
"""A constant whose slope is less new than this only repeats another."""
FIRST_DAMPING, ATTEMPTS = 1e-3, 4
LEAST_PROMISE = 0.4
"""Fitting goes on while a step promises this share of the way to the error that is needed."""
LEAST_GAIN = 1e-3
"""And while it promises this share of the error."""
PLACE, START, STEP, SPARE = range(MOST_CONSTANTS, MOST_CONSTANTS + 4)
"""Lines of `Bench.scratch`, after those that hold a triangle."""
DAMPING_FACTOR = 10
"""Marquardt's. After a second failure the damping rises faster, since attempts are few."""


@kernel
def tune(
    bench: Bench,
    base: Fit,
    operations: np.ndarray,
    values: np.ndarray,
    fit: Fit,
    needed: float,
    steps: int,
) -> Fit:
    """Improve the constants of terms that have just extended `base` to `fit`."""
    damping, scratch = FIRST_DAMPING, bench.scratch
    for _ in range(steps if fit.price < math.inf else 0):
        error, count = error_of(bench, fit), _linearise(bench, base, operations, values, fit)
        promise = error - bench.fitted[SQUARES, fit.rank + count - 1] / bench.fitted[SQUARES, 0]
        if error < EXACT or promise <= max(LEAST_GAIN * error, LEAST_PROMISE * (error - needed)):
            break
        for attempt in range(ATTEMPTS + 1):
            _plan_step(bench, fit.rank, count, damping)
            for index in range(count):
                step = scratch[STEP, index] if attempt < ATTEMPTS else 0.0
                values[int(scratch[PLACE, index])] = scratch[START, index] + step
            moved = extend(bench, base, operations, values)
            if attempt == ATTEMPTS:
                return moved
            if moved.price < math.inf and error_of(bench, moved) < error:
                fit, damping = moved, damping / DAMPING_FACTOR
                break
            damping = max(DAMPING_FACTOR * damping, DAMPING_FACTOR**2 * damping * attempt)
    return fit


@kernel(forceinline=True)
def _linearise(
    bench: Bench, base: Fit, operations: np.ndarray, values: np.ndarray, fit: Fit
) -> int:
    """Add a column for each free constant, and return their number."""
    count, root, rows = 0, 0, len(bench.roots)
    if fit.parameters - base.parameters == fit.rank - base.rank:
        return 0
    solve(bench, fit.rank)
    bench.counts[WORK] += len(operations) * (rows + CALL_WORK)
    for column in range(base.rank, fit.rank):
        slope, weight = bench.slopes[root], bench.fitted[WEIGHT, column]
        for row in range(rows):
            slope[row] = weight
        fill_slopes(operations, bench.ends, bench.tape, bench.slopes, root)
        for node in range(root, bench.ends[root]):
            free = operations[node] == op.CONSTANT and not is_plain(values[node])
            free &= count < MOST_CONSTANTS
            if free and add_column(bench, fit.rank + count, bench.slopes[node], INDEPENDENT_SLOPE):
                bench.scratch[PLACE, count], bench.scratch[START, count] = node, values[node]
                count += 1
        root = bench.ends[root]
    return count


@kernel(forceinline=True)
def _plan_step(bench: Bench, first: int, count: int, damping: float) -> None:
    """Rotate the damping into a copy of the constants' triangle, as MINPACK does, and solve."""
    lines, spare, steps = bench.scratch, bench.scratch[SPARE], bench.scratch[STEP]
    for row in range(count):
        lines[row, count] = bench.fitted[SHARE, first + row]
        for column in range(row, count):
            lines[row, column] = bench.triangle[first + row, first + column]
    for damped in range(count):
        squares = 0.0
        for row in range(count + 1):
            spare[row] = 0
            squares += bench.triangle[first + row, first + damped] ** 2 if row <= damped else 0
        spare[damped] = math.sqrt(damping * squares)
        for row in range(damped, count):
            length = math.sqrt(lines[row, row] ** 2 + spare[row] ** 2)
            cosine, sine = lines[row, row] / length, spare[row] / length
            for column in range(row, count + 1):
                above, below = lines[row, column], spare[column]
                lines[row, column] = cosine * above + sine * below
                spare[column] = cosine * below - sine * above
    for row in range(count - 1, -1, -1):
        rest = lines[row, count]
        for column in range(row + 1, count):
            rest -= lines[row, column] * steps[column]
        steps[row] = rest / lines[row, row]
