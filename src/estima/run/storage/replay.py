"""Feeds stored trials to a fresh run, with their asks and tells in the order in which they came."""

import heapq
from collections.abc import Iterable, Iterator

import numpy as np

from estima.run.driver import Driver
from estima.run.record import Record
from estima.run.trial import Entry, State

TOLERANCE = 1e-6
"""Rows this near, as a share of each range, differ only by another processor's arithmetic."""


def events(entries: Iterable[Entry]) -> Iterator[tuple[Entry, bool]]:
    """Each trial as it is asked for (False), and again as the record takes its end (True)."""
    ending: list[tuple[int, int, Entry]] = []
    for entry in entries:
        while ending and ending[0][0] < entry.asked_after:
            yield heapq.heappop(ending)[2], True
        yield entry, False
        if entry.ended_after is not None:
            heapq.heappush(ending, (entry.ended_after, entry.number, entry))
    for *_, entry in sorted(ending):
        yield entry, True


def fill(record: Record, entries: Iterable[Entry]) -> None:
    """Put the trials in a record that no search reads."""
    for entry, ends in events(entries):
        if ends:
            record.end(_restated(entry, record))
        else:
            record.begin(entry)
    for entry in [each for each in record.pending.values() if each.state is not State.PENDING]:
        record.end(entry)


def replay(driver: Driver, entries: Iterable[Entry], repeatable: bool) -> bool:
    """Leave the search as it was when the run stopped, or else due to start from the record.

    Returns False if it should have repeated the file, and did not.
    """
    context, lockstep, following, faithful = driver.context, driver.lockstep, repeatable, True
    demand = context.lanes, context.wanted, context.budget
    driver.lockstep = False
    for entry, ends in events(entries):
        if ends:
            driver.settle(_restated(entry, driver.record))
        elif not (following and entry.demand and not entry.excused):
            driver.begin(entry)
        elif not (following := _reissue(driver, entry)):
            faithful = driver.limits.reached() is not None
            driver.begin(entry)
            driver.restart()
    if not following:
        driver.restart()
    context.lanes, context.wanted, context.budget = demand
    driver.lockstep, driver.limits.started = lockstep, None
    driver.unfinished = list(driver.record.pending.values())
    return faithful


def _reissue(driver: Driver, entry: Entry) -> bool:
    context = driver.context
    assert entry.demand
    context.lanes, context.wanted, context.budget = entry.demand
    driver.limits.started = None
    if (row := driver.propose(impatient=True)) is None:
        return False
    assert driver.lanes
    stored, step = entry.asked, driver.lanes.step
    # A search that only reads the record has no use for the very row that it proposed. But a
    # known row was a re-test, and must not take the place of a new one.
    differs = row.tobytes() != stored.tobytes()
    if differs and (step.awaited or step.repeats or driver.cache.look_up(stored)):
        samples = context.space.to_model(np.array([row, stored])).astype(float)
        if not np.ptp(samples, axis=0).max() <= TOLERANCE:
            return False
    row[:] = stored
    driver.issue(entry)
    return True


def _restated(entry: Entry, record: Record) -> Entry:
    if entry.outcome:
        record.check(entry.outcome)
        entry.state = record.state_of(entry.outcome)
    return entry
