"""Gene-pool optimal mixing of permutations."""

from typing import NamedTuple

import numpy as np

from estima._core.machine import copy_into
from estima._core.random import lane_states, random_below
from estima.models.discrete.linkage_tree import LinkageTree
from estima.models.permutation.order_tree import transplant

MOST_DONORS_TRIED = 8


class OrderMix(NamedTuple):
    """For each group of items in turn, a lane places them as a donor does, unless that is worse.

    A coin decides whether the other items keep their order or their positions, since a problem
    may care for either. It changes `current` and `cost` in place.
    """

    trial: np.ndarray
    current: np.ndarray
    cost: np.ndarray
    donors: np.ndarray
    items: np.ndarray
    spans: np.ndarray
    order: np.ndarray
    cursor: np.ndarray
    marked: np.ndarray
    random: np.ndarray

    @classmethod
    def of(
        cls,
        rows: np.ndarray,
        cost: np.ndarray,
        tree: LinkageTree,
        rng: np.random.Generator,
        donors: np.ndarray,
    ) -> OrderMix:
        return cls(
            trial=rows.copy(),
            current=rows,
            cost=cost,
            donors=donors,
            items=tree.variables,
            spans=tree.spans,
            order=rng.permuted(np.tile(np.arange(len(tree.spans)), (len(rows), 1)), axis=1),
            cursor=np.zeros(len(rows), np.int64),
            marked=np.zeros(rows.shape, bool),
            random=lane_states(rng, len(rows)),
        )

    def propose(self, lane: int) -> bool:
        row, count = self.current[lane], len(self.donors)
        while self.cursor[lane] < self.order.shape[1]:
            span = self.spans[self.order[lane, self.cursor[lane]]]
            group, shift = self.items[span[0] : span[1]], random_below(self.random, lane, 2) == 1
            self.cursor[lane] += 1
            for _ in range(min(count, MOST_DONORS_TRIED)):
                donor = self.donors[random_below(self.random, lane, count)]
                if transplant(row, donor, group, shift, self.marked[lane], self.trial[lane]):
                    return True
        return False

    def accept(self, lane: int, cost: float) -> None:
        if cost <= self.cost[lane]:
            self.cost[lane] = cost
            copy_into(self.current[lane], self.trial[lane])
