"""Solves quadratic assignments by iterated robust tabu search."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.random import random_below
from estima.models.structure import Link, strongest_first
from estima.solvers.order_solver import STRETCH, OrderSolver

IDLE_ROUNDS = 40
STEPS_PER_FACILITY = 100


@kernel
def assignment_cost(places: np.ndarray, flows: np.ndarray, distances: np.ndarray) -> float:
    total = 0.0
    for i in range(len(places)):
        for j in range(len(places)):
            total += flows[i, j] * distances[places[i], places[j]]
    return total


class Assignment(NamedTuple):
    flows: np.ndarray
    distances: np.ndarray

    def structure(self) -> list[Link]:
        strengths = np.triu(np.abs(self.flows) + np.abs(self.flows.T), 1)
        pairs = np.argwhere(strengths).tolist()
        return strongest_first(Link((i, j), float(strengths[i, j])) for i, j in pairs)


class TabuSearch(NamedTuple):
    """Swapping i and j changes the cost by four `loads` and the product of two `overlaps`."""

    places: np.ndarray
    best: np.ndarray
    costs: np.ndarray
    """Of `places` and of `best`."""
    loads: np.ndarray
    """[i, place]: what i's flows would cost from there, if all stayed where they are."""
    barred: np.ndarray
    """[i, place]: the step until which i may not return there."""
    scratch: np.ndarray

    @classmethod
    def starting(cls, places: np.ndarray, problem: Assignment) -> TabuSearch:
        (flows, distances), n = problem, len(places)
        loads = flows @ distances[:, places].T + flows.T @ distances[places]
        costs = np.full(2, assignment_cost(places, flows, distances))
        barred = np.zeros((n, n), np.int64)
        return cls(places.copy(), places.copy(), costs, loads, barred, np.empty((3, n)))


def overlaps(matrix: np.ndarray) -> np.ndarray:
    """What the loads get wrong about the two facilities that move."""
    return np.diag(matrix)[:, None] + np.diag(matrix) - matrix - matrix.T


@kernel
def take_steps(
    search: TabuSearch,
    problem: Assignment,
    flow_overlaps: np.ndarray,
    distance_overlaps: np.ndarray,
    first: int,
    last: int,
    tenure: int,
    states: np.ndarray,
) -> None:
    """Make the best swap that is not tabu, or that beats the best, at each step."""
    places, best, costs, loads, barred, scratch = search
    flows, distances = problem
    n, own, inward, outward = len(places), scratch[0], scratch[1], scratch[2]
    for step in range(first, last):
        for i in range(n):
            own[i] = loads[i, places[i]]
        lowest, r, s = math.inf, 0, 0
        for i in range(1, n):
            here = np.uint64(places[i])  # unsigned, to spare the test for a negative index
            for j in range(i):
                there = np.uint64(places[j])
                change = loads[i, there] + loads[j, here] - own[i] - own[j]
                change += flow_overlaps[i, j] * distance_overlaps[here, there]
                if change < lowest and (
                    min(barred[i, there], barred[j, here]) <= step or costs[0] + change < costs[1]
                ):
                    lowest, r, s = change, i, j
        if r == s:
            continue
        old, new = places[r], places[s]
        for place in range(n):
            outward[place] = distances[place, new] - distances[place, old]
            inward[place] = distances[new, place] - distances[old, place]
        for i in range(n):
            sent, received = flows[i, r] - flows[i, s], flows[r, i] - flows[s, i]
            for place in range(n):
                loads[i, place] += sent * outward[place] + received * inward[place]
        places[r], places[s] = new, old
        barred[r, old] = step + 2 + random_below(states, 0, tenure)
        barred[s, new] = step + 2 + random_below(states, 0, tenure)
        costs[0] += lowest
        if costs[0] < costs[1]:
            costs[1] = costs[0]
            for i in range(n):
                best[i] = places[i]


class AssignmentSolver(OrderSolver):
    """Each round shuffles part of the best assignment since the last restart, and searches on."""

    def __init__(
        self, problem: Assignment, rng: np.random.Generator, start: np.ndarray | None = None
    ) -> None:
        self._problem = problem
        super().__init__(len(problem.flows), rng, start)

    def _evaluate(self, order: np.ndarray) -> float:
        return assignment_cost(order, *self._problem)

    def _explore(self, start: np.ndarray | None) -> Iterator[int]:
        n, rng = len(self.row), self._rng
        tables = (self._problem, *map(overlaps, self._problem))
        steps = max(STRETCH // (2 * n * n), 1)
        places = rng.permutation(n) if start is None else start
        while True:
            kept, kept_cost, idle = places, math.inf, 0
            while idle < IDLE_ROUNDS:
                search = TabuSearch.starting(places, self._problem)
                tenure = int(n * 2 ** rng.uniform(-2, 1))
                for first in range(0, STEPS_PER_FACILITY * n, steps):
                    last = min(first + steps, STEPS_PER_FACILITY * n)
                    take_steps(search, *tables, first, last, tenure, self._states)
                    self.offer(search.best)
                    yield 20_000 + 2 * n * n * (last - first + 1)
                idle += 1
                if (cost := self._evaluate(search.best)) < kept_cost:
                    kept, kept_cost, idle = search.best, cost, 0
                places, moved = kept.copy(), rng.permutation(n)[: rng.integers(n // 4, 2 * n // 3)]
                places[moved] = kept[np.roll(moved, 1)]
            places = rng.permutation(n)
