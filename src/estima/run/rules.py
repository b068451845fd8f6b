"""Repair and constraints: what happens to a row before the objective is paid for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.run.values import as_amounts, violation_of
from estima.spaces import Space


class Rules:
    def __init__(self, space: Space, constraints: Any, repair: Callable[[Any], Any] | None) -> None:
        self.space, self._repair = space, repair
        self.constraints = (
            list(constraints) if isinstance(constraints, list | tuple) else [constraints]
        )
        if constraints is None:
            self.constraints = []
        for name, function in [
            ("repair", repair or print),
            *(("a constraint", c) for c in self.constraints),
        ]:
            if not callable(function):
                raise SettingError(f"{name} must be a function of one point, not {function!r}")
        if repair and hasattr(space, "mapping"):
            raise SettingError("repair cannot undo a Mapped space's mapping; repair in the mapping")
        self.repairs = repair is not None

    def repair(self, row: np.ndarray) -> None:
        """Rewrite the row in place, so that the algorithm learns from what was scored."""
        assert self._repair
        repaired = self._repair(point := self.space.decode(row))
        try:
            row[:] = self.space.encode(point if repaired is None else repaired)
        except SettingError as error:
            raise SettingError(f"repair returned a point outside the space: {error}") from None

    def amounts(self, row: np.ndarray) -> np.ndarray:
        """The values of all constraints, side by side."""
        parts = [as_amounts(constraint(self.space.decode(row))) for constraint in self.constraints]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def violation(self, row: np.ndarray) -> float:
        return violation_of(self.amounts(row)) if self.constraints else 0.0
