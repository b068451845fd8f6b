"""Sorts variables into those that matter, those that are free, and those that are unknown."""

import numpy as np

from estima.explain.effects import Effects, Standing
from estima.explain.experiments import Experiments
from estima.explain.pairs import Pairs
from estima.explain.surrogate import Surrogate
from estima.explain.variables import Variables

MOST_VARIED = 2_000
"""Beyond so many variables, changes to the best trial are not looked at one by one."""
MOST_CELLS = 2**22
"""Of the trials in which pairs are sought for every variable."""
CREDIBLE = 1.5
"""The surrogate shows an effect from so many of its deviations."""
FEWEST_PREDICTED, TRIALS_FOR_AN_EFFECT = 5, 6
"""With few trials it spreads one effect over many variables, so only its strongest count."""
NEGLIGIBLE = 1e-14
"""A share of the largest variance that is only rounding."""
LEAST_SHARE = 1e-9
"""Of the largest, for an effect that is certain but has no size."""
COVERAGE = 0.6
"""Of a number's range that trials must span, for an exact fit to show that it is free."""


class Evidence:
    """`breaking` marks the variables that predict which trials fail.

    A `restricted` run refuses or repairs some points, which then are not among its trials.
    """

    def __init__(
        self,
        variables: Variables,
        trials: tuple[np.ndarray, np.ndarray],
        best: np.ndarray | None,
        effects: Effects,
        breaking: np.ndarray,
        surrogate: Surrogate | None,
        experiments: Experiments,
        noisy: bool,
        restricted: bool,
    ) -> None:
        (rows, costs), width = trials, variables.space.width
        variances = np.array(effects.variances)
        modelled = variances > NEGLIGIBLE * variances.max()
        sample = slice(None, None, -(-rows.size // MOST_CELLS) or 1)
        gaps: list[float | None] = [None] * width
        if not noisy:
            pairs = Pairs(rows[sample], costs[sample])
            gaps = [pairs.effect(at) if variables.alone[at] else None for at in range(width)]
        self.paired = np.array([gap is not None for gap in gaps])
        self.predicted, local, level = np.zeros(width, bool), np.zeros(width), np.zeros(width, bool)
        for at in range(width if best is not None and width <= MOST_VARIED else 0):
            assert best is not None
            local[at], changed, credible, level[at] = _around(
                variables, best, at, surrogate, experiments
            )
            self.paired[at] |= changed
            self.predicted[at] = credible
        most = max(FEWEST_PREDICTED, len(rows) // TRIALS_FOR_AN_EFFECT)
        self.predicted[(-local * self.predicted).argsort()[most:]] = False
        self.exact = (
            effects.standing is not Standing.PARTIAL
            and not (self.paired & ~modelled & variables.alone).any()
        )
        """Whether `effects` are the whole objective, for all that the trials show."""
        self.free = level & variables.are_covered() & (not noisy)
        if self.exact:
            self.predicted[:] = False
            self.paired &= variables.alone
            given = effects.standing is Standing.GIVEN
            self.free |= (
                ~modelled & variables.alone & (given or _are_explored(variables, rows, costs))
            )
        self.free &= ~self.paired & ~(modelled & self.exact)
        if sample.step > 1 and self.free.any():
            pairs = Pairs(rows, costs)
            self.paired[self.free] = [
                pairs.effect(at) is not None for at in np.flatnonzero(self.free).tolist()
            ]
            self.free &= ~self.paired
        for at in np.flatnonzero(self.free & restricted).tolist():
            self.free[at] = (
                best is not None
                and width <= MOST_VARIED
                and all(map(experiments.allows, variables.variations(best, at)))
            )
        self.matters = (modelled | self.paired | self.predicted | breaking) & ~self.free
        self.local = (
            not self.exact and bool(local.any()) and (bool(surrogate) or not modelled.any())
        )
        """Whether `sizes` are those of changes to the best trial, or else over the whole space."""
        self.sizes = (local / local.max()) ** 2 if self.local else variances
        if not self.sizes.any():
            seen = np.array([gap or 0.0 for gap in gaps])
            self.sizes = (seen / (seen.max() or 1)) ** 2
        self.sizes = np.maximum(self.sizes, self.matters * LEAST_SHARE * (self.sizes.max() or 1))


def _around(
    variables: Variables,
    best: np.ndarray,
    at: int,
    surrogate: Surrogate | None,
    experiments: Experiments,
) -> tuple[float, bool, bool, bool]:
    """The mean change from varying it; whether one was seen; predicted; and all seen to be none."""
    if not len(rows := variables.variations(best, at)):
        return 0.0, False, False, True
    changes, scores = surrogate.changes(best, rows) if surrogate else np.zeros((2, len(rows)))
    seen = changed = 0
    for index, row in enumerate(rows if bytes(best) in experiments.known else ()):
        if (cost := experiments.known.get(bytes(row))) is not None:
            seen, changed = seen + 1, changed + experiments.changes(cost, best)
            scores[index] = 0
            if not np.isnan(cost):
                changes[index] = abs(cost - experiments.known[bytes(best)])
    return (
        float(changes.mean()),
        changed > 0,
        bool(scores.max() > CREDIBLE),
        seen == len(rows) and not changed,
    )


def _are_explored(variables: Variables, rows: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Whether trials span most of a number's range, and the better half has each other value."""
    order = costs.argsort(kind="stable")
    order = order[:: -(-len(order) * rows.shape[1] // MOST_CELLS) or 1]
    if not len(order) or np.isnan(costs).any():  # a fit does not know what makes a trial fail
        return np.zeros(rows.shape[1], bool)
    samples = variables.samples(rows[order])
    better = np.sort(samples[: len(samples) // 2 + 1], axis=0)
    distinct = 1 + np.count_nonzero(np.diff(better, axis=0), axis=0)
    spanning = (variables.roles == "number") & (np.ptp(samples, axis=0) >= COVERAGE)
    return spanning | (distinct == variables.space.cardinalities)
