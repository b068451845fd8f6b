"""From the normal form to a program that reads as a person would write it."""

import functools
import math
from collections import defaultdict

from estima.formulas.algebra import GROUP, Atom, Product, Sum, scaled
from estima.formulas.numbers import as_simple, is_far_shorter
from estima.spaces.programs import functions as op
from estima.spaces.programs.program import Program

Nodes = list[tuple[int, float]]
"""Operations and values in prefix order."""


def written(total: Sum, names: tuple[str, ...]) -> Program:
    operations, values = zip(*_sum(total), strict=True)
    return Program(operations, values, names)


def _node(operation: int, *arguments: Nodes) -> Nodes:
    return [(operation, 0.0), *(node for argument in arguments for node in argument)]


def _constant(value: float) -> Nodes:
    return [(op.CONSTANT, float(value))]


def _sum(total: Sum) -> Nodes:
    """Positive terms first, high powers before low ones, and the constant last unless it is 1."""

    def order(term: tuple[Product, float]) -> tuple[bool, float]:
        product, value = term
        degree = sum(exponent for atom, exponent in product if atom[0] == op.VARIABLE)
        one = value == 1 and len(total) == 2
        return value < 0, -degree if product else -math.inf if one else math.inf

    terms = _with_shared_coefficients(_with_a_midpoint(total))
    if all(value < 0 for _, value in terms):
        terms = [_without_a_minus(*term) for term in terms]
    terms.sort(key=order)
    nodes = _term(*terms[0]) if terms else _constant(0)
    for product, value in terms[1:]:
        nodes = _node(op.SUBTRACT if value < 0 else op.ADD, nodes, _term(product, abs(value)))
    return nodes


def _with_a_midpoint(total: Sum) -> Sum:
    """1 + 221*exp(-0.45*t) becomes 1 + exp(-0.45*(t - 12))."""
    match total:
        case (((), 1 | -1), ((((op.EXP, ((column, rate),)), 1),), value)) if not as_simple(value):
            if [(atom[0], power) for atom, power in column] == [(op.VARIABLE, 1)]:
                shifted = (GROUP, (((), math.log(abs(value)) / rate), (column, 1.0)))
                exponential = (op.EXP, ((((shifted, 1.0),), rate),))
                return total[0], (((exponential, 1.0),), math.copysign(1, value))
    return total


def _with_shared_coefficients(total: Sum) -> list[tuple[Product, float]]:
    """3*x + 3*y becomes 3*(x + y)."""
    sharing = defaultdict(list)
    for product, value in total:
        sharing[f"{abs(value):.12g}"].append((product, value))
    terms = []
    for size, alike in sharing.items():
        if len(alike) == 1 or size == "1":
            terms += alike
        else:
            value = max(value for _, value in alike)
            terms.append(((((GROUP, scaled(tuple(alike), 1 / value)), 1.0),), value))
    return terms


def _term(product: Product, value: float) -> Nodes:
    simple = as_simple(value)
    top, bottom = (simple.above, simple.below) if simple else (abs(value), 1)
    if product and not simple and is_far_shorter(1 / top, top):
        top, bottom = 1, 1 / top
    if not product and bottom in (2, 4) and top == 1:
        top, bottom = top / bottom, 1
    above, below = _factors(product)
    if top != 1 or not above:
        above.insert(0, _constant(math.copysign(top, value)))
    elif value < 0:
        above[0] = _node(op.NEGATE, above[0])
    below = below if bottom == 1 else [_constant(bottom), *below]
    return _node(op.DIVIDE, _product(above), _product(below)) if below else _product(above)


def _without_a_minus(product: Product, value: float) -> tuple[Product, float]:
    for place, (atom, exponent) in enumerate(product):
        if exponent % 2 == 1 and (opposite := _opposite(atom)):
            return (*product[:place], (opposite, exponent), *product[place + 1 :]), -value
    return product, value


def _opposite(atom: Atom) -> Atom | None:
    """Minus the atom, where that needs no sign: b - a for a - b, and log(b/a) for log(a/b)."""
    kind, inner = atom[:2]
    if kind in (GROUP, op.SIN, op.TANH) and min(value for product, value in inner if product) < 0:
        return kind, scaled(inner, -1)
    if kind == op.LOG and len(inner) == 1 and min(power for _, power in inner[0][0]) < 0:
        ((product, value),) = inner
        return kind, ((tuple((each, -power) for each, power in product), 1 / value),)
    return None


def _factors(product: Product) -> tuple[list[Nodes], list[Nodes]]:
    """Those above and below the line. Atoms with the same fractional power share it."""
    above: list[Nodes] = []
    below: list[Nodes] = []
    sharing = defaultdict(list)
    for atom, exponent in product:
        size = simple.value if (simple := as_simple(exponent)) else abs(exponent)
        sharing[atom if size == round(size) else None, size].append((atom, exponent))
    for (_, size), alike in sharing.items():
        sign = math.copysign(1, max(exponent for _, exponent in alike))
        units = tuple((atom, sign * math.copysign(1, exponent)) for atom, exponent in alike)
        base = _atom(alike[0][0]) if len(alike) == 1 else _term(units, 1.0)
        (above if sign > 0 else below).append(_power(base, size))
    return above, below


def _power(base: Nodes, exponent: float) -> Nodes:
    if exponent in (2, 0.5):
        return _node(op.SQUARE if exponent == 2 else op.SQRT, base)
    return base if exponent == 1 else _node(op.POWER, base, _term((), exponent))


def _product(factors: list[Nodes]) -> Nodes:
    return functools.reduce(functools.partial(_node, op.MULTIPLY), factors)


def _atom(atom: Atom) -> Nodes:
    kind, *inner = atom
    if kind == op.VARIABLE:
        return [(op.VARIABLE, inner[0])]
    return _sum(inner[0]) if kind == GROUP else _node(kind, *map(_sum, inner))
