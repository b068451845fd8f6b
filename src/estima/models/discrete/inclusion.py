"""Exactly k of n items, each with its own chance of being among them."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError, real_number
from estima._core.kernel import kernel
from estima._core.random import Seed, lane_states, random_unit
from estima.models.discrete.margins import margin_for
from estima.models.fitting import rows_to_fit
from estima.spaces import Subset

SUM_TOLERANCE = 1e-7
"""The probabilities may miss their sum by so much, through rounding."""
LEAST_DOUBT = 10 * SUM_TOLERANCE
"""Less variance in all may be that rounding, which no subset could satisfy."""


class Inclusion:
    """Sampford's design: `probabilities[i]` is exactly P(item i is chosen), and they sum to k.

    `fit` moves them by `learning_rate` towards the shares among the given rows. However sure the
    model gets, a sample differs from the favourite in about `margin`·n bits.
    """

    def __init__(
        self, n: int, k: int, learning_rate: float = 1.0, margin: float | None = None
    ) -> None:
        self._space = Subset(n, k)
        self.probabilities = np.full(self._space.width, k / n)
        self.learning_rate = real_number("learning_rate", learning_rate, 0, 1, above=True)
        self.margin = margin_for(margin, n)

    def __repr__(self) -> str:
        return f"Inclusion({np.array2string(self.probabilities, precision=3)})"

    @property
    def converged(self) -> bool:
        return self.margin == 0 and bool((np.abs(self.probabilities - 0.5) == 0.5).all())

    def fit(self, rows: ArrayLike) -> Self:
        rows = rows_to_fit(self._space, rows)
        n, k, rate = self._space.width, self._space.k, self.learning_rate
        swaps = min(self.margin * n / 2, 2 / 3 * k * (n - k) / n)
        low, high = swaps / max(n - k, 1), 1 - swaps / max(k, 1)
        moved = ((1 - rate) * self.probabilities + rate * rows.mean(axis=0)).clip(low, high)
        if swaps and (surplus := moved.sum() - k):  # clipping has changed the sum
            room = moved - (low if surplus > 0 else high)
            moved -= surplus * room / room.sum()
        self.probabilities = moved
        return self

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        rng, chances = np.random.default_rng(rng), self._checked()
        rows = np.tile((chances > 0.5).astype(np.uint8), (count, 1))
        doubts = np.cumsum(chances * (1 - chances))
        if doubts[-1] > LEAST_DOUBT:
            _sample(chances, doubts, self._space.k, lane_states(rng, 1), rows)
        return rows

    def probability(self, rows: ArrayLike) -> np.ndarray:
        """The exact chance of each row, in time n·k."""
        rows, chances = self._space.check_rows(rows, "the rows"), self._checked()
        independent = np.where(rows, chances, 1 - chances).prod(axis=1)
        # For each size, the sum over its subsets of `independent`, plain and with the factor below.
        plain, weighted = np.zeros((2, self._space.k + 1))
        plain[0] = 1
        for chance in chances:
            taken = np.append(0, (weighted + (1 - chance) * plain)[:-1])
            weighted = (1 - chance) * weighted + chance * taken
            plain = (1 - chance) * plain + chance * np.append(0, plain[:-1])
        return independent * (rows @ (1 - chances)) / weighted[-1] if weighted[-1] else independent

    def summary(self) -> np.ndarray:
        return self.probabilities

    def _checked(self) -> np.ndarray:
        chances, n, k = np.array(self.probabilities, float), self._space.width, self._space.k
        inside = chances.shape == (n,) and (np.abs(chances - 0.5) <= 0.5).all()
        if not inside or abs(chances.sum() - k) > SUM_TOLERANCE:
            raise SettingError(f"probabilities must be {n} numbers from 0 to 1 that sum to {k}")
        return chances


@kernel
def _sample(
    chances: np.ndarray, doubts: np.ndarray, k: int, random: np.ndarray, rows: np.ndarray
) -> None:
    """Take one item in proportion to its variance and the others independently, until k result."""
    for index in range(len(rows)):
        size = -1
        while size != k:
            mark, before, size = random_unit(random, 0) * doubts[-1], 0.0, 0
            for item in range(len(chances)):
                taken = (random_unit(random, 0) < chances[item]) | (before <= mark < doubts[item])
                rows[index, item], before = taken, doubts[item]
                size += taken
