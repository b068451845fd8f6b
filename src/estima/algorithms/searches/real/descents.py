"""Descents from the best point, and from other starts while those pay."""

import math

import numpy as np

from estima.algorithms.portfolio import evaluations_left
from estima.algorithms.searches.guided.search import Guiding
from estima.algorithms.searches.real.adapting import adapt
from estima.algorithms.searches.real.descent import MOST_VARIABLES, Descent, fold
from estima.algorithms.searches.real.explorer import FIRST_STEP, SAME_COST, Explorer
from estima.algorithms.searches.real.recalling import recalled_axes
from estima.models.real.covariance_adaptation import CovarianceAdaptation
from estima.sweeps.lockstep import Routine

FAIR_TRIAL = 3
"""How many descents are made before they are judged."""
HOPS, REDRAWN = 0.7, 0.1
"""This share of the restarts redraws only this share of the best point's numbers. The first falls
as such restarts come back to that point.
"""
AMPLE, LASTING = 100, 0.4
"""After so many evaluations for each number, its claim falls to this: it is not quick here."""
EARLY_STARTS, ROOMY = 3, 150
"""So many other starts precede polishing, while so many evaluations are left for each number."""
NEAR = 0.05
"""More descents are promising while the best of their ends is this near to the best of all, as a
share of how much their ends differ.
"""
RECALLED, FIRST, PROMISING, POLISHING, UNLIKELY = 1e3, 12.0, 5.0, 3.0, 0.02
"""Claims: with an earlier run's axes; from a new best point; from other starts while those pay; for
covariance adaptation after a descent; and otherwise.
"""
PATIENT_SLOPES, LEAST_PATIENCE = 3, 5
"""Its patience: the evaluations for so many gradients, and a few for line searches."""
FADING = 3
"""Past `AMPLE`, its claim falls with this power of its effort."""


class Descents(Explorer):
    least_evaluations = 2.2  # two gradients, and their line searches

    def __init__(self, guiding: Guiding) -> None:
        super().__init__(guiding)
        self.patience = PATIENT_SLOPES * self.width + LEAST_PATIENCE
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
        claim, allowance = super().claim(), AMPLE * (self.width + 1)
        faded = claim * (allowance / max(self.spent, allowance)) ** FADING
        return min(claim, max(faded, LASTING * self.layout.numeric_share**2))

    def plan(self) -> Routine[None]:
        if self._recalling and (axes := (yield from recalled_axes(self))) is not None:
            yield from self._descend(self.point, axes)
        self._recalling, polished, fruitless, returns = False, self._best, 0, 0
        while True:
            self.rebase()
            behind, before = self._best - self.cost, self.cost
            near = behind <= NEAR * (self._worst - self._best) + SAME_COST * abs(self._best)
            promising = self._smooth > 0 and (near or self._tries < FAIR_TRIAL)
            self.weight = (
                max(PROMISING / (1 + fruitless / FAIR_TRIAL), 1) if promising else UNLIKELY
            )
            if self.cost < polished:
                self.weight = FIRST if not self._tries or (self._smooth and near) else self.weight
                yield from self._descend(self.point)
            else:
                hop = self.rng.random() < HOPS / (1 + returns)
                returned = yield from self._descend(self._redrawn(REDRAWN if hop else 1))
                returns += hop and returned
            fruitless, polished = 0 if self.cost < before else fruitless + 1, self.cost

    def _elsewhere(self) -> Routine[None]:
        """Polishing is wasted on the wrong valley, so others are tried first."""
        while self._tries < EARLY_STARTS and evaluations_left(self.context) > ROOMY * self.width:
            if (yield from self._descend(self._redrawn(1))):
                return

    def _redrawn(self, share: float) -> np.ndarray:
        """The best point, with one of its numbers and this share of the others drawn anew."""
        redrawn = self.rng.random(self.width) < share
        redrawn[self.rng.integers(self.width)] = True
        return np.where(redrawn, self.rng.random(self.width), self.point)

    def _descend(self, start: np.ndarray, axes: np.ndarray | None = None) -> Routine[bool]:
        """Returns whether it came back to the best point."""
        descent = Descent(self, start, axes)
        yield from descent.run(self._elsewhere() if start is self.point else None)
        self._tries += 1
        model = CovarianceAdaptation(fold(descent.point), FIRST_STEP, self.population)
        if descent.gain:
            self._smooth += 1
            self._best, self._worst = min(self._best, descent.cost), max(self._worst, descent.cost)
            # Differences fail at kinks and in rounding noise; ranks go on from the learned shape.
            if not (
                descent.finished or descent.returned
            ) and descent.cost <= self.cost + SAME_COST * abs(descent.cost):
                self.weight = min(self.weight, POLISHING)
                model.reshape(descent.covariance())
                yield from adapt(self, model)
        elif axes is not None:
            model.reshape(axes.T @ axes * (FIRST_STEP**2 / (axes[0] @ axes[0])))
            yield from adapt(self, model)
        return descent.returned
