"""Gene-pool optimal mixing, conditional on linked variables."""

from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.machine import copy_into
from estima._core.random import lane_states, random_below
from estima.models.discrete.linkage_tree import LinkageTree


class Mix(NamedTuple):
    """For each group in turn, a lane copies it from a donor and keeps the copy unless it is worse.

    The donor must differ on the group, and agree on those of its conditions that the lane has
    already mixed. It changes `current` and `cost` in place.
    """

    trial: np.ndarray
    current: np.ndarray
    cost: np.ndarray
    donors: np.ndarray
    variables: np.ndarray
    conditions: np.ndarray
    spans: np.ndarray
    order: np.ndarray
    cursor: np.ndarray
    mixed: np.ndarray
    random: np.ndarray

    @classmethod
    def of(
        cls,
        rows: np.ndarray,
        cost: np.ndarray,
        tree: LinkageTree,
        rng: np.random.Generator,
        donors: np.ndarray | None = None,
        small_first: bool = False,
    ) -> Mix:
        order = rng.permuted(np.tile(np.arange(len(tree.spans)), (len(rows), 1)), axis=1)
        if small_first:
            sizes = (tree.spans[:, 1] - tree.spans[:, 0])[order]
            order = np.take_along_axis(order, sizes.argsort(axis=1, kind="stable"), 1)
        return cls(
            trial=rows.copy(),
            current=rows,
            cost=cost,
            donors=tree.rows if donors is None else donors,
            variables=tree.variables,
            conditions=tree.conditions,
            spans=tree.spans,
            order=order,
            cursor=np.zeros(len(rows), np.int64),
            mixed=np.zeros(rows.shape, bool),
            random=lane_states(rng, len(rows)),
        )

    def propose(self, lane: int) -> bool:
        row, mixed, count = self.current[lane], self.mixed[lane], len(self.donors)
        while self.cursor[lane] < self.order.shape[1]:
            span = self.spans[self.order[lane, self.cursor[lane]]]
            group, conditions = (
                self.variables[span[0] : span[1]],
                self.conditions[span[2] : span[3]],
            )
            self.cursor[lane] += 1
            # A random start and a large prime step visit every donor, in a random order.
            place, chosen = random_below(self.random, lane, count), -1
            step = _PRIMES[random_below(self.random, lane, len(_PRIMES))] % count
            for _ in range(count):
                place += step - count * (place + step >= count)
                if _suits(self.donors[place], row, group, conditions, mixed):
                    chosen = place
                    break
            for variable in group:
                mixed[variable] = True
            if chosen >= 0:
                copy_into(self.trial[lane], row)
                for variable in group:
                    self.trial[lane, variable] = self.donors[chosen, variable]
                return True
        return False

    def accept(self, lane: int, cost: float) -> None:
        if cost <= self.cost[lane]:
            self.cost[lane] = cost
            copy_into(self.current[lane], self.trial[lane])


_PRIMES = (15_485_863, 32_452_843, 49_979_687, 67_867_967, 86_028_121, 104_395_301, 122_949_823)


@kernel
def _suits(
    donor: np.ndarray, row: np.ndarray, group: np.ndarray, conditions: np.ndarray, mixed: np.ndarray
) -> bool:
    for variable in conditions:
        if mixed[variable] and donor[variable] != row[variable]:
            return False
    for variable in group:  # noqa: SIM110 (Numba does not compile `any` over a generator)
        if donor[variable] != row[variable]:
            return True
    return False
