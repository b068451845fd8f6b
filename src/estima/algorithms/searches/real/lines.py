"""Global searches along the axes, for sums over the variables, on any scale."""

import bisect
import math

import numpy as np

from estima._core.floats import LARGEST_COST, TINY
from estima._core.rounding import rounding_step
from estima.algorithms.searches.guided.search import Guiding
from estima.algorithms.searches.real.explorer import Explorer, usable
from estima.sweeps.lockstep import Routine

MOST_CELLS = 2**20
"""The most values in one batch of moves."""
MOST_PLACES = 1_000
"""On one line. The time for each suggestion grows with them."""
IDLE_ROUNDS, ORDER_TESTS, FINEST = 40, 8, 4
"""It ends after so many rounds without a gain; tests so many variables for interactions; and reads
the rounding from so many of the lowest costs.
"""
BOWL, BOWL_ROUNDS = 7, 4
"""So many places show a line to be convex. If all are, it ends after so many idle rounds."""
CLEAR = 30
"""A gain of so many steps of rounding is real."""
BLURRED, PARABOLA = 3, 3
"""Heights within so many steps of rounding are forgotten, unless a parabola needs all places."""
UNTESTED, SEPARABLE = 6.0, 300.0
"""Its claim at first, and once the variables seem not to interact."""
EVALUATIONS_A_NUMBER, PATIENT_ROUNDS = 30, 5
"""What must be left of the budget for it to begin, and its patience in rounds over all axes."""
CLOSEST = 1e-12
"""Places nearer than this in the cube count as one."""
MARGIN = 0.02
"""Gaps are searched for a gain of this share of the median height, which keeps the search wide."""
FIRST_SHIFTS = 0.2, 0.35
"""The first two places lie this far to either side, so the three are spread over the axis."""
TURNS_BEFORE_BOUNDS = 3
"""After these, a line tries its bounds even if its best place is not the outermost."""
GAP_PERIOD = 5
"""One turn in so many goes to a gap, however much a parabola promises."""
LOPSIDED = 8
"""The ratio of a dip's two gaps beyond which a step into the wider one is forced."""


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

    def is_a_bowl(self, blur: float) -> bool:
        """Whether many places, all over the axis, show no sign of a second dip."""
        places, changes = np.array(self.places), np.array(self.changes)
        shares = (places[1:-1] - places[:-2]) / np.maximum(places[2:] - places[:-2], CLOSEST)
        chords = changes[:-2] + shares * (changes[2:] - changes[:-2])
        return len(places) >= BOWL and bool((changes[1:-1] <= chords + blur).all())

    def rebase(self, stretch: float, blur: float) -> None:
        """Measure changes from the best place, and forget those that rounding has blurred."""
        kept = [
            (place, (change - self.least) * stretch)
            for place, change in zip(self.places, self.changes, strict=True)
            if place == self.best or change - self.least > blur or len(self.places) <= PARABOLA
        ]
        self.places, self.changes = map(list, zip(*kept, strict=True))
        self.least = 0.0

    def suggest(self, resolution: float) -> float:
        """The foot of a parabola that promises a new best, or else the likeliest gap."""
        self._turn += 1
        if len(self.places) == 1:
            return (self.best + 0.5) % 1
        for end, bound in ((0, 0.0), (-1, 1.0)):
            if self.places[end] != bound and (
                self.places[end] == self.best or self._turn > TURNS_BEFORE_BOUNDS
            ):
                return bound
        places, heights = np.array(self.places), np.array(self.changes) - self.least
        gaps = np.maximum(places[1:] - places[:-1], CLOSEST)
        slopes = (heights[1:] - heights[:-1]) / gaps
        bends = (slopes[1:] - slopes[:-1]) / (gaps[1:] + gaps[:-1])
        moves = -(slopes[:-1] + bends * gaps[:-1]) / (2 * bends)
        feet = heights[1:-1] - bends * moves**2
        dips = (slopes[:-1] < 0) & (slopes[1:] >= 0) & (np.abs(moves) > CLOSEST)
        feet = np.where(dips & (feet < -resolution), feet, 0)
        if len(feet) and feet.min() < 0 and self._turn % GAP_PERIOD:
            index = feet.argmin()
            move, before, after = moves[index], gaps[index], gaps[index + 1]
            # A far neighbour that never moves would slow the parabolas to a crawl.
            if max(before, after) > LOPSIDED * min(before, after) and self._turn % 2:
                move = min(before, after) * (2 if after > before else -2)
            return places[index + 1] + move
        # STEP: the gap in which the gentlest parabola would reach below the best.
        roots = np.sqrt(heights + MARGIN * np.sort(heights)[len(heights) // 2] + resolution)
        index = ((roots[1:] + roots[:-1]) / gaps).argmin()
        return places[index] + gaps[index] / 2


class Lines(Explorer):
    """Moves one variable at a time from one base point, and then joins the best moves.

    It goes on while joining never loses, so the scale of the costs does not matter.
    """

    least_evaluations, weight = EVALUATIONS_A_NUMBER, UNTESTED

    def __init__(self, guiding: Guiding) -> None:
        super().__init__(guiding)
        self.patience = PATIENT_ROUNDS * self.width

    def claim(self) -> float:
        return 0 if self.context.record.nearest else super().claim()

    def plan(self) -> Routine[None]:
        self.base, self.base_cost = self.point, self.cost
        self.lines = [Line(place) for place in self.base.tolist()]
        shifts = self.rng.uniform(*FIRST_SHIFTS, (2, self.width)) * [[1], [-1]]
        places = (self.base + shifts) % 1
        changes = yield from self._move(places)
        if not (yield from self._keeps_order(places, changes)):
            return
        self.weight, idle = SEPARABLE, 0
        while idle < IDLE_ROUNDS and len(self.lines[0].places) < MOST_PLACES:
            blur = self.resolution
            yield from self._move(np.array([[line.suggest(blur) for line in self.lines]]))
            gain = -sum(line.least for line in self.lines)
            idle = 0 if gain > CLEAR * self.resolution else idle + 1
            if idle >= BOWL_ROUNDS and all(line.is_a_bowl(CLEAR * blur) for line in self.lines):
                return
            self.weight = SEPARABLE if idle < IDLE_ROUNDS / 2 else self.weight / 2
            if gain > 0:
                best = np.array([line.best for line in self.lines])
                joined = (yield best[None]).item()
                if (
                    not joined
                    <= self.base_cost + min(line.least for line in self.lines) + self.width * blur
                ):
                    return
                # On another scale than the sum's, all heights stretch as this gain did.
                stretch = (
                    (self.base_cost - joined) / gain if gain > CLEAR * self.width * blur else 1
                )
                for line in self.lines:
                    line.rebase(stretch, BLURRED * blur)
                self.base, self.base_cost = best, joined

    def _keeps_order(self, places: np.ndarray, changes: np.ndarray) -> Routine[bool]:
        """Whether the better of each variable's two places is also the better far from the base."""
        if (
            not (np.abs(changes) < LARGEST_COST).all()
            or not (calls := np.ptp(changes, axis=0)).any()
        ):
            return False
        each = np.arange(self.width)
        better, worse = places[changes.argmin(axis=0), each], places[changes.argmax(axis=0), each]
        # The closest calls are the first that an interaction would overturn. Ties show nothing.
        tested = calls.argsort()[np.count_nonzero(calls == 0) :][:ORDER_TESTS]
        points = np.tile(better, (1 + len(tested), 1))
        points[1 + np.arange(len(tested)), tested] = worse[tested]
        costs = yield points
        tolerance = 2 * rounding_step(costs)
        return bool((costs[1:] >= costs[0] - tolerance).all() and np.isfinite(costs).all())

    def _move(self, places: np.ndarray) -> Routine[np.ndarray]:
        """The change in cost for each entry of `places`, which has a column for each variable."""
        flat, width = places.ravel(), len(self.base)
        costs, step = np.empty(len(flat)), max(self.lanes, MOST_CELLS // width, 1)
        for start in range(0, len(flat), step):
            chosen = np.arange(start, min(start + step, len(flat)))
            points = np.tile(self.base, (len(chosen), 1))
            points[chosen - start, chosen % width] = flat[chosen]
            costs[chosen] = yield points
        self.resolution = rounding_step(np.sort(costs)[:FINEST]) + TINY
        changes = np.nan_to_num(usable(costs) - self.base_cost, nan=math.inf)
        for index, change in enumerate(changes.tolist()):
            self.lines[index % width].add(flat.item(index), change)
        return changes.reshape(places.shape)
