"""Builds every `Result`: from a record, and the little that a record cannot say."""

import math
from dataclasses import dataclass, field
from typing import Any

from estima.run.evaluations import Evaluations
from estima.run.history import History, Snapshot
from estima.run.limits import Stop
from estima.run.record import Record
from estima.run.result import Result
from estima.run.retests import Estimate
lazy from estima.explain.effects import Effects

MESSAGES = {
    Stop.RUNNING: "The run has not ended.",
    Stop.TARGET: "Reached the target.",
    Stop.BUDGET: "Used the whole budget of evaluations.",
    Stop.TIME_LIMIT: "Reached the time limit.",
    Stop.CALLBACK: "Stopped by the callback.",
    Stop.CONVERGED: "Converged: the algorithm has no new points to try.",
    Stop.STALLED: "Stalled: no improvement for a long time. Give a budget to search on.",
    Stop.EXHAUSTED: "Exhausted the space: every point was evaluated.",
    Stop.INTERRUPTED: "Interrupted.",
    Stop.ERROR: "Stopped by an error.",
}
ENOUGH_DRAWS = 2
"""More fresh draws than this show the noise better than the pairs that found it."""


@dataclass
class Status:
    reason: Stop = Stop.RUNNING
    explanation: str = ""
    """Takes the place of the reason's usual message."""
    remarks: str = ""
    nit: int = 0
    cut_short: int = 0
    """Calls that began and never gave an outcome."""
    target: float | None = None
    constrained: bool = False
    started: bool = False
    workers: int = 0
    busy: float = 0.0
    """The share of the workers' time that went to calls, since the run was last opened."""
    noisy: bool = False
    deviation: float = 0.0
    estimate: Estimate | None = None
    history: list[Snapshot] = field(default_factory=list)
    measured: Effects | None = None


def build_result(record: Record, status: Status, model: Any = None) -> Result:
    counts, sign, space = record.counts, record.sign, record.space
    message = status.explanation or MESSAGES[status.reason]
    row = record.table.best_row.copy() if counts.improved_at else None
    cost, error, trusted = counts.best, None, True
    noisy = status.noisy or status.deviation > 0
    nearest = record.nearest[1] if record.nearest else None
    if status.estimate and status.estimate.violation:
        nearest, cost = status.estimate.row, math.nan
        message += f" On {status.estimate.draws:,} fresh evaluations, the best broke a constraint."
    elif row is not None and status.estimate:
        row, cost, error, draws, _ = status.estimate
        message += f" The value is the mean of {draws:,} fresh evaluations."
    elif row is not None and noisy:
        message += " The value is the luckiest draw; it was not tested again."
        trusted = not status.noisy
    if deviation := status.deviation:
        if error and draws > ENOUGH_DRAWS:
            deviation = error * math.sqrt(draws)
        message += f" Repeated points showed noise of about {deviation:.2g}."
    fun = sign * cost
    front = record.archive.front(space, sign) if record.archive else None
    constrained = status.constrained or record.constraints.shape[1] > 0 or bool(record.nearest)
    if not (feasible := cost < math.inf or not constrained):
        row, fun = nearest, math.nan
        instead = "; x is the nearest to feasible" * (row is not None)
        message += f" No feasible point with a value was found{instead}."
    x = None if row is None else space.decode(row)
    if front:
        row, x, fun = None, front.x[chosen := front.compromise(sign)], front.fun[chosen]
        message += f" The front has {len(front):,} points; x is a compromise among them."
    orderly = status.reason not in (Stop.RUNNING, Stop.ERROR, Stop.INTERRUPTED)
    missed = status.target is not None and not (trusted and cost <= sign * status.target)
    if missed and status.reason is Stop.TARGET and status.estimate:
        message = message.replace(MESSAGES[Stop.TARGET], "Stopped at a lucky draw.")
    if missed and orderly:
        message += " The target was not reached."
    nfev = counts.finished + status.cut_short
    if counts.failures:
        message += f" {counts.failures:,} of {nfev:,} evaluations gave no usable value."
    if record.errors:
        commonest = record.errors.most_common(1)[0][0].splitlines()[0]
        commonest = commonest.removeprefix("estima._core.errors.")
        message += f" The commonest error was {commonest}"
    return Result(
        x=x,
        fun=fun,
        nfev=nfev,
        nit=status.nit,
        success=cost < math.inf and orderly and not missed,
        message=message + status.remarks,
        reason=status.reason,
        failures=counts.failures,
        model=model,
        history=History(status.history),
        space=space,
        maximize=sign < 0,
        feasible=feasible,
        standard_error=error,
        errors=dict(record.errors),
        front=front,
        evaluations=Evaluations.of(record, running=status.reason is Stop.RUNNING),
        row=row,
        measured=status.measured,
        restricted=status.constrained,
        started=status.started,
        noisy=noisy,
    )
