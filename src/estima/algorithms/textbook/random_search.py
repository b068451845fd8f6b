"""Uniform sampling: the floor that any method must beat."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.protocols import Sweep
from estima._core.random import Seed
from estima.algorithms.base import Algorithm
from estima.run.context import Context
from estima.spaces import Space
from estima.sweeps.batch import Batch

MOST_ROWS, MOST_CELLS = 256, 2**20
"""In one sweep: enough to spread its fixed cost, in little memory."""


@dataclass(frozen=True)
class Uniform:
    """The model that has learned nothing."""

    space: Space

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        return self.space.to_model(self.space.sample(count, np.random.default_rng(rng)))


@dataclass(frozen=True)
class RandomSearch(Algorithm):
    """Draws every point uniformly, on any space."""

    def search(self, context: Context) -> Iterator[Sweep]:
        context.model = Uniform(context.space)
        count = max(context.lanes, min(MOST_ROWS, MOST_CELLS // context.space.width))
        while True:
            context.inbox.clear()
            yield Batch.of(context.space.sample(count, context.rng))
