"""What a run gives back."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from estima._core.errors import SettingError, whole_number
from estima._core.random import Seed
from estima.run.evaluations import Evaluations
from estima.run.front import Front
from estima.run.history import History
from estima.run.limits import Stop
from estima.run.objective import Objective, Precautions, forgives
from estima.run.rules import Rules
from estima.run.values import violation_of
from estima.run.workers import open_workers
from estima.spaces import Space
lazy from estima.explain.analysis import Trials, explain
lazy from estima.explain.effects import Effects, measured_effects
lazy from estima.explain.experiments import Experiments
lazy from estima.explain.explanation import Explanation


@dataclass(frozen=True, eq=False)
class Result:
    """The best point of a run, and what was learned. The first six fields are as in SciPy."""

    x: Any
    """The best point, or None while no evaluation has given a number."""
    fun: Any
    """The objective's value at `x`, or NaN; an array for several objectives."""
    nfev: int
    nit: int
    """Finished sweeps: generations, for a generational algorithm."""
    success: bool
    """There is an `x`, the run ended in order, and any `target` was reached."""
    message: str
    reason: Stop
    failures: int
    """Evaluations that failed, or gave NaN or infinity on the bad side."""
    model: Any = field(repr=False)
    history: History = field(repr=False)
    space: Space = field(repr=False)
    maximize: bool = field(default=False, repr=False)
    feasible: bool = field(default=True, repr=False)
    """False if there are constraints, and no `x` that meets them."""
    standard_error: float | None = field(default=None, repr=False)
    """Of `fun`, for a noisy objective."""
    errors: dict[str, int] = field(default_factory=dict, repr=False)
    """How often each exception or timeout made an evaluation fail."""
    front: Front | None = field(default=None, repr=False)
    """For several objectives: the points that no other beats in all of them."""
    evaluations: Evaluations | None = field(default=None, repr=False)
    """The trials. Of a very long run, only `load` gives all."""
    row: np.ndarray | None = field(default=None, repr=False)
    """The row of `x`."""
    measured: Effects | None = field(default=None, repr=False)
    """From a run file: the effects of the terms that the run knew."""
    objective: Callable[[Any], Any] | None = field(default=None, repr=False)
    """For `explain`; it is left out of a pickled result."""
    rules: Rules | None = field(default=None, repr=False)
    """The constraints and the repair; None in a loaded or pickled result."""
    precautions: Precautions = field(default=Precautions(), repr=False)
    """`explain` takes the same; a run file does not keep them."""
    restricted: bool = field(default=False, repr=False)
    """Whether the run had constraints that were checked before a call."""
    started: bool = field(default=False, repr=False)
    """Whether its first trial was given as `x0`."""
    noisy: bool = field(default=False, repr=False)
    """Whether the objective was said to be noisy, or repeated points showed any noise."""

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"objective": None, "rules": None}

    def explain(
        self,
        budget: int = 0,
        objective: Callable[[Any], Any] | None = None,
        which: int | None = None,
        *,
        start: Any = None,
        constraints: Any = None,
        timeout: float | None = None,
        on_error: Literal["raise", "continue"] | None = None,
    ) -> Explanation:
        """Which variables matter, interact, are settled, are free, and are unknown.

        With a `budget`, up to that many more evaluations find which of the changes from `start`
        are needed, and then test what is unknown. `start` is the run's first `x0` by default.
        A result from a file needs its `objective` and `constraints` again, and that of an
        `Optimizer` an objective. `which` picks one of several objectives. `timeout` and `on_error`
        are the run's by default. An exception from the objective propagates, with the findings so
        far as its attribute `explanation`.
        """
        assert self.evaluations is not None
        table, objective, best = self.evaluations, objective or self.objective, self.row
        rules = (
            self.rules
            if self.rules and constraints is None
            else Rules(self.space, constraints, None)
        )
        if (budget := whole_number("budget", budget, 0)) and objective is None:
            raise SettingError("this result has no objective to spend a budget on; pass objective=")
        if (unknown_rules := self.restricted and not self.rules and constraints is None) and budget:
            raise SettingError("the run had constraints; pass constraints=, or [] to ignore them")
        if start is not None and not budget:
            raise SettingError("the changes from a start are found by evaluating; pass budget=")
        forgiving = forgives(on_error or self.precautions.on_error)
        timeout = self.precautions.timeout if timeout is None else timeout
        sign, costs = table.sign, table.costs
        if costs.ndim == 2:
            costs = costs[
                :, whole_number("which, the objective to explain,", which, 0, costs.shape[1] - 1)
            ]
            best = None if np.isnan(costs).all() else table.rows[np.nanargmin(costs)]

        def evaluate(row: np.ndarray) -> float:
            assert objective
            outcome = Objective(objective, (), False, forgiving).outcome(self.space, row, workers)
            if outcome.error or violation_of(outcome.constraints):
                return math.nan
            return sign * float(np.ravel(outcome.value)[which or 0 if self.front else 0])

        trials = Trials(
            space=self.space,
            rows=table.rows,
            costs=costs,
            best=best if self.feasible else None,
            start=self.start_row if start is None else self.space.encode(start),
            noisy=self.standard_error is not None,
            restricted=unknown_rules or bool(rules.constraints) or rules.repairs,
            sign=sign,
            measured=self.measured or measured_effects(self.model),
        )
        admit = None if unknown_rules else rules.admitted
        with contextlib.ExitStack() as stack:
            workers = None
            if objective and budget and (timeout is not None or self.precautions.isolated):
                workers = stack.enter_context(open_workers(objective, 1, timeout))
            return explain(trials, Experiments(evaluate if budget else None, admit, budget))

    @property
    def start_row(self) -> np.ndarray | None:
        """That of the first `x0`, if it was evaluated."""
        assert self.evaluations is not None
        first = np.flatnonzero(self.evaluations.numbers == 0)
        return self.evaluations.rows[first[0]] if self.started and len(first) else None

    def sample(self, count: int, rng: Seed = None) -> list[Any]:
        """Draw points from `model`, as the objective would get them."""
        if self.model is None:
            raise SettingError("this result has no model; resume its run to rebuild one")
        rows = self.space.genotypes.sampled_rows(self.model, count, np.random.default_rng(rng))
        return [self.space.decode(row) for row in rows]
