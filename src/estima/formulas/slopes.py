"""The derivatives of a formula by all of its constants, in one pass from the root down."""

import numpy as np

from estima._core.kernel import kernel
from estima.spaces.programs import functions as op
from estima.spaces.programs.elementary import fill_log, fill_sine


@kernel
def fill_slopes(
    operations: np.ndarray, ends: np.ndarray, tape: np.ndarray, slopes: np.ndarray, root: int
) -> None:
    """From `slopes[root]` and the results on the `tape`, fill those of nodes above a constant."""
    for node in range(root, ends[root]):
        if operations[node] <= op.VARIABLE or not _holds_a_constant(operations, ends, node):
            continue
        first, second = node + 1, ends[node + 1] if operations[node] >= op.ADD else node + 1
        for child in range(first, second + 1, max(second - first, 1)):
            if _holds_a_constant(operations, ends, child):
                out, above = slopes[child], slopes[node]
                _own_slope(
                    operations[node], child > first, out, tape[node], tape[first], tape[second]
                )
                for row in range(len(out)):
                    out[row] *= above[row]


@kernel(forceinline=True)
def _holds_a_constant(operations: np.ndarray, ends: np.ndarray, root: int) -> bool:
    found = False
    for node in range(root, ends[root]):
        found |= operations[node] == op.CONSTANT
    return found


@kernel(forceinline=True)
def _own_slope(
    operation: int, by_b: bool, out: np.ndarray, f: np.ndarray, a: np.ndarray, b: np.ndarray
) -> None:
    """Of the results f = operation(a, b), by a or by b."""
    rows = range(len(out))
    if operation == op.MULTIPLY:
        other = a if by_b else b
        for row in rows:
            out[row] = other[row]
    elif operation in (op.DIVIDE, op.PROTECTED_DIVIDE, op.LOG, op.PROTECTED_LOG):
        for row in rows:
            out[row] = (-f[row] if by_b else 1.0) / b[row]
    elif operation == op.SIN or operation == op.COS:
        fill_sine(out, a, operation - op.SIN + 1)
    elif operation == op.POWER and by_b:
        fill_log(out, a)
        for row in rows:
            out[row] = out[row] * f[row] if f[row] != 0 else 0.0
    elif operation == op.POWER or operation == op.SQRT:
        for row in rows:
            slope = (b[row] if operation == op.POWER else 0.5) * f[row] / a[row]
            out[row] = slope if a[row] != 0 else 0.0
    elif operation == op.EXP or operation == op.TANH:
        for row in rows:
            out[row] = f[row] if operation == op.EXP else 1 - f[row] * f[row]
    elif operation == op.SQUARE or operation == op.ABS:
        for row in rows:
            out[row] = 2 * a[row] if operation == op.SQUARE else np.copysign(1.0, a[row])
    elif operation == op.MIN or operation == op.MAX:
        for row in rows:
            out[row] = (f[row] == a[row]) != by_b
    else:
        falls = operation == op.NEGATE or (operation == op.SUBTRACT and by_b)
        slope = -1.0 if falls else np.float64(operation in (op.ADD, op.SUBTRACT))
        for row in rows:
            out[row] = slope
