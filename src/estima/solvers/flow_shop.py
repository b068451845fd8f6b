"""Solves flow shops by iterated greedy search, with Taillard's acceleration."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.random import random_below, random_unit
from estima.models.structure import Link, all_linked
from estima.solvers.order_solver import STRETCH, OrderSolver

PLACED, IDLE, TURN, SPAN, ACCEPTED, SHORTEST = range(6)
"""The entries of `Greedy.counts`. The last three are the makespans of its three orders."""
NEVER = 2**62
FEWEST_REMOVED, MOST_REMOVED = 2, 7
HEAT = 0.04
"""The usual temperature, as a share of the mean processing time."""


@kernel(_nrt=True)  # scratch space among the arguments would be shared between threads
def makespan(order: np.ndarray, times: np.ndarray, scale: float) -> float:
    ends, end = np.zeros(times.shape[1], np.int64), 0
    for place in range(len(order)):
        end = 0
        for machine in range(len(ends)):
            end = max(end, ends[machine]) + times[order[place], machine]
            ends[machine] = end
    return end / scale


class Shop(NamedTuple):
    times: np.ndarray
    """Whole numbers, with a row for each job."""

    def structure(self) -> list[Link]:
        return all_linked(len(self.times))


class Greedy(NamedTuple):
    order: np.ndarray
    """The PLACED jobs, and then those that wait to be inserted."""
    accepted: np.ndarray
    best: np.ndarray
    turns: np.ndarray
    """The order in which the descent moves the jobs."""
    heads: np.ndarray
    tails: np.ndarray
    counts: np.ndarray

    @classmethod
    def starting(cls, order: np.ndarray, placed: int, machines: int) -> Greedy:
        heads, tails = np.zeros((2, len(order) + 1, machines), np.int64)
        counts = np.array([placed, 0, 0, NEVER, NEVER, NEVER], np.int64)
        return cls(order.copy(), order.copy(), order.copy(), order.copy(), heads, tails, counts)


@kernel
def _move(order: np.ndarray, source: int, target: int) -> None:
    job, step = order[source], 1 if source < target else -1
    for place in range(source, target, step):
        order[place] = order[place + step]
    order[target] = job


@kernel
def insert(greedy: Greedy, times: np.ndarray, size: int, states: np.ndarray) -> int:
    """Move job `order[size]` to its best place among those before it; return their makespan.

    With the time needed before and after each gap, all gaps together cost three evaluations.
    """
    order, heads, tails, machines = greedy.order, greedy.heads, greedy.tails, times.shape[1]
    for count in range(size):
        early, late, head, tail = order[count], order[size - 1 - count], 0, 0
        for machine in range(machines):
            head = max(head, heads[count, machine]) + times[early, machine]
            tail = max(tail, tails[count, machine]) + times[late, machines - 1 - machine]
            heads[count + 1, machine], tails[count + 1, machine] = head, tail
    job, shortest, chosen, ties = order[size], NEVER, 0, 0
    for gap in range(size + 1):
        end = span = 0
        for machine in range(machines):
            end = max(end, heads[gap, machine]) + times[job, machine]
            span = max(span, end + tails[size - gap, machines - 1 - machine])
        if span <= shortest:
            ties = ties + 1 if span == shortest else 1
            if random_below(states, 0, ties) == 0:
                shortest, chosen = span, gap
    _move(order, size, chosen)
    return shortest


@kernel
def _iterate(
    greedy: Greedy, times: np.ndarray, temperature: float, states: np.ndarray, insertions: int
) -> None:
    """Rebuild, descend, accept by Metropolis's rule, and remove some jobs; pause anywhere."""
    order, accepted, best, turns, _, _, counts = greedy
    n = len(order)
    for _ in range(insertions):
        if counts[PLACED] == n and counts[IDLE] >= n:
            worse = counts[SPAN] - counts[ACCEPTED]
            if worse <= -temperature * math.log(1 - random_unit(states, 0)):
                counts[ACCEPTED] = counts[SPAN]
                for place in range(n):
                    accepted[place] = order[place]
            for place in range(n):
                order[place], other = accepted[place], random_below(states, 0, place + 1)
                turns[place], turns[other] = turns[other], turns[place]
            for _ in range(FEWEST_REMOVED + random_below(states, 0, MOST_REMOVED - 1)):
                _move(order, random_below(states, 0, counts[PLACED]), counts[PLACED] - 1)
                counts[PLACED] -= 1
            counts[SPAN] = NEVER
        if counts[PLACED] == n:
            counts[TURN], place = (counts[TURN] + 1) % n, 0
            while order[place] != turns[counts[TURN]]:
                place += 1
            _move(order, place, n - 1)
            counts[PLACED] -= 1
        span = insert(greedy, times, counts[PLACED], states)
        counts[PLACED] += 1
        if counts[PLACED] == n:
            counts[IDLE], counts[SPAN] = 0 if span < counts[SPAN] else counts[IDLE] + 1, span
            if span < counts[SHORTEST]:
                counts[SHORTEST] = span
                for place in range(n):
                    best[place] = order[place]


class ShopSolver(OrderSolver):
    """Without a start, it first inserts the jobs from the longest to the shortest."""

    def __init__(
        self, shop: Shop, rng: np.random.Generator, start: np.ndarray | None = None
    ) -> None:
        self._times = shop.times
        super().__init__(len(shop.times), rng, start)

    def _evaluate(self, order: np.ndarray) -> float:
        return makespan(order, self._times, 1.0)

    def _explore(self, start: np.ndarray | None) -> Iterator[int]:
        times, (n, machines) = self._times, self._times.shape
        order = np.argsort(-times.sum(axis=1), kind="stable") if start is None else start
        greedy = Greedy.starting(order, 0 if start is None else n, machines)
        work, usual = 5 * n * (machines + 2), HEAT * times.mean()
        insertions = max(STRETCH // work, 1)
        temperature = usual
        while True:
            for _ in range(n):
                _iterate(greedy, times, temperature, self._states, insertions)
                self.offer(greedy.best if greedy.counts[SHORTEST] < NEVER else greedy.order)
                yield work * insertions
            temperature = usual * 2 ** self._rng.uniform(-1, 2)
