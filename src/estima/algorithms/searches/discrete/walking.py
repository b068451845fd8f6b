"""Annealing in ever longer cycles, as one search of the default."""

import math
from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima._core.random import lane_states
from estima.algorithms.portfolio import Record, Search
from estima.run.context import Context
from estima.sweeps.climb import single_changes
from estima.sweeps.walk import LANE, Walk

COLD_TURNS = 5
"""A cycle accepts no loss until this many turns in a row have brought nothing."""
HOT, COOL = 0.45, 0.2
"""Then it cools between these temperatures, in units of a small loss."""


class Walking(Search):
    """For plateaus and rugged ground. Between its own cycles, it polishes others' finds."""

    weight = 0.9

    def __init__(self, context: Context, record: Record) -> None:
        super().__init__(context, record)
        self.own_best, self._own_row = record.cost, record.row
        self._walks = self._all_walks()

    def turn(self) -> Iterator[Sweep]:
        walk, own = next(self._walks)
        yield walk
        costs = walk.lanes["best"]
        self.record.offer(walk.best, costs)
        if own:
            self.own_best, self._own_row = costs.min(), walk.best[costs.argmin()]

    def _all_walks(self) -> Iterator[tuple[Walk, bool]]:
        record, length, polished = self.record, 6.0, math.inf
        while True:
            yield from ((walk, True) for walk in self._cycle(self._own_row, self.own_best, length))
            if record.cost < min(polished, self.own_best):
                yield from ((w, False) for w in self._cycle(record.row, record.cost, length / 4))
                polished = record.cost
            length *= 1.5

    def _cycle(self, row: np.ndarray, cost: float, length: float) -> Iterator[Walk]:
        space, rng, count = self.context.space, self.context.rng, self.context.lanes
        lanes, loss = np.zeros(count, LANE), np.zeros((count, space.width))
        lanes["cost"] = lanes["best"] = cost
        lanes["cursor"] = np.arange(count) * space.width // count
        trial, current, best = np.tile(row, (3, count, 1))
        cardinalities, random = np.array(space.cardinalities), lane_states(rng, count)
        # What counts as a small loss differs between problems, so each cycle tries another rank.
        small, idle = 0.3 * rng.random() ** 2, 0
        while idle < COLD_TURNS + length:
            before, cooled = lanes["best"].min(), (idle - COLD_TURNS) / length
            losses = np.sort(loss[(loss > 0) & (loss < math.inf)])
            unit = losses[int(small * len(losses))] if len(losses) and cooled >= 0 else 0
            temperature = float(unit * (HOT + (COOL - HOT) * cooled))
            lanes["left"] = max(16, single_changes(space) // count)
            order = rng.permutation(space.width)
            yield Walk(trial, current, best, loss, lanes, order, cardinalities, random, temperature)
            if lanes["best"][leader := lanes["best"].argmin()] == before:
                idle += 1
            else:
                idle = idle if cooled >= 0 else 0
                current[:], loss[:], lanes["cost"] = (
                    current[leader],
                    loss[leader],
                    lanes["cost"][leader],
                )
