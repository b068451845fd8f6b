"""Pareto selection: by rank, then by what a row adds to those chosen before it."""

from typing import NamedTuple

import numpy as np
lazy import moocore

from estima._core.floats import TINY
from estima._core.kernel import kernel

HUGE_COST = 1e300
"""Stands for an infinite cost; the difference of two still fits a float."""
MOST_SPREAD = 512
"""Rows of one rank that are put in order; the time is this times the rank's size."""
FARTHEST = 1e6
"""In ranges of the front. It keeps squared distances finite."""


class Ranked(NamedTuple):
    """Rows and their vectors of costs, best first."""

    rows: np.ndarray
    vectors: np.ndarray
    places: np.ndarray
    """The vectors, scaled so that the front spans the unit cube."""
    ranks: np.ndarray
    """0 on the front, 1 on the front of the rest, and so on."""
    origins: np.ndarray
    """Each row's index before the ranking."""

    @classmethod
    def of(cls, rows: np.ndarray, vectors: np.ndarray, count: int) -> Ranked:
        """The best `count` rows. Among equals, the earlier wins."""
        ranks = moocore.pareto_rank(bounded(vectors)).astype(np.int64)
        order = ranks.argsort(kind="stable")
        places = _scaled(bounded(vectors), ranks == 0)
        _spread(places, ranks[order], count, np.empty(len(rows)), order)
        kept = order[:count]
        return cls(rows[kept], vectors[kept], places[kept], ranks[kept], kept)

    def joined(self, rows: np.ndarray, vectors: np.ndarray, count: int) -> Ranked:
        """The new rows come first, so that a population can drift across a plateau."""
        return self.of(np.vstack([rows, self.rows]), np.vstack([vectors, self.vectors]), count)

    def novel(self, before: Ranked) -> np.ndarray:
        """Which rows have costs that no row had before."""
        known = {vector.tobytes() for vector in before.vectors}
        return np.array([vector.tobytes() not in known for vector in self.vectors])

    def nearest(self, centres: np.ndarray, count: int) -> np.ndarray:
        """For each of these indices, the `count` rows with the most similar costs."""
        distances = sum((column[centres, None] - column) ** 2 for column in self.places.T)
        count = min(count, len(self.rows))
        return np.argpartition(distances, count - 1, axis=1)[:, :count]


def bounded(vectors: np.ndarray) -> np.ndarray:
    """Infinite costs become huge ones, which can be subtracted."""
    return vectors.clip(-HUGE_COST, HUGE_COST)


def spans(vectors: np.ndarray) -> np.ndarray:
    """The range of each objective among the rows with values, or 1 where there is none."""
    usable = vectors[_usable(vectors)]
    ranges = np.ptp(usable, axis=0) if len(usable) else np.zeros(vectors.shape[1])
    return np.where(ranges > TINY, ranges, 1)


def _usable(vectors: np.ndarray) -> np.ndarray:
    return (np.abs(vectors) < HUGE_COST).all(axis=1)


def _scaled(vectors: np.ndarray, on_front: np.ndarray) -> np.ndarray:
    front = vectors[on_front & _usable(vectors)]
    if not len(front):
        return np.zeros(vectors.shape)
    ranges = np.ptp(front, axis=0)
    if not ranges.all():
        ranges = np.where(ranges > 0, ranges, spans(vectors))
    return (vectors - front.min(axis=0)).clip(-FARTHEST * ranges, FARTHEST * ranges) / ranges


@kernel
def _spread(
    places: np.ndarray, ranks: np.ndarray, count: int, leads: np.ndarray, order: np.ndarray
) -> None:
    """Within each rank: the best in each objective, then always the row with the longest lead.

    A row's lead on another is the distance in just those objectives in which it is better. Unlike
    plain distance, it still favours good rows where nearly all are of one rank.
    """
    start = stop = 0
    for turn in range(min(count, len(order))):
        if turn == stop:
            start = turn
            while stop < len(order) and ranks[stop] == ranks[start]:
                leads[order[stop]] = np.inf
                stop += 1
        if turn - start >= MOST_SPREAD:
            continue
        best, end = turn, turn - start
        for index in range(turn + 1, stop):
            if end < places.shape[1]:
                if places[order[index], end] < places[order[best], end]:
                    best = index
            elif leads[order[index]] > leads[order[best]]:
                best = index
        order[turn], order[best] = order[best], order[turn]
        for index in range(turn + 1, stop):
            lead = 0.0
            for objective in range(places.shape[1]):
                lead += (
                    max(0.0, places[order[turn], objective] - places[order[index], objective]) ** 2
                )
            leads[order[index]] = min(leads[order[index]], lead)
