"""What the guided search's Gaussian process says of changes to the best trial."""

import numpy as np

from estima.parts.layout import Layout
from estima.parts.process import objective_process
from estima.surrogates.gaussian_process import LEAST_VARIANCE
from estima.surrogates.warps import cost_warps

FEWEST, BEST, FIRST, OTHERS = 8, 100, 60, 90
"""The fewest trials for a fit. Of a long run it takes the best, the first (which lie far apart),
and some at random.
"""
STEPS = 30
"""Steps up the likelihood: many, since this fit has no earlier one to start from."""
LEAST_EXPLAINED = 0.1
"""Of the variance, when each trial is predicted from the others. With less, it has no say."""


class Surrogate:
    def __init__(self, layout: Layout, rows: np.ndarray, costs: np.ndarray, noisy: bool) -> None:
        ranked = costs.argsort(kind="stable")
        others = np.random.default_rng(0).permutation(len(rows))[:OTHERS]
        chosen = [*dict.fromkeys([*ranked[:BEST], *range(min(FIRST, len(rows))), *others])]
        chosen = chosen if len(rows) > BEST + FIRST + OTHERS else ranked.tolist()
        self._layout, self._process = layout, objective_process(layout, noisy)
        process, costs = self._process, costs[chosen]
        with np.errstate(all="ignore"):
            warps = cost_warps(costs[:, None])
            process.fit(layout.samples(rows[chosen]), warps, STEPS, np.ones(len(costs)))
        self.informative = bool(process.left_out_errors().var() < 1 - LEAST_EXPLAINED)
        self._scale = np.sort(process.fitted[:, 0]), np.sort(costs)

    def changes(self, best: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the best to each row: in cost, and in units of the doubt about that."""
        samples = self._layout.samples(np.vstack([best, rows]))
        means, covariance = self._process.predict(samples, joint=True)
        variances = covariance[0, 0] + covariance.diagonal()[1:] - 2 * covariance[0, 1:]
        doubts = np.sqrt(variances.clip(min=LEAST_VARIANCE)) * self._process.sizes[0]
        shifts = means[1:, 0] - means[0, 0]
        # The warp is undone by matching ranks. A gain counts as a loss of its size would.
        costs = np.interp(self._scale[0][0] + np.abs(shifts), *self._scale)
        return costs - self._scale[1][0], np.abs(shifts) / doubts
