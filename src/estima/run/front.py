"""Several objectives: the points that no other beats."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import moocore

from estima.spaces import Space

FEWEST_PRUNED = 1_024
"""Rows that gather before the first pruning, so that a small front is not pruned at each row."""


@dataclass(frozen=True, eq=False)
class Front:
    """The points that no other point beats in all objectives, by their first objective."""

    x: list[Any]
    fun: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    def compromise(self, sign: float) -> int:
        """The point whose worst objective, scaled to the front's range, is best."""
        costs = sign * self.fun / 2
        spans = np.ptp(costs, axis=0)
        return int(((costs - costs.min(axis=0)) / np.where(spans, spans, 1)).max(axis=1).argmin())


class Archive:
    """The rows whose costs may yet be on the front. It is pruned whenever it has doubled."""

    def __init__(self) -> None:
        self._rows: list[np.ndarray] = []
        self._costs: list[np.ndarray] = []
        self._prune_at = FEWEST_PRUNED

    def add(self, row: np.ndarray, costs: np.ndarray) -> None:
        self._rows.append(row)
        self._costs.append(costs)
        if len(self._rows) >= self._prune_at:
            self._prune()

    def _prune(self) -> None:
        if len(self._rows) > 1:
            kept = np.flatnonzero(moocore.is_nondominated(np.array(self._costs)))
            self._rows, self._costs = [self._rows[i] for i in kept], [self._costs[i] for i in kept]
        self._prune_at = FEWEST_PRUNED + 2 * len(self._rows)

    def front(self, space: Space, sign: float) -> Front | None:
        self._prune()
        if not self._rows:
            return None
        values = sign * np.array(self._costs)
        order = np.lexsort(values.T[::-1])
        return Front([space.decode(self._rows[i]) for i in order], values[order])
