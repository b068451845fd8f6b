"""Calling a Python objective on the rounds of a sweep: point by point, or vectorised."""

import itertools
import math
from collections.abc import Iterable
from time import perf_counter
from typing import Any

import numpy as np

from estima._core.floats import EXACT_LIMIT
from estima._core.protocols import Sweep
from estima.run.fast.path import FastPath
from estima.run.fast.rounds import ANSWERED, QUEUED, rounds
from estima.run.outcome import Outcome
from estima.run.values import PLAIN_TYPES, as_number, is_vector, split_values

BLOCK_NUMBERS = 15_000
"""Array points are decoded in blocks that fit the processor's cache."""


ALWAYS_TIMED, QUICK_SECONDS = 1_000, 2e-5
"""After so many calls, those this quick are not timed: the clock would add a tenth to our cost."""


class PointByPoint(FastPath):
    timed = True
    _idle: tuple[Any, ...] = None, None, None, None, None
    """What `_prepared` made for the last sweep, if that ran to its end."""

    def evaluate(self, sweep: Sweep) -> list[Outcome] | None:
        counts, start = self.run.record.counts, perf_counter()
        before, outcomes = counts.finished, self._answer(sweep)
        quick = perf_counter() - start < QUICK_SECONDS * (counts.finished - before)
        timed = not quick or counts.finished < ALWAYS_TIMED or self.limits.time_limit < math.inf
        if self.timed and not timed and not self.round.tally[QUEUED]:
            self.round.seconds[:] = math.nan
        self.timed = timed
        return outcomes

    def _answer(self, sweep: Sweep) -> list[Outcome] | None:
        # This loop is all of our cost per evaluation, hence the locals and memory views.
        function, args, target = (
            self.objective.function,
            self.objective.args,
            self.limits.search.target,
        )
        prepared = *_, counts, (tally, queue, values, seconds) = self._prepared(sweep)
        rows, decode, timed = sweep.trial, self.space.decode, self.timed
        deadline = start = 0.0
        # Values between these two are exact as floats, and short of the target.
        low, high = max(-EXACT_LIMIT, target), EXACT_LIMIT
        if self.sign < 0:
            low, high = -high, -low
        for count in counts:
            if count == 0:
                self._idle = prepared
                break
            points = (decode(rows[queue[0]]),) if count == 1 else self._many_points(sweep, count)
            if timed:
                deadline, start = deadline or self.limits.deadline, perf_counter()
            for place, point in enumerate(points):
                try:
                    value = function(point, *args) if args else function(point)
                    if timed:
                        seconds[place] = -start + (start := perf_counter())
                    if type(value) not in PLAIN_TYPES or not low < value < high:
                        if isinstance(value, Outcome) or is_vector(value):
                            return [Outcome.of(value)]
                        if self.sign * (value := as_number(value)) <= target:
                            values[place], tally[ANSWERED] = value, place + 1
                            return None
                except BaseException:
                    self.calling = 1
                    raise
                values[place], tally[ANSWERED] = value, place + 1
                if timed and start >= deadline and start >= (deadline := self.limits.deadline):
                    return None
            del point, points  # a huge point must be freed before the next is made
        return None

    def _prepared(self, sweep: Sweep) -> tuple[Any, ...]:
        """Its rounds and their memory views, which serve again if the same sweep comes back."""
        idle, self._idle = self._idle, PointByPoint._idle
        if idle[0] is sweep and idle[1] is self.books and idle[2] is self.round:
            return idle
        given = sweep, self.books, self.round
        return *given, rounds(*given), [array.data for array in self.round[:4]]

    def _many_points(self, sweep: Sweep, count: int) -> Iterable[Any]:
        space = self.space
        if space.point_dtype is None:
            return (space.decode(sweep.trial[lane]) for lane in self.round.queue[:count].tolist())
        step = max(1, BLOCK_NUMBERS // space.width)
        if count <= step:
            return space.decode_batch(self.queued_rows(sweep, 0, count, count))
        starts = range(0, count, step)
        blocks = (self.queued_rows(sweep, at, min(at + step, count), count) for at in starts)
        return itertools.chain.from_iterable(map(space.decode_batch, blocks))


class Vectorised(FastPath):
    def evaluate(self, sweep: Sweep) -> list[Outcome] | None:
        round_, objective = self.round, self.objective
        for count in rounds(sweep, self.books, round_):
            if count == 0:
                break
            points = self.space.decode_batch(self.queued_rows(sweep, 0, count, count))
            self.calling, _, start = count, self.limits.deadline, perf_counter()
            values = split_values(objective.function(points, *objective.args), count)
            round_.seconds[:count] = ((now := perf_counter()) - start) / count
            if not _are_exact(values):
                if any(isinstance(value, Outcome) or is_vector(value) for value in values):
                    return list(map(Outcome.of, values))
                values = np.array([as_number(value) for value in values])
            round_.values[:count] = values.reshape(count)
            round_.tally[ANSWERED], self.calling = count, 0
            if now >= self.limits.deadline:
                break
        return None


def _are_exact(values: np.ndarray) -> bool:
    """Whether they are one number for each point, each of which a float can hold."""
    kind = values.dtype.kind
    if values.size != len(values) or kind not in "iu":
        return values.size == len(values) and kind in "bf"
    floats = values.astype(float).ravel()
    return bool(floats.dot(floats) < EXACT_LIMIT**2)  # quicker than the largest, and enough
