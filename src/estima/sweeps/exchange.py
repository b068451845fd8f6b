"""Annealing on subsets that learns what each item is worth, and swaps the promising ones."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel, record_dtype
from estima._core.machine import copy_into
from estima._core.random import random_below, random_unit

NOISE = 0.05
"""The variance of a swap's cost around the difference of two prices; a new price has 1."""
DRIFT = 0.3
"""The variance that a price gains while the whole subset is replaced."""
MOST_ENTRANTS = 128

ITEM = record_dtype([("price", np.float64), ("variance", np.float64), ("seen", np.float64)])
"""What including an item adds to the cost, how unsure that is, and the lane's `age` then."""

LANE = record_dtype(
    [
        ("cost", np.float64),
        ("best", np.float64),
        ("temperature", np.float64),
        ("surprise", np.float64),  # the typical error of the prices
        ("age", np.float64),  # grows with every move
        ("leaving", np.int64),  # a place in `order`
        ("entering", np.int64),
        ("left", np.int64),
    ]
)


class Exchange(NamedTuple):
    """Each lane makes `left` trials, at a temperature that lets a share `uphill` go uphill.

    The first k items of `order[lane]` are its subset. `tried[lane]` holds, for a hash of each
    swap, the age at which it was last tried.
    """

    trial: np.ndarray
    best: np.ndarray
    order: np.ndarray
    items: np.ndarray
    tried: np.ndarray
    lanes: np.ndarray
    random: np.ndarray
    k: int
    uphill: float

    def propose(self, lane: int) -> bool:
        state, order, items = self.lanes[lane], self.order[lane], self.items[lane]
        if state.left == 0:
            return False
        state.left -= 1
        for _ in range(6):
            state.leaving = _tournament(order[: self.k], -1, items, self.lanes, self.random, lane)
            state.entering = self.k + _tournament(
                order[self.k :], 1, items, self.lanes, self.random, lane
            )
            slot = (state.entering * self.k + state.leaving) % self.tried.shape[1]
            if self.tried[lane, slot] != state.age:
                break
        self.tried[lane, slot] = state.age
        self.trial[lane, order[state.leaving]], self.trial[lane, order[state.entering]] = 0, 1
        return True

    def accept(self, lane: int, cost: float) -> None:
        state, order, row = self.lanes[lane], self.order[lane], self.trial[lane]
        leaving, entering = order[state.leaving], order[state.entering]
        loss = 0.0 if cost == state.cost else cost - state.cost
        if cost <= state.best:
            state.best = cost
            copy_into(self.best[lane], row)
        _learn(self.items[lane], leaving, entering, loss, self.lanes, lane)
        accepted = loss <= -state.temperature * math.log(1 - random_unit(self.random, lane))
        if 0 < loss < 1e300:
            state.temperature = state.temperature or loss / 30
            state.temperature *= 0.9 if accepted else 1 + 0.1 * self.uphill
        if accepted:
            order[state.leaving], order[state.entering] = entering, leaving
            state.cost = cost
            state.age += DRIFT / min(self.k, len(row) - self.k)
        else:
            row[leaving], row[entering] = 1, 0


@kernel
def _tournament(
    among: np.ndarray,
    sign: int,
    items: np.ndarray,
    lanes: np.ndarray,
    random: np.ndarray,
    lane: int,
) -> int:
    """The place of the entrant whose signed price may well be the lowest."""
    state, winner, lowest = lanes[lane], 0, math.inf
    most = min(2 * len(among), MOST_ENTRANTS)
    for _ in range(int(most ** math.sqrt(random_unit(random, lane)))):
        place = random_below(random, lane, len(among))
        item = items[among[place]]
        doubt = math.sqrt(min(1.0, item.variance + state.age - item.seen))
        hope = sign * item.price - 2 * state.surprise * doubt
        if not hope >= lowest:
            winner, lowest = place, hope
    return winner


@kernel
def _learn(
    items: np.ndarray, leaving: int, entering: int, loss: float, lanes: np.ndarray, lane: int
) -> None:
    """A Kalman filter without covariances: the less certain price takes more of the error."""
    state, old, new = lanes[lane], items[leaving], items[entering]
    error = loss - (new.price - old.price)
    if not abs(error) < 1e300:  # a failure counts as a plain disappointment
        error = math.copysign(state.surprise, loss)
    for item in (old, new):
        item.variance, item.seen = min(1.0, item.variance + state.age - item.seen), state.age
    total = old.variance + new.variance + NOISE
    old.price -= error * old.variance / total
    new.price += error * new.variance / total
    for item in (old, new):
        item.variance *= 1 - item.variance / total
    state.surprise += 0.02 * (abs(error) / math.sqrt(total) - state.surprise)
