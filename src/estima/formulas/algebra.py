"""Formulas in a normal form, in which like terms and powers are collected.

A sum is a sorted tuple of (product, coefficient). A product is a sorted tuple of (atom, exponent).
An atom is (VARIABLE, column), (GROUP, a sum in brackets), or an operation with its arguments.
No constant in this form repeats the work of another, so each can have a standard error.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from estima.formulas.numbers import SAME, as_simple, is_far_shorter
from estima.spaces.programs import functions as op
from estima.spaces.programs.functions import Function
from estima.spaces.programs.program import Program

Atom = tuple[Any, ...]
Product = tuple[tuple[Atom, float], ...]
Sum = tuple[tuple[Product, float], ...]

GROUP = op.VARIABLE + 0.5
"""It sorts between variables and functions, which is where people write brackets."""
LARGEST_SHIFT = 100
"""A greater constant in an exponential stays inside, since its factor would be absurd."""


def number(value: float) -> Sum:
    return (((), value),) if value else ()


def constant_of(total: Sum) -> float:
    return total[0][1] if total and not total[0][0] else 0.0


def is_number(total: Sum) -> bool:
    return not any(product for product, _ in total)


def columns_of(atom: Atom) -> set[int]:
    if atom[0] == op.VARIABLE:
        return {atom[1]}
    inner = (each for total in atom[1:] for product, _ in total for each, _ in product)
    return set().union(*map(columns_of, inner))


def add(*totals: Sum) -> Sum:
    return _collected(term for total in totals for term in total)


def scaled(total: Sum, factor: float) -> Sum:
    return tuple((product, value * factor) for product, value in total if value * factor)


def _collected(pairs: Iterable[tuple[Any, float]]) -> Any:
    """Equal keys with their numbers added, less those that cancel."""
    sums: dict[Any, float] = {}
    for key, value in pairs:
        total = sums.get(key, 0.0) + value
        sums[key] = 0.0 if abs(total) <= SAME * abs(value) < math.inf else total
    return tuple(sorted((key, value) for key, value in sums.items() if value))


def _alone(atom: Atom, value: float = 1.0, exponent: float = 1.0) -> Sum:
    return ((((atom, exponent),), value),)


class Algebra:
    """It may use that some columns are never negative, and exchange sine and cosine if allowed."""

    def __init__(self, positive: np.ndarray, operations: list[int]) -> None:
        self._positive, self._both_waves = positive, {op.SIN, op.COS} <= set(operations)
        self.has_exp = op.EXP in operations

    def read(self, program: Program) -> Sum:
        def leaf(node: str | float) -> Sum:
            named = isinstance(node, str)
            return (
                _alone((op.VARIABLE, program.names.index(node))) if named else number(float(node))
            )

        def call(function: Function, arguments: list[Sum]) -> Sum:
            return self.call(function.operation, *arguments)

        return program.fold(leaf, call)

    def rebuilt(self, total: Sum, rule: Callable[[Sum], Sum]) -> Sum:
        """With the rule applied to every sum in it, from the inside out."""
        terms = []
        for product, value in total:
            term = number(value)
            for (kind, *inner), exponent in product:
                if kind == op.VARIABLE:
                    base = _alone((kind, *inner))
                else:
                    arguments = [self.rebuilt(each, rule) for each in inner]
                    base = arguments[0] if kind == GROUP else self.call(kind, *arguments)
                term = self.times(term, self.power(base, exponent))
            terms.append(term)
        return rule(add(*terms))

    def call(self, operation: int, *arguments: Sum) -> Sum:
        a, b = arguments[0], arguments[-1]
        if all(map(is_number, arguments)):
            values = [0, *map(constant_of, arguments)]
            return number(Program([operation, *[op.CONSTANT] * len(arguments)], values, ())())
        rules: dict[int, Callable[[], Sum]] = {
            op.NEGATE: lambda: scaled(a, -1),
            op.ADD: lambda: add(a, b),
            op.SUBTRACT: lambda: add(a, scaled(b, -1)),
            op.MULTIPLY: lambda: self.times(a, b),
            op.DIVIDE: lambda: self.times(a, self.power(b, -1)),
            op.SQUARE: lambda: self.power(a, 2),
            op.SQRT: lambda: self.power(a, 0.5),
            op.EXP: lambda: self._term(1.0, [((op.EXP, a), 1.0)]),
            op.LOG: lambda: self._logarithm(a),
        }
        if operation in rules:
            return rules[operation]()
        if (
            operation == op.ABS
            and len(a) == 1
            and all(self._is_positive(*pair) for pair in a[0][0])
        ):
            return scaled(a, math.copysign(1, a[0][1]))
        if operation == op.POWER and is_number(b):
            return self.power(a, constant_of(b))
        if operation in (op.SIN, op.COS, op.TANH):
            sign = math.copysign(1, max(value for product, value in a if product))
            if operation == op.TANH:
                return _alone((operation, scaled(a, sign)), sign)
            return scaled(
                self._wave(operation, scaled(a, sign)), sign if operation == op.SIN else 1
            )
        return _alone((operation, *arguments))

    def times(self, a: Sum, b: Sum) -> Sum:
        if is_number(a) or is_number(b):
            total, factor = (b, constant_of(a)) if is_number(a) else (a, constant_of(b))
            return (
                self._term(total[0][1] * factor, total[0][0])
                if len(total) == 1
                else scaled(total, factor)
            )
        (first, one), (second, other) = _as_product(a, True), _as_product(b, True)
        return self._term(one * other, [*first, *second])

    def power(self, base: Sum, exponent: float) -> Sum:
        if is_number(base) or not exponent:
            return number(float(np.float64(constant_of(base)) ** exponent))
        if exponent == 1:
            return base
        whole = exponent == round(exponent)
        product, value = _as_product(base, whole)
        if not whole and not self._splits(product, value):
            product, value = (((GROUP, scaled(base, 1 / abs(value))), 1.0),), abs(value)
        powers = [(atom, own * exponent) for atom, own in product]
        return self._term(float(np.float64(value) ** exponent), powers)

    def _is_positive(self, atom: Atom, exponent: float) -> bool:
        known = atom[0] == op.VARIABLE and self._positive[atom[1]]
        return known or atom[0] in (op.EXP, op.ABS) or exponent != round(exponent)

    def _splits(self, product: Product, value: float) -> bool:
        """Whether a root of the product is the product of the roots."""
        unknown = [exponent for atom, exponent in product if not self._is_positive(atom, exponent)]
        return value > 0 and unknown in ([], [1], [-1])

    def _term(self, value: float, powers: Iterable[tuple[Atom, float]]) -> Sum:
        """A product with all of its exponentials in one."""
        listed = list(powers)
        inner = add(*(scaled(atom[1], exponent) for atom, exponent in listed if atom[0] == op.EXP))
        listed = [pair for pair in listed if pair[0][0] != op.EXP]
        if not value:
            return ()
        if shift := constant_of(inner):
            inner, shift = inner[1:], shift + math.log(abs(value))
            inside = abs(shift) > LARGEST_SHIFT and bool(inner)
            value = math.copysign(1.0 if inside else float(np.exp(shift)), value)
            inner = add(inner, number(shift * inside))
        logs = [
            term
            for term in inner
            if len(term[0]) == 1 and (term[0][0][0][0], term[0][0][1]) == (op.LOG, 1)
        ]
        if inner := tuple(term for term in inner if term not in logs):
            listed.append(((op.EXP, inner), 1.0))
        product = _collected(listed)
        bracket = len(product) == 1 and (product[0][0][0], product[0][1]) == (GROUP, 1)
        total = scaled(product[0][0][1], value) if bracket else ((product, value),)
        for (((_, argument), _),), exponent in logs:
            total = self.times(total, self.power(argument, exponent))
        return total

    def _logarithm(self, argument: Sum) -> Sum:
        product, value = _as_product(argument, False)
        shift, (atom, exponent) = number(math.log(abs(value))), product[0]
        if len(product) == 1 and value > 0 and atom[0] == op.EXP:
            return add(shift, atom[1])
        if len(product) == 1 and exponent != 1 and self._splits(product, value):
            return add(shift, scaled(self._logarithm(self._term(1.0, [(atom, 1.0)])), exponent))
        if as_simple(value):
            return _alone((op.LOG, argument))
        return add(shift, _alone((op.LOG, scaled(argument, 1 / abs(value)))))

    def _wave(self, operation: int, angle: Sum) -> Sum:
        """With the phase as small as it can be made."""
        phase, step = constant_of(angle), 1 if self._both_waves else 2
        quarters = step * round(phase / (math.pi / 2) / step) if math.isfinite(phase) else 0
        for other in (quarters - step, quarters + step):
            if is_far_shorter(phase - other * math.pi / 2, phase - quarters * math.pi / 2):
                quarters = other
        turned = (operation - op.SIN + quarters) % 4
        angle = add(angle, number(-quarters * math.pi / 2))
        return _alone((op.SIN + turned % 2, angle), -1.0 if turned > 1 else 1.0)


def _as_product(total: Sum, signed: bool) -> tuple[Product, float]:
    """A sum goes in brackets, divided by the coefficient that leaves it simplest."""
    if len(total) == 1:
        return total[0]

    def untidiness(pivot: float) -> tuple[int, float]:
        simple, outer = [as_simple(value / pivot) for _, value in total], as_simple(pivot)
        prices = sum(each.price for each in simple if each)
        prices += (outer.price if outer else 0) * all(simple)
        return simple.count(None), round(prices, 6)

    # People write x + 3, but 1 + 3*x**2 and 1 + 3*exp(x).
    plain = [term for term in total if len(term[0]) == 1 and term[0][0][0][0] == op.VARIABLE]
    plain = plain if len(total) == 2 else []
    pivots = [value if signed else abs(value) for _, value in (*plain, *total)]
    pivot = min([*pivots, 1.0], key=untidiness)
    return (((GROUP, scaled(total, 1 / pivot)), 1.0),), pivot
