"""Improves a formula term by term: each change is kept unless it makes the formula cost more."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.machine import copy_into
from estima._core.random import random_unit
from estima.formulas.bench import MADE, WEIGHT, Bench, Fit, spent
from estima.formulas.risks import DOUBTFUL, Surroundings, risk_of, risk_price
from estima.formulas.scoring import cost_of, error_of, extend, is_factor, solve
from estima.formulas.tuning import tune
from estima.formulas.variation import Pool, gauge, splice, trimmed, vary
from estima.spaces.programs import functions as op
from estima.spaces.programs.evaluator import find_ends

WHOLE, HELD, TRIAL = range(3)
"""The lines of a climber's arrays: the formula, the term being improved, and a change to that."""
FRESH_TERMS = 30
"""A new term starts as the best of so many."""
PATIENCE, PATIENCE_A_NODE = 25, 7
"""A term is left after so many changes in a row have failed."""
SECOND_MOVE, RETUNING, AS_FACTOR = 0.25, 0.5, 0.7
"""The chance of two moves at once; of fitting old constants again; and that a term is a factor."""
NEARLY_PLAIN = 0.01
"""An exponent this near to a multiple of a half is sized as if it were that."""
TRIAL_STEPS, JOINT_STEPS = 8, 25
"""Levenberg-Marquardt steps: for one changed term, and for the whole formula."""
SMALLEST_TERM = 4
"""Nodes: a variable, its weight, their product, and the sum that joins it."""
CLEAR_GAIN = 0.5
"""In nats. A smaller gain is kept, but does not renew the patience."""


class Climber(NamedTuple):
    operations: np.ndarray
    values: np.ndarray
    base: Fit
    """The columns that are there whatever the terms."""
    most_nodes: int
    trust: float
    factors: bool
    """Whether the target is a logarithm."""
    careful: bool
    """Whether it heeds doubts too, which can bar the way to an exact law."""


@kernel
def improve(
    bench: Bench, around: Surroundings, pool: Pool, climber: Climber, length: int
) -> tuple[int, float]:
    """Try one more term, improve each, and fit all constants. Returns the length and the cost."""
    operations, values, terms = climber.operations, climber.values, 0
    find_ends(operations[WHOLE, :length], pool.ends)
    root = 0
    while root < length:
        root, terms = pool.ends[root], terms + 1
    for turn in range(terms + 1):  # terms leave at the front, and come back at the end
        size = 0
        if turn < terms:
            find_ends(operations[WHOLE, :length], pool.ends)
            size = pool.ends[0]
        _copy(climber, HELD, np.int64(0), WHOLE, size)
        length = splice(operations[WHOLE], values[WHOLE], length, np.int64(0), size, np.int64(0))
        others = extend(bench, climber.base, operations[WHOLE, :length], values[WHOLE, :length])
        if others.price < math.inf:
            size = _improve_term(
                bench, around, pool, climber, others, size, operations.shape[1] - length
            )
            _copy(climber, WHOLE, length, HELD, size)
            length += size
    whole, numbers = operations[WHOLE, :length], values[WHOLE, :length]
    fit = extend(bench, climber.base, whole, numbers)
    fit = tune(bench, climber.base, whole, numbers, fit, math.inf, np.int64(JOINT_STEPS))
    return length, cost_of(bench, fit, climber.trust)


@kernel(forceinline=True)
def _copy(climber: Climber, target: int, place: int, source: int, size: int) -> None:
    copy_into(climber.operations[target, place:], climber.operations[source, :size])
    copy_into(climber.values[target, place:], climber.values[source, :size])


@kernel(forceinline=True)
def _improve_term(
    bench: Bench,
    around: Surroundings,
    pool: Pool,
    climber: Climber,
    others: Fit,
    size: int,
    room: int,
) -> int:
    """Returns the size of the held term, which is 0 unless it earns its price."""
    if others.size + SMALLEST_TERM > climber.most_nodes:
        return 0
    cost, fresh, idle = math.inf, FRESH_TERMS * (size == 0), -int(size > 0)
    while idle < PATIENCE + PATIENCE_A_NODE * size and (idle < 0 or not spent(bench)):
        length = size
        _copy(climber, TRIAL, np.int64(0), HELD, size)
        if idle >= 0:  # the first trial is the held term itself
            length, fresh = _changed(pool, climber, 0 if fresh > 0 else size), fresh - 1
            bench.counts[MADE] += 1
        idle += fresh <= 0
        if length > room or others.size + length > climber.most_nodes:
            continue
        if cost < math.inf and _is_held(climber, length, size):
            continue
        trial_cost = _trial_cost(bench, around, pool, climber, others, length, cost)
        if trial_cost <= cost and trial_cost < math.inf:
            idle = 0 if trial_cost < cost - CLEAR_GAIN else idle
            cost, size = trial_cost, length
            _copy(climber, HELD, np.int64(0), TRIAL, size)
    return size if cost < cost_of(bench, others, climber.trust) else 0


@kernel(forceinline=True)
def _trial_cost(
    bench: Bench,
    around: Surroundings,
    pool: Pool,
    climber: Climber,
    others: Fit,
    length: int,
    bar: float,
) -> float:
    """With its constants fitted, and its risk priced, as far as it could cost less than `bar`."""
    term, numbers = climber.operations[TRIAL, :length], climber.values[TRIAL, :length]
    drawn, rows = gauge(bench, pool, term, numbers), climber.trust * len(bench.roots)
    raw = extend(bench, others, term, numbers)
    if raw.price == math.inf or raw.size > climber.most_nodes:
        return math.inf
    gap = min(bar - cost_of(bench, raw, climber.trust), 0.0)
    steps = TRIAL_STEPS * (drawn or random_unit(pool.random, 0) < RETUNING)
    needed = error_of(bench, raw) * math.exp(2 * gap / rows)
    fit = tune(bench, others, term, numbers, raw, needed, steps)
    cost = cost_of(bench, fit, climber.trust)
    if cost > bar or cost == math.inf:
        return math.inf
    risk = risk_of(bench, around, term, numbers, climber.careful)
    return cost + risk_price(risk, error_of(bench, fit), rows) * (
        climber.careful or risk > DOUBTFUL
    )


@kernel(forceinline=True)
def _changed(pool: Pool, climber: Climber, length: int) -> int:
    """Change the trial, or make one if it has no nodes."""
    operations, values = climber.operations[TRIAL], climber.values[TRIAL]
    if length == 0 and climber.factors and random_unit(pool.random, 0) < AS_FACTOR:
        operations[0], operations[1], length = op.LOG, op.ABS, 2
    first = 2 * (length > 1 and is_factor(operations, 0))
    while True:
        length = vary(pool, operations, values, length, first)
        if random_unit(pool.random, 0) >= SECOND_MOVE:
            return trimmed(operations, values, length)


@kernel(forceinline=True)
def _is_held(climber: Climber, length: int, size: int) -> bool:
    same = length == size
    for node in range(size if same else 0):
        same &= climber.operations[TRIAL, node] == climber.operations[HELD, node]
        same &= climber.values[TRIAL, node] == climber.values[HELD, node]
    return same


@kernel
def judge(
    bench: Bench, around: Surroundings, climber: Climber, length: int
) -> tuple[int, int, float, float]:
    """Fit the constants, and drop the terms that do not pay.

    Returns the new length, the size, the error, and the price with any risk.
    """
    operations, values, base = climber.operations, climber.values, climber.base
    fit = extend(bench, base, operations[WHOLE, :length], values[WHOLE, :length])
    fit = tune(
        bench,
        base,
        operations[WHOLE, :length],
        values[WHOLE, :length],
        fit,
        math.inf,
        np.int64(JOINT_STEPS),
    )
    cost, root = cost_of(bench, fit, 1.0), 0
    while root < length:
        find_ends(operations[WHOLE, :length], bench.ends)
        end = bench.ends[root]
        _copy(climber, TRIAL, np.int64(0), WHOLE, length)
        rest = splice(operations[TRIAL], values[TRIAL], length, root, end - root, np.int64(0))
        fewer = cost_of(
            bench, extend(bench, base, operations[TRIAL, :rest], values[TRIAL, :rest]), 1.0
        )
        if fewer <= cost:
            _copy(climber, WHOLE, np.int64(0), TRIAL, rest)
            cost, length, end = fewer, rest, root
        root = end
    whole, numbers = operations[WHOLE, :length], values[WHOLE, :length]
    fit = extend(bench, base, whole, numbers)
    size = fit.size - _nodes_of_plain_weights(bench, whole, fit)
    error, risk = error_of(bench, fit), risk_of(bench, around, whole, numbers, np.bool(True))
    return length, size, error, fit.price + risk_price(risk, error, len(bench.roots))


@kernel(forceinline=True)
def _nodes_of_plain_weights(bench: Bench, operations: np.ndarray, fit: Fit) -> int:
    """Those that the fit counts for exponents which will not be written, such as 1 and a half."""
    solve(bench, fit.rank)
    root, saved = 0, 0
    for column in range(1, fit.rank):
        weight = abs(bench.fitted[WEIGHT, column])
        saved += 2 * (
            is_factor(operations, root) and abs(weight - np.rint(2 * weight) / 2) < NEARLY_PLAIN
        )
        root = bench.ends[root]
    return saved
