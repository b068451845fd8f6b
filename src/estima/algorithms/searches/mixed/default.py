"""The default for integers, and for spaces that mix numbers and categories."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.base import Algorithm
from estima.algorithms.portfolio import Record, share_effort
from estima.algorithms.searches.enumeration import every_row
from estima.algorithms.searches.mixed.refining import Refining
from estima.algorithms.searches.mixed.screening import Screening
from estima.models.real.conditional_normal import ConditionalNormal
from estima.run.context import Context
from estima.spaces import Box
from estima.sweeps.batch import Batch


@dataclass(frozen=True)
class MixedDefault(Algorithm, listed=False):
    """An even first sample; then a surrogate picks from a joint model, and local runs refine."""

    kinds = ("integers", "mixed")

    def search(self, context: Context) -> Iterator[Sweep]:
        space = context.space
        assert isinstance(space, Box)
        context.model = ConditionalNormal(space)
        wanted = max(context.lanes, min(8 + space.width // 2, 20))
        if (missing := wanted - sum(len(told.cost) for told in context.inbox)) > 0:
            yield (first := Batch.of(_latin_hypercube(space, missing, context.rng)))
            context.inbox.append(first)
        known = context.take_inbox()
        record = Record(known)
        screening = Screening(context, record, space, known.best(100))
        refining = Refining(context, record, space)
        for turns, search in enumerate(
            share_effort(context, [screening, refining], 10 * space.width)
        ):
            if context.proposals >= space.size and not context.noisy:
                yield from every_row(space)
                return
            yield from search.turn()
            if context.inbox:
                record.offer(*(told := context.take_inbox()))
                screening.learn(told)
            if search is screening:
                context.model = screening.model
            elif not screening.weight and turns % 16 == 0:
                context.model.fit(space.to_model(record.elite.trial))


def _latin_hypercube(space: Box, count: int, rng: np.random.Generator) -> np.ndarray:
    """Every variable's range is cut in `count` parts, and each part is drawn from once."""
    parts = rng.permuted(np.tile(np.arange(count), (space.width, 1)), axis=1).T
    units = (parts + rng.random(parts.shape)) / count
    return space.from_model(np.where(space.coded, np.floor(units * space.cardinalities), units))
