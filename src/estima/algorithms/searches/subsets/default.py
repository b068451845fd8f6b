"""The default for subsets."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.base import Algorithm
from estima.algorithms.portfolio import Record
from estima.algorithms.searches.enumeration import every_row
from estima.algorithms.searches.subsets.annealing import Annealing
from estima.algorithms.searches.subsets.screening import WINDOW, Screening
from estima.models.discrete.inclusion import Inclusion
from estima.run.context import Context
from estima.spaces import Subset
from estima.sweeps.batch import Batch


@dataclass(frozen=True)
class SubsetDefault(Algorithm, listed=False):
    """Try every item in some company; then a surrogate picks swaps, and annealing takes over."""

    kinds = ("subset",)

    def search(self, context: Context) -> Iterator[Sweep]:
        space = context.space
        assert isinstance(space, Subset)
        context.model = model = Inclusion(space.width, space.k)
        if space.size == 1:
            yield from every_row(space)
            return
        covering = math.ceil(space.width / min(space.k, space.width - space.k))
        wanted = max(context.lanes, min(2 * covering, 30))
        if (missing := wanted - sum(len(told.cost) for told in context.inbox)) > 0:
            yield (first := Batch.of(_even_sample(space, missing, context.rng)))
            context.inbox.append(first)
        record = Record(known := context.take_inbox())
        screening = Screening(context, record, space, known.best(WINDOW))
        annealing, fitted = Annealing(context, record, space), None
        while context.proposals < space.size or context.noisy:
            if fitted is not record.elite:
                model.fit((fitted := record.elite).trial)
            yield from (screening if screening.weight else annealing).turn()
            if context.inbox:
                record.offer(*(told := context.take_inbox()))
                screening.learn(told)
        yield from every_row(space)


def _even_sample(space: Subset, count: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffle the items and deal them out, again and again, so that all come equally often."""
    n, fewer = space.width, min(space.k, space.width - space.k)
    rows, hands = np.zeros((count, n), np.uint8), math.ceil(n / fewer)
    for index, row in enumerate(rows):
        if index % hands == 0:
            deck = rng.permutation(n)
        row[deck[(index % hands * fewer + np.arange(fewer)) % n]] = 1
    return rows if fewer == space.k else 1 - rows
