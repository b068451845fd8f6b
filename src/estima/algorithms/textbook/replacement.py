"""Ways in which evaluated offspring enter a population."""

import math
from dataclasses import dataclass

import numpy as np

from estima._core.errors import real_number, whole_number
from estima._core.kernel import kernel
from estima._core.machine import count_ones
from estima._core.random import lane_states, random_below
from estima.sweeps.batch import Batch


@dataclass(frozen=True)
class ReplaceWorst:
    """Offspring take the places of the worst `share` of the population; 1 replaces it all."""

    share: float = 0.5

    def __post_init__(self) -> None:
        real_number("share", self.share, 0, 1, above=True)

    def offspring(self, population: int) -> int:
        return math.ceil(self.share * population)

    def __call__(self, old: Batch, new: Batch, population: int, rng: np.random.Generator) -> Batch:
        if self.share == 1 or not (places := population - self.offspring(population)):
            return new
        kept = old.cost.argsort(kind="stable")[:places]
        # Offspring come first and so win ties, which lets a population drift along a plateau.
        rows = np.concatenate([new.trial, old.trial.take(kept, axis=0)])
        return Batch(rows, np.concatenate([new.cost, old.cost[kept]]))


@dataclass(frozen=True)
class RestrictedTournament:
    """Each offspring replaces the most similar of `window` random rows, unless it is worse.

    Different good solutions then live side by side. By default the window is the number of
    variables, at most a twentieth of the population.
    """

    window: int | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            object.__setattr__(self, "window", whole_number("window", self.window, 1, 100_000))

    def offspring(self, population: int) -> int:
        return population

    def __call__(self, old: Batch, new: Batch, population: int, rng: np.random.Generator) -> Batch:
        rows, costs = np.concatenate([old.trial, new.trial]), np.concatenate([old.cost, new.cost])
        window = self.window or max(1, min(rows.shape[1], population // 20))
        # [row, word, digit]: the binary digits of 64 codes, so that a distance is a few counts.
        digits = max(1, int(rows.max()).bit_length())
        octets = np.zeros((len(rows), digits, math.ceil(rows.shape[1] / 64) * 8), np.uint8)
        for digit in range(digits):
            bits = np.packbits(rows & (1 << digit), axis=1)
            octets[:, digit, : bits.shape[1]] = bits
        packed = np.ascontiguousarray(octets.view(np.uint64).transpose(0, 2, 1))
        holders = np.arange(len(old.cost))
        _compete(packed, costs, window, lane_states(rng, 1), holders)
        return Batch(rows.take(holders, axis=0), costs[holders])


Replacement = ReplaceWorst | RestrictedTournament


@kernel
def _compete(
    packed: np.ndarray, costs: np.ndarray, window: int, seed: np.ndarray, holders: np.ndarray
) -> None:
    """`holders[place]` is the row that holds a place; the rows after them are the offspring."""
    for child in range(len(holders), len(costs)):
        nearest, least = 0, 1 << 62
        for _ in range(window):
            place = random_below(seed, 0, len(holders))
            rival, distance = holders[place], 0
            for word in range(packed.shape[1]):
                differing = np.uint64(0)
                for digit in range(packed.shape[2]):
                    differing |= packed[child, word, digit] ^ packed[rival, word, digit]
                distance += count_ones(differing)
            if distance < least:
                nearest, least = place, distance
        if costs[child] <= costs[holders[nearest]]:
            holders[nearest] = child
