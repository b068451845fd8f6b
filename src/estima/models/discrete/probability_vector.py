"""Independent bits: the model of UMDA and PBIL."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import real_number
from estima._core.kernel import kernel
from estima._core.machine import CACHE_LINE, to_cache_line
from estima._core.random import GOLDEN, Seed, lane_states, scramble, unit_at
from estima.models.discrete.margins import margin_for
from estima.models.fitting import rows_to_fit
from estima.spaces import Bits

CHUNK = 1024
"""Bits that are drawn together: a constant length leaves the vector loops no remainder."""
STREAMS = CHUNK // 8
LEVELS = 2**15
"""A bit is 1 if 15 random bits, as a number, fall below its level."""
MOST_HITS = 512
"""Expected in one count. With many more, its product of uniform numbers would underflow."""
VECTOR_STEP = 256
"""The most bytes in one pass of a vector loop. What is left over goes byte by byte."""
MOST_TALLIED = 255
"""Rows that are counted in bytes, which is four times as fast."""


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
        # The kernel checks the values of bytes as it counts them.
        if not (
            isinstance(rows, np.ndarray)
            and (rows.dtype, rows.shape[1:]) == (np.uint8, (width,))
            and len(rows)
        ):
            rows = rows_to_fit(self._space, rows)
        learned = np.array(self.probabilities, float)
        ones, tally = np.zeros(width), np.empty(width + -width % VECTOR_STEP, np.uint8)
        if _learn(rows.ravel(), ones, tally, self.learning_rate, self.margin, learned) > 1:
            rows_to_fit(self._space, rows)
        self.probabilities = learned
        return self

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        probabilities = np.asarray(self.probabilities, float)
        width, seed = len(probabilities), lane_states(np.random.default_rng(rng), 1)[0]
        bits = np.empty(count * width + CHUNK + CACHE_LINE, np.uint8)
        words = np.empty((6 * CHUNK + 2 * width + CACHE_LINE) // 8, np.uint64)
        start = _sample(probabilities, seed, words, words.view(np.uint16), np.empty(width), bits)
        return bits[start : start + count * width].reshape(count, width)

    def summary(self) -> np.ndarray:
        return self.probabilities


@kernel(steps=lambda bits, *_: 5 * len(bits))
def _learn(
    bits: np.ndarray,
    ones: np.ndarray,
    tally: np.ndarray,
    rate: float,
    margin: float,
    probabilities: np.ndarray,
) -> int:
    """Returns the OR of all entries, so that checking them needs no pass of its own."""
    width, seen = len(ones), np.uint8(0)
    count = len(bits) // width
    for start in range(0, count, MOST_TALLIED):
        for bit in range(len(tally)):
            tally[bit] = 0
        for index in range(start, min(start + MOST_TALLIED, count)):
            row = bits[index * width :]  # running on into the next row is faster than stopping
            for bit in range(min(len(row), len(tally))):
                tally[bit] += row[bit]
                seen = np.uint8(seen | row[bit])
        for bit in range(width):
            ones[bit] += tally[bit]
    for bit in range(width):
        moved = (1 - rate) * probabilities[bit] + rate * (ones[bit] / count)
        probabilities[bit] = min(max(moved, margin), 1 - margin)
    return int(seen)


@kernel(steps=lambda *arguments: 3 * len(arguments[-1]))
def _sample(
    probabilities: np.ndarray,
    seed: np.uint64,
    words: np.ndarray,
    quarters: np.ndarray,
    rates: np.ndarray,
    bits: np.ndarray,
) -> int:
    """Draw independent bits, row after row, from the returned place in `bits` on.

    Each probability is rounded to a level, away from a half. A Poisson process of rare hits, which
    push a bit the other way, makes it exact. `words` and `rates` are scratch space, and `quarters`
    is the same memory as `words`.
    """
    width, skip, origin = len(probabilities), to_cache_line(words), to_cache_line(bits)
    words, quarters = words[skip // 8 :], quarters[skip // 2 :]
    draws, levels = quarters[CHUNK:], quarters[2 * CHUNK :]
    _round_to_levels(probabilities, levels, rates)
    for stream in range(2 * STREAMS):
        words[stream] = scramble(seed + np.uint64(stream) * GOLDEN)
    size = len(bits) - CHUNK - CACHE_LINE
    for start in range(0, size, CHUNK):
        for stream in range(STREAMS):
            low, high = words[stream], words[STREAMS + stream]
            words[2 * STREAMS + stream] = low + high
            low, high = _xoroshiro(low, high)
            words[3 * STREAMS + stream] = low + high
            words[stream], words[STREAMS + stream] = _xoroshiro(low, high)
        chunk, ahead = bits[origin + start :], levels[start % width :]
        for bit in range(CHUNK):
            chunk[bit] = np.uint16(draws[bit] >> np.uint16(1)) < ahead[bit]
    _hit(bits[origin:], size // width, levels, rates, seed + np.uint64(CHUNK) * GOLDEN)
    return origin


@kernel(forceinline=True)
def _xoroshiro(low: np.uint64, high: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state of xoroshiro128+ (Blackman and Vigna), whose output is their sum."""
    high ^= low
    turned = (low << np.uint64(24)) | (low >> np.uint64(40))
    return turned ^ high ^ (high << np.uint64(16)), (high << np.uint64(37)) | (
        high >> np.uint64(27)
    )


@kernel(forceinline=True)
def _hit(
    bits: np.ndarray,
    count: int,
    levels: np.ndarray,
    rates: np.ndarray,
    state: np.uint64,
) -> None:
    """Count the hits at the highest rate by Knuth's method, place them, and thin them out."""
    width, most = len(rates), 2.001 / LEVELS  # a level can be missed by under 2 / LEVELS
    expected = most * count * width
    while expected > 0:
        product, least = unit_at(state := state + GOLDEN), math.exp(-min(expected, MOST_HITS))
        while product > least:
            bit = np.uint64(np.int64(unit_at(state := state + GOLDEN) * width))
            spot = unit_at(state := state + GOLDEN) * count
            taken = (spot - np.int64(spot)) * most < rates[bit]
            place = np.uint64(np.int64(spot) * width) + bit
            bits[place] ^= taken & (bits[place] == (levels[bit] >= LEVELS // 2))
            product *= unit_at(state := state + GOLDEN)
        expected -= MOST_HITS


@kernel(forceinline=True)
def _round_to_levels(probabilities: np.ndarray, levels: np.ndarray, rates: np.ndarray) -> None:
    """The levels repeat for a chunk past the row's end."""
    width = len(probabilities)
    for bit in range(width):
        exact = probabilities[bit] * LEVELS
        level = np.floor(exact) if exact < LEVELS / 2 else np.ceil(exact)
        levels[bit] = np.uint16(level)
        miss = abs(exact - level) / max(level, LEVELS - level)
        rates[bit] = miss * (1 + miss / 2)  # -log(1 - miss) to nine digits; a logarithm is slow
    beyond = levels[width:]
    for bit in range(CHUNK):
        beyond[bit] = levels[bit]
