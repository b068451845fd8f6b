"""A univariate EDA with restarts, as one search of the default."""

import math
from collections.abc import Iterator

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Record, Search
from estima.algorithms.restarts import Patience, growing
from estima.algorithms.textbook.univariate import independent_model
from estima.run.context import Context
from estima.sweeps.batch import Batch
from estima.sweeps.climb import single_changes

LEARNING_RATE = 0.7
PATIENCE = 10


class Averaging(Search):
    """Sees the trend through noise and ruggedness, which mislead every single comparison."""

    weight = 0.15

    def __init__(self, context: Context, record: Record) -> None:
        super().__init__(context, record)
        space = context.space
        most = max(4, 2**22 // space.width)
        first = max(16, int(6 * math.sqrt(single_changes(space))))
        self._generations = growing(self._run, min(first, most), most)

    def turn(self) -> Iterator[Sweep]:
        yield (batch := next(self._generations))
        self.record.offer(*batch)
        self.own_best = min(self.own_best, batch.cost.min())

    def _run(self, population: int) -> Iterator[Batch]:
        model = independent_model(self.context.space, LEARNING_RATE, None)
        patience = Patience(PATIENCE)
        while True:
            yield (batch := Batch.of(model.sample(population, self.context.rng)))
            rows, costs = batch.best(population // 4)
            model.fit(rows)
            if patience.exhausted(costs[-1]):
                return
