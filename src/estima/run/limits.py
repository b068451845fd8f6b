"""The stopping rules."""

import math
import time
from enum import StrEnum

import numpy as np

from estima._core.kernel import Clocks, kernel, record_dtype
from estima.run.record import Record, fields_of


class Stop(StrEnum):
    """Why a run ended."""

    RUNNING = "running"
    TARGET = "target"
    BUDGET = "budget"
    TIME_LIMIT = "time_limit"
    CALLBACK = "callback"
    CONVERGED = "converged"
    STALLED = "stalled"
    EXHAUSTED = "exhausted"
    INTERRUPTED = "interrupted"
    ERROR = "error"


BOUNDS = record_dtype(
    [
        ("target", np.float64),  # a cost, or NaN
        ("points", np.float64),  # how many use up the space
        ("budget", np.float64),  # of the search: without what is kept back for re-tests
        ("patience", np.float64),
    ]
)
_REASONS = (None, Stop.TARGET, Stop.EXHAUSTED, Stop.BUDGET, Stop.STALLED, Stop.CONVERGED)
"""What each answer of `reached` means."""

PATIENCE_FACTOR = 3
"""A run without limits may take this many times the evaluations that its best took."""
FREE_REPEATS, REPEATS_FOR_EACH_POINT = 10_000, 100
"""Uniform sampling of a whole space needs about ln(size) proposals a point, far fewer."""


class Limits:
    def __init__(
        self, record: Record, *, budget: float, time_limit: float, target: float, patience: float
    ) -> None:
        self._counts = record.table.counts
        self.array = np.zeros(1, BOUNDS)
        self.array[0] = record.sign * target, math.inf, budget, patience
        self.search = fields_of(self.array)
        self.budget, self.time_limit = budget, time_limit
        self.search_time = time_limit
        self.started: float | None = None
        self.stop: Stop | None = None
        """A reason that does not follow from the counts."""

    @property
    def deadline(self) -> float:
        """The clock starts when this is first read, and stands still while Numba compiles."""
        if self.started is None:
            self.started = time.perf_counter() - Clocks.compiling
        return self.started + Clocks.compiling + self.search_time

    def progress(self) -> float:
        if self.budget < math.inf or self.time_limit == math.inf:
            return float(self._counts[0]["issued"] / self.budget)
        return 1 - (self.deadline - time.perf_counter()) / self.search_time

    def reached(self) -> Stop | None:
        """Why the search may not propose another point now."""
        counted = _REASONS[reached(self.array, self._counts)]
        if self.time_limit < math.inf and self.started and time.perf_counter() >= self.deadline:
            self.stop = self.stop or Stop.TIME_LIMIT
        if self.stop is None or counted is Stop.TARGET:
            return counted
        counts = self._counts[0]
        return (counts["issued"] == counts["finished"] and counted) or self.stop


@kernel(steps=lambda *_: 10, forceinline=True)
def reached(all_bounds: np.ndarray, all_counts: np.ndarray) -> int:
    """0 while the search may go on, else an index into `_REASONS`."""
    bounds, counts = all_bounds[0], all_counts[0]
    if counts.best <= bounds.target:
        return 1
    if counts.known + counts.issued - counts.finished >= bounds.points:
        return 2
    if counts.issued >= bounds.budget:
        return 3
    earned = 0 if counts.noisy else PATIENCE_FACTOR * counts.improved_at  # luck earns nothing
    if counts.issued >= bounds.patience + earned:
        return 4
    tried = counts.issued + counts.infeasible
    return 5 if counts.repeats > FREE_REPEATS + REPEATS_FOR_EACH_POINT * tried else 0
