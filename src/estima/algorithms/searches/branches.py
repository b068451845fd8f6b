"""Searches in the branches of a `Choice` that the best point does not take.

Other specialists stay near the best point, whose branch may have won only by a good start. Bits and
categories need no help: their specialists draw the branches too.
"""

from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Search, best_so_far, effort, has_start
from estima.algorithms.searches.annealing import FIRST_CYCLE, GREEDY_SHARE, Annealing
from estima.algorithms.searches.guided.search import Guiding, lead
from estima.algorithms.searches.real.adapting import Adapting, adapt
from estima.algorithms.searches.real.explorer import FIRST_STEP
from estima.models.real.covariance_adaptation import CovarianceAdaptation, default_population
from estima.parts.layout import BRANCH_SAMPLES, Layout
from estima.run.context import Context
from estima.spaces.choice import separate_parts
from estima.sweeps.batch import Batch
from estima.sweeps.lockstep import Routine

CLAIM = 1 / 3
"""As a share of the claim of the same search near the best point, which gains more often."""


def in_other_branches(guiding: Guiding) -> Iterator[Search]:
    layout = guiding.layout
    optional = [part for part in layout.parts if (layout.usage[part.columns] < 1).any()]
    if layout.numbers in optional:
        yield OtherNumbers(guiding)
    if arranged := [part for part in optional if part not in (layout.numbers, layout.choices)]:
        yield OtherArrangements(guiding, [layout.parts.index(part) for part in arranged])


def _is_due(context: Context, layout: Layout) -> bool:
    """The guided search compares the branches while it leads."""
    return has_start(context) and effort(context) >= lead(context, layout)


def _branched_off(context: Context, columns: np.ndarray) -> np.ndarray:
    """The best row with its branches drawn anew: other ones that use these columns, if any."""
    space, (best, _) = context.space, best_so_far(context)
    rows = space.sample(BRANCH_SAMPLES, context.rng)
    for _, part, span in separate_parts(space):
        if not part.genotypes.tied:
            rows[:, span] = best[span]
    active = space.active(rows)
    other, useful = (active != space.active(best)).any(axis=1), active[:, columns].any(axis=1)
    return rows[np.lexsort((other, useful))[-1]]


class OtherNumbers(Adapting):
    weight = CLAIM

    def claim(self) -> float:
        return super().claim() * _is_due(self.context, self.layout)

    def plan(self) -> Routine[None]:
        population = max(default_population(self.width), self.lanes)
        while True:
            self.rebase()
            self.hold(_branched_off(self.context, self.columns))
            start = self.rng.random(self.width)
            yield from adapt(self, CovarianceAdaptation(start, FIRST_STEP, population))


class OtherArrangements(Annealing):
    """Climbs from random starts, on the orders and subsets of a branch."""

    def __init__(self, guiding: Guiding, indices: list[int]) -> None:
        super().__init__(guiding.context, guiding.layout)
        self._optional = {index: self.parts[index] for index in indices}
        self._climbing = self._climbs()

    def claim(self) -> float:
        return CLAIM * _is_due(self.context, self.layout)

    def turn(self) -> Iterator[Sweep]:
        return next(self._climbing)

    def _schedule(self) -> Iterator[None]:
        while True:
            yield None

    def _climbs(self) -> Iterator[Iterator[Sweep]]:
        while True:
            yield self._start()
            gained_at = self.spent
            while self.spent - gained_at < GREEDY_SHARE * FIRST_CYCLE * self.variables:
                before = self.cost
                yield super().turn()
                gained_at = self.spent if self.cost < before else gained_at

    def _start(self) -> Iterator[Sweep]:
        columns = np.concatenate([part.columns for part in self._optional.values()])
        self.row = _branched_off(self.context, columns)
        active = self.context.space.active(self.row)
        self.parts = {i: part for i, part in self._optional.items() if active[part.columns].all()}
        yield (start := Batch.of(self.row[None].copy()))
        self.cost = start.cost.item()
