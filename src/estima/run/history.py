"""The best value and the model through time, in bounded memory."""

from typing import Any, NamedTuple

import numpy as np

from estima._core.protocols import MOST_SUMMARY_NUMBERS

MOST_SNAPSHOTS = 128


class Snapshot(NamedTuple):
    nit: int
    nfev: int
    fun: float
    summary: np.ndarray | None
    """The model's `summary()`, cut to its first variables where it is very large."""

    @classmethod
    def of(cls, nit: int, nfev: int, fun: float, model: Any) -> Snapshot:
        if not hasattr(model, "summary"):
            return cls(nit, nfev, fun, None)
        summary = np.array(model.summary(), ndmin=1, copy=None)
        if summary.size > MOST_SUMMARY_NUMBERS:
            summary = summary[: max(MOST_SUMMARY_NUMBERS * len(summary) // summary.size, 1)]
        return cls(nit, nfev, fun, summary.copy())


class History(tuple[Snapshot, ...]):
    """Snapshots between sweeps, about evenly spaced, from the first model to the last."""

    @property
    def nfev(self) -> np.ndarray:
        return np.array([snapshot.nfev for snapshot in self])

    @property
    def fun(self) -> np.ndarray:
        return np.array([snapshot.fun for snapshot in self])


class Recorder:
    """Takes a snapshot when one is due; when it is full, it drops every other and slows down."""

    def __init__(self) -> None:
        self.due = 0
        self._gap = 1
        self._snapshots: list[Snapshot] = []

    def add(self, snapshot: Snapshot) -> None:
        self._snapshots.append(snapshot)
        if len(self._snapshots) == MOST_SNAPSHOTS:
            del self._snapshots[1::2]
            self._gap = 2 * snapshot.nfev // MOST_SNAPSHOTS
        self.due = snapshot.nfev + self._gap

    def history(self, now: Snapshot) -> list[Snapshot]:
        return [*(old for old in self._snapshots if old.nfev < now.nfev), now]
