"""A function of categorical variables that is a sum of terms over a few of them each."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima.models.structure import Link, strongest_first
from estima.solvers.term_merging import Conjunctions, merge, offsets_of, tidy


class Factors(NamedTuple):
    """Factor f has the members `offsets[f]:offsets[f + 1]` and entries from `starts[f]` on.

    Each member moves the position of the entry that counts. In a table `wanted` is −1, and it
    moves by stride × code. In a lone conjunction it moves by 1 unless the code is `wanted`, and
    only the first entry is not 0: so k variables need k + 1 entries.
    """

    offsets: np.ndarray
    variables: np.ndarray
    strides: np.ndarray
    wanted: np.ndarray
    starts: np.ndarray
    entries: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Terms:
    """`constant` plus one entry of each factor. Call it with a row for the value."""

    cardinalities: np.ndarray
    factors: Factors
    constant: float
    hard: int = 0
    """The last so many factors are constraints: one that is not 0 outweighs all the others."""

    @classmethod
    def from_conjunctions(
        cls,
        cardinalities: ArrayLike,
        offsets: ArrayLike,
        variables: ArrayLike,
        values: ArrayLike,
        weights: ArrayLike,
    ) -> Self:
        """Term t adds `weights[t]` if `row[variables[j]] == values[j]` for all of its j.

        Those are `offsets[t]:offsets[t + 1]`. Terms are merged into tables where that is small.
        """
        counts, offsets, variables, values = (
            np.array(array, np.int64) for array in (cardinalities, offsets, variables, values)
        )
        terms = Conjunctions(offsets, variables, values, np.array(weights, np.float64))
        _check(counts, terms)
        terms, constant = tidy(counts, terms)
        return cls(counts, Factors(*merge(counts, terms)), constant)

    @classmethod
    def from_pairs(cls, n: int, pairs: np.ndarray, tables: np.ndarray) -> Self:
        """On n bits. Each pair has a table of its values at 00, 01, 10 and 11."""
        first, second = pairs.T.astype(np.int64)
        keys = np.minimum(first, second) * n + np.maximum(first, second)
        if (first > second).any() or (np.diff(keys) <= 0).any():
            tables = np.where((first > second)[:, None], tables[:, [0, 2, 1, 3]], tables)
            keys, places = np.unique(keys, return_inverse=True)
            tables = np.column_stack([np.bincount(places, each, len(keys)) for each in tables.T])
        used = tables.any(axis=1)
        scopes, tables = np.column_stack(np.divmod(keys[used], n)), tables[used]
        two = scopes[:, 0] < scopes[:, 1]  # a bit paired with itself has only two values
        members, kept = (
            np.c_[np.ones_like(two), two],
            np.c_[np.ones_like(two), two, two, np.ones_like(two)],
        )
        strides = np.c_[1 + two, np.ones(len(two), np.int64)][members]
        starts, wanted = offsets_of(2 + 2 * two), np.full(len(strides), -1)
        factors = Factors(
            offsets_of(1 + two),
            scopes[members],
            strides,
            wanted,
            starts,
            tables[kept].astype(float),
        )
        return cls(np.full(n, 2), factors, 0.0)

    def with_constraints(self, others: Self) -> Self:
        """The sum with terms that are hard."""
        mine, theirs = self.factors, others.factors
        theirs = theirs._replace(
            offsets=theirs.offsets[1:] + mine.offsets[-1],
            starts=theirs.starts[1:] + mine.starts[-1],
        )
        factors = Factors(*map(np.append, mine, theirs, strict=True))
        return replace(
            self, factors=factors, constant=self.constant + others.constant, hard=len(others)
        )

    def as_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For bits in factors of one or two: the pairs, what both add, and what each adds alone."""
        offsets, variables, strides, wanted, starts, entries = self.factors
        two, first, second = np.diff(offsets) == 2, offsets[:-1], offsets[1:] - 1
        moves = [np.where(wanted < 0, strides * code, wanted != code) for code in (0, 1)]
        neither, one, other, both = (
            entries[starts[:-1] + moves[a][first] + two * moves[b][second]]
            for b in (0, 1)
            for a in (0, 1)
        )
        ends = np.array([variables[first], variables[second]])
        linear = np.bincount(
            ends.ravel(), np.append(one - neither, other - neither), len(self.cardinalities)
        )
        return ends[:, two], (both - one - other + neither)[two], linear.astype(float)

    def __len__(self) -> int:
        return len(self.factors.offsets) - 1

    def __repr__(self) -> str:
        return f"Terms({len(self):,} factors over {len(self.cardinalities):,} variables)"

    def __call__(self, row: np.ndarray) -> float:
        return self.constant + float(self.factors.entries[self.positions(row)].sum())

    def positions(self, row: np.ndarray) -> np.ndarray:
        """Where each factor's entry for `row` is."""
        offsets, variables, strides, wanted, starts, _ = self.factors
        codes = np.asarray(row)[variables]
        moves = np.where(wanted < 0, strides * codes, codes != wanted)
        return starts[:-1] + np.add.reduceat(moves, offsets[:-1])

    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each factor's lowest and highest entry."""
        starts, entries = self.factors.starts[:-1], self.factors.entries
        return np.minimum.reduceat(entries, starts), np.maximum.reduceat(entries, starts)

    def scope(self, factor: int) -> list[int]:
        """The factor's variables, in rising order."""
        offsets = self.factors.offsets
        return self.factors.variables[offsets[factor] : offsets[factor + 1]].tolist()

    def table(self, factor: int) -> np.ndarray:
        """The factor's values, flat, with its last variable changing fastest."""
        offsets, variables, _, wanted, starts, entries = self.factors
        if wanted[offsets[factor]] < 0:
            return entries[starts[factor] : starts[factor + 1]]
        members = slice(offsets[factor], offsets[factor + 1])
        table = np.zeros(self.cardinalities[variables[members]])
        table[tuple(wanted[members])] = entries[starts[factor]]
        return table.ravel()

    def structure(self) -> list[Link]:
        """The groups of variables that share a factor. A strength is the range of its values."""
        lowest, highest = self.extremes()
        strengths: dict[tuple[int, ...], float] = {}
        for factor, spread in enumerate((highest - lowest).tolist()):
            if spread and len(scope := tuple(self.scope(factor))) > 1:
                strengths[scope] = strengths.get(scope, 0.0) + spread
        return strongest_first(Link(*item) for item in strengths.items())

    def memberships(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Offsets by variable into the members that it is, and the factors of those."""
        offsets, variables = self.factors[:2]
        members = np.argsort(variables, kind="stable")
        owners = np.repeat(np.arange(len(self)), np.diff(offsets))[members]
        degrees = np.bincount(variables, minlength=len(self.cardinalities))
        return offsets_of(degrees), members, owners


def _check(counts: np.ndarray, terms: Conjunctions) -> None:
    """Kernels do not check their indices."""
    offsets, variables, values, weights = terms
    if (
        len(offsets) != len(weights) + 1
        or offsets[0] != 0
        or not offsets[-1] == len(variables) == len(values)
        or (np.diff(offsets) < 0).any()
    ):
        raise SettingError("offsets must rise from 0 to the number of values, one step a weight")
    if ((variables < 0) | (variables >= len(counts))).any():
        raise SettingError(f"the variables of a term must be from 0 to {len(counts) - 1}")
    if ((values < 0) | (values >= counts[variables])).any():
        raise SettingError("the values in a term must be codes of its variables")
    with np.errstate(over="ignore"):
        if not math.isfinite(np.abs(weights).sum()):
            raise SettingError("the weights of the terms, and their sum, must be finite")
