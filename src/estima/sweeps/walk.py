"""Annealing that remembers what each change cost, and spends its trials on the cheap ones."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel, record_dtype
from estima._core.machine import copy_into
from estima._core.random import random_below, random_unit

SEVERAL = 0.25
"""The share of trials that change several variables."""
RECHECK = 0.3
"""The chance of trying a change again although it was too costly last time."""

LANE = record_dtype(
    [
        ("cost", np.float64),
        ("best", np.float64),
        ("allowance", np.float64),  # how much worse the current trial may be
        ("variable", np.int64),  # the one that the trial changes, or -1 for several
        ("cursor", np.int64),
        ("left", np.int64),
    ]
)


class Walk(NamedTuple):
    """Each lane makes `left` trials. It always accepts ties, so it can cross plateaus.

    `loss[lane, variable]` is by how much the last change of that variable alone was worse.
    """

    trial: np.ndarray
    current: np.ndarray
    best: np.ndarray
    loss: np.ndarray
    lanes: np.ndarray
    order: np.ndarray
    cardinalities: np.ndarray
    random: np.ndarray
    temperature: float

    def propose(self, lane: int) -> bool:
        state, row, loss = self.lanes[lane], self.trial[lane], self.loss[lane]
        if state.left == 0:
            return False
        state.left -= 1
        copy_into(row, self.current[lane])
        several = random_unit(self.random, lane) < SEVERAL
        while True:
            state.allowance = -self.temperature * math.log(1 - random_unit(self.random, lane))
            if several:
                state.variable = -1
                _change_several(row, loss, self.cardinalities, self.random, lane)
                return True
            state.cursor = (state.cursor + 1) % len(row)
            state.variable = self.order[state.cursor]
            if loss[state.variable] <= state.allowance or random_unit(self.random, lane) < RECHECK:
                break
        _change(row, state.variable, self.cardinalities, self.random, lane)
        return True

    def accept(self, lane: int, cost: float) -> None:
        state = self.lanes[lane]
        loss = 0.0 if cost == state.cost else cost - state.cost
        accepted = loss <= state.allowance
        if state.variable >= 0:
            self.loss[lane, state.variable] = -loss if accepted else loss
        if accepted:
            state.cost = cost
            copy_into(self.current[lane], self.trial[lane])
        if cost <= state.best:
            state.best = cost
            copy_into(self.best[lane], self.trial[lane])


@kernel
def _change(
    row: np.ndarray, variable: int, cardinalities: np.ndarray, random: np.ndarray, lane: int
) -> None:
    count, code = cardinalities[variable], np.int64(row[variable])
    row[variable] = (code + 1 + random_below(random, lane, count - 1)) % count


@kernel
def _change_several(
    row: np.ndarray, loss: np.ndarray, cardinalities: np.ndarray, random: np.ndarray, lane: int
) -> None:
    """Change a few variables of small loss, and half of the time redraw all that seem free."""
    n, changes = len(row), 2
    if random_unit(random, lane) < 0.5:
        changes = random_below(random, lane, 2)
        for variable in range(n):
            if loss[variable] == 0:
                row[variable] = random_below(random, lane, cardinalities[variable])
    while changes < n and random_unit(random, lane) < 0.35:
        changes += 1
    entrants = int(min(n, 256) ** random_unit(random, lane))
    for _ in range(changes):
        chosen = random_below(random, lane, n)
        for _ in range(entrants - 1):
            other = random_below(random, lane, n)
            if loss[other] > 0 and not 0 < loss[chosen] <= loss[other]:
                chosen = other
        _change(row, chosen, cardinalities, random, lane)
