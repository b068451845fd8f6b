"""The default for bits and categories."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.base import Algorithm
from estima.algorithms.portfolio import Record, Search, share_effort
from estima.algorithms.searches.discrete.averaging import Averaging
from estima.algorithms.searches.discrete.factorising import Factorising
from estima.algorithms.searches.discrete.mixing import Mixing
from estima.algorithms.searches.discrete.walking import Walking
from estima.algorithms.searches.enumeration import every_row
from estima.models.discrete.landscape import Landscape
from estima.run.context import Context
from estima.sweeps.batch import Batch
from estima.sweeps.climb import MOST_CHANGES, Climb, single_changes


@dataclass(frozen=True)
class DiscreteDefault(Algorithm, listed=False):
    """Climb once, then share the evaluations among four searches."""

    kinds = ("bits", "categories")

    def search(self, context: Context) -> Iterator[Sweep]:
        space = context.space
        if not context.inbox:
            first = Batch.of(space.sample(1, context.rng))
            context.model = Landscape(first.trial, space.cardinalities)
            yield first
            context.inbox.append(first)
        record = Record(context.take_inbox())
        yield from _first_climb(context, record)
        factorising, mixing = Factorising(context, record), Mixing(context, record)
        searches: list[Search] = [
            factorising,
            Walking(context, record),
            mixing,
            Averaging(context, record),
        ]
        if single_changes(space) > MOST_CHANGES:  # only the walk needs no more memory than a row
            searches = searches[1:2]
        # With groups from a prior, the other searches would mostly spend their shares in vain.
        head_start = itertools.takewhile(
            lambda _: factorising.recalling, itertools.repeat(factorising)
        )
        turns = share_effort(context, searches, horizon=3 * single_changes(space))
        for search in itertools.chain(head_start if factorising in searches else (), turns):
            prober = factorising.prober
            context.model = Landscape(
                record.elite.trial,
                space.cardinalities,
                polynomial=factorising.polynomial,
                exact=bool(prober and prober.finished and not prober.failed),
                tree=mixing.pyramid.tree,
            )
            if context.proposals >= space.size and not context.noisy:
                yield from every_row(space)
                return
            yield from search.turn()
            record.offer(*context.take_inbox())


def _first_climb(context: Context, record: Record) -> Iterator[Sweep]:
    """One pass solves a separable problem, and gives the other searches a good start."""
    start = record.elite.best(1)
    context.model = Landscape(start.trial, context.space.cardinalities)
    climb = Climb.of(*start, context.space, context.rng)
    if context.lanes == 1:
        yield climb
        record.offer(*start)
        return
    # With several lanes, try the changes side by side, then all the improvements at once.
    step = 4 * context.lanes
    for first in range(0, climb.variables.size, step):
        variables, values = (a[0, first : first + step] for a in (climb.variables, climb.values))
        row, cost = record.row.copy(), record.cost
        batch = Batch.of(np.tile(row, (len(variables), 1)))
        batch.trial[np.arange(len(variables)), variables] = values
        yield from record.watch(iter([batch]))
        better = np.argsort(-batch.cost)[np.sort(-batch.cost) > -cost]  # the best is written last
        if len(better) > 1:
            row[variables[better]] = values[better]
            yield from record.watch(iter([Batch.of(row[None])]))
        context.model = Landscape(record.elite.trial, context.space.cardinalities)
