"""A univariate EDA with restarts, as one search of the default."""

import math
from collections.abc import Iterator

from estima._core.protocols import Sweep
from estima.algorithms.base import MOST_CELLS
from estima.algorithms.restarts import Patience, growing
from estima.algorithms.searches.discrete.group import OnChoices
from estima.algorithms.textbook.univariate import independent_model
from estima.parts.layout import Layout
from estima.run.context import Context
from estima.sweeps.batch import Batch

LEARNING_RATE, NOISY_LEARNING_RATE = 0.7, 0.2
"""Under noise it learns more slowly, and so averages over more generations."""
PATIENCE = 10
"""Generations without a gain before a restart; more in proportion as it learns more slowly."""
CLAIM, NOISY_CLAIM = 0.15, 5
"""It is a fallback, unless there is noise."""
FEWEST_ROWS, ROWS_A_ROOT = 16, 6
"""The first population: at least so many, and so many times the root of the number of single
changes. A smaller one converges sooner, and loses more values to drift.
"""
ROWS_A_PARENT = 4
"""The best quarter of a generation is selected."""


class Averaging(OnChoices):
    """Sees the trend through noise and ruggedness, which mislead every single comparison."""

    def __init__(self, context: Context, layout: Layout) -> None:
        super().__init__(context, layout)
        most = max(ROWS_A_PARENT, MOST_CELLS // len(self.columns))
        first = max(FEWEST_ROWS, context.lanes, int(ROWS_A_ROOT * math.sqrt(self.changes)))
        self._generations = growing(self._run, min(first, most), most)

    def claim(self) -> float:
        return (NOISY_CLAIM if self.context.noisy else CLAIM) * self.due

    def work(self) -> Iterator[Sweep]:
        yield next(self._generations)

    def _run(self, population: int) -> Iterator[Batch]:
        rate = NOISY_LEARNING_RATE if self.context.noisy else LEARNING_RATE
        model = independent_model(self.inner.space, rate, None)
        patience = Patience(PATIENCE * LEARNING_RATE / rate)
        while True:
            yield (batch := Batch.of(model.sample(population, self.context.rng)))
            rows, costs = batch.best(max(1, population // ROWS_A_PARENT))
            model.fit(rows)
            if patience.exhausted(costs[-1]):
                return
