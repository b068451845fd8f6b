"""The one number by which a sweep compares rows, derived from what the record holds."""

import math
from typing import Any

import numpy as np

from estima.run.record import Known, Record

LARGEST_KEY = 1e300
"""Differences of keys must not overflow."""


class Ranking:
    """A feasible row's key is its cost, and a failure's is infinite.

    An infeasible row ranks behind the worst feasible one so far, by its violation (Deb, 2000).
    With several objectives, the same holds in each.
    """

    def __init__(self, record: Record) -> None:
        self._record = record
        self._range: tuple[Any, Any] | None = None
        self._behind: tuple[Any, Any] = 0.0, 1.0
        """Where the keys of infeasible rows begin, and their scale."""
        self._seen = 0
        self.provisional = False
        """Keys were given with no feasible cost to go by; the first one outdates them."""

    def key(self, costs: Any, violation: float) -> Any:
        if not violation:
            return math.inf if type(costs) is float and math.isnan(costs) else costs
        if self._seen != self._record.counts.finished:
            self._widen()
        violation = min(violation, LARGEST_KEY)
        if self._range is None:
            self.provisional = True
            return violation
        worst, span = self._behind
        return worst + span * (1 + math.log1p(violation))

    def keys(self, known: Known) -> np.ndarray:
        keys = known.costs.copy()
        for place in np.flatnonzero(known.violations):
            keys[place] = self.key(math.nan, known.violations[place])
        return keys if keys.shape[1] > 1 else keys[:, 0].copy()

    def _widen(self) -> None:
        record = self._record
        trials = record.table.trials[: record.kept]
        new = np.flatnonzero((trials["order"] >= self._seen) & (trials["violation"] == 0))
        costs = record.vectors[new] if record.archive else trials["cost"][new, None]
        costs = costs[np.isfinite(costs).all(axis=1)].clip(-LARGEST_KEY, LARGEST_KEY)
        if self._range is not None:
            costs = np.vstack([costs, *self._range])
        elif not record.archive and math.isfinite(record.counts.best):  # even if it was not kept
            costs = np.vstack([costs, record.counts.best])
        if len(costs):
            self._range = best, worst = costs.min(axis=0), costs.max(axis=0)
            span = np.minimum(np.where(worst > best, worst - best, np.abs(worst) + 1), LARGEST_KEY)
            self._behind = (worst, span) if len(span) > 1 else (worst.item(), span.item())
        self._seen = record.counts.finished
