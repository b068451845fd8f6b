"""Calling an `@njit` objective from compiled code, with no Python between evaluations."""

import time
from typing import Any, NamedTuple

import numpy as np

from estima._core.floats import EXACT_LIMIT
from estima._core.kernel import jitted, kernel
from estima._core.machine import CACHE_LINE, call_address, copy_into
from estima._core.protocols import Sweep
from estima.run.fast.addresses import entry_of
from estima.run.fast.path import FastPath
from estima.run.fast.rounds import ANSWERED, QUEUED, Books, Round, advance, clear
from estima.run.objective import Objective
from estima.run.run import Run
from estima.run.values import as_number
from estima.spaces import Space

SECONDS_BETWEEN_PAUSES = 0.01
ADDRESS, STRETCH, LEFT, CALLING = range(4)
"""The entries of `Call.state`. The loop pauses after a stretch of evaluations."""


class Call(NamedTuple):
    """How to call one compiled objective."""

    state: np.ndarray
    point: np.ndarray
    lookup: np.ndarray
    indices: bool
    """Whether the point lists where the row's ones are."""
    returned: np.ndarray


def is_compiled(objective: Any, space: Space, args: tuple) -> bool:
    """Whether the objective is machine code that takes the space's points as they are."""
    # Other argument types would put users' classes into our compile cache.
    plain = all(isinstance(arg, np.ndarray | np.number | int | float) for arg in args)
    return plain and space.point_dtype is not None and not space.shape and bool(jitted(objective))


def prepare_call(objective: Any, space: Space, args: tuple) -> Call | None:
    """For an objective that `is_compiled`. None where it has to be called through Python."""
    padded = np.empty(space.width + CACHE_LINE, space.point_dtype)
    point = padded[-padded.ctypes.data % CACHE_LINE // padded.itemsize :][: space.point_width]
    if (entry := entry_of(jitted(objective), (point, *args))) is None:
        return None
    return Call(
        state=np.array([entry.address, 1, 1, 0]),
        point=point,
        lookup=np.empty(0, point.dtype) if space.lookup is None else space.lookup,
        indices=space.kind == "subset",
        returned=entry.returned,
    )


class Compiled(FastPath):
    def __init__(self, run: Run, objective: Objective, call: Call) -> None:
        super().__init__(run, objective)
        self.call = call
        self.paused_at = 0.0

    def evaluate(self, sweep: Sweep) -> None:
        """Python takes over in the pauses, for Ctrl-C, the clock and unusual values."""
        call, state, round_, fresh = self.call, self.call.state, self.round, True
        try:
            while (
                place := _until_pause(sweep, self.books, round_, call, self.objective.args, fresh)
            ) >= 0:
                fresh = False
                value, now = as_number(call.returned[0]), time.perf_counter()
                round_.tally[ANSWERED], state[CALLING] = place + 1, 0
                if self.sign * value <= self.limits.search.target or now >= self.limits.deadline:
                    return
                if state[LEFT] == 0:
                    fitting = (
                        state[STRETCH] * SECONDS_BETWEEN_PAUSES / (now - self.paused_at + 1e-9)
                    )
                    state[STRETCH] = state[LEFT] = max(1, min(2 * state[STRETCH], fitting))
                    self.paused_at = now
        finally:
            self.calling = state.item(CALLING)


@kernel
def _until_pause(
    sweep: Sweep, books: Books, round_: Round, call: Call, args: tuple, fresh: bool
) -> int:
    """Returns the place in the queue of the value that caused the pause, or -1 at the end."""
    sign, target, state = books.sign, books.bounds[0].target, call.state
    if fresh:
        clear(round_, len(sweep.trial))
    while True:
        for place in range(round_.tally[ANSWERED], round_.tally[QUEUED]):
            _decode(sweep.trial[round_.queue[place]], call.lookup, call.indices, call.point)
            state[CALLING] = 1
            call.returned[0] = call_address(state[ADDRESS], call.returned, (call.point, *args))
            value = round_.values[place] = np.float64(call.returned[0])
            state[LEFT] -= 1
            if state[LEFT] == 0 or sign * value <= target or EXACT_LIMIT <= abs(value) <= 2.0**64:
                return place
            round_.tally[ANSWERED], state[CALLING] = place + 1, 0
        if advance(sweep, books, round_) == 0:
            return -1


@kernel
def _decode(row: np.ndarray, lookup: np.ndarray, indices: bool, point: np.ndarray) -> None:
    if indices:
        count = 0
        for index in range(len(row)):
            if row[index]:
                point[count] = index
                count += 1
    elif len(lookup):
        for index in range(len(row)):
            point[index] = lookup[np.uint64(row[index])]
    else:
        copy_into(point, row)
