"""Global searches along the axes, for objectives that are sums over their variables."""

import bisect
import math

import numpy as np

from estima.algorithms.searches.real.explorer import LARGEST_COST, Explorer, usable
from estima.sweeps.lockstep import Routine

MOST_CELLS = 2**20
"""The most values in one batch of moves."""
MOST_PLACES = 1_000
CLOSEST = 1e-12
MARGIN = 0.02
"""Gaps are searched for a gain of this share of the median height, which keeps the search wide."""


class Line:
    """What is known along one axis: the change in cost at each place tried."""

    def __init__(self, start: float) -> None:
        self.places, self.changes = [start], [0.0]
        self.best, self.least = start, 0.0
        self._turn = 0

    def add(self, place: float, change: float) -> None:
        change = change if abs(change) < LARGEST_COST else LARGEST_COST
        index = bisect.bisect(self.places, place)
        self.places.insert(index, place)
        self.changes.insert(index, change)
        if change < self.least:
            self.best, self.least = place, change

    def rebase(self) -> None:
        """Measure changes from the best place."""
        if self.least:
            self.changes, self.least = [change - self.least for change in self.changes], 0.0

    def suggest(self, resolution: float) -> float:
        """The foot of a parabola that promises a new best, or else the likeliest gap."""
        self._turn += 1
        for end, bound in ((0, 0.0), (-1, 1.0)):
            if self.places[end] != bound and (self.places[end] == self.best or self._turn > 3):
                return bound
        places, heights = np.array(self.places), np.array(self.changes) - self.least
        gaps = np.maximum(places[1:] - places[:-1], CLOSEST)
        slopes = (heights[1:] - heights[:-1]) / gaps
        bends = (slopes[1:] - slopes[:-1]) / (gaps[1:] + gaps[:-1])
        moves = -(slopes[:-1] + bends * gaps[:-1]) / (2 * bends)
        feet = heights[1:-1] - bends * moves**2
        dips = (slopes[:-1] < 0) & (slopes[1:] >= 0) & (np.abs(moves) > CLOSEST)
        feet = np.where(dips & (feet < -resolution), feet, 0)
        if len(feet) and feet.min() < 0 and self._turn % 5:
            index = feet.argmin()
            move, before, after = moves[index], gaps[index], gaps[index + 1]
            # A far neighbour that never moves would slow the parabolas to a crawl.
            if max(before, after) > 8 * min(before, after) and self._turn % 2:
                move = min(before, after) * (2 if after > before else -2)
            return places[index + 1] + move
        # STEP: the gap in which the gentlest parabola would reach below the best.
        roots = np.sqrt(heights + MARGIN * np.sort(heights)[len(heights) // 2] + resolution)
        index = ((roots[1:] + roots[:-1]) / gaps).argmin()
        return places[index] + gaps[index] / 2


class Lines:
    """Moves one variable at a time from a base point, and then joins the best moves."""

    def __init__(self, explorer: Explorer) -> None:
        self.explorer = explorer
        self.base, self.cost = explorer.point, explorer.cost
        self.lines = [Line(place) for place in self.base.tolist()]
        self.separable = abs(self.cost) < LARGEST_COST
        """Until joined moves have failed to add up."""
        self._scale = 0.0

    def probe(self) -> Routine[None]:
        """Try each variable at two more places, and see whether the changes add up."""
        if not self.separable:
            return
        explorer = self.explorer
        shifts = explorer.rng.uniform(0.2, 0.35, (2, explorer.width)) * [[1], [-1]]
        places = (self.base + shifts) % 1
        changes = yield from self._move(places)
        # Every variable moves, so that no interaction can hide.
        better = changes.argmin(axis=0), np.arange(explorer.width)
        if explorer.width > 1:
            yield from self._join(places[better], changes[better])

    def search(self, patience: int) -> Routine[None]:
        """Try one more place on every line, until `patience` such rounds have gained nothing."""
        idle = 0
        while self.separable and idle < patience and len(self.lines[0].places) < MOST_PLACES:
            resolution = 1e-14 * abs(self.cost) + 1e-300
            yield from self._move(np.array([[line.suggest(resolution) for line in self.lines]]))
            places, changes = np.array([(line.best, line.least) for line in self.lines]).T
            idle = 0 if changes.min() < -100 * resolution else idle + 1
            if changes.any():
                self.base, self.cost = places, (yield from self._join(places, changes))
                for line in self.lines:
                    line.rebase()
            self.explorer.show_best()

    def _move(self, places: np.ndarray) -> Routine[np.ndarray]:
        """The change in cost for each entry of `places`, which has a column for each variable."""
        flat, width = places.ravel(), len(self.base)
        costs, step = np.empty(len(flat)), max(self.explorer.lanes, MOST_CELLS // width, 1)
        for start in range(0, len(flat), step):
            chosen = np.arange(start, min(start + step, len(flat)))
            points = np.tile(self.base, (len(chosen), 1))
            points[chosen - start, chosen % width] = flat[chosen]
            costs[chosen] = yield points
        changes = np.nan_to_num(usable(costs) - self.cost, nan=math.inf)
        for index, change in enumerate(changes.tolist()):
            self.lines[index % width].add(flat.item(index), change)
        return changes.reshape(places.shape)

    def _join(self, places: np.ndarray, changes: np.ndarray) -> Routine[float]:
        """The cost with all these moves made, which shows whether they add up."""
        cost, size = (yield places[None]).item(), float(np.abs(changes).sum())
        self._scale = max(self._scale, size + abs(self.cost))
        error = abs(cost - self.cost - float(changes.sum()))
        self.separable = size > 0 and error < 1e-6 * size + 1e-13 * self._scale
        return cost
