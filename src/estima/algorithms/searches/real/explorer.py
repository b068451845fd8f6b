"""A specialist for the numbers of a space, written as a routine over the unit cube."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from estima._core.floats import LARGEST_COST
from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Search, best_so_far, effort, evaluations_left, has_start
from estima.algorithms.searches.guided.search import Guiding, lead
from estima.models.real.covariance_adaptation import default_population
from estima.sweeps.batch import Batch
from estima.sweeps.lockstep import Routine

FIRST_STEP = 0.2
"""The deviation with which covariance adaptation starts, as a share of each range."""
HOPELESS = 1e-2
"""A search ends once its costs vary by less than this share of its distance from the best."""
FEWEST_LEFT = 100
"""With fewer evaluations left, the guided search makes the better use of them."""
LEAST_SHARE = 0.2
"""It keeps this share of its claim, however many variables it holds still."""
LEAST_WAIT, WAIT_A_NUMBER, WAITED_NUMBERS = 10, 2, 10
"""The guided search goes alone for so many evaluations, and so many more for each of up to so many
numbers.
"""
RESOLUTION = 1e-13
"""A relative gain below this, some hundreds of a double's last digit, is taken for rounding."""
SAME_COST = 1e-9
"""Two descents that end within this relative difference have found the same minimum."""
ON_A_BOUND = 1e-6
"""A number within this share of its range from a bound counts as on it."""


def usable(costs: np.ndarray) -> np.ndarray:
    """Costs for arithmetic: NaN where they are infinite or huge."""
    return np.where(np.abs(costs) < LARGEST_COST, costs, np.nan)


class Explorer(Search):
    """The other variables stay as in the held row, which `rebase` sets to the run's best."""

    integers = False
    """Whether it moves the integers too."""
    least_evaluations: float
    """For each number: with fewer left, it does not begin."""
    weight = 1.0

    def __init__(self, guiding: Guiding) -> None:
        super().__init__(guiding.context)
        context, layout, self._guiding = guiding.context, guiding.layout, guiding
        assert layout.numbers
        self.layout, self.rng = layout, context.rng
        self.columns = layout.numbers.columns[self.integers | ~layout.numbers.space.whole]
        self.width = len(self.columns)
        self.first_merit = Search.first_merit * (not layout.choices)  # it cannot change those
        self.point, self.cost = np.full(self.width, 0.5), math.inf
        """The best since the last `rebase`, whoever proposed it."""
        self._row = self._sample = np.empty(0)
        self._routine = self.plan()
        self._costs: np.ndarray | None = None

    @abstractmethod
    def plan(self) -> Routine[None]: ...

    @property
    def lanes(self) -> int:
        return self.context.lanes

    @property
    def population(self) -> int:
        """For covariance adaptation: the usual one, or one that fills the lanes."""
        return max(default_population(self.width), self.lanes)

    def claim(self) -> float:
        context = self.context
        if not self.spent:
            wait = min(
                LEAST_WAIT + WAIT_A_NUMBER * min(self.width, WAITED_NUMBERS),
                lead(context, self.layout),
            )
            # With no budget, trials may be made by hand, too coarsely for finite differences.
            left = evaluations_left(context) if context.budget < math.inf else effort(context)
            affordable = left >= max(FEWEST_LEFT, self.least_evaluations * (self.width + 1))
            if not (effort(context) >= wait and affordable and has_start(context)):
                return 0
        return self.weight * max(self.layout.numeric_share**2, LEAST_SHARE)

    def rebase(self) -> None:
        row, self.cost = best_so_far(self.context)
        self.hold(row)
        self.point = self._sample[self.columns]

    def hold(self, row: np.ndarray) -> None:
        self._row, self._sample = row, self.layout.samples(row[None])[0]

    def steps(self) -> np.ndarray:
        """How far apart the values of each integer are near the best point; 0 for a real."""
        return self.layout.space.steps(self._sample)[self.columns]  # type: ignore[attr-defined]

    def turn(self) -> Iterator[Sweep]:
        """Evaluate what the routine asks for next. Idle lanes get the guided search's rows."""
        context = self.context
        if not self.spent or self._has_news():
            self.rebase()
        try:
            with np.errstate(all="ignore"):  # the routines check for what is not finite
                points = self._routine.send(self._costs)  # type: ignore[arg-type]
        except StopIteration:
            self.weight = 0
            return
        rows = self._rows(points)
        if (idle := min(context.wanted, context.lanes) - len(rows)) > 0:
            rows = np.vstack([rows, self._guiding.rows(idle)])
        yield (batch := Batch.of(rows))
        self._costs = costs = batch.cost[: len(points)]
        if costs[best := costs.argmin()] < self.cost:
            self.point, self.cost = points[best].clip(0, 1), costs.item(best)

    def _rows(self, points: np.ndarray) -> np.ndarray:
        if self.width == len(self._row):
            return self.layout.rows(points)
        samples = np.tile(self._sample, (len(points), 1))
        rows = np.tile(self._row, (len(points), 1))
        samples[:, self.columns] = points
        rows[:, self.columns] = self.layout.rows(samples)[:, self.columns]
        return rows

    def _has_news(self) -> bool:
        """Whether another search has found better numbers beside the same other variables."""
        record = self.context.record
        if not record.counts.best < self.cost:
            return False
        return not np.delete(record.table.best_row != self._row, self.columns).any()
