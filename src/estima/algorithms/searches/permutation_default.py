"""The default for permutations."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.protocols import Sweep
from estima._core.random import lane_states
from estima.algorithms.base import Algorithm
from estima.algorithms.portfolio import Record
from estima.algorithms.searches.enumeration import every_row
from estima.models.permutation.move_effects import FAMILIES, MOVES
from estima.models.permutation.order_preferences import OrderPreferences
from estima.run.context import Context
from estima.sweeps.batch import Batch
from estima.sweeps.reorder import LANE, Reorder

MOST_WEIGHTS = 2**22
"""For each family, over all lanes."""
MOST_CONSIDERED = 30
ACCURATE = 0.2
"""While it is hot, only a model with so small a share of a constant's error may propose moves.
A rough one would keep proposing harmless moves, and the search would never leave its valley."""
LEAST_SHARE = 0.02


@dataclass(frozen=True)
class PermutationDefault(Algorithm, listed=False):
    """Anneal in ever longer cycles, learning which moves pay and how to predict their effect."""

    kinds = ("permutation",)

    def search(self, context: Context) -> Iterator[Sweep]:
        space, rng = context.space, context.rng
        first = Batch.of(space.sample(1, rng))
        context.model = OrderPreferences(first.trial, dict.fromkeys(MOVES, 1 / len(MOVES)))
        if not context.inbox:
            yield first
            context.inbox.append(first)
        annealer = _Annealer(context, Record(context.take_inbox()))
        sweeps = annealer.cycles()
        while context.proposals < space.size or context.noisy:
            yield next(sweeps)
        yield from every_row(space)


class _Annealer:
    def __init__(self, context: Context, record: Record) -> None:
        self.context, self.record = context, record
        self.shares = np.full(len(MOVES), 1 / len(MOVES))
        if context.prior and context.prior.moves:
            self.shares = np.array([context.prior.moves[move] for move in MOVES])
        self._gained_before = 0.0
        self._open_lanes()

    def _open_lanes(self) -> None:
        count, n = self.context.lanes, self.context.space.width
        size = 1 << (min(n * n, max(MOST_WEIGHTS // count, 2)) - 1).bit_length()
        self.lanes, self.weights = np.zeros(count, LANE), np.zeros((count, len(FAMILIES), size))
        self.rows = np.empty((3, count, n), self.context.space.dtype)
        self.pairs = np.empty((count, 2, 2 * n + 4), np.int64)
        self._start_from(self.record.row, self.record.cost)

    def _start_from(self, row: np.ndarray, cost: float) -> None:
        self.rows[:], self.lanes["cost"], self.lanes["best"] = row, cost, cost

    def cycles(self) -> Iterator[Sweep]:
        n, rng = self.context.space.width, self.context.rng
        idle = 0
        while idle < 100 + n * min(n, 200) / 2:  # accept no loss while that brings progress
            before, start = self.record.cost, self.context.proposals
            yield from self._turn(0.0)
            idle = idle + self.context.proposals - start if self.record.cost == before else 0
        for cycle in itertools.count():
            hot = 0.25 ** rng.random() / n
            for uphill in np.geomspace(hot, 0.4 / n**2, int(6 * 1.2 ** min(cycle, 50))):
                yield from self._turn(float(uphill))
            yield from self._turn(0.0)
            self.lanes["temperature"] *= 2

    def _turn(self, uphill: float) -> Iterator[Sweep]:
        context, record, n = self.context, self.record, self.context.space.width
        if context.lanes != len(self.lanes):
            self._open_lanes()
        lanes = self.lanes
        lanes["left"] = max(8, min(max(5 * n, 128), 20 + context.proposals // 2) // len(lanes))
        if context.noisy:  # a lucky cost would block every move, so it is soon drawn anew
            lanes["left"] = 2 * n
            yield (again := Batch.of(self.rows[1].copy()))
            lanes["cost"] = again.cost
        error, spread = lanes["errors"][0].min(axis=1), lanes["spread"][0]
        guided = uphill < 1 / n**2 or error @ self.shares < ACCURATE * spread @ self.shares
        trial, current, best = self.rows
        yield Reorder(
            trial=trial,
            current=current,
            best=best,
            lanes=lanes,
            weights=self.weights,
            pairs=self.pairs,
            shares=self.shares.cumsum(),
            random=lane_states(context.rng, len(lanes)),
            uphill=uphill,
            most=MOST_CONSIDERED if guided else 1,
        )
        record.offer(best, lanes["best"])
        if context.inbox:
            before = record.cost
            record.offer(*context.take_inbox())
            if record.cost < before:
                self._start_from(record.row, record.cost)
        if len(lanes) > 1:
            leader = lanes["cost"].argmin()
            current[:], lanes["cost"] = current[leader], lanes["cost"][leader]
        self._share_moves()

    def _share_moves(self) -> None:
        """Each kind of move gets trials by what it has lately gained in one."""
        lanes = self.lanes
        gained, tried = lanes["gained"].mean(axis=0), lanes["tried"].mean(axis=0)
        if gained.any():
            rates = ((gained / gained.max() + 0.02) / (tried + 5)) ** 6
            self.shares = LEAST_SHARE + (1 - LEAST_SHARE * len(rates)) * rates / rates.sum()
        if lanes["gained"].sum() > self._gained_before:  # a dry spell must not erase the lesson
            lanes["gained"] *= 0.9
            lanes["tried"] *= 0.9
            self._gained_before = lanes["gained"].sum()
        family = FAMILIES[lanes["errors"][0, self.shares.argmax()].argmin()]
        moves = dict(zip(MOVES, self.shares.tolist(), strict=True))
        self.context.model = OrderPreferences(self.record.elite.trial, moves, family)
