"""Scores of dependencies, counted on packed bits: 64 rows at a time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima._core.kernel import kernel
from estima._core.machine import count_ones
from estima.models.discrete.network import Network

MOST_VARIABLES = 5_000
LEAST_GAIN = 1e-6
"""A smaller gain in score is rounding error."""


class LearnedNetwork(Network):
    """A network that searches for its structure, and so keeps a score for every pair."""

    def __init__(self, cardinalities: ArrayLike, margin: float | None = None) -> None:
        super().__init__(cardinalities, margin)
        if self._width > MOST_VARIABLES:
            raise SettingError(
                f"{type(self).__name__} scores every pair of variables, so its limit is "
                f"{MOST_VARIABLES:,} variables, not {self._width:,}; leave the algorithm out "
                "for the default, or use FDA or UMDA"
            )
        self._check_entries(self._width * self._choices**2)


class Packed(NamedTuple):
    """Rows as sets: bit r of a plane says whether row r has one code of one variable."""

    planes: np.ndarray
    """[word, plane]. The planes of code 0 come last, since counting gets them by subtraction."""
    starts: np.ndarray
    """The plane of each variable's code 1."""
    cardinalities: np.ndarray
    everyone: np.ndarray
    """The set of all rows."""
    terms: np.ndarray
    """What a count of n adds to a score: n·ln n for the log-likelihood, ln n! for K2."""
    k2: bool
    counts: np.ndarray
    """Scratch space: [a code that the child takes, plane]. The last column counts every code."""


def pack(columns: np.ndarray, cardinalities: np.ndarray, k2: bool = False) -> Packed:
    (width, count), choices = columns.shape, int(cardinalities.max())
    starts = np.append(0, (cardinalities - 1).cumsum())
    words = math.ceil(count / 64)
    octets = np.zeros((starts[-1] + width, 8 * words), np.uint8)
    for code in range(choices):
        having = np.flatnonzero(cardinalities > code)
        planes = starts[having] + code - 1 if code else starts[-1] + having
        octets[planes, : math.ceil(count / 8)] = np.packbits(columns[having] == code, axis=1)
    everyone = np.packbits(np.arange(64 * words) < count).view(np.uint64)
    numbers = np.arange(count + choices)
    logarithms = np.log(np.maximum(numbers, 1))
    terms = logarithms.cumsum() if k2 else numbers * logarithms
    scratch = np.empty((choices, starts[-1] + 1), np.uint64)
    by_word = np.ascontiguousarray(octets.view(np.uint64).T)
    return Packed(by_word, starts, cardinalities, everyone, terms, k2, scratch)


def pair_gains(data: Packed) -> tuple[np.ndarray, np.ndarray]:
    """Each variable's score alone, and [child, parent]: what that one parent would add.

    For the log-likelihood they are the number of rows times −entropy and mutual information.
    """
    width = len(data.cardinalities)
    alone, gains = np.empty(width), np.zeros((width, width))
    for child in range(width):
        alone[child] = add_split_gains(data, data.everyone, child, gains[child])
    return alone, gains


@kernel(forceinline=True)
def plane_of(data: Packed, variable: int, code: int) -> int:
    return data.starts[variable] + code - 1 if code else data.starts[-1] + variable


@kernel
def narrow(data: Packed, members: np.ndarray, variable: int, code: int) -> bool:
    """Keep the members in which `variable` has `code`. Returns whether any are left."""
    plane, left = plane_of(data, variable, code), np.uint64(0)
    for word in range(len(members)):
        members[word] &= data.planes[word, plane]
        left |= members[word]
    return left != 0


@kernel
def add_split_gains(data: Packed, members: np.ndarray, child: int, gains: np.ndarray) -> float:
    """Add to `gains[v]` how much the child's score on the rows `members` rises if v splits them.

    Returns the score without a split, and leaves the child's counts in `data.counts[:, -1]`.
    """
    counts, terms, choices = data.counts, data.terms, data.cardinalities[child]
    last = counts.shape[1] - 1
    shift = np.uint64(choices - 1 if data.k2 else 0)
    size, before, seen = np.uint64(0), terms[shift], 0
    for code in range(choices):
        own, total = plane_of(data, child, code), np.uint64(0)
        for word in range(len(members)):
            total += np.uint64(count_ones(members[word] & data.planes[word, own]))
        counts[code, last] = total
        if total == 0:  # with many choices most are absent, and get no row of counts
            continue
        tally = counts[seen]
        for plane in range(last):
            tally[plane] = 0
        for word in range(len(members)):
            planes = data.planes[word]
            chosen = members[word] & planes[own]
            if chosen:
                for plane in range(last):
                    tally[plane] += np.uint64(count_ones(chosen & planes[plane]))
        size += total
        before += terms[total]
        seen += 1
    before -= terms[size + shift]
    if seen < 2 and not data.k2:  # the likelihood is 1 already
        return before
    if seen == len(counts) == 2 and last == len(gains):  # all bits: the loop below, unrolled
        zeros, ones = counts[0, last], counts[1, last]
        for variable in range(last):
            low, high = counts[0, variable], counts[1, variable]
            cells = (terms[low] + terms[high]) + (terms[zeros - low] + terms[ones - high])
            sizes = terms[low + high + shift] + terms[size - low - high + shift]
            gains[variable] += cells - sizes - before  # terms[shift] is 0
        return before
    for variable in range(len(gains)):
        first, stop = data.starts[variable], data.starts[variable + 1]
        after, rest = (stop - first + 1) * terms[shift], size
        for plane in range(first, stop):
            part = np.uint64(0)
            for row in range(seen):
                after += terms[counts[row, plane]]
                part += counts[row, plane]
            after -= terms[part + shift]
            rest -= part
        row = 0
        for code in range(choices):
            part = counts[code, last]
            if part:
                for plane in range(first, stop):
                    part -= counts[row, plane]
                after += terms[part]
                row += 1
        gains[variable] += after - terms[rest + shift] - before
    return before
