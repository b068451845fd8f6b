"""Descents from the best point, and from other starts while those pay."""

import math

import numpy as np

from estima.algorithms.searches.guided.search import Guiding
from estima.algorithms.searches.real.adapting import adapt
from estima.algorithms.searches.real.descent import MOST_VARIABLES, Descent, fold
from estima.algorithms.searches.real.explorer import FIRST_STEP, Explorer
from estima.algorithms.searches.real.recalling import recalled_axes
from estima.models.real.covariance_adaptation import CovarianceAdaptation, default_population
from estima.sweeps.lockstep import Routine

FAIR_TRIAL = 3
"""How many descents are made before they are judged."""
POLISHING = 3.0
ANYWHERE, REDRAWN = 0.4, 0.1
NEAR = 0.05
"""Of how much their ends differ: so near the best of all, more of them are promising."""
RECALLED, FIRST, PROMISING, UNLIKELY = 1e3, 12.0, 5.0, 0.02
"""Claims."""


class Descents(Explorer):
    least_evaluations = 2.2

    def __init__(self, guiding: Guiding) -> None:
        super().__init__(guiding)
        self.patience = 3 * self.width + 5
        self._best, self._worst, self._tries, self._smooth = math.inf, -math.inf, 0, 0
        self._recalling = bool((prior := self.context.prior) and prior.axes is not None)

    def claim(self) -> float:
        # The rank of an infeasible row is a cliff, which would spoil the curvature.
        if self.width > MOST_VARIABLES or (
            self.context.record.nearest and self.context.record.counts.improved_at
        ):
            return 0
        if self._recalling and self.context.record.counts.best < math.inf:
            return RECALLED
        return super().claim()

    def plan(self) -> Routine[None]:
        if self._recalling and (axes := (yield from recalled_axes(self))) is not None:
            yield from self._descend(self.point, axes)
        self._recalling, polished = False, self._best
        while True:
            self.rebase()
            behind = self._best - self.cost
            near = behind <= NEAR * (self._worst - self._best) + 1e-9 * abs(self._best)
            promising = self._smooth > 0 and (near or self._tries < FAIR_TRIAL)
            new = self.cost < polished
            self.weight = PROMISING if promising else UNLIKELY
            self.weight = (
                FIRST if not self._tries or (new and self._smooth and near) else self.weight
            )
            yield from self._descend(self.point if new else self._other_start())
            polished = self.cost

    def _other_start(self) -> np.ndarray:
        """Anywhere, or the best point with a few of its numbers drawn anew."""
        redrawn = self.rng.random(self.width) < (1 if self.rng.random() < ANYWHERE else REDRAWN)
        redrawn[self.rng.integers(self.width)] = True
        return np.where(redrawn, self.rng.random(self.width), self.point)

    def _descend(self, start: np.ndarray, axes: np.ndarray | None = None) -> Routine[None]:
        descent = Descent(self, start, axes)
        yield from descent.run()
        self._tries += 1
        model = CovarianceAdaptation(
            fold(descent.point), FIRST_STEP, max(default_population(self.width), self.lanes)
        )
        if descent.gain:
            self._smooth += 1
            self._best, self._worst = min(self._best, descent.cost), max(self._worst, descent.cost)
            # Differences fail at kinks and in rounding noise; ranks go on from the learned shape.
            if not descent.finished and descent.cost <= self.cost + 1e-9 * abs(descent.cost):
                self.weight = min(self.weight, POLISHING)
                model.reshape(descent.covariance())
                yield from adapt(self, model)
        elif axes is not None:
            model.reshape(axes.T @ axes * (FIRST_STEP**2 / (axes[0] @ axes[0])))
            yield from adapt(self, model)
