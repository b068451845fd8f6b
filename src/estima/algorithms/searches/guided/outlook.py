"""What the guided search expects of a sample: its costs, its constraints, and whether it fails."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy.special import erfcx, log_ndtr

from estima.parts.layout import Layout
from estima.parts.process import objective_process, prior_for
from estima.surrogates.gaussian_process import (
    FIRST_VIEW,
    LEAST_NOISE,
    LEAST_VARIANCE,
    Belief,
    Process,
)
from estima.surrogates.warps import Warps, constraint_warps, cost_warps, unwarped

FIRST_STEPS = 15
"""Further steps up the likelihood, in the first fit to numbers."""

LATEST, WARINESS = 8, 6
"""If so many trials in a row have failed, a failure weighs so much more than a success."""
FAILURE_AVERSION = 20
"""The chance of not failing counts to this power. Places that fail give the objective's model no
values, so they would otherwise stay uncertain, and look promising.
"""
WARP_PENALTY = 0.2
"""On a discrete space, by how much a warp must raise the log-likelihood of each trial."""
CONSTRAINT_TREND, CONSTRAINT_NOISE = Belief(5, 1.5), Belief(-14, 2)
"""Constraints are often sums, and must be known far more exactly than the costs."""
FAILURE_NOISE = Belief(-4, 2)
"""A smooth process can fit the step from success to failure only with some noise."""
LEAST_SCORE, MOST_SCORE = -1e4, 25
"""In deviations. Below, `1 + score * mills` loses its digits; far above, `erfcx` overflows."""
LIKELY_FOR_EACH = 6
"""Candidates whose covariances are worked out ahead, for each row that is still to be chosen."""
LIKELY = math.log(0.5)
"""A pending sample with a greater log chance of being feasible counts as a value to beat."""


class Window(NamedTuple):
    """The trials that the processes learn from. The first is the anchor, and has a value."""

    samples: np.ndarray
    costs: np.ndarray
    violations: np.ndarray
    constraints: np.ndarray
    order: np.ndarray
    draws: np.ndarray

    def only(self, chosen: np.ndarray) -> Window:
        return Window(*(column[chosen] for column in self))


def log_improvement(gain: np.ndarray, deviation: np.ndarray) -> tuple[np.ndarray, ...]:
    """Log expected improvement (Ament and others, 2023), less a constant; and its derivatives."""
    score = np.minimum(np.maximum(gain / deviation, LEAST_SCORE), MOST_SCORE)
    mills = math.sqrt(math.pi / 2) * erfcx(-score / math.sqrt(2))
    scaled = deviation * (1 + score * mills)
    return np.log(scaled) - score * score / 2, mills / scaled, 1 / scaled


class Outlook:
    """`curiosity` is the deviations in a lower confidence bound; at 0, it uses expected gain."""

    def __init__(self, layout: Layout, noisy: bool) -> None:
        self.layout, self.curiosity = layout, 0.0
        prior = prior_for(layout)
        self.objective = objective_process(layout, noisy)
        self._constraints = Process(
            layout.views, prior._replace(noise=CONSTRAINT_NOISE, linear=CONSTRAINT_TREND)
        )
        self._failures = Process(layout.views, prior._replace(noise=FAILURE_NOISE))
        self.constraints: Process | None = None
        self.failures: Process | None = None
        self.to_beat = np.empty((0, 1))
        """The best feasible predictions: one, a front, or none."""

    def fit(self, window: Window) -> Window:
        """Returns the trials that have values, as `objective.fitted` does."""

        def fitted(process: Process, trials: Window, warps: Warps) -> Process:
            steps = 2 if self.layout.numbers else 1
            steps += 0 if process.fits else int(FIRST_STEPS * self.layout.numeric_share)
            process.fit(trials.samples, warps, steps, trials.draws)
            return process

        valued = np.isfinite(window.costs).all(axis=1)
        self.failures = self.constraints = None
        if not valued.all():
            # The more have failed lately, the nearer to the successes it draws the border.
            lately = 1 - valued[window.order.argsort()[-LATEST:]].mean()
            signs = np.where(valued, -1.0, 1 + WARINESS * lately**2)[:, None]
            self.failures = fitted(self._failures, window, unwarped(signs))
        measured = np.isfinite(window.constraints).all(axis=1)
        if window.constraints.size and measured.sum() > 1:
            trials = window.only(measured)
            self.constraints = fitted(
                self._constraints, trials, constraint_warps(trials.constraints)
            )
        trials = window.only(valued)
        warps = cost_warps(trials.costs)
        warps.log_slopes[0] += WARP_PENALTY * (1 - self.layout.numeric_share)
        fitted(self.objective, trials, warps)
        return trials

    def shares(self) -> np.ndarray:
        """How much each view adds to the distance between two random samples."""
        logs = self.objective.logs[FIRST_VIEW:][: len(self.layout.views)]
        return self.layout.spreads * np.exp(logs)

    def expect(self, samples: np.ndarray) -> None:
        """These are being evaluated, so there is nothing more to learn or to gain near them."""
        means = self.objective.believe(samples)
        self._raise_bar(means[self._log_chances(samples) > LIKELY])

    def merits(self, samples: np.ndarray) -> np.ndarray:
        return self._merits(*self.objective.predict(samples)) + self._log_chances(samples)

    def choose(self, samples: np.ndarray, count: int, allowed: Callable[[int], bool]) -> list[int]:
        """The indices of the best samples, each given that the earlier ones will be known."""
        means, variances, covariances = self.objective.posterior(samples)
        columns: dict[int, np.ndarray] = {}
        chances, to_beat = self._log_chances(samples), self.to_beat
        explained, unseen, chosen = np.empty((count, len(samples))), np.ones(len(samples), bool), []
        for turn in range(count):
            order = np.argsort(-self._merits(means, variances) - chances)
            for index in order.tolist():
                if unseen[index]:
                    unseen[index] = False
                    if allowed(index):
                        chosen.append(index)
                        break
            if len(chosen) in (turn, count):
                break
            if index not in columns:  # with those of the likeliest to follow, in one product
                likely = np.append(index, order[unseen[order]][: LIKELY_FOR_EACH * (count - turn)])
                columns = dict(zip(likely.tolist(), covariances(likely).T, strict=True))
            column = columns[index] - explained[:turn, index] @ explained[:turn]
            explained[turn] = column / math.sqrt(
                variances[index] + self.objective.noise + LEAST_NOISE
            )
            variances = (variances - explained[turn] ** 2).clip(min=LEAST_VARIANCE)
            if chances[index] > LIKELY:
                self._raise_bar(means[[index]])
        self.to_beat = to_beat
        return chosen

    def _raise_bar(self, means: np.ndarray) -> None:
        if len(self.to_beat):
            joined = np.vstack([self.to_beat, means])
            self.to_beat = joined if joined.shape[1] > 1 else joined.min(keepdims=True)

    def _merits(self, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
        deviations = np.sqrt(variances)[:, None] * self.objective.sizes
        if not len(self.to_beat):  # nothing is feasible yet
            return np.log(deviations[:, 0]) / 2
        if not self.curiosity:
            return log_improvement(self.to_beat[0] - means, deviations)[0][:, 0]
        # By how much it may lead the front's nearest point, in its best objective.
        hopes = means - self.curiosity * deviations
        return (self.to_beat[:, None] - hopes).max(axis=2).min(axis=0)

    def _log_chances(self, samples: np.ndarray) -> np.ndarray:
        """That a sample is feasible, and gives a value."""
        total = np.zeros(len(samples))
        for process, power in ((self.constraints, 1), (self.failures, FAILURE_AVERSION)):
            if process:
                means, variances = process.predict(samples)
                doubts = np.sqrt(variances + process.noise)[:, None] * process.sizes
                total += power * log_ndtr(-means / doubts).sum(axis=1)
        return total
