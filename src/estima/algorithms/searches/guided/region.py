"""Where the guided search looks: around which trial, and how far."""

from typing import NamedTuple

import numpy as np

from estima.algorithms.searches.guided.niches import Niche, Niches
from estima.parts.layout import Layout
from estima.run.record import Known

FIRST_RADIUS, MOST_RADIUS, LEAST_RADIUS, GROWTH = 0.4, 0.8, 0.005, 1.5
"""Of the trust region for numbers, as a share of each range; much as in TuRBO."""
LEAST_GAIN = 1e-3
"""A gain below this share of the way from the descent's median to its best widens nothing."""
PLATEAU = 0.3
"""Among numbers, a tie with the best shrinks it by this: shorter steps would only tie again."""
PATIENCE = 100
"""On a discrete space, the centre is the best of so many latest trials."""
FEWEST_VALUES = 3
"""Where most random trials fail, a descent begins with so many that did not."""
NICHE_RADIUS, CLOSING = 0.08, 0.05
"""In a niche, a descent ends at this radius. Its gains count if they close so much of the gap."""
FEWEST_FAILURES = 4
"""The radius halves after so many trials without a gain, or more with many variables or lanes."""


class Visit(NamedTuple):
    """Better ones sort first, and among equals the later, so that plateaus are crossed."""

    violation: float
    cost: float
    recency: int


def is_outside(known: Known) -> np.ndarray:
    """Such a trial has a value to learn from, but is no place to search around."""
    return np.isinf(known.violations) & np.isfinite(known.costs[:, 0])


class Region:
    """It follows the record trial by trial, and so needs nothing else.

    Among numbers, a descent ends once its radius has shrunk, and the next begins in a niche or with
    `scattered` random trials. Otherwise the centre expires.
    """

    def __init__(self, layout: Layout, scattered: int) -> None:
        self.scattered, self._variables = scattered, layout.active_variables
        self._restarts, self._niches = layout.mostly_numbers, layout.choices and Niches(layout)
        self.radius, self.descents, self.seen = FIRST_RADIUS, 0, 0
        self.trail: list[Visit] = []
        """The trials of this descent that gave a value."""
        self._failures, self._needed = 0, scattered
        self.niche: Niche | None = None
        self.best: Visit | None = None
        self._record = Visit(np.inf, np.inf, 0)

    def is_informed(self, coming: int) -> bool:
        """Whether the random trials are over, if so many more values are sure to come."""
        needed = FEWEST_VALUES if self._failures >= self.scattered else self.scattered
        return len(self.trail) + coming >= min(needed, self._needed)

    def follow(self, known: Known, lanes: int, own: np.ndarray | None = None) -> None:
        """Take the new trials. Of those that are not `own`, only a new record counts."""
        new = np.arange(np.searchsorted(known.order, self.seen), len(known.order))
        if not len(new):
            return
        self.seen = int(known.order[-1]) + 1
        own = np.ones(len(new), bool) if own is None else own.copy()
        within = ~is_outside(known)[new]
        for index in np.flatnonzero(own & within).tolist():
            place, niche = new.item(index), self.niche
            own[index] = not niche or known.rows[place, niche.column] == niche.code
            if own[index]:
                self._see(known, place, lanes)
        foreign = new[within & ~own]
        if len(foreign):
            best = foreign[np.lexsort((known.costs[foreign, 0], known.violations[foreign]))[0]]
            self._adopt(self._visit(known, best))

    @staticmethod
    def _visit(known: Known, place: int) -> Visit:
        cost = known.costs.item(place, 0)
        violation = known.violations.item(place) if np.isfinite(cost) else np.inf
        return Visit(violation, cost, -known.order.item(place))

    def _see(self, known: Known, place: int, lanes: int) -> None:
        visit = self._visit(known, place)
        if len(self.trail) >= self._needed:
            # One round of a batch is one failure, however wide it is.
            shrinking = 0.5 ** (1 / max(FEWEST_FAILURES, self._variables / 2, lanes))
            gained = self._is_gain(visit, self.best)
            if self.best and visit[:2] == self.best[:2] and self._restarts:
                shrinking = PLATEAU ** (1 / lanes)
            self.radius = min(self.radius * (GROWTH if gained else shrinking), MOST_RADIUS)
        if visit.violation < np.inf:
            self._append(visit)
        else:
            self._failures += 1
        if self.radius < (NICHE_RADIUS if self.niche else LEAST_RADIUS):
            self.radius = FIRST_RADIUS
            if self._restarts:
                self._restart(Known(*(column[: place + 1] for column in known)))

    def _restart(self, known: Known) -> None:
        self.trail, self.best, self.descents, self._failures = [], None, self.descents + 1, 0
        self.niche = (
            self._niches.next(known) if self._niches and known.costs.shape[1] == 1 else None
        )
        self._needed = 1 if self.niche else self.scattered
        if self.niche:
            self._append(self._visit(known, self.niche.start))

    def _adopt(self, visit: Visit) -> None:
        improves = visit[:2] < self._record[:2]
        here = self.best == self._record or not self.descents
        if improves and (here or self._is_gain(visit, self._record)):
            self._append(visit)
        elif improves:  # a polish of an earlier descent's end
            self._record = visit

    def _append(self, visit: Visit) -> None:
        self.trail.append(visit)
        self.niche = None if visit[:2] < self._record[:2] else self.niche
        self._record, self.best = min(self._record, visit), min(self.best or visit, visit)
        if not self._restarts and len(self.trail) > PATIENCE and self.trail.pop(0) == self.best:
            self.best = min(self.trail)

    def _is_gain(self, visit: Visit, best: Visit | None) -> bool:
        if best is None or not visit[:2] < best[:2]:
            return False
        costs = sorted(each.cost for each in self.trail[-PATIENCE:]) or [best.cost]
        least = LEAST_GAIN * (costs[len(costs) // 2] - visit.cost)
        least = max(least, CLOSING * (visit.cost - self._record.cost) if self.niche else 0)
        return best.violation > 0 or best.cost - visit.cost > least
