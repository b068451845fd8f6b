"""Several searches around one record, with effort going where it gains most for each evaluation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from estima.run.context import Context

FREE_EFFORT = 0.25
"""A repeated or infeasible proposal costs no evaluation, but time."""
RECENCY = 1 / 3
"""The weight of the latest gain in what counts as usual."""
LONG_MEMORY = 0.5
"""A success also lasts for this share of all that its search has spent."""
LEAST_HORIZON = 1_000
"""The evaluations that a run plans for at first, where no budget tells."""


class Search(ABC):
    """One member of a portfolio."""

    bonus = 20
    """While its gains lead all others', it gets this many times its claim."""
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
    return context.budget if issued < context.budget < math.inf else max(2 * issued, LEAST_HORIZON)


def evaluations_left(context: Context) -> float:
    return horizon(context) - context.record.counts.issued


def effort(context: Context) -> float:
    counts = context.record.counts
    return counts.issued + FREE_EFFORT * (counts.repeats + counts.infeasible)


def has_start(context: Context) -> bool:
    record = context.record
    return record.counts.best < math.inf or bool(record.nearest and record.nearest[0] < math.inf)


def best_so_far(context: Context) -> tuple[np.ndarray, float]:
    """The best row and its cost; while none is feasible, the nearest and its violation."""
    record = context.record
    if record.counts.best < math.inf:
        return record.table.best_row.copy(), record.counts.best
    assert record.nearest
    return record.nearest[1].copy(), record.nearest[0]


def share_effort(context: Context, searches: Sequence[Search]) -> Iterator[Search]:
    """Yield, for its turn, always the search that is furthest behind its share.

    A share is the search's claim, times a bonus for its merit. A gain sets the merit by how its
    size for each evaluation compares with the latest gains of all, so no scale is assumed.
    """
    accounts = [_Account(search, search.first_merit) for search in searches]
    clock = 0.0
    usual = None
    while True:
        account = min(accounts, key=lambda account: account.due(clock))
        search, share, clock = account.search, account.share, account.served + 1 / account.share
        start, before = effort(context), _standing(context)
        yield search
        spent = max(effort(context) - start, 1)
        search.spent, account.idle = search.spent + spent, account.idle + spent
        account.served += spent / share
        account.merit *= math.exp(-spent / max(search.patience, LONG_MEMORY * search.spent))
        # Under noise, a new best may be luck, so it earns no merit.
        if 0 < (gain := before - _standing(context)) < math.inf and not context.noisy:
            rate, account.idle = math.log(gain) - math.log(account.idle), 0
            usual = rate if usual is None else usual
            account.merit = max(account.merit, (1 + math.tanh((rate - usual) / 2)) / 2)
            usual += RECENCY * (rate - usual)


@dataclass
class _Account:
    search: Search
    merit: float
    share: float = 0.0
    served: float = 0.0
    """Its effort so far, each part divided by its share then: as in fair queueing."""
    idle: float = 0.0
    """Its effort since its last gain."""

    def due(self, clock: float) -> float:
        """When its next evaluation is due. Time in which it had no claim earns no credit."""
        self.share = self.search.claim() * (1 + self.search.bonus * self.merit)
        wait = 1 / self.share if self.share else math.inf
        self.served = max(self.served, clock - wait if self.share else clock)
        return self.served + wait


def _standing(context: Context) -> float:
    record = context.record
    return (
        record.nearest[0]
        if record.nearest and not record.counts.improved_at
        else record.counts.best
    )
