"""The driver's cache, budget and record for plain values, compiled, a round at a time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel, record_dtype
from estima._core.protocols import Sweep
from estima.run.cache import claim_key, key_of
from estima.run.limits import reached
from estima.run.record import Table, append

ANSWERED, QUEUED, READY = range(3)
"""The entries of `Round.tally`."""

# `ready` is a list of lanes; the other two are indexed by lane. A held lane has proposed a row
# that could not yet be decided on.
_LANE = record_dtype([("ready", np.int64), ("key", np.uint64), ("held", np.int64)])


class Books(NamedTuple):
    """What the driver keeps, as arrays."""

    table: Table
    cache: np.ndarray
    bounds: np.ndarray
    sign: float


class Round(NamedTuple):
    """To answer, fill `values[:k]` and `seconds[:k]` for `queue[:k]`; set `tally[ANSWERED] = k`."""

    tally: np.ndarray
    queue: np.ndarray
    values: np.ndarray
    seconds: np.ndarray
    lanes: np.ndarray

    @classmethod
    def of(cls, lanes: int) -> Round:
        values, seconds = np.full((2, lanes), np.nan)
        queue = np.empty(lanes, np.int64)
        return cls(np.zeros(3, np.int64), queue, values, seconds, np.empty(lanes, _LANE))


@kernel(forceinline=True)
def clear(round_: Round, lanes: int) -> None:
    for lane in range(lanes):
        round_.lanes[lane].ready, round_.lanes[lane].held = lane, 0
    round_.tally[ANSWERED], round_.tally[QUEUED], round_.tally[READY] = 0, 0, lanes


@kernel(steps=lambda _, __, ___, row: 30 + row.size, forceinline=True)
def keep_answer(books: Books, round_: Round, place: int, row: np.ndarray) -> float:
    """Put one answer of the round in the record and the cache, and return its cost."""
    table, cost = books.table, books.sign * round_.values[place]
    counts = table.counts[0]
    number, seconds = counts.numbered, round_.seconds[place]
    append(table.counts, table.rows, table.trials, table.best_row, row, number, cost, 0.0, seconds)
    counts.numbered += 1
    cost = cost if cost < math.inf else math.inf
    if len(books.cache):
        key = round_.lanes[round_.queue[place]].key
        books.cache[claim_key(books.cache, table.counts, key)[0]].cost = cost
        counts.known += 1
    return cost


@kernel(forceinline=True)
def _admit(books: Books, round_: Round, lane: int, row: np.ndarray) -> float:
    """Queue the lane or hold it back, and return NaN; or return the row's known cost."""
    counts, state = books.table.counts, round_.lanes[lane]
    state.held = 1
    if reached(books.bounds, counts):
        return math.nan
    if len(books.cache):
        state.key = key_of(row)
        slot, new = claim_key(books.cache, counts, state.key)
        if not new:  # without a cost, it is in this round already
            state.held = math.isnan(books.cache[slot].cost)
            counts[0].repeats += 1 - state.held
            return books.cache[slot].cost
    state.held, round_.queue[round_.tally[QUEUED]] = 0, lane
    round_.tally[QUEUED] += 1
    counts[0].issued += 1
    return math.nan


@kernel
def advance(sweep: Sweep, books: Books, round_: Round) -> int:
    """Pass the answers on, then queue the next round and return its length."""
    tally, lanes = round_.tally, round_.lanes
    for place in range(tally[ANSWERED]):
        lane = round_.queue[place]
        sweep.accept(lane, keep_answer(books, round_, place, sweep.trial[lane]))
        lanes[tally[READY]].ready = lane
        tally[READY] += 1
    tally[ANSWERED], tally[QUEUED], held = 0, 0, 0
    for place in range(tally[READY]):
        lane = lanes[place].ready
        while True:
            if not (lanes[lane].held or sweep.propose(lane)):
                break
            cost = _admit(books, round_, lane, sweep.trial[lane])
            if math.isnan(cost):
                break
            sweep.accept(lane, cost)
        if lanes[lane].held:
            lanes[held].ready = lane
            held += 1
    tally[READY] = held
    return tally[QUEUED]


@kernel(steps=lambda sweep, *_: 5 * sweep.trial.nbytes)
def rounds(sweep: Sweep, books: Books, round_: Round) -> Iterator[int]:
    """`advance` for Python. A generator unpacks its arrays once, so a round costs only 0.1 µs.

    After a 0, it begins the sweep again.
    """
    count = 0
    while True:
        if count == 0:
            clear(round_, len(sweep.trial))
        count = advance(sweep, books, round_)
        yield count
