"""What a run gives back."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estima._core.errors import SettingError, whole_number
from estima._core.random import Seed
from estima.explain.analysis import explain
from estima.explain.effects import Effects, measured_effects
from estima.explain.explanation import Explanation
from estima.run.evaluations import Evaluations
from estima.run.front import Front
from estima.run.history import History
from estima.run.limits import Stop
from estima.run.outcome import Outcome
from estima.run.values import violation_of
from estima.spaces import Space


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
    """From a run file: the effects of the terms that the run knew exactly."""
    objective: Callable[[Any], Any] | None = field(default=None, repr=False)
    """For `explain`; it is left out of a pickled result."""

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"objective": None}

    def explain(
        self,
        budget: int = 0,
        objective: Callable[[Any], Any] | None = None,
        which: int | None = None,
    ) -> Explanation:
        """Which variables matter, interact, are settled, and are free.

        With a `budget`, up to that many more evaluations test the pairs; pass `objective` if the
        result came from a file or an `Optimizer`. `which` picks one of several objectives.
        """
        assert self.evaluations is not None
        objective, values, row = (
            objective or self.objective,
            self.evaluations.feasible_values,
            self.row,
        )
        if whole_number("budget", budget, 0) and objective is None:
            raise SettingError("this result has no objective to spend a budget on; pass objective=")
        sign = -1 if self.maximize else 1
        if values.ndim == 2:
            values = values[
                :, whole_number("which, the objective to explain,", which, 0, values.shape[1] - 1)
            ]

        def evaluate(row: np.ndarray) -> float:
            assert objective
            self.space.genotypes.settle(row := row.copy())
            outcome = Outcome.of(objective(self.space.decode(row)))
            if outcome.error or violation_of(outcome.constraints):
                return math.nan
            return outcome.value if which is None else outcome.value[which]

        measured = self.measured or measured_effects(self.model)
        return explain(
            self.space, self.evaluations.rows, sign * values, row, measured, evaluate, int(budget)
        )

    def sample(self, count: int, rng: Seed = None) -> list[Any]:
        """Draw points from `model`, as the objective would get them."""
        if self.model is None:
            raise SettingError("this result has no model; resume its run to rebuild one")
        rows = self.space.genotypes.sampled_rows(self.model, count, np.random.default_rng(rng))
        return [self.space.decode(row) for row in rows]
