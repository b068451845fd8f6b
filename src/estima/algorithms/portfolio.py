"""Several searches around one record of the best rows, with effort going where it pays."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from estima._core.protocols import Sweep
from estima.run.context import Context
from estima.sweeps.batch import Batch

ELITE_ROWS = 16
LEADER_BONUS = 10
"""A search's share grows by this many times its weight while no other has done better."""
SUCCESS_BONUS = 3
"""And by this many while it keeps doing better than all before."""


class Record:
    """The best row so far, and the best few that were offered."""

    def __init__(self, start: Batch) -> None:
        self.elite = start.best(ELITE_ROWS)

    @property
    def row(self) -> np.ndarray:
        return self.elite.trial[0]

    @property
    def cost(self) -> float:
        return float(self.elite.cost[0])

    def offer(self, rows: np.ndarray, costs: np.ndarray) -> None:
        """Take the best of these rows, if it is among the best."""
        known, known_costs = self.elite
        if len(costs) == 0:
            return
        best = costs.argmin()
        belongs = costs[best] < known_costs[-1] or len(known) < ELITE_ROWS
        if belongs and not (known == rows[best]).all(axis=1).any():
            joined = Batch(np.vstack([known, rows[best]]), np.append(known_costs, costs[best]))
            self.elite = joined.best(ELITE_ROWS)

    def watch(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Pass batches on, and take each as an offer once it is evaluated."""
        for batch in batches:
            yield batch
            self.offer(*batch)


class Search(ABC):
    """One member of a portfolio."""

    weight: float
    """Its claim on evaluations; 0 retires it."""

    def __init__(self, context: Context, record: Record) -> None:
        self.context, self.record = context, record
        self.own_best = math.inf
        """The best cost reached without borrowing from the record: what earns a larger share."""

    @abstractmethod
    def turn(self) -> Iterator[Sweep]:
        """Do a short piece of work, and offer the outcome to the record."""


def share_effort(context: Context, searches: Sequence[Search], horizon: float) -> Iterator[Search]:
    """Yield, for its turn, always the search that is furthest behind its share.

    A success fades over `horizon` evaluations of that search, or a tenth of all that it has made.
    """
    used_shares, spent, success = (np.zeros(len(searches)) for _ in range(3))
    while active := [index for index, search in enumerate(searches) if search.weight > 0]:
        index = min(active, key=used_shares.__getitem__)
        search, start = searches[index], context.proposals
        weight, to_beat = search.weight, min(other.own_best for other in searches)
        yield search
        used = max(1, context.proposals - start)
        spent[index] += used
        fading = math.exp(-used / max(horizon, spent[index] / 10))
        success[index] = 1.0 if search.own_best < to_beat else success[index] * fading
        leads = search.own_best <= to_beat < math.inf
        bonus = LEADER_BONUS * leads + SUCCESS_BONUS * success[index]
        used_shares[index] += used / (weight * (1 + bonus))
