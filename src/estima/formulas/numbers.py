"""The numbers that a law may hold exactly: small fractions, and multiples of π."""

import bisect
import math
from typing import NamedTuple

from estima.spaces.programs.notation import WITH_PI

SAME = 1e-12
"""A relative difference that comes from rounding alone."""
MANY_DIGITS = 9
"""A number that needs so many digits is taken to have no short form."""
FAR_SHORTER = 4
"""Digits. A number saves so many by chance about once in ten thousand."""
NEIGHBOURS = 3
"""On each side of a constant, the simple numbers that are tried for it."""


class Simple(NamedTuple):
    value: float
    price: float
    """The nats that it takes to name it; the rarer in laws, the more."""
    above: float
    below: float
    """It is written as `above / below`."""


def _listed() -> list[Simple]:
    found = [Simple(whole, 1.0 + math.log(whole), whole, 1) for whole in range(1, 13)]
    found += [Simple(1 / whole, 1.5 + math.log(whole), 1, whole) for whole in (2, 3, 4, 6)]
    found += [Simple(value, 4.0, value, 1) for value in (0.75, 1.5, 2.5)]
    found += [Simple(thirds / 3, 5.0, thirds, 3) for thirds in (2, 4, 5)]
    for value, (times, power, _) in WITH_PI.items():
        price = 5.5 + 2 * (times not in (1, 2, 4)) + 2 * (power > 1)
        found += [Simple(value, price, value, 1), Simple(1 / value, price, 1, value)]
        found += [Simple(value / 2, price, value, 2), Simple(2 / value, price + 2, 2, value)] * (
            times == 1
        )
        if times in (1, 2, 4, 8) and power == 1:
            found += [
                Simple(value / 3, price + 3, value, 3),
                Simple(3 / value, price + 3, 3, value),
            ]
    return sorted(found)


_SIMPLE = _listed()
_VALUES = [each.value for each in _SIMPLE]


def neighbours(value: float) -> list[Simple]:
    """Those nearest to its magnitude."""
    place = bisect.bisect(_VALUES, abs(value))
    return _SIMPLE[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS]


def as_simple(value: float) -> Simple | None:
    """Its magnitude, if that is one of them."""
    place = bisect.bisect(_VALUES, abs(value) * (1 - SAME))
    return (
        _SIMPLE[place]
        if place < len(_VALUES) and _VALUES[place] <= abs(value) * (1 + SAME)
        else None
    )


def digits_of(value: float) -> int:
    """How many significant digits it takes to write it."""
    return next(
        (
            count
            for count in range(1, MANY_DIGITS)
            if abs(float(f"{value:.{count}g}") - value) <= 100 * SAME * abs(value)
        ),
        MANY_DIGITS,
    )


def is_far_shorter(value: float, other: float) -> bool:
    """Too much so for chance: then the law was made with this one, as in t/410."""
    return digits_of(value) + FAR_SHORTER <= digits_of(other)
