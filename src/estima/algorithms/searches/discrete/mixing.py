"""The pyramid of `P3` as one search of the default."""

import math
from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import evaluations_left
from estima.algorithms.searches.discrete.factorising import Factorising
from estima.algorithms.searches.discrete.group import OnChoices
from estima.algorithms.textbook.p3 import Pyramid
from estima.parts.layout import Layout
from estima.run.context import Context

TURNS_BETWEEN_ADOPTIONS = 8
"""So often, it takes in a better row from another search. More often would cost diversity."""
HIERARCHY, USUAL, BESIDE_A_SUM = 50.0, 2.0, 0.1
"""Claims, by what factorising has found: where that works, it finds the groups sooner."""
CLIMBS, LEAST_AFFORDABLE = 250, 0.2
"""It has a full claim with the budget for so many climbs, and none below this share of that."""
PATIENT_PASSES = 20
"""Its patience, in passes over all single changes: each newcomer takes at least one."""


class Mixing(OnChoices):
    """Needs only ranks, and finds hierarchies of groups."""

    def __init__(self, context: Context, layout: Layout, factorising: Factorising) -> None:
        super().__init__(context, layout)
        self._factorising = factorising
        self.pyramid = Pyramid(self.inner, wary=True)
        self._own_best, self._turns = math.inf, 0
        self.patience = PATIENT_PASSES * self.changes

    def claim(self) -> float:
        if self._factorising.found_a_hierarchy:
            return HIERARCHY
        affordable = (self.spent + evaluations_left(self.context)) / (CLIMBS * self.changes)
        return (
            min(affordable, 1) ** 2
            * (affordable > LEAST_AFFORDABLE and self.due)
            * (BESIDE_A_SUM if self._factorising.under_way else USUAL)
        )

    def work(self) -> Iterator[Sweep]:
        batch = yield from self.pyramid.newcomers()
        yield from self.pyramid.ascend(*batch)
        self.offer(*batch)
        self._own_best, self._turns = min(self._own_best, batch.cost.min()), self._turns + 1
        if self.cost < self._own_best and self._turns % TURNS_BETWEEN_ADOPTIONS == 0:
            rows, costs = self.cells[None].copy(), np.array([self.cost])
            yield from self.pyramid.ascend(rows, costs)
            self.offer(rows, costs)
            self._own_best = self.cost
