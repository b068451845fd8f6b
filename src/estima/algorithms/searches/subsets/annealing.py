"""Ever longer rounds of cooling, by swaps."""

import itertools
from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima._core.random import lane_states
from estima.algorithms.portfolio import Record, Search
from estima.run.context import Context
from estima.spaces import Subset
from estima.sweeps.exchange import ITEM, LANE, Exchange

COLD = 0.002
"""The share of worse trials that are accepted at the end of a round."""
WARM = 0.3
"""The most at its start."""
STAGES = 8


class Annealing(Search):
    """The first round is cold, and so greedy. Later ones start warm, some from a random subset."""

    weight = 1.0

    def __init__(self, context: Context, record: Record, space: Subset) -> None:
        super().__init__(context, record)
        count = max(1, min(context.lanes, 2**22 // space.width))
        shape = count, space.width
        self.walk = Exchange(
            trial=np.zeros(shape, np.uint8),
            best=np.zeros(shape, np.uint8),
            order=np.zeros(shape, np.int64),
            items=np.zeros(shape, ITEM),
            tried=np.zeros((count, min(space.k * space.width, 2**16 // count) | 1)),
            lanes=np.zeros(count, LANE),
            random=lane_states(context.rng, count),
            k=space.k,
            uphill=COLD,
        )
        self.walk.items["variance"] = 1
        self._stages = self._all_rounds()

    def turn(self) -> Iterator[Sweep]:
        yield next(self._stages)
        self.record.offer(self.walk.best, self.walk.lanes["best"])

    def _all_rounds(self) -> Iterator[Exchange]:
        space, rng, lanes = self.context.space, self.context.rng, self.walk.lanes
        for number in itertools.count():
            warm = WARM * 0.1 ** rng.random() if number else COLD
            trials = min(space.width * (2 + number), 2**20) // (STAGES * len(lanes)) + 1
            if number % 3 == 2:
                self._move_to(space.sample(len(lanes), rng), np.inf)
            else:
                self._move_to(self.record.row, self.record.cost)
            lanes["temperature"] = lanes["surprise"] * warm * 3
            for uphill in np.geomspace(warm, COLD, STAGES).tolist():
                lanes["left"] = trials
                yield self.walk._replace(uphill=uphill)
                if len(lanes) > 1 and STAGES * trials < 4 * space.width:
                    self._pool()

    def _pool(self) -> None:
        """Lanes with too few trials to descend alone follow the leader, with the surest prices."""
        walk = self.walk
        items, ages = walk.items, walk.lanes["age"][:, None]
        items["variance"] = (items["variance"] + ages - items["seen"]).clip(max=1)
        items[:] = items[items["variance"].argmin(axis=0), np.arange(items.shape[1])]
        items["seen"] = ages
        leader = walk.lanes["cost"].argmin()
        self._move_to(walk.trial[leader].copy(), walk.lanes["cost"][leader])

    def _move_to(self, rows: np.ndarray, cost: float) -> None:
        walk = self.walk
        walk.trial[:] = walk.best[:] = rows
        walk.order[:] = np.argsort(1 - walk.trial, axis=1, kind="stable")
        walk.lanes["cost"] = walk.lanes["best"] = cost
        walk.lanes["age"] += 0.01
