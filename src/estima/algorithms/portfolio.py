"""Several searches around one record, with effort going where it gains most for each evaluation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from estima.run.context import Context

BONUS = 20
"""A search whose gains lead all others' gets this many times its claim."""
FREE_EFFORT = 0.25
"""A repeated or infeasible proposal costs no evaluation, but time."""
LONG_MEMORY = 0.5
"""A success also lasts for this share of all that its search has spent."""


class Search(ABC):
    """One member of a portfolio."""

    first_merit = 0.5
    """From 0 to 1. One that gains only after a long investment starts with none."""
    patience: float
    """Over so many of its evaluations without a gain, its merit falls to a third."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.spent = 0.0

    @abstractmethod
    def claim(self) -> float:
        """Its weight before any gain is counted: 1 is a fair share, and 0 means not now."""

    @abstractmethod
    def turn(self) -> Iterator[Any]:
        """Do a short piece of work."""


def horizon(context: Context) -> float:
    """The evaluations to plan for. A run that outlasts its plan is planned to double."""
    issued = context.record.counts.issued
    return context.budget if issued < context.budget < math.inf else max(2 * issued, 1_000)


def evaluations_left(context: Context) -> float:
    return horizon(context) - context.record.counts.issued


def effort(context: Context) -> float:
    counts = context.record.counts
    return counts.issued + FREE_EFFORT * (counts.repeats + counts.infeasible)


def best_so_far(context: Context) -> tuple[np.ndarray, float] | None:
    """The best row and its cost; while none is feasible, the nearest and its violation."""
    record = context.record
    if record.counts.best < math.inf:
        return record.table.best_row.copy(), record.counts.best
    if record.nearest and record.nearest[0] < math.inf:
        return record.nearest[1].copy(), record.nearest[0]
    return None


def share_effort(context: Context, searches: Sequence[Search]) -> Iterator[Search]:
    """Yield, for its turn, always the search that is furthest behind its share.

    A share is the search's claim, times a bonus for its merit. A gain sets the merit by how its
    size for each evaluation compares with the latest gains of all, so no scale is assumed.
    """
    count, clock, usual = len(searches), 0.0, None
    used, idle, merits = [0.0] * count, [0.0] * count, [search.first_merit for search in searches]
    while True:
        claims = [search.claim() for search in searches]
        index = min(
            (i for i in range(count) if claims[i]),
            key=lambda i: max(used[i], clock) + 1 / claims[i],
        )
        search, clock = searches[index], max(used[index], clock)
        start, before = effort(context), _standing(context)
        yield search
        spent = max(effort(context) - start, 1)
        search.spent, idle[index] = search.spent + spent, idle[index] + spent
        merits[index] *= math.exp(-spent / max(search.patience, LONG_MEMORY * search.spent))
        # Under noise, a new best is luck.
        if 0 < (gain := before - _standing(context)) < math.inf and not context.noisy:
            rate, idle[index] = math.log(gain) - math.log(idle[index]), 0
            usual = rate if usual is None else usual
            merit = (1 + math.tanh((rate - usual) / 2)) / 2
            merits[index] = max(merits[index], merit)
            usual += (rate - usual) / 3
        used[index] = clock + spent / (claims[index] * (1 + BONUS * merits[index]))


def _standing(context: Context) -> float:
    record = context.record
    return (
        record.nearest[0]
        if record.nearest and not record.counts.improved_at
        else record.counts.best
    )
