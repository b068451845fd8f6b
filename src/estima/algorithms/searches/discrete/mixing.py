"""The pyramid of `P3` as one search of the default."""

import math
from collections.abc import Iterator

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Record, Search
from estima.algorithms.textbook.p3 import Pyramid
from estima.run.context import Context

TURNS_BETWEEN_ADOPTIONS = 8


class Mixing(Search):
    """Needs only ranks, and finds hierarchies of groups."""

    weight = 1.0

    def __init__(self, context: Context, record: Record) -> None:
        super().__init__(context, record)
        self.pyramid = Pyramid(context, wary=True)
        self._adopted = math.inf
        self._turns = 0

    def turn(self) -> Iterator[Sweep]:
        batch = yield from self.pyramid.newcomers()
        yield from self.pyramid.ascend(*batch)
        self.own_best = min(self.own_best, batch.cost.min())
        self.record.offer(*batch)
        self._turns += 1
        foreign = self.record.cost < min(self.own_best, self._adopted)
        if foreign and self._turns % TURNS_BETWEEN_ADOPTIONS == 0:
            batch = self.record.elite.best(1)
            yield from self.pyramid.ascend(*batch)
            self.record.offer(*batch)
            self._adopted = self.record.cost
