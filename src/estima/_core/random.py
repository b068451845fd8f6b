"""Random numbers for kernels: SplitMix64, whose whole state is one word a lane."""

import numpy as np

from estima._core.kernel import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)

Seed = int | np.random.Generator | np.random.SeedSequence | None


def lane_states(rng: np.random.Generator, count: int) -> np.ndarray:
    """Seed one stream for each of `count` lanes from the run's generator."""
    return np.asarray(rng.bit_generator.random_raw(count))


@kernel(forceinline=True)
def scramble(word: np.uint64) -> np.uint64:
    """A bijection in which every output bit depends on every input bit."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel(forceinline=True)
def unit_at(state: np.uint64) -> float:
    """What `random_unit` gives at a state. A loop over states can use vector instructions."""
    return np.int64(scramble(state) >> np.uint64(11)) * 2.0**-53


@kernel(forceinline=True)
def random_unit(states: np.ndarray, lane: int) -> float:
    """Uniform on [0, 1)."""
    states[lane] += GOLDEN
    return unit_at(states[lane])


@kernel(forceinline=True)
def random_below(states: np.ndarray, lane: int, limit: int) -> int:
    """Uniform on 0 .. limit - 1."""
    return int(random_unit(states, lane) * limit)


def early_places(length: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random places in a ranking, half of them in its first sixteenth."""
    return (length * rng.random(count) ** 4).astype(np.intp)
