"""Shorter ways to write a formula."""

from collections.abc import Callable

import numpy as np

from estima.spaces.programs import functions as op
from estima.spaces.programs.functions import Function
from estima.spaces.programs.program import Program

Nodes = list[tuple[int, float]]
"""Operations and values in prefix order."""

ZERO, ONE = [(op.CONSTANT, 0.0)], [(op.CONSTANT, 1.0)]


def program_of(nodes: Nodes, names: tuple[str, ...] = ()) -> Program:
    operations, values = zip(*nodes, strict=True)
    return Program(operations, values, names)


def simplified(program: Program) -> Program:
    """Fold constants, drop zeros and ones, and turn added negatives into subtractions."""

    def leaf(node: str | float) -> Nodes:
        named = isinstance(node, str)
        return [(op.VARIABLE, program.names.index(node))] if named else _constant(float(node))

    def call(function: Function, arguments: list[Nodes]) -> Nodes:
        return _apply(function.operation, *arguments)

    return program_of(program.fold(leaf, call), program.names)


def rounded(program: Program, close_enough: Callable[[Program], bool]) -> Program:
    """Give each constant the fewest digits that `close_enough` accepts, or make it 0."""
    program = Program(program.operations, program.values, program.names)
    for node in np.flatnonzero(program.operations == op.CONSTANT):
        value = program.values[node]
        shorter = [0.0] + [float(f"{value:.{digits}g}") for digits in range(1, 18)]
        for program.values[node] in dict.fromkeys(shorter):
            if close_enough(program):
                break
    return program


def _constant(value: float) -> Nodes:
    return [(op.CONSTANT, value + 0.0)]


def _apply(operation: int, a: Nodes, b: Nodes | None = None) -> Nodes:
    whole = [(operation, 0.0), *a, *(b or [])]
    if all(each != op.VARIABLE for each, _ in whole):
        return _constant(program_of(whole)())
    if b is None:
        return whole
    if operation in (op.ADD, op.SUBTRACT):
        if b == ZERO or (a == ZERO and operation == op.ADD):
            return a if b == ZERO else b
        if positive := _without_minus(b):
            return _apply(op.ADD + op.SUBTRACT - operation, a, positive)
        if operation == op.ADD and (positive := _without_minus(a)):
            return _apply(op.SUBTRACT, b, positive)
    if operation in (op.MULTIPLY, op.DIVIDE):
        if b == ONE or a == ZERO:
            return a
        if operation == op.MULTIPLY and (a == ONE or b == ZERO):
            return b
        if operation == op.MULTIPLY and len(b) == 1 and b[0][0] == op.CONSTANT:
            return _apply(operation, b, a)
        if operation == op.MULTIPLY and b[0][0] in (op.MULTIPLY, op.DIVIDE):
            # a*(c*d) reads better as a*c*d, and two constants may then meet.
            split = _end_of_first(b)
            return _apply(b[0][0], _apply(operation, a, b[1:split]), b[split:])
    if a == b and operation in (op.SUBTRACT, op.DIVIDE):
        return ZERO if operation == op.SUBTRACT else ONE
    return whole


def _end_of_first(nodes: Nodes) -> int:
    end, unfilled = 1, 1
    while unfilled:
        function = op.BY_OPERATION.get(nodes[end][0])
        end, unfilled = end + 1, unfilled - 1 + (function.arity if function else 0)
    return end


def _without_minus(nodes: Nodes) -> Nodes | None:
    """The negation of a negative constant, or of a product that starts with one."""
    operation, value = nodes[0]
    if operation == op.CONSTANT and value < 0:
        return _constant(-value)
    if operation in (op.MULTIPLY, op.DIVIDE):
        split = _end_of_first(nodes)
        if positive := _without_minus(nodes[1:split]):
            return _apply(operation, positive, nodes[split:])
    return None
