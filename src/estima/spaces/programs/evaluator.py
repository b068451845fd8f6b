"""Runs a program over blocks of rows: one loop of vector instructions for each node.

A program is two arrays in prefix order: `operations`, and `values`, which holds a constant's
value or a variable's column. Row n of the `tape` gets node n's results for the block.
"""

import numpy as np

from estima._core.kernel import kernel
from estima._core.machine import copy_into
from estima.spaces.programs import functions as op
from estima.spaces.programs.elementary import fill_exp, fill_log, fill_power, fill_sine, fill_tanh

BLOCK = 256
"""Rows at a time: enough to hide the dispatch, and few enough to stay in the nearest caches."""


@kernel(forceinline=True)
def arity_of(operation: int) -> int:
    return int(operation >= op.NEGATE) + int(operation >= op.ADD) + int(operation == op.IF)


@kernel
def find_ends(operations: np.ndarray, ends: np.ndarray) -> None:
    """Node n's subtree is `n:ends[n]`, so its arguments are n + 1, `ends[n + 1]` and so on."""
    for node in range(len(operations) - 1, -1, -1):
        end = node + 1
        for _ in range(arity_of(operations[node])):
            end = ends[end]
        ends[node] = end


@kernel(steps=lambda operations, *others: 10 * len(operations) * len(others[-1]))
def run_program(
    operations: np.ndarray,
    values: np.ndarray,
    ends: np.ndarray,
    columns: np.ndarray,
    tape: np.ndarray,
    out: np.ndarray,
) -> None:
    find_ends(operations, ends)
    for start in range(0, len(out), tape.shape[1]):
        count = min(tape.shape[1], len(out) - start)
        run_block(operations, values, ends, columns, tape, start, count, np.bool(False))
        copy_into(out[start : start + count], tape[0, :count])


@kernel
def run_block(
    operations: np.ndarray,
    values: np.ndarray,
    ends: np.ndarray,
    columns: np.ndarray,
    tape: np.ndarray,
    start: int,
    count: int,
    rough: bool,
) -> None:
    """Blocks are run in order from row 0, whose block lays out the constants for all.

    `rough` powers are ten times as fast, but lose a digit or two.
    """
    for node in range(len(operations) - 1, -1, -1):
        operation, out = operations[node], tape[node, :count]
        if operation == op.CONSTANT:
            if start == 0:
                value = values[node]
                for row in range(count):
                    out[row] = value
        elif operation == op.VARIABLE:
            copy_into(out, columns[int(values[node]), start : start + count])
        elif operation < op.ADD:
            _unary(operation, out, tape[node + 1, :count])
        elif operation == op.POWER and rough:
            fill_power(out, tape[node + 1, :count], tape[ends[node + 1], :count])
        elif operation < op.IF:
            _binary(operation, out, tape[node + 1, :count], tape[ends[node + 1], :count])
        else:
            for row in range(count):
                chosen = ends[node + 1]
                out[row] = tape[chosen if tape[node + 1, row] != 0 else ends[chosen], row]


@kernel(forceinline=True)
def _unary(operation: int, out: np.ndarray, a: np.ndarray) -> None:
    if operation == op.SIN or operation == op.COS:
        fill_sine(out, a, operation - op.SIN)
    elif operation == op.LOG:
        fill_log(out, a)
    elif operation == op.EXP:
        fill_exp(out, a)
    elif operation == op.SQRT:
        for row in range(len(out)):
            out[row] = np.sqrt(a[row])
    elif operation == op.SQUARE:
        for row in range(len(out)):
            out[row] = a[row] * a[row]
    elif operation == op.TANH:
        fill_tanh(out, a)
    elif operation == op.PROTECTED_LOG:
        for row in range(len(out)):
            out[row] = np.log(abs(a[row])) if a[row] != 0 else 0.0
    else:
        for row in range(len(out)):
            signed = -a[row] if operation == op.NEGATE else abs(a[row])
            out[row] = np.float64(a[row] == 0) if operation == op.NOT else signed


@kernel(forceinline=True)
def _binary(operation: int, out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    if operation == op.ADD:
        for row in range(len(out)):
            out[row] = a[row] + b[row]
    elif operation == op.MULTIPLY:
        for row in range(len(out)):
            out[row] = a[row] * b[row]
    elif operation == op.SUBTRACT:
        for row in range(len(out)):
            out[row] = a[row] - b[row]
    elif operation == op.DIVIDE:
        for row in range(len(out)):
            out[row] = a[row] / b[row]
    elif operation == op.PROTECTED_DIVIDE:
        for row in range(len(out)):
            quotient = a[row] / b[row]
            out[row] = quotient if b[row] != 0 else 1.0
    elif operation == op.POWER:
        for row in range(len(out)):
            out[row] = a[row] ** b[row]
    elif operation < op.AND:
        for row in range(len(out)):
            first, second = a[row], b[row]
            wins = ((first < second) == (operation == op.MIN)) & (second == second)
            out[row] = first if wins | (first != first) else second
    else:
        truths = _TRUTH_TABLES[operation - op.AND]
        for row in range(len(out)):
            out[row] = (truths >> (int(a[row] != 0) + int(b[row] != 0))) & 1


_TRUTH_TABLES = (0b100, 0b110, 0b010, 0b011, 0b001)
"""For and, or, xor, nand and nor: bit k is the result when k arguments are true."""
