"""The 0/1 knapsack problem, with one constraint or several."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima._core.kernel import kernel
from estima.problems.arrays import number_array, whole_units
from estima.problems.instance import Instance, positions
from estima.solvers.packing import Packing
from estima.spaces import Bits


@kernel
def _excess(x: np.ndarray, limits: np.ndarray, scales: np.ndarray) -> float:
    """Each row of `limits` holds a constraint's weights and then its capacity."""
    excess = 0.0
    for row in range(len(limits)):
        load = 0
        for item in range(len(x)):
            load += x[item] * limits[row, item]
        excess += max(load - limits[row, len(x)], 0) / scales[row]
    return excess


@kernel
def _profit(
    x: np.ndarray,
    profits: np.ndarray,
    scale: float,
    limits: np.ndarray,
    scales: np.ndarray,
    below_feasible: float,
) -> float:
    excess = _excess(x, limits, scales)
    if excess > 0:
        return below_feasible - excess
    total = 0
    for item in range(len(x)):
        total += x[item] * profits[item]
    return total / scale


class Knapsack(Instance):
    """Maximise the profit of the chosen items within every capacity.

    Give one weight an item and one capacity, or a row of weights for each of several capacities.
    Either way, `weights` is kept as a table with one row a constraint.
    """

    value_name = "profit"
    violation_name = "weight over capacity"

    def __init__(self, profits: ArrayLike, weights: ArrayLike, capacities: ArrayLike) -> None:
        self.profits = number_array("profits", profits)
        space = Bits(len(self.profits))
        self.weights = number_array("weights", weights, space.width, ndim=2)
        self.capacities = number_array("capacities", capacities, len(self.weights))
        if (self.weights < 0).any() or (self.capacities < 0).any():
            raise SettingError("weights and capacities must not be negative")
        self._limits = np.empty((len(self.weights), space.width + 1), np.int64)
        self._scales = np.empty(len(self.weights))
        for row, capacity in enumerate(self.capacities):
            limit = np.append(self.weights[row], capacity)
            self._limits[row], self._scales[row] = whole_units("weights and the capacity", limit)
        units, scale = whole_units("profits", self.profits)
        below_feasible = float(units[units < 0].sum() / scale - 1)
        args = (units, scale, self._limits, self._scales, below_feasible)
        super().__init__(space, _profit, args, maximize=True)

    @cached_property
    def structure(self) -> Packing:
        return Packing(self.args[0], self._limits[:, :-1].T.copy(), self._limits[:, -1].copy())

    def violation(self, x: Any) -> float:
        return _excess(self.checked(x), self._limits, self._scales)

    def describe(self, x: Any) -> dict[str, list[int]]:
        return {"items": positions(self.checked(x))}
