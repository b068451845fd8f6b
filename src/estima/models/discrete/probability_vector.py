"""Independent bits: the model of UMDA and PBIL."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError, real_number
from estima._core.kernel import kernel
from estima._core.random import Seed, lane_states, random_below, random_unit, random_word
from estima.models.discrete.margins import margin_for
from estima.spaces import Bits


class ProbabilityVector:
    """`probabilities[i]` is P(bit i = 1); all start at 0.5.

    `fit` moves them by `learning_rate` towards the share of ones among the given rows, and keeps
    them in [margin, 1 - margin]. `margin=0` is the textbook rule.
    """

    def __init__(self, n: int, learning_rate: float = 1.0, margin: float | None = None) -> None:
        self._space = Bits(n)
        self.probabilities = np.full(self._space.width, 0.5)
        self.learning_rate = real_number("learning_rate", learning_rate, 0, 1, above=True)
        self.margin = margin_for(margin, n)

    def __repr__(self) -> str:
        return f"ProbabilityVector({np.array2string(self.probabilities, precision=3)})"

    @property
    def converged(self) -> bool:
        return self.margin == 0 and bool((np.abs(self.probabilities - 0.5) == 0.5).all())

    def fit(self, rows: ArrayLike) -> Self:
        width = len(self.probabilities)
        if not isinstance(rows, np.ndarray) or (rows.dtype, rows.shape[1:]) != (np.uint8, (width,)):
            rows = self._space.check_rows(rows, "the rows to fit")
        if len(rows) == 0:
            raise SettingError("fit needs at least one row")
        learned = np.array(self.probabilities, float)
        ones = np.zeros(width, np.uint32)
        if _learn(np.ascontiguousarray(rows), ones, self.learning_rate, self.margin, learned) > 1:
            self._space.check_rows(rows, "the rows to fit")
        self.probabilities = learned
        return self

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        probabilities = np.asarray(self.probabilities, float)
        rows = np.empty((count, len(probabilities)), np.uint8)
        words = np.empty((7, max(16, (len(probabilities) + 31) // 32 * 4)), np.uint64)
        seed = lane_states(np.random.default_rng(rng), 1)
        _sample(probabilities, seed, words, words.view(np.uint8).reshape(-1), rows)
        return rows

    def summary(self) -> np.ndarray:
        return self.probabilities


@kernel
def _learn(
    rows: np.ndarray, ones: np.ndarray, rate: float, margin: float, probabilities: np.ndarray
) -> int:
    """Returns the OR of all entries, so that checking them needs no pass of its own."""
    seen = np.uint8(0)
    for index in range(len(rows)):
        row = rows[index]
        for bit in range(len(row)):
            ones[bit] += row[bit]
            seen = np.uint8(seen | row[bit])
    for bit in range(len(ones)):
        moved = (1 - rate) * probabilities[bit] + rate * (ones[bit] / len(rows))
        probabilities[bit] = min(max(moved, margin), 1 - margin)
    return int(seen)


@kernel
def _sample(
    probabilities: np.ndarray,
    seed: np.ndarray,
    words: np.ndarray,
    octets: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Compare 15 random bits with a threshold, in loops that use vector instructions.

    The leading byte is fresh, from one xoroshiro128+ stream for every eight columns. The other
    seven bits matter only when that byte ties, so they come from a random place in a pool.
    Rounding each threshold up or down at random keeps its probability exact. `words` is scratch
    space, and `octets` is the same memory as bytes.
    """
    low, high, noise = words[0], words[1], words[2]
    length = 8 * words.shape[1]
    draws, pool = octets[2 * length :], octets[3 * length :]
    coarse, fine = octets[5 * length :], octets[6 * length :]
    for stream in range(len(noise)):
        low[stream], high[stream] = random_word(seed, 0), random_word(seed, 0)
        for half in range(3, 5):
            words[half, stream] = random_word(seed, 0) & np.uint64(0x7F7F7F7F7F7F7F7F)
    for bit in range(len(probabilities)):
        threshold = int(probabilities[bit] * 32768 + random_unit(seed, 0))
        coarse[bit] = min(threshold >> 7, 255)
        fine[bit] = threshold - 128 * np.int64(coarse[bit])
    for index in range(len(rows)):
        for stream in range(len(noise)):
            first, second = low[stream], high[stream]
            noise[stream] = first + second
            second ^= first
            turned = (first << np.uint64(24)) | (first >> np.uint64(40))
            low[stream] = turned ^ second ^ (second << np.uint64(16))
            high[stream] = (second << np.uint64(37)) | (second >> np.uint64(27))
        row, ties = rows[index], pool[random_below(seed, 0, length) :]
        for bit in range(len(row)):
            tie = (draws[bit] == coarse[bit]) & (ties[bit] < fine[bit])
            row[bit] = (draws[bit] < coarse[bit]) | tie
