"""A problem whose objective is a sum of terms over given variables."""

import itertools
import math
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima._core.kernel import kernel
from estima.problems.arrays import index_array, number_array
from estima.problems.base import Problem
from estima.solvers.term_merging import LARGEST_TABLE, offsets_of
from estima.solvers.terms import Terms
from estima.spaces import Bits, Categories


@kernel
def _total(
    codes: np.ndarray,
    offsets: np.ndarray,
    variables: np.ndarray,
    strides: np.ndarray,
    wanted: np.ndarray,
    starts: np.ndarray,
    entries: np.ndarray,
    total: float,
) -> float:
    for factor in range(len(offsets) - 1):
        position = starts[factor]
        for member in range(offsets[factor], offsets[factor + 1]):
            code = np.int64(codes[variables[member]])
            position += strides[member] * code if wanted[member] < 0 else code != wanted[member]
        total += entries[position]
    return total


class SumOfTerms(Problem):
    """The sum of `terms` on a `Bits` or `Categories` space, minimised unless `maximize` is set.

    A term is a pair: its variables, counted from 0, and one of

    - a function, which gets the value of each of them as an argument;
    - a table with an axis for each of them, in the order of the choices;
    - a dict from tuples of their values to numbers. What it leaves out is 0, so it may be long.
    """

    def __init__(
        self,
        space: Bits | Categories,
        terms: Iterable[tuple[Any, Any]],
        *,
        maximize: bool = False,
        bound: float | None = None,
    ) -> None:
        if not isinstance(space, Bits | Categories) or space.shape:
            raise SettingError(
                f"a sum of terms needs a flat Bits or Categories space, not {space!r}"
            )
        if not isinstance(terms, Iterable):
            raise SettingError(f"terms must be a list of pairs, not {reprlib.repr(terms)}")
        single = Categories(space.choices if isinstance(space, Categories) else (0, 1))
        parts: list[tuple[np.ndarray, ...]] = [(np.empty(0, np.int64),) * 4]
        for number, term in enumerate(terms):
            try:
                parts.append(_conjunctions(term, space, single))
            except SettingError as error:
                raise SettingError(f"term {number}: {error}") from None
        lengths, *arrays = map(np.concatenate, zip(*parts, strict=True))
        self._terms = Terms.from_conjunctions(space.cardinalities, offsets_of(lengths), *arrays)
        args = (*self._terms.factors, self._terms.constant)
        points_are_codes = isinstance(space, Bits) or (
            space.point_dtype is not None and space.choices == tuple(range(len(space.choices)))
        )
        function = _total if points_are_codes else self._encode_and_total
        super().__init__(space, function, args, maximize=maximize, bound=bound)

    def _encode_and_total(self, x: Any, *args: Any) -> float:
        return _total(self.space.encode(x), *args)

    @cached_property
    def structure(self) -> Terms:
        terms = self._terms
        if not self.maximize:
            return terms
        factors = terms.factors._replace(entries=-terms.factors.entries)
        return replace(terms, factors=factors, constant=-terms.constant)


def _conjunctions(term: Any, space: Any, single: Categories) -> tuple[np.ndarray, ...]:
    """The lengths, variables, codes and weights of the term's entries."""
    if not isinstance(term, tuple | list) or len(term) != 2:
        raise SettingError(f"expected (variables, function or table), not {reprlib.repr(term)}")
    variables = index_array("variables", number_array("variables", term[0]), 0, space.width - 1)
    given, shape = term[1], (len(single.choices),) * len(variables)
    if isinstance(given, Mapping):
        keys = [key if isinstance(key, tuple) else (key,) for key in given]
        if any(len(key) != len(variables) for key in keys):
            raise SettingError(f"each key must be a tuple of {len(variables)} values")
        if isinstance(space, Bits):
            codes = index_array("bits", number_array("keys", keys, ndim=2), 0, 1)
        else:
            codes = np.array([[single.encode(v)[0] for v in key] for key in keys], np.int64)
        weights = number_array("its values", list(given.values()))
    else:
        if math.prod(shape) > LARGEST_TABLE:
            raise SettingError(
                f"its {len(shape)} variables need a table of more than {LARGEST_TABLE:,} entries; "
                "split it, or give its non-zero entries as a dict"
            )
        if callable(given):
            points = itertools.product(single.choices, repeat=len(shape))
            table = number_array("its values", [given(*point) for point in points]).reshape(shape)
        else:
            table = number_array("its table", given, ndim=len(shape))
        if table.shape != shape:
            raise SettingError(f"its table must have the shape {shape}, not {table.shape}")
        codes, weights = np.argwhere(table), table[table != 0]
    count = len(weights)
    return np.full(count, len(variables)), np.tile(variables, count), codes.ravel(), weights
