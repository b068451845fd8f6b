"""Descents from several starts, and whether more of them would pay."""

import math

import numpy as np

from estima.algorithms.searches.real.adapting import adapt
from estima.algorithms.searches.real.descent import MOST_VARIABLES, Descent, fold
from estima.algorithms.searches.real.explorer import FIRST_STEP, Explorer
from estima.models.real.covariance_adaptation import CovarianceAdaptation
from estima.sweeps.lockstep import Routine

FAIR_TRIAL = 3
"""How many descents are made before they are judged."""


class Descents:
    def __init__(self, explorer: Explorer, population: int) -> None:
        self._explorer, self._population = explorer, population
        self._best, self._worst = math.inf, -math.inf
        self._unpolished: Descent | None = None
        self._tries = self.count = 0
        """The descents that found a slope to follow."""
        self.finished = True
        """Whether the best of them ended at a minimum."""

    @property
    def promising(self) -> bool:
        """Whether the best of them is near the best of all, for how much their ends differ."""
        behind = self._best - self._explorer.cost
        near = behind <= 0.05 * (self._worst - self._best) + 1e-9 * abs(self._best)
        return self.count > 0 and (near or self._tries < FAIR_TRIAL)

    def run(self, start: np.ndarray, axes: np.ndarray | None = None) -> Routine[None]:
        if self._explorer.width > MOST_VARIABLES:
            return
        descent = Descent(self._explorer, start, axes)
        yield from descent.run()
        self._tries += 1
        if descent.gain:
            self.count, self._worst = self.count + 1, max(self._worst, descent.cost)
            if descent.cost < self._best:
                self._unpolished, self._best = descent, descent.cost
                self.finished = descent.finished

    def polish(self) -> Routine[None]:
        """Differences fail at kinks and in rounding noise; ranks go on from the learned shape."""
        descent, self._unpolished = self._unpolished, None
        if descent and descent.cost <= self._explorer.cost + 1e-9 * abs(descent.cost):
            model = CovarianceAdaptation(fold(descent.point), FIRST_STEP, self._population)
            model.reshape(descent.covariance())
            yield from adapt(self._explorer, model)
