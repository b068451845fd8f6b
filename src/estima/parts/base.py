"""What every part of a space offers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from estima.spaces import Space
from estima.surrogates.views import View


class Part(ABC):
    """Variables of one kind. Its `cells` are its `columns` of a sample, in model coordinates."""

    views: list[View]
    neighbours: int
    """About how many points one move can reach."""

    def __init__(self, space: Space, columns: np.ndarray) -> None:
        self.space, self.columns = space, columns
        """`space` holds this part alone."""

    def cells(self, samples: np.ndarray) -> np.ndarray:
        return samples.take(self.columns, axis=1)

    @abstractmethod
    def moves(
        self, cells: np.ndarray, slopes: list[np.ndarray], count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Variations of one sample's cells. They lean down the `slopes` of each view."""

    def annealing_moves(self, lanes: int) -> Any:
        """A new `estima.sweeps.anneal.Moves`, for a discrete part."""
        raise NotImplementedError

    @abstractmethod
    def model(self, elite: np.ndarray, moves: Any, shares: np.ndarray | None) -> Any:
        """A distribution for users, from its best rows, its annealing and its views' shares."""


def favoured(slopes: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Indices of low slopes, in the `wanted` cells of a table.

    They are the winners of tournaments, whose size differs from row to row.
    """
    entrants = len(slopes) ** rng.random((len(wanted), 1))
    draws = 1 - rng.random(wanted.shape)
    ranks = len(slopes) * (1 - np.power(draws, 1 / entrants, out=draws, where=wanted))
    return np.lexsort((rng.random(len(slopes)), slopes))[ranks.astype(int)]


def changes_made(size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """For each of `count` rows, a mask of its changes: from one to half of `size`, by ratio."""
    most = max(min(size, 2), size // 2)
    return np.arange(1, most + 1) <= (most + 1) ** rng.random((count, 1))
