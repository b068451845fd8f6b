"""Read a run file, finished or in progress."""

import contextlib
import math
import os
from typing import Any

import numpy as np

from estima._core.errors import RunFileError
from estima.explain.effects import Effects
from estima.run.evaluations import Evaluations
from estima.run.front import Vectors
from estima.run.history import History, Snapshot
from estima.run.result import MESSAGES, Result, Stop
from estima.run.storage.runfile import RunReader
from estima.spaces.description import rebuild


def load(path: str | os.PathLike) -> Result:
    """The result that a run file holds, with all its `evaluations`. It has no `model`."""
    with contextlib.closing(RunReader(path)) as reader:
        facts, stored = reader.facts, list(reader.evaluations())
    try:
        return _result(facts, stored)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise RunFileError(f"{path} is corrupt: {error}") from error


def _result(facts: dict[str, Any], stored: list) -> Result:
    space, state = rebuild(facts["space"]), facts.get("state", {})
    sign, reason = -1.0 if facts["maximize"] else 1.0, Stop(state.get("reason", "running"))
    table = Evaluations.of(
        space, [row for _, _, row, _ in stored], [outcome for *_, outcome in stored]
    )
    costs = sign * table.values
    failures = int((~(costs < math.inf)).reshape(len(costs), -1).any(axis=1).sum()) if stored else 0
    x = row = front = error = None
    fun: Any = math.nan
    if costs.ndim == 2:
        vectors = Vectors(costs.shape[1], sign)
        for tried, values in zip(table.rows, table.values, strict=True):
            vectors.add(tried.tobytes(), values)
        if len(front := vectors.front(space)):
            x, fun = front.x[chosen := front.compromise(sign)], front.fun[chosen]
    elif state.get("estimate"):
        text, cost, error, _ = state["estimate"]
        row, fun = np.frombuffer(bytes.fromhex(text), space.dtype), sign * cost
    elif len(best := table.ranking(sign)):
        row, fun = table.rows[best[0]], float(table.values[best[0]])
    x = x if row is None else space.decode(row)
    snapshots = [Snapshot(nit, nfev, value, None) for nit, nfev, value in state.get("history", [])]
    if snapshots and (summary := state["model"]["summary"]) is not None:
        snapshots[-1] = snapshots[-1]._replace(summary=np.array(summary))
    return Result(
        x=x,
        fun=fun,
        nfev=len(stored),
        nit=state.get("nit", 0),
        success=x is not None and reason not in (Stop.RUNNING, Stop.ERROR, Stop.INTERRUPTED),
        message=MESSAGES[reason],
        reason=reason,
        failures=failures,
        standard_error=error,
        errors=table.error_counts(),
        front=front,
        model=None,
        history=History(snapshots),
        space=space,
        evaluations=table,
        row=row,
        measured=state.get("measured") and Effects(*state["measured"]),
        maximize=facts["maximize"],
    )
