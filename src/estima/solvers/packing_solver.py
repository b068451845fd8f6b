"""Solves knapsacks: by dynamic programming on a growing core, and by an EDA with repair."""

import math
from collections.abc import Iterator

import numpy as np

from estima.models.discrete.probability_vector import ProbabilityVector
from estima.solvers.base import Solver
from estima.solvers.packing import Packing

MOST_STATE_NUMBERS = 2**19
MOST_STEPS_KEPT = 2**25
FIRST_POPULATION = 32
MOST_POPULATION_NUMBERS = 2**22
IDLE_GENERATIONS = 30
BOUND_ROUNDING = 1e-12
"""A bound may be off by this share of the sums that it comes from."""
JITTER = 0.05
"""Of the items' ratios, since one fixed order of repair would put some packings out of reach."""


class PackingSolver(Solver):
    """Every row that it returns is feasible."""

    def __init__(
        self, packing: Packing, rng: np.random.Generator, start: np.ndarray | None = None
    ) -> None:
        self._items = items = packing.useful()
        self._packing = Packing(packing.profits[items], packing.weights[items], packing.capacities)
        self._rng = rng
        self.row, self.cost = np.zeros(len(packing.profits), np.uint8), math.inf
        self._ratios = self._packing.ratios(1 / np.maximum(packing.capacities, 1))
        self._exact, self._search = self._grow_core(), self._evolve()
        self.offer(self.row if start is None else start)
        self.proven = bool(self.row[items].all())

    def offer(self, row: np.ndarray) -> None:
        self._repair(np.array([row[self._items]], np.uint8), self._ratios)

    def _repair(self, rows: np.ndarray, ratios: np.ndarray) -> np.ndarray:
        """Repair rows of the useful items, note the best, and return their profits."""
        profits = self._packing.repair(rows, np.argsort(-ratios))
        if -profits.max() < self.cost:
            self.row[self._items], self.cost = rows[profits.argmax()], -int(profits.max())
        return profits

    def _grow_core(self) -> Iterator[int]:
        """Try all changes to the choice that the prices favour, the least costly items first.

        A change takes the item's |gain| off the Lagrangian bound. A state is dropped once its
        bound cannot beat the best, so the best is optimal when no state is left.
        """
        profits, weights, capacities = self._packing
        prices = yield from self._packing.find_prices()
        self._ratios = self._packing.ratios(prices)
        gains = profits - weights @ prices
        favoured = (gains > 0).astype(np.uint8)
        self._repair(favoured[None].copy(), self._ratios)
        rounding = BOUND_ROUNDING * float(profits.sum() + weights.sum(axis=0) @ prices)
        order = np.argsort(np.abs(gains), kind="stable")
        totals, rooms = np.array([favoured @ profits]), (capacities - favoured @ weights)[None]
        steps: list[tuple[int, np.ndarray, int]] = []
        stored = 0
        for item in order.tolist():
            alive = totals + rooms @ prices - abs(gains[item]) + rounding >= 1 - self.cost
            parents, sign = np.flatnonzero(alive), 1 - 2 * int(favoured[item])
            if not len(parents):
                break
            if (stored := stored + 2 * len(parents)) > MOST_STEPS_KEPT:
                return
            if 2 * len(parents) * len(capacities) > MOST_STATE_NUMBERS:
                return
            # A source is a state of the last step, plus their number if the item is changed.
            count = len(totals)
            sources = np.concatenate([parents, parents + count]).astype(np.int32)
            totals = np.concatenate([totals[alive], totals[alive] + sign * profits[item]])
            rooms = np.concatenate([rooms[alive], rooms[alive] - sign * weights[item]])
            if len(capacities) == 1:
                kept = _undominated(totals, rooms[:, 0])
                sources, totals, rooms = sources[kept], totals[kept], rooms[kept]
            steps.append((item, sources, count))
            feasible = np.where((rooms >= 0).all(axis=1), totals, 0)
            if -feasible.max() < self.cost:
                self._repair(_trace(favoured, steps, int(feasible.argmax()))[None], self._ratios)
            yield 50_000 + len(totals) * (100 + 10 * len(capacities))
        self.proven = True

    def _evolve(self) -> Iterator[int]:
        """A univariate EDA on repaired rows of distinct profits, restarted ever larger."""
        width, numbers = len(self._items), self._packing.weights.size
        largest, size = max(MOST_POPULATION_NUMBERS // numbers, 2), FIRST_POPULATION
        while True:
            size = min(size, largest)
            model, idle = ProbabilityVector(width), 0
            rows, profits = np.empty((0, width), np.uint8), np.empty(0, np.int64)
            while idle < IDLE_GENERATIONS:
                new = model.sample(size, self._rng)
                found = self._repair(new, self._ratios * self._rng.lognormal(0, JITTER, width))
                idle = 0 if found.max() > profits.max(initial=0) else idle + 1
                profits, firsts = np.unique(np.append(profits, found), return_index=True)
                kept = max(size // 2, 1)
                rows, profits = np.concatenate([rows, new])[firsts[-kept:]], profits[-kept:]
                model.fit(rows)
                yield 100_000 + 50 * width + size * (12 * width + numbers)
            size = FIRST_POPULATION if size == largest else size * 3 // 2


def _undominated(totals: np.ndarray, rooms: np.ndarray) -> np.ndarray:
    """The states with more profit than all those before them, in order of falling room."""
    order = np.argsort(-rooms, kind="stable")
    ranked = totals[order]
    return order[np.append(True, ranked[1:] > np.maximum.accumulate(ranked)[:-1])]


def _trace(start: np.ndarray, steps: list[tuple[int, np.ndarray, int]], state: int) -> np.ndarray:
    row = start.copy()
    for item, sources, count in reversed(steps):
        changed, state = divmod(int(sources[state]), count)
        row[item] ^= changed
    return row
