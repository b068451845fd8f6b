"""Solves subset sum by meeting in the middle, on all the numbers or on random groups of them."""

import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from estima.models.structure import Link
from estima.solvers.base import Solver

FIRST_GROUP, LARGEST_GROUP = 16, 40


class Summands(NamedTuple):
    """Minimise `abs(row @ numbers - total)`, all in whole numbers."""

    numbers: np.ndarray
    total: int

    def structure(self) -> list[Link]:
        """Every number depends on every other."""
        return [Link(tuple(np.flatnonzero(self.numbers).tolist()), 1.0)]


class SubsetSolver(Solver):
    """Exact for up to `LARGEST_GROUP` numbers, or where it meets a simple bound."""

    def __init__(
        self, summands: Summands, rng: np.random.Generator, start: np.ndarray | None = None
    ) -> None:
        self._numbers, self._total = numbers, total = summands
        self._rng, self.cost = rng, math.inf
        unit = max(int(np.gcd.reduce(numbers)), 1)
        least, most = int(numbers[numbers < 0].sum()), int(numbers[numbers > 0].sum())
        self._bound = max(min(total % unit, -total % unit), least - total, total - most)
        self._exact, self._search = iter(()), self._regroup()
        self.offer(self._greedy(np.argsort(-np.abs(numbers))))
        if start is not None:
            self.offer(start)

    def offer(self, row: np.ndarray) -> None:
        if (cost := abs(int(row @ self._numbers) - self._total)) <= self.cost:
            self.row, self.cost = row.astype(np.uint8), cost
        self.proven |= self.cost <= self._bound

    def _greedy(self, order: np.ndarray) -> np.ndarray:
        """Climb from the lowest sum, by each number in turn that does not overshoot."""
        row = (self._numbers < 0).astype(np.uint8)
        missing = self._total - int(row @ self._numbers)
        for index, size in zip(order.tolist(), np.abs(self._numbers[order]).tolist(), strict=True):
            if size <= missing:
                row[index] ^= 1
                missing -= size
        return row

    def _regroup(self) -> Iterator[int]:
        """Choose best within a group while the rest stay. A failure at full size starts afresh."""
        width, size, row = len(self.row), FIRST_GROUP, self.row.copy()
        while True:
            # Chosen numbers and others in equal parts, so that the sum can move both ways.
            shares = np.where(row, row.sum(), width - row.sum())
            group = np.argsort(self._rng.random(width) * shares)[:size]
            before = abs(int(row @ self._numbers) - self._total)
            row[group] = 0
            missing = self._total - int(row @ self._numbers)
            row[group] = yield from _closest(self._numbers[group], missing)
            self.offer(row)
            self.proven |= size >= width
            yield 100_000 + 200 * width
            if size == LARGEST_GROUP and abs(int(row @ self._numbers) - self._total) == before:
                row = self._greedy(self._rng.permutation(width))
            size = min(size + 2, LARGEST_GROUP)


def _closest(numbers: np.ndarray, total: int) -> Generator[int, None, np.ndarray]:
    """The choice of `numbers` whose sum is nearest to `total`."""
    halves = np.array_split(numbers, 2)
    left, right = sums = [_sums(half) for half in halves]
    ordered = np.sort(right)
    yield 30 * len(left)
    needs = np.sort(total - left)
    above = np.searchsorted(ordered, needs)
    nearest = ordered[np.clip([above - 1, above], 0, len(ordered) - 1)]
    side, index = divmod(int(np.abs(nearest - needs).argmin()), len(needs))
    yield 70 * len(left)
    parts = (total - needs[index], nearest[side, index])
    return np.concatenate(
        [
            (found == part).argmax() >> np.arange(len(half)) & 1
            for half, found, part in zip(halves, sums, parts, strict=True)
        ]
    )


def _sums(numbers: np.ndarray) -> np.ndarray:
    """Entry i is the sum of the numbers that the bits of i choose."""
    sums = np.zeros(1, np.int64)
    for number in numbers:
        sums = np.concatenate([sums, sums + number])
    return sums
