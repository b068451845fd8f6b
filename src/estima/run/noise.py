"""Noticing noise, and deciding how much of the budget it is worth."""

import itertools
import math
from collections.abc import Iterable

import numpy as np

from estima.run.record import MOST_KEPT, Record
from estima.run.retests import Estimate, Retests
from estima.run.trial import Entry, State

CHECKS = (19, 99)
"""After so many evaluations, the best point is repeated. Rounded noise can pass one check."""
ROUNDING = 1e-9
"""A relative difference up to this comes from the order of arithmetic, and is no noise."""
SLIGHT = 0.01
"""Noise below this share of the gap between the best and the lower quartile is ignored by the
search.
"""
TIED = 20
"""Costs within so many deviations may be equal: a pair of draws can understate the noise."""
SHARE, FEWEST_RETESTS, MOST_RETESTS = 0.15, 3, 2_000
"""The share of the budget kept back for re-tests where noise matters, and bounds on their number.
"""


class Noise:
    """`declared` is the setting `noisy`: None where the run has to find out."""

    def __init__(self, record: Record, declared: bool | None, budget: float) -> None:
        self._record, self._declared = record, declared
        self.checks = list(CHECKS) if declared is None and budget > CHECKS[0] else []
        self.deviation = 0.0
        """As far as repeated points have shown it."""
        self.matters = bool(declared)
        self.unweighed = False
        self._repeated: dict[bytes, float] = {}
        self.retests = Retests(record)
        self.stored_estimate: tuple[Estimate, int] | None = None
        """From a run file; it holds while the run has as many evaluations."""

    @property
    def present(self) -> bool:
        return self.matters or self.deviation > 0

    @property
    def unchecked(self) -> bool:
        return len(self.checks) == len(CHECKS)

    def check(self, urgent: bool) -> np.ndarray | None:
        """The row to repeat, if a check is left and is due or `urgent`."""
        counts = self._record.counts
        if not self.checks or not (urgent or counts.issued >= self.checks[0]):
            return None
        if self.matters or self._record.archive or not math.isfinite(counts.best):
            return None
        del self.checks[0]
        row = self._record.table.best_row.copy()
        self._repeated[row.tobytes()] = counts.best
        return row

    def count_stored_checks(self, entries: Iterable[Entry]) -> None:
        """A replay that ends early has not made the checks that its file holds."""
        if self.checks:
            made = len(repeats(itertools.islice(entries, MOST_KEPT)))
            del self.checks[: max(0, len(self.checks) - len(CHECKS) + made)]

    def see(self, entry: Entry, cost: float, earlier: float) -> None:
        """Take a finite cost. `earlier` is what the cache had for the same row, or NaN."""
        key = entry.key if entry.planned is None else entry.row.tobytes()
        if self.retests.begun:
            self.retests.see(entry, key, cost)
        if self._declared is not None or not (self._repeated or earlier < math.inf):
            return
        if key in self._repeated:
            earlier = self._repeated.pop(key)
            self.matters |= self._constraints_vary(entry.row)
        if ROUNDING * abs(cost) < (gap := abs(cost - earlier)) < math.inf:
            self.deviation = max(self.deviation, gap / math.sqrt(2))
            self.unweighed = True

    def weigh(self, urgent: bool) -> None:
        """Decide whether new noise matters, once there are enough costs to compare it with."""
        if urgent or self._record.counts.finished >= CHECKS[0]:
            self.unweighed = False
            self.matters |= self.deviation > SLIGHT * self._spread()

    def _spread(self) -> float:
        """From the best cost to the lower quartile; past a plateau of ties, to the next level."""
        known = self._record.known()
        costs = known.costs[np.isfinite(known.costs[:, 0]) & (known.violations == 0), 0]
        if not len(costs):
            return 0.0
        gaps = costs - costs.min()
        clear = gaps[gaps > TIED * self.deviation]
        return float(max(np.quantile(gaps, 0.25), clear.min() if len(clear) else 0))

    def _constraints_vary(self, row: np.ndarray) -> bool:
        """Whether those of a repeated row's outcomes differ by more than slightly."""
        if not self._record.constraints.shape[1]:
            return False
        known = self._record.known()
        given = np.isfinite(known.constraints).all(axis=1)
        if not len(own := known.constraints[given & (known.rows == row).all(axis=1)]):
            return False
        quartiles = np.quantile(known.constraints[given], [0.25, 0.75], axis=0)
        slight = SLIGHT * np.ptp(quartiles, axis=0) + ROUNDING * np.abs(own[0])
        return bool((np.ptp(own, axis=0) > slight).any())

    def reserve(self, budget: float) -> int:
        """How much of a budget is kept back for the leaders."""
        wanted = max(FEWEST_RETESTS, SHARE * budget if self.matters else 0) * self.present
        return int(min(wanted, MOST_RETESTS, budget - 1))

    @property
    def estimate(self) -> Estimate | None:
        stored, finished = self.stored_estimate or (None, 0)
        stored = stored if finished == self._record.counts.finished else None
        return self.retests.estimate(self.deviation) or stored


def repeats(entries: Iterable[Entry]) -> set[int]:
    """The numbers of the trials that asked for an earlier result's row again."""
    seen, found = set(), set()
    for entry in entries:
        if entry.demand and entry.asked.tobytes() in seen:
            found.add(entry.number)
        if entry.state is State.DONE:
            seen.add(entry.row.tobytes())
    return found
