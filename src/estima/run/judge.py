"""The part of the gate that runs in Python: repair, constraints, failures, vectors, the run file.

Ask and tell always comes here; a plain call of `minimize` never does.
"""

import math
import time
from collections import Counter, deque
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from estima._core.errors import ObjectiveError
from estima._core.protocols import INFEASIBLE
from estima.explain.effects import Effects, measured_effects
from estima.run.engine import Engine
from estima.run.front import Vectors
from estima.run.gate import adopt
from estima.run.outcome import Outcome
from estima.run.result import Result, Stop
from estima.run.rules import Rules
from estima.run.storage.runfile import RunFile, Stored
from estima.spaces.description import plain
from estima.sweeps.batch import Batch

MOST_FREE_IN_A_ROW = 30_000
"""So many infeasible or known rows without any gain end a run, since they use no budget."""
MOST_MEMO_BYTES = 2**26
SECONDS_BETWEEN_STATES = 2.0


@dataclass(slots=True)
class Ticket:
    """A row on its way through. Until it has a `value`, the objective has to be called."""

    row: bytes
    lanes: int
    value: float | None = None
    """For the gate, in the user's sense."""
    free: bool = False
    """It costs no evaluation: it is infeasible, or repair made it the same as `twin`."""
    twin: "Ticket | None" = None
    opened_at: float = 0.0


class Judge:
    def __init__(self, engine: Engine, rules: Rules, file: RunFile | None, memo: bool) -> None:
        self.engine, self.rules, self.file = engine, rules, file
        self.sign = float(engine.ledger["sign"])
        self.errors: Counter[str] = Counter()
        self.vectors: Vectors | None = None
        self.answers: deque[Outcome] = deque()
        """Outcomes that were paid for before this judge existed, for its first rows."""
        self._scalar = self._diverged = False
        # The gate's cache sees rows before their repair, so this one takes its place.
        self._memo: dict[bytes, Ticket] | None = {} if memo else None
        self._free_in_a_row, self._least_violation = 0, math.inf
        self._later = file.evaluations() if file else iter(())
        self._next: Stored | None = next(self._later, None)
        self._stored: dict[bytes, list[Outcome]] = {}
        self._adopted: dict[bytes, float] = {}
        self._state_at, self._counted = -math.inf, 0
        self._measured: Effects | None = None
        self._measured_at = 0
        self._lanes = self._wanted_lanes = engine.context.lanes
        engine.judge = self
        self.before_sweep()

    @property
    def replaying(self) -> bool:
        return self._next is not None or bool(self._stored)

    def before_sweep(self) -> None:
        """Before the algorithm makes a sweep: give it the lanes that it had when it was stored."""
        context = self.engine.context
        if self._stored:  # the last sweep should have asked for these
            self._diverge()
        self._adopted = {}
        if self._next is not None:
            context.lanes = self._next.lanes or context.lanes
        elif self._wanted_lanes:
            context.lanes, self._wanted_lanes = self._wanted_lanes, 0

    def start_sweep(self) -> None:
        """Load what the run file has for the sweep that starts now."""
        self._lanes = self.engine.context.lanes
        while self._next is not None and self._next.sweep <= self.engine.sweep_number:
            if self._next.lanes:
                self._stored.setdefault(self._next.row, []).append(self._next.outcome)
            else:
                self._adopt([(self._next.row, self._next.outcome)])
            self._next = next(self._later, None)
        if (
            self.file
            and not self.replaying
            and time.monotonic() - self._state_at > SECONDS_BETWEEN_STATES
        ):
            self._write_state()

    def open(self, row: np.ndarray, extra: bool = False) -> Ticket:
        """Look at a row that the gate has let through. It may rewrite the row."""
        rules = self.rules
        if rules.repairs:
            rules.repair(row)
        ticket = Ticket(key := row.tobytes(), 0 if extra else self._lanes)
        if rules.constraints and (violation := rules.violation(row)):
            ticket.value = self.sign * INFEASIBLE * (1 + min(math.log1p(violation), 999))
            return self._waive(ticket, violation)
        if self._memo is not None:
            if len(self._memo) * (len(key) + 200) > MOST_MEMO_BYTES:
                self._memo.clear()
            if (twin := self._memo.setdefault(key, ticket)) is not ticket:
                ticket.twin = twin
                return self._waive(ticket, math.inf)
        self._free_in_a_row = 0
        self._counted += 1
        if outcomes := self._stored.get(key):
            ticket.value = self._value(key, outcomes.pop(0))
            if not outcomes:
                del self._stored[key]
            return ticket
        if self._next is not None and not extra:  # a sweep that was finished has no gaps
            self._diverge()
        if key in self._adopted:
            ticket.value, self._counted = self._adopted[key], self._counted - 1
            return self._waive(ticket, math.inf)
        if self.answers:
            self.settle(ticket, self.answers.popleft())
        elif self._counted > self.engine.budget:  # adopted rows have used what was set aside
            self.engine.stop(Stop.BUDGET)
        elif self.engine.time_limit < self.engine.deadline == math.inf:
            self.engine.start_clock()
        ticket.opened_at = time.monotonic()
        return ticket

    def _waive(self, ticket: Ticket, violation: float) -> Ticket:
        ticket.free = True
        self.engine.ledger["budget"] += 1
        self._free_in_a_row = 0 if violation < self._least_violation else self._free_in_a_row + 1
        self._least_violation = min(self._least_violation, violation)
        if self._free_in_a_row > MOST_FREE_IN_A_ROW:
            self.engine.stop(Stop.CONVERGED)
        return ticket

    def settle(self, ticket: Ticket, outcome: Outcome, seconds: float = math.inf) -> None:
        """Take the outcome of a call that lasted `seconds`, and make it durable."""
        ticket.value = self._value(ticket.row, outcome)
        if self.file:
            self.file.add(
                Stored(self.engine.sweep_number, ticket.lanes, ticket.row, outcome), seconds
            )

    def close(self, ticket: Ticket) -> float:
        """The value to answer the gate with."""
        if ticket.free:
            self.engine.free += 1
        value = (ticket.twin or ticket).value
        value = math.nan if value is None else value
        if self.engine.leaders and abs(value) < INFEASIBLE:
            self.engine.leaders.see(ticket.row, self.sign * value)
        return value

    def _value(self, row: bytes, outcome: Outcome) -> float:
        value, error = outcome
        if error is not None:
            self.errors[error if error in self.errors or len(self.errors) < 20 else "others"] += 1
        if not isinstance(value, tuple):
            if self.vectors and math.isfinite(value):
                raise ObjectiveError(
                    f"the objective returned several values before, and now {value}"
                )
            self._scalar |= math.isfinite(value)
            return math.nan if self.vectors else value
        if self.vectors is None:
            if self._scalar:
                raise ObjectiveError(f"the objective returned one number before, and now {value}")
            self.vectors = Vectors(len(value), self.sign)
            self.engine.use_vectors(self.vectors.look_up)
        return self.sign * self.vectors.add(row, value)

    def tell_outside(self, row: np.ndarray, outcome: Outcome) -> None:
        """Take a point that was evaluated without being asked for."""
        if self.rules.constraints and self.rules.violation(row):  # or `load` might rank it first
            outcome = Outcome(math.nan, "The point breaks a constraint.")
        self._adopt([(row.tobytes(), outcome)])
        self._adopted.clear()
        if self.file:
            self.file.add(Stored(self.engine.sweep_number, 0, row.tobytes(), outcome), math.inf)

    def _adopt(self, evaluations: list[tuple[bytes, Outcome]]) -> None:
        """Count evaluations that no sweep is waiting for, and pass them to the algorithm."""
        engine, space = self.engine, self.engine.space
        rows = np.frombuffer(bytearray().join(row for row, _ in evaluations), space.dtype)
        batch = Batch.of(rows.reshape(len(evaluations), space.width))
        for index, (key, outcome) in enumerate(evaluations):
            value = self._adopted[key] = self._value(key, outcome)
            batch.cost[index] = adopt(engine.gate, batch.trial[index], value)
        self._counted += len(evaluations)
        engine.context.inbox.append(batch)

    def _adopt_the_rest(self) -> None:
        rest = [(row, outcome) for row, outcomes in self._stored.items() for outcome in outcomes]
        if self._next is not None:
            rest += [stored[2:] for stored in (self._next, *self._later)]
        self._stored, self._next = {}, None
        if rest:
            self._adopt(rest)

    def _diverge(self) -> None:
        """The stored rows are the authority: nothing is lost, and the search goes on from them."""
        self._diverged = True
        self._adopt_the_rest()

    def _write_state(self) -> None:
        assert self.file
        engine, self._state_at = self.engine, time.monotonic()
        model, estimate = engine.context.model, engine.leaders and engine.leaders.estimate
        history = engine.history()
        state = {
            "reason": str(engine.reason),
            "nit": engine.nit,
            "history": [plain(snapshot[:3]) for snapshot in history],
            "estimate": estimate and [estimate.row.hex(), *estimate[1:]],
            "model": {"type": type(model).__name__, "summary": plain(history[-1].summary)},
        }
        if engine.reason is not Stop.RUNNING or engine.nfev >= 1.3 * self._measured_at:
            self._measured, self._measured_at = measured_effects(model), engine.nfev
        self.file.write({"state": state | {"measured": self._measured}})

    def finish(self) -> None:
        """At the end of a run: count what was stored beyond it, write all, and free the file."""
        if self.file:
            try:
                self._adopt_the_rest()
                self._write_state()
            finally:
                self.file.close()
                self.file = None

    def amend(self, result: Result) -> Result:
        """Add to a result what only the judge knows."""
        changes: dict[str, Any] = {"errors": dict(self.errors)}
        message = result.message
        if self.errors:
            commonest = self.errors.most_common(1)[0][0].splitlines()[0]
            message += f" {self.errors.total():,} of them failed, most with: {commonest}"
        if self._diverged:
            message += (
                " The run did not repeat its file exactly, and went on from all stored evaluations."
            )
        if self.vectors and len(front := self.vectors.front(self.engine.space)):
            chosen = front.compromise(self.sign)
            changes |= {"front": front, "row": None, "x": front.x[chosen], "fun": front.fun[chosen]}
            message += f" The front has {len(front):,} points; x is its most balanced one."
        elif self.rules.constraints and not self.sign * result.fun < INFEASIBLE:
            changes |= {"fun": math.nan, "success": False, "feasible": False}
            message += " No feasible point with a value was found; x is the nearest to feasible."
        return replace(result, message=message, **changes)
