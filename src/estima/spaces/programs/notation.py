"""Programs as text and as SymPy expressions."""

import keyword
import math
import operator
from typing import Any

from estima._core.extras import needing
from estima._core.floats import EXACT_LIMIT
from estima.spaces.programs import functions as op
from estima.spaces.programs.functions import BUILT_IN, Function

SUM, PRODUCT, SIGNED, POWER, ATOM = range(5)
Text = tuple[str, int]
"""Text, and how tightly it binds."""

_INFIX = {op.ADD: SUM, op.SUBTRACT: SUM, op.MULTIPLY: PRODUCT, op.DIVIDE: PRODUCT}

MULTIPLES_OF_PI = (1, 2, 3, 4, 6, 8, 16)
WITH_PI: dict[float, tuple[int, int, int]] = {
    **{math.sqrt(times * math.pi): (times, 1, 2) for times in (1, 2)},
    **{times * math.pi**power: (times, power, 1) for times in MULTIPLES_OF_PI for power in (1, 2)},
}
"""Constants that are written with π: a multiple of a power of it, and which root of that."""


def leaf_text(node: str | float) -> Text:
    """Constants keep every digit, and a name that could be misread goes in backticks."""
    if isinstance(node, str):
        plain = node.isidentifier() and not keyword.iskeyword(node) and node not in BUILT_IN
        plain &= node != "pi"
        return node if plain else f"`{node.replace('`', '``')}`", ATOM
    if abs(node) in WITH_PI:
        times, power, root = WITH_PI[abs(node)]
        text = f"{times}*" * (times > 1) + "pi" + "**2" * (power > 1)
        text, binding = (
            (f"sqrt({text})", ATOM) if root > 1 else (text, PRODUCT if times > 1 else POWER)
        )
        return (f"-{text}", min(binding, SIGNED)) if node < 0 else (text, binding)
    return repr(node).removesuffix(".0"), SIGNED if node < 0 else ATOM


def call_text(function: Function, arguments: list[Text]) -> Text:
    """Python's notation, with every bracket that the order of rounding depends on."""

    def bound(index: int, least: int) -> str:
        text, binding = arguments[index]
        return text if binding >= least else f"({text})"

    if function.operation in _INFIX:
        binding = _INFIX[function.operation]
        sign = f" {function.name} " if binding == SUM else function.name
        right = f"({arguments[1][0]})" if arguments[1][1] == SIGNED else bound(1, binding + 1)
        return bound(0, binding) + sign + right, binding
    if function.operation == op.NEGATE:
        return "-" + bound(0, POWER), SIGNED
    if function.operation == op.SQUARE:
        return bound(0, ATOM) + "**2", POWER
    if function.operation == op.POWER:
        return f"{bound(0, ATOM)}**{bound(1, ATOM)}", POWER
    name = function.name + "_" * keyword.iskeyword(function.name)
    return f"{name}({', '.join(text for text, _ in arguments)})", ATOM


def _sympy() -> Any:
    with needing("sympy", "export to SymPy needs it"):
        import sympy
    return sympy


def sympy_leaf(node: str | float) -> Any:
    if isinstance(node, str):
        return _sympy().Symbol(node)
    if abs(node) in WITH_PI:
        times, power, root = WITH_PI[abs(node)]
        return int(math.copysign(1, node)) * _sympy().root(times * _sympy().pi ** power, root)
    whole = node.is_integer() and abs(node) < EXACT_LIMIT
    return _sympy().Integer(int(node)) if whole else _sympy().Float(node)


def sympy_call(function: Function, arguments: list[Any]) -> Any:
    """A user's function becomes an undefined function of the same name."""
    sympy = _sympy()

    def choose(condition: Any, if_true: Any = 1, if_false: Any = 0) -> Any:
        return sympy.Piecewise((if_true, condition), (if_false, True))

    def true(value: Any) -> Any:
        return sympy.Ne(value, 0)

    def logical(gate: Any) -> Any:
        return lambda *values: choose(gate(*map(true, values)))

    builders = {
        op.NEGATE: operator.neg,
        op.SQUARE: lambda a: a**2,
        op.ABS: sympy.Abs,
        op.PROTECTED_LOG: lambda a: choose(true(a), sympy.log(abs(a))),
        op.ADD: operator.add,
        op.SUBTRACT: operator.sub,
        op.MULTIPLY: operator.mul,
        op.DIVIDE: operator.truediv,
        op.PROTECTED_DIVIDE: lambda a, b: choose(true(b), a / b, 1),
        op.POWER: operator.pow,
        op.MIN: sympy.Min,
        op.MAX: sympy.Max,
        op.IF: lambda a, b, c: choose(true(a), b, c),
        op.OWN: sympy.Function(function.name),
    }
    if function.operation in builders:
        return builders[function.operation](*arguments)
    if function.operation == op.NOT or function.operation >= op.AND:
        return logical(getattr(sympy, function.name.title()))(*arguments)
    return getattr(sympy, function.name)(*arguments)
