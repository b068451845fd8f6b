"""Further evaluations for an explanation, within a budget and the run's constraints."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from estima.explain.pairs import differ
from estima.explain.variables import Variables

DRAWS = 4
"""Of each point, under noise."""
DOUBT = 3
"""Under noise, a difference counts from so many standard errors."""


class Spent(Exception):
    """The budget, or the share of it that is open so far."""


class Experiments:
    """`admit` gives a row as the run would evaluate it, or None if it breaks a constraint.

    Where the run's constraints are not at hand, it is None itself.
    """

    def __init__(
        self,
        evaluate: Callable[[np.ndarray], float] | None,
        admit: Callable[[np.ndarray], np.ndarray | None] | None,
        budget: int,
    ) -> None:
        self._evaluate, self._admit, self.budget = evaluate, admit, budget
        self.limit, self.nfev, self.deviation = budget, 0, 0.0
        self.known: dict[bytes, float] = {}
        """Costs by row: the run's own too, unless they are noisy."""
        self.made: list[tuple[np.ndarray, float]] = []

    def allows(self, row: np.ndarray) -> bool:
        """Whether the row can be evaluated as it is."""
        if self._admit is None:
            return not math.isnan(self.known.get(bytes(row), math.nan))
        return (admitted := self._admit(row)) is not None and bool((admitted == row).all())

    def draw(self, row: np.ndarray) -> float:
        """One evaluation; NaN, and free, for a row that is not allowed."""
        if not self.allows(row):
            return math.nan
        if self.nfev >= self.limit or not self._evaluate:
            raise Spent
        self.nfev += 1
        self.made.append((row.copy(), cost := self._evaluate(row)))
        return cost

    def cost(self, row: np.ndarray) -> float:
        if (key := bytes(row)) not in self.known and self.allows(row):
            draws = [self.draw(row) for _ in range(DRAWS if self.deviation else 1)]
            self.known[key] = float(np.mean(draws))
        return self.known.get(key, math.nan)

    def measure_noise(self, row: np.ndarray) -> None:
        draws = [self.draw(row) for _ in range(2 * DRAWS)]
        self.known[bytes(row)] = float(np.mean(draws))
        self.deviation = float(np.nan_to_num(np.std(draws, ddof=1)))

    @property
    def resolution(self) -> float:
        """The least difference of two costs that noise does not explain."""
        return DOUBT * self.deviation * math.sqrt(2 / DRAWS)

    def probe(self, variables: Variables, best: np.ndarray, unknown: list[int]) -> None:
        """Vary each until the value changes. All get a first try before any gets a second."""
        waiting = unknown
        for turn in itertools.count():
            level = []
            for variable in waiting:
                rows = variables.variations(best, variable)[turn:]
                if len(rows) and not (
                    self.allows(rows[0]) and self.changes(self.cost(rows[0]), best)
                ):
                    level.append(variable)
            if not (waiting := level):
                return

    def changes(self, cost: float, best: np.ndarray) -> bool:
        base = self.known[bytes(best)]
        return bool(differ(np.array(cost), base)) and not abs(cost - base) <= self.resolution
