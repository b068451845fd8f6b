"""Other ways to write a sum, any of which may be shorter or need fewer constants."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from estima.formulas.algebra import GROUP, Algebra, Atom, Product, Sum, add, number, scaled
from estima.spaces.programs import functions as op

MOST_EXPANDED = 16
"""A bracket stays closed where opening it would give more terms than this."""
BRACKET_PRICE, FRACTION_PRICE = 0.3, 6.0
NEARLY_EQUAL = 0.05
"""Coefficients or exponents that differ by less than this share are tried as one."""


def equivalents(algebra: Algebra, total: Sum) -> list[Sum]:
    def by(rule: Callable[[Algebra, Sum], Sum], start: Sum) -> Sum:
        return algebra.rebuilt(start, partial(rule, algebra))

    expanded = by(_expanded, total)
    forms = [by(rule, start) for rule in (_factored, _completed) for start in (expanded, total)]
    forms += [by(partial(_as_logistic, sign=sign), expanded) for sign in (1, -1) * algebra.has_exp]
    return [*forms, expanded, by(_over_one_denominator, total)]


def tied(algebra: Algebra, total: Sum) -> Sum:
    return algebra.rebuilt(total, partial(_tied, algebra))


def pruned(algebra: Algebra, total: Sum) -> Iterator[Sum]:
    """Without one term of one of its sums, in every way."""
    seen: list[Sum] = []

    def listing(each: Sum) -> Sum:
        seen.append(each)
        return each

    algebra.rebuilt(total, listing)
    for longer in dict.fromkeys(seen):
        for place in range(len(longer) if len(longer) > 1 else 0):
            shorter = {longer: longer[:place] + longer[place + 1 :]}
            yield algebra.rebuilt(total, lambda each, to=shorter: to.get(each, each))  # type: ignore[misc]


def awkwardness(total: Sum, in_a_divisor: bool = False) -> float:
    """In nats, to settle ties: brackets, and most of all fractions within fractions."""
    price = 0.0
    for (kind, *inner), exponent in (pair for product, _ in total for pair in product):
        price += BRACKET_PRICE * (kind == GROUP) + FRACTION_PRICE * (in_a_divisor and exponent < 0)
        if kind != op.VARIABLE:
            price += sum(awkwardness(each, kind == GROUP and exponent == -1) for each in inner)
    return price


def _without(algebra: Algebra, product: Product, value: float, atom: Atom, exponent: float) -> Sum:
    return algebra.times(((product, value),), ((((atom, -exponent),), 1.0),))


def _expanded(algebra: Algebra, total: Sum) -> Sum:
    terms = []
    for product, value in total:
        parts = [number(value)]
        for atom, exponent in product:
            opens = atom[0] == GROUP and exponent in (1, 2)
            opens = opens and len(parts) * len(atom[1]) ** exponent <= MOST_EXPANDED
            for factor in [atom[1]] * int(exponent) if opens else [((((atom, exponent),), 1.0),)]:
                parts = [algebra.times(part, (term,)) for part in parts for term in factor]
        terms += parts
    return add(*terms)


def _factored(algebra: Algebra, total: Sum) -> Sum:
    """Take out the power that most terms share, and go on inside and outside the brackets."""
    holders: dict[tuple[Atom, bool], dict[Product, float]] = defaultdict(dict)
    for product, _ in total:
        for atom, exponent in product:
            holders[atom, exponent > 0][product] = exponent
    (atom, _), sharing = max(
        holders.items(), key=lambda pair: len(pair[1]), default=(((), True), {})
    )
    if len(sharing) < 2:
        return total
    least = min(sharing.values(), key=abs)
    inner = add(*(_without(algebra, *term, atom, least) for term in total if term[0] in sharing))
    rest = tuple(term for term in total if term[0] not in sharing)
    common = algebra.times(((((atom, least),), 1.0),), _factored(algebra, inner))
    return add(common, _factored(algebra, rest))


def _completed(algebra: Algebra, total: Sum) -> Sum:
    """a*u**2 + b*u becomes a square and a constant, which shows where a peak is."""
    for (linear, b), (square, a) in itertools.permutations(total, 2):
        plain = len(linear) == 1 and linear[0][0][0] in (op.VARIABLE, op.LOG)
        if plain and square == tuple((atom, 2 * exponent) for atom, exponent in linear):
            centre = b / (2 * a)
            done = scaled(algebra.power(add(((linear, 1.0),), number(centre)), 2), a)
            rest = tuple(term for term in total if term[0] not in (linear, square))
            return add(done, number(-a * centre * centre), _completed(algebra, rest))
    return total


def _over_one_denominator(algebra: Algebra, total: Sum) -> Sum:
    """So that 1/(1/s + k) becomes s/(1 + k*s), and a - b/(s + k) becomes (a*s + c)/(s + k)."""
    below = {atom: exponent for product, _ in total for atom, exponent in product if exponent < 0}
    if len(total) < 2 or not below:
        return total
    divisor: Sum = ((tuple(sorted(below.items())), 1.0),)
    above = add(*(algebra.times((term,), algebra.power(divisor, -1)) for term in total))
    return algebra.times(_expanded(algebra, above), divisor)


def _as_logistic(algebra: Algebra, total: Sum, sign: int) -> Sum:
    """tanh(u) is 2/(1 + exp(-2*u)) - 1, and also minus that for -u."""
    terms: list[Sum] = []
    for product, value in total:
        atom = next((atom for atom, power in product if (atom[0], power) == (op.TANH, 1)), None)
        if atom is None:
            terms.append(((product, value),))
            continue
        below = add(number(1), algebra.call(op.EXP, scaled(atom[1], -2 * sign)))
        rest = _without(algebra, product, sign * value, atom, 1)
        terms += [algebra.call(op.DIVIDE, scaled(rest, 2), below), scaled(rest, -1)]
    return add(*terms)


def _tied(algebra: Algebra, total: Sum) -> Sum:
    """Make nearly equal numbers equal, and a difference of logarithms the logarithm of a ratio."""
    seen: list[float] = []

    def tie(value: float) -> float:
        near = [each for each in seen if abs(abs(value) - each) < NEARLY_EQUAL * each]
        seen.append(near[0] if near else abs(value))
        return math.copysign(seen[-1], value)

    total = tuple((product, tie(value)) for product, value in total)
    seen.clear()
    total = add(
        *(
            ((tuple((atom, tie(power)) for atom, power in product), value),)
            for product, value in total
        )
    )
    logs = [
        term for term in total if [(atom[0], power) for atom, power in term[0]] == [(op.LOG, 1)]
    ]
    for (above, value), (below, other) in itertools.permutations(logs, 2):
        if value == -other > 0:
            ratio = algebra.call(op.DIVIDE, above[0][0][1], below[0][0][1])
            rest = tuple(term for term in total if term[0] not in (above, below))
            return add(rest, scaled(algebra.call(op.LOG, ratio), value))
    return total
