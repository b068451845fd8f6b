"""One pass of first-improvement hill climbing."""

from typing import NamedTuple

import numpy as np

from estima._core.machine import copy_into
from estima.spaces import Space

MOST_CHANGES = 2**20
"""Where a row has more neighbours than this, a pass tries a random sample of them."""


def single_changes(space: Space) -> int:
    """How many rows differ from a given one in one variable; at least 1."""
    return max(1, int(space.cardinalities.sum()) - space.width)


class Climb(NamedTuple):
    """Each lane tries every other value of every variable once, and keeps what improves.

    It changes `current` and `cost` in place.
    """

    trial: np.ndarray
    current: np.ndarray
    cost: np.ndarray
    variables: np.ndarray
    values: np.ndarray
    cursor: np.ndarray

    @classmethod
    def of(
        cls, rows: np.ndarray, cost: np.ndarray, space: Space, rng: np.random.Generator
    ) -> Climb:
        total = single_changes(space)
        changes = np.array([rng.choice(total, min(total, MOST_CHANGES), False) for _ in rows])
        ends = np.cumsum(space.cardinalities - 1)
        variables = np.searchsorted(ends, changes, "right").clip(max=space.width - 1)
        values = np.take_along_axis(rows, variables, 1) + (ends[variables] - changes)
        values %= space.cardinalities[variables]
        return cls(rows.copy(), rows, cost, variables, values, np.zeros(len(rows), np.int64))

    def propose(self, lane: int) -> bool:
        step = self.cursor[lane]
        if step == self.variables.shape[1]:
            return False
        copy_into(self.trial[lane], self.current[lane])
        self.trial[lane, self.variables[lane, step]] = self.values[lane, step]
        self.cursor[lane] = step + 1
        return True

    def accept(self, lane: int, cost: float) -> None:
        if cost < self.cost[lane]:
            self.cost[lane] = cost
            copy_into(self.current[lane], self.trial[lane])
