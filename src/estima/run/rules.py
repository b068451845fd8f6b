"""Repair and constraints: what happens to a row before the objective is paid for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.run.constraints import as_constraint
from estima.run.values import as_amounts, violation_of
from estima.spaces import Space


class Rules:
    def __init__(self, space: Space, constraints: Any, repair: Callable[[Any], Any] | None) -> None:
        self.space, self._repair = space, repair
        listed = constraints if isinstance(constraints, list | tuple) else [constraints]
        self.constraints = [] if constraints is None else list(map(as_constraint, listed))
        if repair is not None and not callable(repair):
            raise SettingError(f"repair must be a function of one point, not {repair!r}")
        if repair and hasattr(space, "mapping"):
            raise SettingError("repair cannot undo a Mapped space's mapping; repair in the mapping")
        self.repairs = repair is not None or space.genotypes.tied

    def repair(self, row: np.ndarray) -> None:
        """Rewrite the row in place, so that the algorithm learns from what was scored."""
        self.space.genotypes.settle(row)
        if not self._repair:
            return
        repaired = self._repair(point := self.space.decode(row))
        try:
            row[:] = self.space.encode(point if repaired is None else repaired)
        except SettingError as error:
            raise SettingError(f"repair returned a point outside the space: {error}") from None

    def admitted(self, row: np.ndarray) -> np.ndarray | None:
        """The row as it would be evaluated, or None if it would not be."""
        if self.repairs:
            self.repair(row := row.copy())
        return None if self.violation(row) else row

    def amounts(self, row: np.ndarray) -> np.ndarray:
        """The values of all constraints, side by side."""
        parts = [as_amounts(constraint(self.space.decode(row))) for constraint in self.constraints]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def violation(self, row: np.ndarray) -> float:
        return violation_of(self.amounts(row)) if self.constraints else 0.0
