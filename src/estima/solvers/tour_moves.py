"""Iterated 3-opt on a tour: neighbour lists, a queue of cities to look at, and double bridges.

Every move is a few reversals. These are noted in a journal, so that a failed kick is undone
without touching the rest of the tour.
"""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.random import random_below, random_unit
from estima.solvers.distances import distance

HEADING, WAITING, NOTED, WORK = range(4)
"""The entries of `Tour.counts`. The trip runs through `cities` by steps of HEADING, 1 or -1."""
LENGTH, ACCEPTED, SHORTEST = range(3)
"""The entries of `Tour.lengths`: now, before the last kick, and of `best`."""
LONGEST_KICKED = 50
JOURNAL = 1_000


class Tour(NamedTuple):
    cities: np.ndarray
    places: np.ndarray
    best: np.ndarray
    queue: np.ndarray
    queued: np.ndarray
    journal: np.ndarray
    counts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def through(cls, cities: np.ndarray, length: float) -> Tour:
        n = len(cities)
        return cls(
            cities.copy(),
            np.argsort(cities),
            cities.copy(),
            cities.copy(),
            np.ones(n, np.bool_),
            np.empty((JOURNAL, 2), np.int64),
            np.array([1, n, 0, 0], np.int64),
            np.full(3, float(length)),
        )

    def trip(self) -> np.ndarray:
        return self.cities[:: self.counts[HEADING]]


@kernel(forceinline=True)
def _wrap(place: int, n: int) -> int:
    return place + n if place < 0 else place - n if place >= n else place


@kernel(forceinline=True)
def _beside(tour: Tour, city: int, step: int) -> int:
    return tour.cities[_wrap(tour.places[city] + step, len(tour.cities))]


@kernel
def _reverse(tour: Tour, low: int, high: int) -> None:
    """Reverse a cyclic range of places; or, if that is less work, the rest and the heading."""
    cities, places, n = tour.cities, tour.places, len(tour.cities)
    size = _wrap(high - low, n) + 1
    if 2 * size > n:
        low, high, size = _wrap(high + 1, n), _wrap(low - 1, n), n - size
        tour.counts[HEADING] *= -1
    for _ in range(size // 2):
        a, b = cities[low], cities[high]
        cities[low], cities[high], places[b], places[a] = b, a, low, high
        low, high = _wrap(low + 1, n), _wrap(high - 1, n)
    tour.counts[WORK] += 30 + size


@kernel
def _flip(tour: Tour, outer: int, first: int, last: int) -> None:
    """Reverse the path from `first`, which lies beside `outer`, to `last`; queue the new ends."""
    low, high = tour.places[first], tour.places[last]
    if _beside(tour, outer, 1) != first:
        low, high = high, low
    n, counts = len(tour.cities), tour.counts
    for city in (tour.cities[_wrap(low - 1, n)], tour.cities[_wrap(high + 1, n)], first, last):
        if not tour.queued[city]:
            tour.queued[city], tour.queue[counts[WAITING]] = True, city
            counts[WAITING] += 1
    if counts[NOTED] < JOURNAL:
        tour.journal[counts[NOTED], 0], tour.journal[counts[NOTED], 1] = low, high
    counts[NOTED] += 1
    _reverse(tour, low, high)


@kernel
def _shorten(
    tour: Tour,
    table: np.ndarray,
    rule: int,
    near: np.ndarray,
    symmetric: bool,
    a: int,
    step: int,
    least: float,
) -> float:
    """Make the first move that gains more than `least`, and return its gain, or else 0.

    It cuts a-b, joins c-b, cuts c-d, joins e-d, cuts e-f and joins a-f. `near` lists the cities
    with the shortest way to each. Without symmetry, only two segments may change places.
    """
    n, b = len(tour.cities), _beside(tour, a, step)
    origin, opened = tour.places[b], distance(table, rule, a, b)
    for i in range(near.shape[1]):
        c = near[b, i]
        first_gain = opened - distance(table, rule, c, b)
        if first_gain <= 0:
            break
        reach = _wrap((tour.places[c] - origin) * step, n)
        for side in range(2 if symmetric else 1):
            d = _beside(tour, c, -step if side else step)
            if d == b:
                continue
            second_gain = first_gain + distance(table, rule, c, d)
            gain = second_gain - distance(table, rule, a, d) if side else 0.0
            if gain > least:
                _flip(tour, a, b, d)
                return gain
            for j in range(near.shape[1]):
                tour.counts[WORK] += 15
                e = near[d, j]
                third_gain = second_gain - distance(table, rule, e, d)
                if third_gain <= 0:
                    break
                inside = _wrap((tour.places[e] - origin) * step, n) < reach
                if (e == a) | (e == c) or not (side or inside):
                    continue
                for turn in range(2 if symmetric and not side and e != b else 1):
                    f = _beside(tour, e, step if inside and not turn else -step)
                    gain = third_gain + distance(table, rule, e, f) - distance(table, rule, a, f)
                    if gain <= least:
                        continue
                    if side:
                        _flip(tour, a, b, d)
                        _flip(tour, a, d, f)
                    elif turn:
                        _flip(tour, a, b, f)
                        _flip(tour, b, e, c)
                    else:
                        _flip(tour, a, b, c)
                        _flip(tour, a, c, f)
                        _flip(tour, c, e, b)
                    return gain
    return 0.0


@kernel
def _kick(tour: Tour, table: np.ndarray, rule: int, states: np.ndarray) -> float:
    """Put three short segments in the opposite order, and return the change in length."""
    n, step = len(tour.cities), tour.counts[HEADING]
    longest = min(LONGEST_KICKED, (n - 2) // 3)
    a = random_below(states, 0, n)
    b = _beside(tour, a, step * (1 + random_below(states, 0, longest)))
    c = _beside(tour, b, step * (1 + random_below(states, 0, longest)))
    d = _beside(tour, c, step * (1 + random_below(states, 0, longest)))
    after_a, after_b = _beside(tour, a, step), _beside(tour, b, step)
    after_c, after_d = _beside(tour, c, step), _beside(tour, d, step)
    change = 0.0
    for city, old, new in (
        (a, after_a, after_c),
        (b, after_b, after_d),
        (c, after_c, after_a),
        (d, after_d, after_b),
    ):
        change += distance(table, rule, city, new) - distance(table, rule, city, old)
    _flip(tour, a, after_a, d)
    _flip(tour, a, d, after_c)
    _flip(tour, d, c, after_b)
    _flip(tour, c, b, after_a)
    return change


@kernel
def iterate(
    tour: Tour,
    table: np.ndarray,
    rule: int,
    near: np.ndarray,
    symmetric: bool,
    least: float,
    temperature: float,
    states: np.ndarray,
    work: int,
) -> None:
    """Descend, keep or undo the outcome by Metropolis's rule, and kick, for about `work`."""
    counts, lengths, n = tour.counts, tour.lengths, len(tour.cities)
    counts[WORK] = 0
    while counts[WORK] < work:
        counts[WORK] += 60
        if counts[WAITING]:
            counts[WAITING] -= 1
            city = tour.queue[counts[WAITING]]
            tour.queued[city] = False
            for side in range(2 if symmetric else 1):
                step = counts[HEADING] * (1 - 2 * side)
                lengths[LENGTH] -= _shorten(tour, table, rule, near, symmetric, city, step, least)
            continue
        if lengths[LENGTH] < lengths[SHORTEST] - least:
            lengths[SHORTEST] = lengths[LENGTH]
            forwards = counts[HEADING] > 0
            for place in range(n):
                tour.best[place] = tour.cities[place if forwards else n - 1 - place]
            counts[WORK] += n
        allowed = lengths[ACCEPTED] - temperature * math.log(1 - random_unit(states, 0))
        if lengths[LENGTH] > allowed and counts[NOTED] <= JOURNAL:
            for entry in range(counts[NOTED] - 1, -1, -1):
                _reverse(tour, tour.journal[entry, 0], tour.journal[entry, 1])
            lengths[LENGTH] = lengths[ACCEPTED]
        lengths[ACCEPTED], counts[NOTED] = lengths[LENGTH], 0
        lengths[LENGTH] += _kick(tour, table, rule, states)
