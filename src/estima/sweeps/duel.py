"""Steps of the compact GA."""

from typing import NamedTuple

import numpy as np

from estima._core.machine import copy_into
from estima.models.discrete.compact import draw_row, move_towards


class Duels(NamedTuple):
    """One lane: sample two rows, move the model towards the better, and repeat."""

    trial: np.ndarray
    first: np.ndarray
    costs: np.ndarray
    """Of the first row and the second."""
    left: np.ndarray
    """The number of rows still to sample; it starts even."""
    random: np.ndarray
    steps: np.ndarray
    population: int
    limit: int
    margin: float

    def propose(self, lane: int) -> bool:
        if self.left[0] == 0:
            return False
        draw_row(self.steps, self.population, self.margin, self.random, 0, self.trial[0])
        return True

    def accept(self, lane: int, cost: float) -> None:
        self.costs[self.left[0] % 2] = cost
        self.left[0] -= 1
        if self.left[0] % 2:
            copy_into(self.first, self.trial[0])
        elif cost < self.costs[0]:
            move_towards(self.steps, self.trial[0], self.first, self.limit)
        else:
            move_towards(self.steps, self.first, self.trial[0], self.limit)
