"""Turns searches of the unit cube into batches, and keeps the best point."""

import math
from collections.abc import Iterator

import numpy as np

from estima.models.real.covariance_adaptation import MOST_CORRELATED
from estima.models.real.normal import Normal
from estima.run.context import Context
from estima.sweeps.batch import Batch
from estima.sweeps.lockstep import Routine

LARGEST_COST = 1e150
"""Beyond it, arithmetic on costs could overflow, so only their ranks are used."""
FIRST_STEP = 0.2
HOPELESS = 1e-2
"""A search ends once its costs vary by less than this share of its distance from the best."""


def usable(costs: np.ndarray) -> np.ndarray:
    """Costs for arithmetic: NaN where they are infinite or huge."""
    return np.where(np.abs(costs) < LARGEST_COST, costs, np.nan)


class Explorer:
    """Its searches are routines over the variables that can vary, in unit coordinates."""

    def __init__(self, context: Context) -> None:
        self.context, self.rng, self.lanes = context, context.rng, context.lanes
        self._free = np.flatnonzero(context.space.cardinalities != 1)
        self.width = len(self._free)
        self.point, self.cost = np.full(self.width, 0.5), math.inf
        """The best so far, whoever proposed it."""
        self.spent = 0
        self._model = Normal(self.point, np.full(self.width, FIRST_STEP))
        self.show(self._model)
        self._take_inbox()

    def show(self, model: Normal) -> None:
        """Make this the run's model."""
        self._model, width = model, self.context.space.width
        if self.width < width:
            part = model.factor if width <= MOST_CORRELATED else model.deviations
            factor = np.zeros((width,) * part.ndim)
            factor[np.ix_(*[self._free] * part.ndim)] = part
            model = Normal(self._widen(model.mean), factor)
        self.context.model = model

    def show_best(self) -> None:
        """For searches that have no distribution: the neighbourhood of the best point."""
        self.show(Normal(self.point, np.full(self.width, FIRST_STEP / 4)))

    def run(self, routine: Routine) -> Iterator[Batch]:
        """Evaluate what the routine asks for. Idle lanes get samples of the model."""
        points = next(routine, None)
        while points is not None:
            asked = len(points)
            if asked < self.lanes:
                points = np.vstack([points, self._model.sample(self.lanes - asked, self.rng)])
            batch = Batch.of(self.context.space.from_model(self._widen(points)))
            yield batch
            self.spent += asked
            self._offer(points, batch.cost)
            self._take_inbox()
            try:
                with np.errstate(all="ignore"):  # the searches check for what is not finite
                    points = routine.send(batch.cost[:asked])
            except StopIteration:
                return

    def _widen(self, points: np.ndarray) -> np.ndarray:
        if self.width == self.context.space.width:
            return points
        wide = np.full((*points.shape[:-1], self.context.space.width), 0.5)
        wide[..., self._free] = points
        return wide

    def _take_inbox(self) -> None:
        if self.context.inbox and len((told := self.context.take_inbox()).cost):
            self._offer(self.context.space.to_model(told.trial)[:, self._free], told.cost)

    def _offer(self, points: np.ndarray, costs: np.ndarray) -> None:
        best = costs.argmin()
        if costs[best] < self.cost:
            self.point, self.cost = points[best].clip(0, 1), costs.item(best)
