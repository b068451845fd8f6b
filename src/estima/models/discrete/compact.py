"""The probability vector of the compact GA, stored as small whole numbers."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import whole_number
from estima._core.kernel import kernel
from estima._core.protocols import MOST_SUMMARY_NUMBERS
from estima._core.random import GOLDEN, Seed, lane_states, unit_at
from estima.models.discrete.margins import margin_for
from estima.spaces import Bits

MOST_POPULATION = 2**31
"""Half of it still fits the steps' 32 bits."""
ROUNDING = 1e-9
"""Keeps a whole number of steps from being rounded up."""


class CompactVector:
    """P(bit i = 1) is 0.5 + steps[i] / population, kept in [margin, 1 - margin].

    Counting steps is exact, and takes 2 bytes a bit up to a population of 65,000.
    """

    def __init__(self, n: int, population: int, margin: float | None = None) -> None:
        self._space = Bits(n)
        self.population = whole_number("population", population, 2, MOST_POPULATION)
        self.margin = margin_for(margin, n)
        self.limit = math.ceil((0.5 - self.margin) * self.population - ROUNDING)
        self.steps = np.zeros(n, np.int16 if self.limit <= np.iinfo(np.int16).max else np.int32)

    def __repr__(self) -> str:
        return f"CompactVector({np.array2string(self.summary(), precision=3)})"

    @property
    def probabilities(self) -> np.ndarray:
        return self._probabilities(self.steps)

    @property
    def converged(self) -> bool:
        return self.margin == 0 and bool((np.abs(self.steps) == self.limit).all())

    def update(self, winner: ArrayLike, loser: ArrayLike) -> Self:
        """Where the two differ, move by 1 / population towards the winner's bit."""
        move_towards(self.steps, self._space.encode(winner), self._space.encode(loser), self.limit)
        return self

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        rows = np.empty((count, len(self.steps)), np.uint8)
        seed = lane_states(np.random.default_rng(rng), 1)
        for row in rows:
            draw_row(self.steps, self.population, self.margin, seed, 0, row)
        return rows

    def summary(self) -> np.ndarray:
        return self._probabilities(self.steps[:MOST_SUMMARY_NUMBERS])

    def _probabilities(self, steps: np.ndarray) -> np.ndarray:
        return np.clip(0.5 + steps / self.population, self.margin, 1 - self.margin)


@kernel
def move_towards(steps: np.ndarray, winner: np.ndarray, loser: np.ndarray, limit: int) -> None:
    for bit in range(len(steps)):
        moved = steps[bit] + np.int64(winner[bit]) - np.int64(loser[bit])
        steps[bit] = min(max(moved, -limit), limit)


@kernel
def draw_row(
    steps: np.ndarray,
    population: int,
    margin: float,
    states: np.ndarray,
    lane: int,
    row: np.ndarray,
) -> None:
    step, state = 1 / population, states[lane]
    for bit in range(len(steps)):
        probability = min(max(0.5 + steps[bit] * step, margin), 1 - margin)
        row[bit] = unit_at(state + np.uint64(bit + 1) * GOLDEN) < probability
    states[lane] = state + np.uint64(len(steps)) * GOLDEN
