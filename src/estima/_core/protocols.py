"""The interfaces between algorithms, models and the run."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

MOST_SUMMARY_NUMBERS = 10_000
"""A run's history keeps no more of a model's `summary()`."""


class Model(Protocol):
    """A distribution over rows. `summary()` is optional: an array for the run's history."""

    def fit(self, rows: np.ndarray, /) -> Any:
        """Learn from the selected rows."""

    def sample(self, count: int, rng: np.random.Generator, /) -> np.ndarray:
        """Draw `count` rows."""


class Sweep(Protocol):
    """A step of an algorithm, made of lanes that each try one row after another.

    A lane writes only its own rows and reads only what is frozen for the sweep, so the order in
    which results arrive cannot change its outcome.
    """

    @property
    def trial(self) -> np.ndarray:
        """One row for each lane."""

    def propose(self, lane: int) -> bool:
        """Write the lane's next row to `trial[lane]`, or return False when it is finished."""

    def accept(self, lane: int, cost: float) -> None:
        """Take the cost of `trial[lane]`: lower is better, and it is never NaN."""


Selection = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]
"""Given the costs, how many to select and a generator, return the indices of the selected."""
