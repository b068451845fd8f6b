"""Independent categorical variables."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import real_number, whole_number
from estima._core.kernel import kernel
from estima._core.random import Seed, lane_states, random_unit
from estima.models.discrete.margins import lift_to_margin, margin_for
from estima.models.fitting import rows_to_fit
from estima.spaces.discrete import Codes

MOST_ENTRIES = 100_000_000


class ProbabilityTable:
    """`probabilities[i, c]` is P(variable i has code c), where variable i has `cardinalities[i]`.

    It learns as `ProbabilityVector` does. `margin` is the least total probability of the values
    other than a variable's favourite.
    """

    def __init__(
        self, cardinalities: ArrayLike, learning_rate: float = 1.0, margin: float | None = None
    ) -> None:
        self._space = Codes(cardinalities)
        counts = self._space.cardinalities[:, None]
        whole_number("variables × choices", len(counts) * counts.max(), 1, MOST_ENTRIES)
        self.probabilities = (np.arange(counts.max()) < counts) / counts
        self.learning_rate = real_number("learning_rate", learning_rate, 0, 1, above=True)
        self.margin = margin_for(margin, len(counts))

    def __repr__(self) -> str:
        return f"ProbabilityTable(\n{np.array2string(self.probabilities, precision=3)})"

    @property
    def converged(self) -> bool:
        return self.margin == 0 and bool((self.probabilities.max(axis=1) == 1).all())

    def fit(self, rows: ArrayLike) -> Self:
        rows = rows_to_fit(self._space, rows)
        counts = np.zeros_like(self.probabilities)
        _count(rows, counts)
        rate = self.learning_rate
        moved = (1 - rate) * self.probabilities + rate * (counts / len(rows))
        self.probabilities = lift_to_margin(moved, self._space.cardinalities, self.margin)
        return self

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        rows = np.empty((count, self._space.width), self._space.dtype)
        cumulative = np.cumsum(self.probabilities, axis=1)
        _sample(cumulative / cumulative[:, -1:], lane_states(np.random.default_rng(rng), 1), rows)
        return rows

    def summary(self) -> np.ndarray:
        return self.probabilities


@kernel(steps=lambda rows, _: rows.size)
def _count(rows: np.ndarray, counts: np.ndarray) -> None:
    for index in range(len(rows)):
        for variable in range(rows.shape[1]):
            counts[variable, rows[index, variable]] += 1


@kernel(forceinline=True)
def draw_code(cumulative: np.ndarray, draw: float) -> int:
    """The first code whose cumulative probability exceeds `draw`, by branch-free bisection."""
    code, span = 0, len(cumulative)
    while span > 1:
        half = span >> 1
        code += half * (cumulative[np.uint64(code + half - 1)] <= draw)
        span -= half
    return code


@kernel
def _sample(cumulative: np.ndarray, seed: np.ndarray, rows: np.ndarray) -> None:
    for index in range(len(rows)):
        for variable in range(rows.shape[1]):
            rows[index, variable] = draw_code(cumulative[variable], random_unit(seed, 0))
