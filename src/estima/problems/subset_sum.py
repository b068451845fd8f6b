"""Subset sum: choose numbers that add up to a total."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import real_number
from estima._core.kernel import kernel
from estima.problems.arrays import number_array, whole_units
from estima.problems.instance import Instance, positions
from estima.solvers.subset_solver import Summands
from estima.spaces import Bits


@kernel
def _distance(x: np.ndarray, numbers: np.ndarray, total: int, scale: float) -> float:
    for index in range(len(numbers)):
        total -= x[index] * numbers[index]
    return abs(total) / scale


class SubsetSum(Instance):
    """Minimise the distance between `total` and the sum of the chosen `numbers`."""

    value_name = "distance from the total"

    def __init__(self, numbers: ArrayLike, total: float) -> None:
        self.numbers, self.total = number_array("numbers", numbers), real_number("total", total)
        units, scale = whole_units("numbers and the total", np.append(self.numbers, self.total))
        args = (units[:-1], int(units[-1]), scale)
        super().__init__(Bits(len(self.numbers)), _distance, args, maximize=False, bound=0)

    @property
    def structure(self) -> Summands:
        return Summands(*self.args[:2])

    def describe(self, x: Any) -> dict[str, list[int]]:
        return {"items": positions(self.checked(x))}
