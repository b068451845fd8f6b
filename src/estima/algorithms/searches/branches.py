"""Searches in the branches of a `Choice` that the best point does not take.

Other specialists stay near the best point, whose branch may have won only by a good start. Bits and
categories need no help: their specialists draw the branches too.
"""

from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Search, best_so_far
from estima.algorithms.searches.annealing import Annealing
from estima.algorithms.searches.guided.search import Guiding, lead_is_over
from estima.algorithms.searches.real.adapting import Adapting, adapt
from estima.algorithms.searches.real.explorer import FIRST_STEP
from estima.models.real.covariance_adaptation import CovarianceAdaptation
from estima.parts.layout import BRANCH_SAMPLES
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


def _branched_off(context: Context, columns: np.ndarray) -> np.ndarray:
    """The best row with its branches drawn anew: other ones that use these columns, if any."""
    space, (best, _) = context.space, best_so_far(context)
    rows = space.sample(BRANCH_SAMPLES, context.rng)
    active = space.active(rows)
    for _, _, span in separate_parts(space):
        if active[:, span].all():
            rows[:, span] = best[span]
    other, useful = (active != space.active(best)).any(axis=1), active[:, columns].any(axis=1)
    return rows[np.lexsort((other, useful))[-1]]


class OtherNumbers(Adapting):
    weight = CLAIM

    def claim(self) -> float:
        return super().claim() * lead_is_over(self.context, self.layout)

    def plan(self) -> Routine[None]:
        while True:
            self.rebase()
            self.hold(_branched_off(self.context, self.columns))
            start = self.rng.random(self.width)
            yield from adapt(self, CovarianceAdaptation(start, FIRST_STEP, self.population))


class OtherArrangements(Annealing):
    """Climbs from random starts, on the orders and subsets of a branch."""

    def __init__(self, guiding: Guiding, indices: list[int]) -> None:
        super().__init__(guiding.context, guiding.layout)
        self._optional = {index: self.parts[index] for index in indices}
        self._climbing = self._climbs()

    def claim(self) -> float:
        return CLAIM * lead_is_over(self.context, self.layout)

    def turn(self) -> Iterator[Sweep]:
        return next(self._climbing)

    def _schedule(self) -> Iterator[None]:
        while True:
            yield None

    def _climbs(self) -> Iterator[Iterator[Sweep]]:
        while True:
            yield self._start()
            gained_at, lowest = self.spent, self.cost  # under noise, the cost also rises
            while self.spent - gained_at < self.first_patience:
                yield super().turn()
                if self.cost < lowest:
                    gained_at, lowest = self.spent, self.cost

    def _start(self) -> Iterator[Sweep]:
        columns = np.concatenate([part.columns for part in self._optional.values()])
        self.row = _branched_off(self.context, columns)
        active = self.context.space.active(self.row)
        self.parts = {i: part for i, part in self._optional.items() if active[part.columns].all()}
        yield (start := Batch.of(self.row[None].copy()))
        self.cost = start.cost.item()
