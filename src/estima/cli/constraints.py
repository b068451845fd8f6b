"""Constraints written as arithmetic. The text is parsed, and never run as code."""

import ast
import decimal
import itertools
import math
import operator
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.cli.naming import flattened
from estima.spaces import Space

Term = Callable[[Mapping[str, Any]], Any]

DIGITS = decimal.Context(prec=100, traps=[])
"""Arithmetic is on the decimals that the program is given, so that 0.1 + 0.2 is 0.3."""
ROUNDING = 1e-60
"""Where even those digits do not suffice, as for 1 / 3 * 3, a smaller gap is none."""
TOUCHING = 1e-9
"""The amount by which equal sides break < and >."""
IDLE = -1.0
"""The amount of a constraint on a branch that is not taken."""


def _decimal(number: float) -> Decimal:
    return Decimal(repr(float(number)) if isinstance(number, float) else int(number))


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    if exponent == exponent.to_integral_value():
        return base**exponent if exponent else Decimal(1)
    with np.errstate(all="ignore"):  # a decimal root would take a hundred times as long
        return _decimal(np.float64(base) ** float(exponent))


_decimals = np.frompyfunc(_decimal, 1, 1)

ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: np.frompyfunc(_power, 2, 1),
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "abs": abs,
    "min": lambda values: np.ravel(values).min(),
    "max": lambda values: np.ravel(values).max(),
}
EXCESS: dict[type, Callable[[float], float]] = {  # of left minus right; at most 0 where it holds
    ast.LtE: operator.pos,
    ast.GtE: operator.neg,
    ast.Eq: abs,
    ast.Lt: lambda gap: gap or TOUCHING,
    ast.Gt: lambda gap: -gap or TOUCHING,
}


class Constraint:
    def __init__(self, text: str, spaces: Mapping[str, Space]) -> None:
        self.text, self._spaces = text, spaces
        self._names: set[str] = set()
        try:
            tree = ast.parse(text.strip(), mode="eval").body
            if not isinstance(tree, ast.Compare) or any(type(op) not in EXCESS for op in tree.ops):
                raise SettingError("it must compare with <=, >=, <, > or ==")
            self._sides = [self._term(side) for side in (tree.left, *tree.comparators)]
            self._excesses = [EXCESS[type(op)] for op in tree.ops]
            rng = np.random.default_rng(0)  # a trial finds wrong indices and lengths
            trial = {
                name: spaces[name].decode(spaces[name].sample(1, rng)[0]) for name in self._names
            }
            self._count = len(self(trial))
        except SyntaxError:
            raise SettingError(f"constraint {text!r}: write it as in 'a + 2 * b <= 10'") from None
        except (ValueError, IndexError, OverflowError) as error:
            raise SettingError(f"constraint {text!r}: {error}") from None

    def __call__(self, point: Mapping[str, Any]) -> list[float]:
        """An amount for each comparison and element: above 0 where it is broken, else its slack."""
        values = flattened(point)
        if not self._names <= values.keys():
            return [IDLE] * self._count
        with decimal.localcontext(DIGITS) as context:
            numbers = {name: _decimals(values[name]) for name in self._names}
            sides = [side(numbers) for side in self._sides]
            gaps = [left - right for left, right in itertools.pairwise(sides)]
        least = ROUNDING if context.flags[decimal.Inexact] else 0.0
        return [
            math.inf if math.isnan(gap) else excess(gap if abs(gap) > least else 0.0)
            for excess, each in zip(self._excesses, gaps, strict=True)
            for gap in map(float, np.ravel(each))
        ]

    def _term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value=int() | float() as value):
                number = _decimal(value)
                return lambda _: number
            case ast.Name() | ast.Attribute():
                name = self._variable(ast.unparse(node))
                return operator.itemgetter(name)
            case ast.Subscript(value=array, slice=ast.Constant(value=int() as index)):
                return self._apply(lambda values: np.asarray(values)[index], array)
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in ARITHMETIC:
                return self._apply(ARITHMETIC[type(sign)], left, right)
            case ast.UnaryOp(op=unary, operand=operand) if type(unary) in ARITHMETIC:
                return self._apply(ARITHMETIC[type(unary)], operand)
            case ast.Call(func=ast.Name(id=name), args=[only], keywords=[]) if name in FUNCTIONS:
                return self._apply(FUNCTIONS[name], only)
        raise SettingError(
            f"{ast.unparse(node)} is not allowed; use numbers, variables, x[0], + - * / **, "
            f"and {', '.join(FUNCTIONS)} of one argument"
        )

    def _apply(self, function: Callable[..., Any], *nodes: ast.expr) -> Term:
        terms = [self._term(node) for node in nodes]
        return lambda point: function(*(term(point) for term in terms))

    def _variable(self, name: str) -> str:
        space = self._spaces.get(name)
        if space is None or any(isinstance(each, str) for each in getattr(space, "choices", ())):
            raise SettingError(f"{name!r} is not a variable whose values are numbers")
        self._names.add(name)
        return name
