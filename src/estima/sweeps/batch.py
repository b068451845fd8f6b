"""The simplest sweep: evaluate every row once."""

from typing import NamedTuple

import numpy as np


class Batch(NamedTuple):
    """After the sweep, `cost[i]` belongs to `trial[i]`. For several objectives it is a row."""

    trial: np.ndarray
    cost: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, objectives: int = 1) -> Batch:
        cost = np.empty(len(rows) if objectives == 1 else (len(rows), objectives))
        cost.fill(np.nan)
        return cls(np.ascontiguousarray(rows), cost)

    def best(self, count: int) -> Batch:
        """A copy of the `count` best rows of an evaluated batch, best first."""
        order = self.cost.argsort(kind="stable")[:count]
        return Batch(self.trial[order], self.cost[order])

    def propose(self, lane: int) -> bool:
        return np.isnan(self.cost[lane])

    def accept(self, lane: int, cost: float) -> None:
        self.cost[lane] = cost
