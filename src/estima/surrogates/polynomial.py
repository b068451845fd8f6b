"""An objective written as a sparse sum of terms, in changes from a reference row."""

import itertools
from collections.abc import Iterable

import numpy as np

from estima._core.kernel import kernel
from estima.solvers.terms import Terms

Changes = tuple[int, ...]
"""Each change is `variable * base + value`; they are sorted, with at most one for a variable."""


class Polynomial:
    """The value of a row is `constant` plus the weight of every term whose changes it all has."""

    def __init__(self, reference: np.ndarray, cardinalities: np.ndarray, constant: float) -> None:
        self.reference, self.cardinalities, self.constant = reference, cardinalities, constant
        self.base = int(cardinalities.max())
        self.weights: dict[Changes, float] = {}
        # For `predict`, terms are records in one array, chained by their first change:
        # the place of the next record, the length, then variables and values in turn.
        self._first = np.full(len(reference) * self.base, -1)
        self._records, self._record_weights = np.empty(1024, np.int64), np.empty(1024)
        self._used = 0

    def add(self, changes: Changes, weight: float) -> None:
        self.weights[changes] = weight
        start, self._used = self._used, self._used + 2 * len(changes)
        if self._used > len(self._records):
            self._records = np.resize(self._records, 2 * self._used)
            self._record_weights = np.resize(self._record_weights, 2 * self._used)
        rest = itertools.chain.from_iterable(divmod(change, self.base) for change in changes[1:])
        self._records[start : self._used] = self._first[changes[0]], len(changes), *rest
        self._first[changes[0]], self._record_weights[start] = start, weight

    def predict(self, row: np.ndarray) -> tuple[float, int]:
        """The value, and how many terms went into it."""
        total, count = _sum_terms(
            row, self.reference, self.base, self._first, self._records, self._record_weights
        )
        return self.constant + total, count

    def row(self, changes: Iterable[int]) -> np.ndarray:
        row = self.reference.copy()
        cells, base = row.data, self.base
        for change in changes:
            cells[change // base] = change % base
        return row

    def changes(self, row: np.ndarray) -> list[int]:
        variables = np.flatnonzero(row != self.reference)
        return (variables * self.base + row[variables]).tolist()

    def all_changes(self, scope: Iterable[int]) -> Iterable[Changes]:
        """Every way to change all of these variables, given in rising order."""
        return itertools.product(
            *(
                [
                    v * self.base + value
                    for value in range(self.cardinalities[v])
                    if value != self.reference[v]
                ]
                for v in scope
            )
        )

    def terms(self) -> Terms:
        flat = np.fromiter(itertools.chain.from_iterable(self.weights), np.int64)
        offsets = np.cumsum([0, *map(len, self.weights)])
        weights = np.fromiter(self.weights.values(), float)
        return Terms.from_conjunctions(
            self.cardinalities, offsets, *divmod(flat, self.base), weights
        )


@kernel
def _sum_terms(
    row: np.ndarray,
    reference: np.ndarray,
    base: int,
    first: np.ndarray,
    records: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, int]:
    total, count = 0.0, 0
    for variable in range(len(row)):
        code = np.int64(row[variable])
        place = first[variable * base + code] if code != reference[variable] else -1
        while place >= 0:
            holds = True
            for entry in range(place + 2, place + 2 * records[place + 1], 2):
                holds &= row[records[entry]] == records[entry + 1]
            total += holds * weights[place]
            count += holds
            place = records[place]
    return total, count
