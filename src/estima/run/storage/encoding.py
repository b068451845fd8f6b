"""Trials and the status of a run, to and from the plain data of a run file."""

import json
import math
from dataclasses import fields
from typing import Any

import numpy as np

from estima.explain.effects import Effects, Standing
from estima.run.history import Snapshot
from estima.run.limits import Stop
from estima.run.outcome import Outcome
from estima.run.record import Record
from estima.run.retests import Estimate
from estima.run.status import Status
from estima.run.trial import Demand, Entry, State
from estima.spaces import Box, Space
from estima.spaces.description import plain

_ROW, _BREACH = 1, 8
"""Places among the columns of `schema.TRIALS`."""
_STATES = {str(state): state for state in State}
_SIMPLE = [field.name for field in fields(Status) if field.type in (str, int, bool, float)]


def entry_cells(entry: Entry) -> tuple:
    """In the order of the table's columns."""
    value = constraints = extras = error = None
    if outcome := entry.outcome:
        value, error = outcome.value, outcome.error
        value = json.dumps(value) if type(value) is tuple else value
        constraints = json.dumps(outcome.constraints) if outcome.constraints else None
        extras = json.dumps(plain(outcome.extras)) if outcome.extras else None
    elif entry.notes:
        extras = json.dumps(plain(entry.notes))
    planned = None if entry.planned is None else entry.planned.tobytes()
    what = entry.number, entry.row.tobytes(), entry.state.value, value, constraints, extras, error
    how = entry.seconds, entry.breach, entry.excused, planned, entry.asked_after, entry.ended_after
    return *what, *how, *(entry.demand or (None, None, None))


def entries_of(lines: list[tuple], space: Space) -> list[Entry]:
    """Raises `ValueError` or the like where a line cannot be a trial of this space."""
    outside = [line[_BREACH] == math.inf for line in lines]
    rows = rows_of([line[_ROW] for line in lines], space, outside)
    entries = []
    for row, line in zip(rows, lines, strict=True):
        number, blob, state, value, constraints, extras, error, seconds, breach, *rest = line
        excused, planned, asked_after, ended_after, lanes, wanted, budget = rest
        demand = Demand(int(lanes), int(wanted), float(budget or math.inf)) if lanes else None
        entry = Entry(number, row, planned or blob, int(asked_after), demand, _STATES[state])
        if state in (State.DONE, State.FAILED):
            if type(value) is not float:
                value = math.nan if value is None else tuple(map(float, json.loads(value)))
            amounts = tuple(map(float, json.loads(constraints))) if constraints else ()
            entry.outcome = Outcome(
                value, amounts, extras and dict(json.loads(extras)), error=error
            )
        elif extras:
            entry.notes = dict(json.loads(extras))
        entry.seconds = math.nan if seconds is None else float(seconds)
        entry.ended_after, entry.breach, entry.excused = ended_after, float(breach), bool(excused)
        entry.planned = planned and rows_of([planned], space, [True])[0]
        entries.append(entry)
    return entries


def rows_of(blobs: list[bytes], space: Space, may_be_outside: list[bool]) -> np.ndarray:
    """A row that is marked as outside the space may be so only by the bounds of its numbers."""
    if set(map(len, blobs)) - {space.width * space.dtype.itemsize}:
        raise ValueError("a row has the wrong length")
    rows = checked = np.frombuffer(bytearray().join(blobs), space.dtype).reshape(-1, space.width)
    if isinstance(box := space.genotypes, Box) and any(may_be_outside):
        free = np.array(may_be_outside)[:, None] & ~box.coded & np.isfinite(rows)
        checked = np.where(free, box.low, rows)
        box.settle(settled := checked.copy())
        checked = np.where(free, settled, rows)
    if not (inside := space.genotypes.contains(checked)).all():
        raise ValueError(f"the row {rows[inside.argmin()]} is outside {space}")
    return rows


def status_data(status: Status, record: Record) -> dict[str, Any]:
    estimate, nearest = status.estimate, record.nearest
    return {name: getattr(status, name) for name in _SIMPLE} | {
        "reason": str(status.reason),
        "target": status.target,
        "estimate": estimate and [estimate.row.tobytes().hex(), *estimate[1:]],
        "nearest": nearest and [nearest[1].tobytes().hex(), nearest[0]],
        "history": [plain(snapshot[:3]) for snapshot in status.history],
        "model": {"summary": plain(status.history[-1].summary)},
        "measured": status.measured,
    }


def status_of(data: dict[str, Any], record: Record) -> Status:
    """It also tells the record of the row that was nearest to feasible."""

    def row(text: str) -> np.ndarray:
        return rows_of([bytes.fromhex(text)], record.space, [False])[0]

    status = Status(**{name: data[name] for name in (*_SIMPLE, "target") if name in data})
    status.reason = Stop(data.get("reason", Stop.RUNNING))
    if estimate := data.get("estimate"):
        status.estimate = Estimate(row(estimate[0]), *estimate[1:])
    if (nearest := data.get("nearest")) and nearest[1] <= (record.nearest or (math.inf,))[0]:
        record.nearest = nearest[1], row(nearest[0])  # on a tie, it is the one that the run gave
    status.history = [Snapshot(nit, nfev, fun, None) for nit, nfev, fun in data.get("history", [])]
    if status.history and (summary := data["model"]["summary"]) is not None:
        status.history[-1] = status.history[-1]._replace(summary=np.array(summary))
    if measured := data.get("measured"):
        status.measured = Effects(*measured[:3], *map(Standing, measured[3:]))
    return status
