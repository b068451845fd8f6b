"""Finds short tours: nearest neighbours first, then iterated 3-opt under repeated cooling."""

import math
from collections.abc import Iterator

import numpy as np
lazy from scipy.spatial import KDTree

from estima._core.kernel import kernel
from estima.solvers.distances import EUCLIDEAN, GEO, MATRIX, Distances, distance, tour_length
from estima.solvers.order_solver import STRETCH, OrderSolver
from estima.solvers.tour_moves import SHORTEST, Tour, iterate

NEIGHBOURS = 10
GAUGED_CITIES = 200
"""Enough for a median of how the distances to neighbours differ."""
HEAT_DOUBLINGS = (-3, 1)
"""Each cooling starts between an eighth of that median and twice it, since no one heat fits all."""
COOLING_GROWTH = 1.2
"""Each cooling is so much longer than the last, so that any time limit sees some of them end."""
LEAST_GAIN = 1e-14
"""A smaller share of the largest number in the table is rounding, and could go round in circles."""


class TourSolver(OrderSolver):
    def __init__(
        self, distances: Distances, rng: np.random.Generator, start: np.ndarray | None = None
    ) -> None:
        self._distances = distances
        super().__init__(len(distances.table), rng, start)

    def _evaluate(self, order: np.ndarray) -> float:
        return tour_length(order, *self._distances)

    def _explore(self, start: np.ndarray | None) -> Iterator[int]:
        table, rule = self._distances
        n, near = len(table), nearest(self._distances, min(NEIGHBOURS, len(table) - 1))
        symmetric = rule != MATRIX or np.array_equal(table, table.T)
        if start is None:
            start = self._rng.permutation(n)
            quick_rule = MATRIX if rule == MATRIX else EUCLIDEAN
            _go_to_nearest(start, np.argsort(start), table, quick_rule, near)
        tour = Tour.through(start, self._evaluate(start))
        # Unlike the length of an edge, this is blind to a constant added to all distances.
        spread = np.median(
            [
                distance(table, rule, near[city, -1], city)
                - distance(table, rule, near[city, 0], city)
                for city in self._rng.permutation(n)[:GAUGED_CITIES]
            ]
        )
        least = LEAST_GAIN * float(np.abs(table).max())
        stretches, heat = 5 + n // 10, 0.0
        while True:
            for temperature in np.linspace(heat, 0, stretches):
                before = tour.lengths[SHORTEST]
                iterate(
                    tour, table, rule, near, symmetric, least, temperature, self._states, STRETCH
                )
                # A large tour's first descent takes many stretches, and `best` waits for its end.
                self.offer(tour.best if tour.lengths[SHORTEST] < before else tour.trip())
                yield STRETCH + 20 * n
            stretches = min(math.ceil(COOLING_GROWTH * stretches), 5 * n)
            heat = spread * 2 ** self._rng.uniform(*HEAT_DOUBLINGS)


def nearest(distances: Distances, count: int) -> np.ndarray:
    """For each city, the `count` others with the shortest way to it, nearest first."""
    table, rule = distances
    if rule == MATRIX:
        near = np.array(
            [np.argsort(column, kind="stable")[: count + 1].copy() for column in table.T]
        )
    else:
        if rule == GEO:
            (cos_north, cos_east), (sin_north, sin_east) = np.cos(table.T), np.sin(table.T)
            table = np.column_stack([cos_north * cos_east, cos_north * sin_east, sin_north])
        near = KDTree(table).query(table, count + 1)[1]
    # Among equal distances a city need not come first in its own list.
    others = np.argsort(near == np.arange(len(near))[:, None], axis=1, kind="stable")
    return np.take_along_axis(near, others[:, :count], axis=1).astype(np.int64)


@kernel
def _go_to_nearest(
    cities: np.ndarray, places: np.ndarray, table: np.ndarray, rule: int, near: np.ndarray
) -> None:
    """Build a tour from its end, since `near` holds the ways that lead to a city."""
    for place in range(len(cities) - 2, 0, -1):
        after, chosen = cities[place + 1], -1
        for rank in range(near.shape[1]):
            if places[near[after, rank]] <= place:
                chosen = places[near[after, rank]]
                break
        if chosen < 0:
            shortest = math.inf
            for other in range(place + 1):
                length = distance(table, rule, cities[other], after)
                if length < shortest:
                    chosen, shortest = other, length
        cities[place], cities[chosen] = cities[chosen], cities[place]
        places[cities[place]], places[cities[chosen]] = place, chosen
