"""Samples a changed term from the grammar, and gives its new constants the scale of the data."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.random import random_below, random_unit
from estima.formulas.bench import Bench, run
from estima.formulas.grammar import END, HOLE, ROOT
from estima.formulas.scoring import LARGEST_PLAIN, is_factor, is_plain
from estima.spaces.programs import functions as op
from estima.spaces.programs.evaluator import find_ends

WRAP, REPLACE, REPLACE_LEAF, HOIST = 0.5, 0.68, 0.82, 0.92
"""Cumulative shares of the moves: put a subtree under a rule; grow it anew; the same for a variable
only; lift one of its children. The rest change one node.
"""
BRANCHING, BORROWING, RENAMING = 0.42, 0.12, 0.35
"""The chance that a new subtree follows a rule; is a donor's; and then gets other variables."""
LONGEST_RULE = 6
"""In nodes: the room that a term must have left for any rule to be applied."""
GAUGED_ROWS = 8
"""The rows from which a new constant takes its scale."""
NUDGE = 1.01
"""Takes a plain constant off its value, so that it is fitted again."""
LATER_HOLE = 0.6
"""The chance that the old subtree moves on to a rule's next hole."""
RENAMED_SHARE = 0.7
"""Of a borrowed subtree's variables, where it gets others."""
TAPERING = 0.75
"""Each rule that is applied lowers the chance of another by this factor, so subtrees stay small."""


class Pool(NamedTuple):
    """What changes are drawn from."""

    rule_operations: np.ndarray
    rule_values: np.ndarray
    rule_thresholds: np.ndarray
    variable_thresholds: np.ndarray
    donor_operations: np.ndarray
    donor_values: np.ndarray
    donor_ends: np.ndarray
    """Terms of good formulas, one after another."""
    ends: np.ndarray
    random: np.ndarray


@kernel(forceinline=True)
def _unit(pool: Pool) -> float:
    return random_unit(pool.random, 0)


@kernel(forceinline=True)
def _drawn(pool: Pool, thresholds: np.ndarray) -> int:
    unit, index = _unit(pool), 0
    while index < len(thresholds) - 1 and thresholds[index] <= unit:
        index += 1
    return index


@kernel(forceinline=True)
def _between(pool: Pool, low: float, high: float) -> float:
    return low * (high / low) ** _unit(pool)


@kernel
def splice(
    operations: np.ndarray, values: np.ndarray, length: int, place: int, old: int, new: int
) -> int:
    """Make room for `new` nodes instead of `old` ones at a place. Returns the new length."""
    tail = length - place - old
    for step in range(tail):
        offset = step if new < old else tail - 1 - step
        operations[place + new + offset] = operations[place + old + offset]
        values[place + new + offset] = values[place + old + offset]
    return length + new - old


@kernel(forceinline=True)
def _parent_of(ends: np.ndarray, node: int) -> int:
    parent = node - 1
    while parent >= 0 and ends[parent] <= node:
        parent -= 1
    return parent


@kernel
def vary(pool: Pool, operations: np.ndarray, values: np.ndarray, length: int, first: int) -> int:
    """Change one thing from node `first` on, or make a term of no nodes. Returns the new length."""
    ends, choice = pool.ends, _unit(pool)
    if length == first:
        operations[first], values[first] = HOLE, ROOT
        return _fill(pool, operations, values, length + 1, 2 * BRANCHING)
    find_ends(operations[:length], ends)
    node = first + random_below(pool.random, 0, length - first)
    operation, size, parent = operations[node], ends[node] - node, _parent_of(ends, node)
    above = operations[parent] if parent >= first else ROOT
    if operation == op.CONSTANT:
        value = values[node]
        plain = max(-LARGEST_PLAIN, min(np.rint(2 * value) / 2 or np.sign(value), LARGEST_PLAIN))
        values[node] = math.nan if choice < 0.5 else NUDGE * value if is_plain(value) else plain
        return length
    if choice < WRAP:
        length = _apply_rule(pool, operations, values, length, node, size, above)
    elif choice < REPLACE or (operation == op.VARIABLE and choice < REPLACE_LEAF):
        length = splice(operations, values, length, node, size, np.int64(1))
        operations[node], values[node] = HOLE, above
    elif operation == op.VARIABLE:
        values[node] = _drawn(pool, pool.variable_thresholds)
    elif choice < HOIST:
        kept = node + 1
        if operation >= op.ADD and operations[ends[kept]] != op.CONSTANT:
            kept = ends[kept] if operations[kept] == op.CONSTANT or _unit(pool) < 0.5 else kept
        length = splice(
            operations, values, length, ends[kept], ends[node] - ends[kept], np.int64(0)
        )
        length = splice(operations, values, length, node, kept - node, np.int64(0))
    else:
        other = pool.rule_operations[_drawn(pool, pool.rule_thresholds[above]), 0]
        if (other >= op.ADD) == (operation >= op.ADD) and op.POWER not in (other, operation):
            operations[node] = other
    return _fill(pool, operations, values, length, BRANCHING)


@kernel
def _apply_rule(
    pool: Pool,
    operations: np.ndarray,
    values: np.ndarray,
    length: int,
    node: int,
    size: int,
    above: int,
) -> int:
    """Put a rule at a node. The `size` nodes there fill one of its holes."""
    if length + LONGEST_RULE >= len(operations):
        return length
    rule = _drawn(pool, pool.rule_thresholds[above])
    steps, count, kept = pool.rule_operations[rule], 0, -1
    while steps[count] != END:
        # Mostly the last hole, which is the one that the rule does not scale.
        if steps[count] == HOLE and (kept < 0 or _unit(pool) < LATER_HOLE):
            kept = count
        count += 1
    length = splice(operations, values, length, node + size, np.int64(0), count - kept - 1)
    length = splice(operations, values, length, node, np.int64(0), kept)
    for step in range(count):
        if step != kept:
            place = node + step + (size - 1) * (step > kept)
            operations[place] = steps[step]
            values[place] = steps[0] if steps[step] == HOLE else pool.rule_values[rule, step]
    if operations[node + kept] == HOLE:
        values[node + kept] = steps[0]
    return length


@kernel
def _fill(
    pool: Pool, operations: np.ndarray, values: np.ndarray, length: int, branching: float
) -> int:
    """Grow a subtree in each hole, whose value is its parent's operation."""
    node = 0
    while node < length:
        if operations[node] != HOLE:
            node += 1
            continue
        choice, above = _unit(pool), int(values[node])
        donor = random_below(pool.random, 0, len(pool.donor_operations))
        size = pool.donor_ends[donor] - donor
        fits = size > 1 and length + size < len(operations)
        if choice > 1 - BORROWING and fits and pool.donor_operations[donor] != op.ABS:
            length = splice(operations, values, length, node, np.int64(1), size)
            renamed = _unit(pool) < RENAMING
            for offset in range(size):
                operations[node + offset] = pool.donor_operations[donor + offset]
                values[node + offset] = pool.donor_values[donor + offset]
                if (
                    renamed
                    and operations[node + offset] == op.VARIABLE
                    and _unit(pool) < RENAMED_SHARE
                ):
                    values[node + offset] = _drawn(pool, pool.variable_thresholds)
        elif choice < branching and length + LONGEST_RULE < len(operations):
            length = _apply_rule(pool, operations, values, length, node, np.int64(1), above)
            branching *= TAPERING
        else:
            operations[node], values[node] = op.VARIABLE, _drawn(pool, pool.variable_thresholds)
    return length


@kernel
def trimmed(operations: np.ndarray, values: np.ndarray, length: int) -> int:
    """Take off what the term's weight or the intercept does anyway. Returns the new length."""
    factor = is_factor(operations, 0)
    while True:
        top = 2 * factor
        operation, cut = operations[top], 0
        constant = operation >= op.ADD and operations[top + 1] == op.CONSTANT
        idle = operation == op.DIVIDE if factor else op.ADD <= operation <= op.SUBTRACT
        if constant and (idle or operation == op.MULTIPLY):
            cut = 2
        elif constant and operation == op.DIVIDE:
            values[top + 1] = 1.0
        elif factor and (operation == op.SQUARE or operation == op.SQRT):
            cut = 1
        if not cut:
            return length
        length = splice(operations, values, length, top, cut, np.int64(0))


@kernel
def gauge(bench: Bench, pool: Pool, operations: np.ndarray, values: np.ndarray) -> bool:
    """Draw the constants that are NaN, from the leaves up. Returns whether there were any.

    The ranges below are wide guesses at what is usual in laws; `tune` then fits each constant.
    """
    ends, found = pool.ends, False
    find_ends(operations, ends)
    for parent in range(len(operations) - 1, -1, -1):
        operation = operations[parent]
        if operation < op.ADD:
            continue
        constant = ends[parent + 1] if operation == op.POWER else parent + 1
        if operations[constant] != op.CONSTANT or not math.isnan(values[constant]):
            continue
        found, sign = True, 1.0 if _unit(pool) < 0.5 else -1.0
        if operation == op.POWER:
            values[constant] = 5 * _unit(pool) - 2
            continue
        row, other = random_below(pool.random, 0, GAUGED_ROWS), _parent_of(ends, parent)
        one, another = _two_results(bench, operations, values, parent + 2, ends[parent], row)
        if operation != op.MULTIPLY:  # a centre among the rows, or an offset of their size
            centre = one if operation == op.SUBTRACT else -one
            offset = np.sign(-centre) * abs(one) * _between(pool, 0.1, 5)
            values[constant] = centre + 0.1 * (another - one) if sign < 0 else offset
            continue
        above, spread = operations[other] if other >= 0 else ROOT, abs(one - another)
        if above == op.SIN or above == op.COS:
            values[constant] = _between(pool, 0.5, 40) / spread
        elif above == op.EXP or above == op.TANH:
            values[constant] = (sign if _unit(pool) < 0.6 else -1) * _between(pool, 0.2, 8) / spread
        else:  # in proportion to what it is added to
            beside = 1.0
            if op.ADD <= above <= op.SUBTRACT and parent == other + 1:
                beside = _two_results(bench, operations, values, ends[parent], ends[other], row)[0]
            values[constant] = sign * beside / one * _between(pool, 0.05, 3)
    return found


@kernel
def _two_results(
    bench: Bench, operations: np.ndarray, values: np.ndarray, start: int, stop: int, row: int
) -> tuple[float, float]:
    """Of a subtree: on one row, and on the next that gives another result."""
    rows = min(GAUGED_ROWS, len(bench.roots))
    run(bench, operations[start:stop], values[start:stop], bench.columns, rows)
    one = another = bench.tape[0, row % rows]
    for step in range(1, rows):
        another = bench.tape[0, (row + step) % rows] if another == one else another
    return one, another
