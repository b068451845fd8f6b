"""Ways to choose the rows that a model learns from. Costs are lower for better rows."""

from dataclasses import dataclass

import numpy as np

from estima._core.errors import real_number, whole_number
from estima._core.floats import TINY


@dataclass(frozen=True)
class Truncation:
    """The best, each once."""

    def __call__(self, costs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(costs).argsort(kind="stable")[:count]


@dataclass(frozen=True)
class Tournament:
    """Each place goes to the best of `size` rows drawn with replacement."""

    size: int = 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", whole_number("size", self.size, 1, 10_000))

    def __call__(self, costs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        entrants = rng.integers(0, len(costs), (count, self.size))
        return entrants[np.arange(count), np.asarray(costs)[entrants].argmin(axis=1)]


@dataclass(frozen=True)
class Boltzmann:
    """Draw with replacement, in proportion to exp(-cost / temperature).

    The default temperature is the standard deviation of the costs, so their scale is irrelevant.
    """

    temperature: float | None = None

    def __post_init__(self) -> None:
        if self.temperature is not None:
            real_number("temperature", self.temperature, 0, above=True)

    def __call__(self, costs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        costs = np.asarray(costs, float)
        weights = (costs == costs.min()).astype(float)
        finite = np.isfinite(costs)
        if np.isfinite(costs.min()) and (largest := np.abs(costs[finite]).max()) > 0:
            scaled = costs[finite] / largest  # squares of large costs would overflow
            spread = scaled.std() if self.temperature is None else self.temperature / largest
            weights[finite] = np.exp((scaled.min() - scaled) / max(spread, TINY))
        return rng.choice(len(costs), count, p=weights / weights.sum())
