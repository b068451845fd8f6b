"""Swaps in a subset, which learn what each item is worth and try the promising ones."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel, record_dtype
from estima._core.machine import copy_into
from estima._core.random import random_below, random_unit
from estima.spaces import Subset

NOISE = 0.05
"""The variance of a swap's cost around the difference of two prices; a new price has 1."""
DRIFT = 0.3
"""The variance that a price gains while the whole subset is replaced."""
MEMORY = 0.02
"""The weight of the latest trial in the typical error."""
OPTIMISM = 2
"""An item gets the benefit of so many deviations of its price."""
MOST_ENTRANTS, MOST_DRAWS, MOST_TRIED = 128, 6, 2**16
LARGEST_ERROR = 1e300

ITEM = record_dtype([("price", np.float64), ("variance", np.float64), ("seen", np.float64)])
"""What including an item adds to the cost, how unsure that is, and the lane's `age` then."""

LANE = record_dtype(
    [
        ("surprise", np.float64),  # the typical error of the prices
        ("age", np.float64),  # grows with every move
        ("leaving", np.int64),
        ("entering", np.int64),
    ]
)


class ItemMoves(NamedTuple):
    shares: np.ndarray
    least_shares: tuple[float, ...]
    items: np.ndarray
    lanes: np.ndarray
    sorted_items: np.ndarray
    """For each lane, the chosen items and then the others."""
    tried: np.ndarray
    """For each lane and a hash of each swap, the age at which that was last tried."""
    k: int

    @classmethod
    def of(cls, space: Subset, lanes: int) -> ItemMoves:
        items = np.zeros((lanes, space.width), ITEM)
        items["variance"] = 1
        tried = np.full((lanes, min(space.width**2, MOST_TRIED // lanes) | 1), -1.0)
        return cls(
            np.ones(1),
            (1.0,),
            items,
            np.zeros(lanes, LANE),
            np.empty(items.shape, int),
            tried,
            space.k,
        )

    def draw(
        self, lane: int, kind: int, row: np.ndarray, random: np.ndarray
    ) -> tuple[float, float]:
        state, order, items = self.lanes[lane], self.sorted_items[lane], self.items[lane]
        inside = 0
        for item in range(len(row)):
            order[inside if row[item] else self.k + item - inside] = item
            inside += 1 if row[item] else 0
        for _ in range(MOST_DRAWS):
            state.leaving = _tournament(order[: self.k], -1, items, self.lanes, random, lane)
            state.entering = _tournament(order[self.k :], 1, items, self.lanes, random, lane)
            slot = (state.leaving * len(row) + state.entering) % self.tried.shape[1]
            if self.tried[lane, slot] != state.age:
                break
        self.tried[lane, slot] = state.age
        return 0.0, 0.0

    def apply(
        self, lane: int, kind: int, row: np.ndarray, trial: np.ndarray, random: np.ndarray
    ) -> None:
        copy_into(trial, row)
        trial[self.lanes[lane].leaving], trial[self.lanes[lane].entering] = 0, 1

    def learn(self, lane: int, kind: int, row: np.ndarray, loss: float, accepted: bool) -> None:
        """A Kalman filter without covariances: the less certain price takes more of the error."""
        state = self.lanes[lane]
        old, new = self.items[lane, state.leaving], self.items[lane, state.entering]
        error = loss - (new.price - old.price)
        if not abs(error) < LARGEST_ERROR:  # a failure counts as a plain disappointment
            error = math.copysign(state.surprise, loss)
        for item in (old, new):
            item.variance, item.seen = min(1.0, item.variance + state.age - item.seen), state.age
        total = old.variance + new.variance + NOISE
        old.price -= error * old.variance / total
        new.price += error * new.variance / total
        for item in (old, new):
            item.variance *= 1 - item.variance / total
        state.surprise += MEMORY * (abs(error) / math.sqrt(total) - state.surprise)
        state.age += accepted * DRIFT / min(self.k, len(row) - self.k)

    def follow(self, leader: int) -> None:
        """Every lane takes the surest price of each item."""
        items, ages = self.items, self.lanes["age"][:, None]
        items["variance"] = (items["variance"] + ages - items["seen"]).clip(max=1)
        items[:] = items[items["variance"].argmin(axis=0), np.arange(items.shape[1])]
        items["seen"] = ages

    def most_considered(self, cold: bool) -> int:
        return 1


@kernel
def _tournament(
    among: np.ndarray,
    sign: int,
    items: np.ndarray,
    lanes: np.ndarray,
    random: np.ndarray,
    lane: int,
) -> int:
    """The entrant whose signed price may well be the lowest."""
    state, winner, lowest = lanes[lane], 0, math.inf
    most = min(2 * len(among), MOST_ENTRANTS)
    for _ in range(int(most ** math.sqrt(random_unit(random, lane)))):
        entrant = among[random_below(random, lane, len(among))]
        item = items[entrant]
        doubt = math.sqrt(min(1.0, item.variance + state.age - item.seen))
        hope = sign * item.price - OPTIMISM * state.surprise * doubt
        if not hope >= lowest:
            winner, lowest = entrant, hope
    return winner
