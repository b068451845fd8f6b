"""Distances between cities: from a matrix, or from coordinates by one of TSPLIB's rules."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima.models.structure import Link, strongest_first

RULES = ("matrix", "euclidean", "euc_2d", "ceil_2d", "att", "geo")
MATRIX, EUCLIDEAN, ROUNDED, CEILING, ATT, GEO = range(6)
MOST_TABULATED = 1_000
"""Cities. Past this, a table no longer fits a cache, and computing a distance is as quick."""


@kernel
def _between(points: np.ndarray, rule: int, a: int, b: int) -> float:
    across, along = points[a, 0] - points[b, 0], points[a, 1] - points[b, 1]
    if rule == GEO:
        apart, both = math.cos(along), points[a, 0] + points[b, 0]
        cosine = 0.5 * ((1 + apart) * math.cos(across) - (1 - apart) * math.cos(both))
        return np.floor(6378.388 * math.acos(min(max(cosine, -1.0), 1.0)) + 1) * (a != b)
    square = across * across + along * along
    if rule == ATT:
        return np.ceil(math.sqrt(square / 10))
    length = math.sqrt(square)
    if rule == ROUNDED:
        return np.floor(length + 0.5)
    return np.ceil(length) if rule == CEILING else length


@kernel(forceinline=True)
def distance(table: np.ndarray, rule: int, a: int, b: int) -> float:
    return table[a, b] if rule == MATRIX else _between(table, rule, np.int64(a), np.int64(b))


@kernel
def tour_length(tour: np.ndarray, table: np.ndarray, rule: int) -> float:
    total = distance(table, rule, tour[len(tour) - 1], tour[0])
    for place in range(1, len(tour)):
        total += distance(table, rule, tour[place - 1], tour[place])
    return total


@kernel
def _tabulate(points: np.ndarray, rule: int, matrix: np.ndarray) -> None:
    for a in range(len(points)):
        for b in range(len(points)):
            matrix[a, b] = _between(points, rule, a, b)


class Distances(NamedTuple):
    table: np.ndarray
    """The matrix, or a row of two coordinates for each city."""
    rule: int

    @classmethod
    def from_points(cls, points: np.ndarray, rule: int) -> Distances:
        if rule == GEO:  # DDD.MM to radians, with the value of pi that TSPLIB prescribes
            degrees = np.trunc(points)
            points = 3.141592 * (degrees + 5 * (points - degrees) / 3) / 180
        if len(points) > MOST_TABULATED:
            return cls(points, rule)
        matrix = np.empty((len(points), len(points)))
        _tabulate(points, rule, matrix)
        return cls(matrix, MATRIX)

    def structure(self) -> list[Link]:
        """Each place in a tour bears on the next."""
        n = len(self.table)
        pairs = {(place, place + 1) for place in range(n - 1)} | {(0, n - 1)}
        return strongest_first(Link(pair, 1.0) for pair in pairs if n > 1)
