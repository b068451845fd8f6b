"""Weighted partial MaxSAT, of which SAT is a special case."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima._core.kernel import kernel
from estima.problems.arrays import index_array, number_array, whole_units
from estima.problems.instance import Instance
from estima.solvers.terms import Terms
from estima.spaces import Bits


@kernel
def _unsatisfied(
    x: np.ndarray, starts: np.ndarray, literals: np.ndarray, costs: np.ndarray, scale: float
) -> float:
    total = 0.0
    for clause in range(len(costs)):
        # No early exit: its branch is unpredictable and costs more than a short clause.
        satisfied = False
        for place in range(starts[clause], starts[clause + 1]):
            literal = literals[place]
            satisfied |= x[abs(literal) - 1] == (literal > 0)
        total += costs[clause] * (not satisfied)
    return total / scale


class MaxSat(Instance):
    """Minimise the weight of the unsatisfied clauses over `n` variables.

    A clause is a list of DIMACS literals: 3 asks for `x[2] == 1`, and −3 for `x[2] == 0`. Each
    weighs 1 unless `weights` are given. Where `hard` is true the clause must hold, and its weight
    counts as 0. Clause i is kept as `literals[starts[i]:starts[i + 1]]`.
    """

    violation_name = "unsatisfied hard clauses"

    def __init__(
        self,
        n: int,
        clauses: Iterable[Iterable[int]],
        weights: ArrayLike | None = None,
        hard: ArrayLike | None = None,
    ) -> None:
        space = Bits(n)
        self.starts, self.literals = _compress(clauses, space.width)
        count = len(self.starts) - 1
        self.hard = number_array("hard flags", [0] * count if hard is None else hard, count) != 0
        self.weights = number_array("weights", [1] * count if weights is None else weights, count)
        self.weights[self.hard] = 0
        if (self.weights < 0).any():
            raise SettingError(f"weights must not be negative, as {self.weights.min():g} is")
        plain = (self.weights == 1).all()
        self.value_name = "unsatisfied clauses" if plain else "weight of unsatisfied soft clauses"
        units, scale = whole_units("weights of the soft clauses", self.weights)
        # One hard clause outweighs all the soft ones together.
        costs = np.where(self.hard, units.sum() + 1.0, units)
        args = (self.starts, self.literals, costs, scale)
        super().__init__(space, _unsatisfied, args, maximize=False, bound=0)

    @cached_property
    def structure(self) -> Terms:
        """A clause costs its weight where all of its literals are false."""
        starts, literals, costs, _ = self.args
        counts = np.full(self.space.width, 2)
        soft, hard = (
            Terms.from_conjunctions(counts, starts, abs(literals) - 1, literals < 0, costs * chosen)
            for chosen in (~self.hard, self.hard)
        )
        return soft.with_constraints(hard)

    def violation(self, x: Any) -> float:
        return _unsatisfied(self.checked(x), self.starts, self.literals, self.hard * 1.0, 1.0)

    def describe(self, x: Any) -> dict[str, list[int]]:
        signs = 2 * self.checked(x) - 1
        return {"literals": (signs * np.arange(1, len(signs) + 1)).tolist()}


def _compress(clauses: Iterable[Iterable[int]], n: int) -> tuple[np.ndarray, np.ndarray]:
    starts = [0]
    flat: list[int] = []
    try:
        for clause in clauses:
            flat.extend(clause)
            starts.append(len(flat))
    except TypeError:
        raise SettingError("clauses must be lists of literals, as in [[1, -2], [2]]") from None
    literals = index_array("literals", number_array("literals", flat), -n, n)
    if not literals.all():
        raise SettingError("0 is not a literal: variables count from 1")
    return np.array(starts, np.int64), literals
