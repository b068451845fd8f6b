"""Ways to measure how far apart two samples are. A squared distance is a weighted sum of terms."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from estima._core.kernel import kernel
from estima._core.machine import count_ones, side_by_side

FEW_COMPARISONS = 50_000
"""Making so many takes less time than finding out which are needed."""
STEPS_A_WORD = 100_000
"""What even a small run spends on each word of `Flags` as plain Python, over all of its calls."""


class View(ABC):
    """`describe` turns samples into features, with a row for each sample."""

    def __init__(self, describe: Callable[[np.ndarray], np.ndarray], terms: int) -> None:
        self.describe, self.terms = describe, terms
        """Each term has a weight of its own."""

    @abstractmethod
    def distances(self, left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """From each row of features on the left to each on the right."""

    @abstractmethod
    def shares(
        self, features: np.ndarray, pulls: np.ndarray, distances: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Each term's part of the `distances` among the features, times `pulls`, summed."""

    @abstractmethod
    def slopes(
        self, features: np.ndarray, pulls: np.ndarray, at: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """How the distances to the features, times `pulls` and summed, change around `at`."""


class Coordinates(View):
    """Features are numbers. A slope is a derivative."""

    def distances(self, left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
        left, right = left - right[0], right - right[0]  # or short distances would cancel out
        distances = (left * (-2 * weights)) @ right.T
        distances += (left**2 @ weights)[:, None]
        distances += right**2 @ weights
        return np.abs(distances, out=distances)

    def shares(
        self, features: np.ndarray, pulls: np.ndarray, distances: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        features = features - features[0]
        totals = pulls.sum(axis=0) + pulls.sum(axis=1)
        return weights * (totals @ features**2 - 2 * (features * (pulls @ features)).sum(axis=0))

    def slopes(
        self, features: np.ndarray, pulls: np.ndarray, at: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return 2 * weights * (pulls @ (at - features))


class Codes(View):
    """Features are codes, which are equal or not. A slope belongs to a variable and a code."""

    def __init__(self, describe: Callable[[np.ndarray], np.ndarray], terms: int, most: int) -> None:
        super().__init__(describe, terms)
        self._most = most

    def distances(self, left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if left.size * len(right) <= FEW_COMPARISONS:
            return (left[:, None] != right) @ weights
        # Samples differ from the first in few places, so only those are compared.
        masks = left != right[0], right != right[0]
        away, other = masks[0].astype(float), masks[1].astype(float)
        distances = (away @ weights)[:, None] + other @ weights
        distances -= (away * weights * (1 + (self._most == 2))) @ other.T
        if self._most > 2:
            distances -= self._same_changes(left, right, *masks, weights)
        return np.abs(distances, out=distances)

    def shares(
        self, features: np.ndarray, pulls: np.ndarray, distances: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        away = np.not_equal(features, features[0]).astype(float)
        shares = (pulls.sum(axis=0) + pulls.sum(axis=1)) @ away
        shares -= (away * (pulls @ away)).sum(axis=0) * (1 + (self._most == 2))
        if self._most > 2:
            rows, terms, cells = self._changes(features, features != features[0])
            cells, places = np.unique(cells, return_inverse=True)
            starts = np.searchsorted(rows, np.arange(len(away) + 1))
            changes = _sparse(np.ones(len(rows)), places, starts, len(cells))
            shares -= np.bincount(terms, (changes.T @ pulls)[places, rows], self.terms)
        return weights * shares

    def _changes(self, features: np.ndarray, away: np.ndarray) -> tuple[np.ndarray, ...]:
        """The sample and variable of each change, and a number for that variable and its code."""
        rows, terms = np.divmod(np.flatnonzero(away), self.terms)
        return rows, terms, terms * self._most + features[away].astype(np.intp)

    def _same_changes(
        self,
        left: np.ndarray,
        right: np.ndarray,
        away: np.ndarray,
        other: np.ndarray,
        weights: np.ndarray,
    ) -> np.ndarray:
        """For each pair of samples, the weight of the changes that both have made."""
        columns, terms, cells = self._changes(right, other)
        made = np.zeros(self.terms * self._most, bool)
        made[cells] = True
        places = made.cumsum() * made  # 0 for the changes that none on the right has made
        table = np.zeros((places.max() + 1, len(right)))
        table[places[cells], columns] = weights[terms]
        rows, _, cells = self._changes(left, away)
        starts = np.searchsorted(rows, np.arange(len(left) + 1))
        return _sparse(np.ones(len(rows)), places[cells], starts, len(table)) @ table

    def slopes(
        self, features: np.ndarray, pulls: np.ndarray, at: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        cells = (features + self._most * np.arange(self.terms)).astype(np.intp)
        sums = np.bincount(cells.ravel(), np.repeat(pulls, self.terms), self.terms * self._most)
        table = sums.reshape(self.terms, -1)
        return (table.mean(axis=1, keepdims=True) - table) * weights[:, None]


def _sparse(entries: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int) -> Any:
    return csr_array((entries, columns, starts), (len(starts) - 1, width))


class Flags(View):
    """Features are bits, packed in words, under one weight. A slope is that of setting a bit."""

    def __init__(self, describe: Callable[[np.ndarray], np.ndarray]) -> None:
        super().__init__(describe, 1)

    def distances(self, left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if len(left) > len(right):
            return self.distances(right, left, weights).T
        # Samples are alike, so most words of their differences from the first are empty.
        half, sides = left is right, (left ^ left[:1], right ^ left[:1])
        shared = np.zeros((len(left), len(right)), np.int64)
        _shared_bits(sides[0], sides[1].T.copy(), half, shared)
        own, other = (np.bitwise_count(side).sum(axis=1, dtype=np.int64) for side in sides)
        if half:
            shared += shared.T + np.diag(own)
        return weights[0] * (own[:, None] + other - 2 * shared)

    def shares(
        self, features: np.ndarray, pulls: np.ndarray, distances: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return np.array([np.vdot(pulls, distances)])

    def slopes(
        self, features: np.ndarray, pulls: np.ndarray, at: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        totals = np.zeros((features.shape[1], 64))
        _pull_on_bits(features ^ at, pulls, totals)
        own = np.unpackbits(at.view(np.uint8), bitorder="little")
        return weights[0] * (pulls.sum() - 2 * totals.ravel()) * (1 - 2.0 * own)


@kernel(steps=lambda left, *_: STEPS_A_WORD * left.shape[1])
def _shared_bits(left: np.ndarray, columns: np.ndarray, half: bool, out: np.ndarray) -> None:
    """The other side has a column for each sample, which makes the inner loop the long one."""
    for index in range(len(left)):
        counts = out[index, : index if half else out.shape[1]]
        for word in range(len(columns)):
            own, others = left[index, word], columns[word]
            if own:
                for other in side_by_side(len(counts)):
                    counts[other] += count_ones(own & others[other])


@kernel(steps=lambda words, *_: STEPS_A_WORD * words.shape[1])
def _pull_on_bits(words: np.ndarray, pulls: np.ndarray, totals: np.ndarray) -> None:
    """For each bit, sum the pulls of the rows in which it is set."""
    for row in range(len(words)):
        for word in range(len(totals)):
            own, pull, sums = words[row, word], pulls[row], totals[word]
            if own:
                for bit in side_by_side(64):
                    sums[bit] += pull * np.int32((own >> np.uint64(bit)) & np.uint64(1))
