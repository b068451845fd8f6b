"""The quadratic assignment problem."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima.problems.arrays import check_exact, square_array
from estima.problems.instance import Instance
from estima.solvers.assignment import Assignment, assignment_cost
from estima.spaces import Permutation


class QuadraticAssignment(Instance):
    """Minimise the sum of `flows[i, j] * distances[x[i], x[j]]`: facility i is put at `x[i]`."""

    value_name = "cost"

    def __init__(self, flows: ArrayLike, distances: ArrayLike) -> None:
        self.flows = square_array("flows", flows)
        self.distances = square_array("distances", distances)
        space = Permutation(len(self.flows))
        if len(self.distances) != space.width:
            raise SettingError(f"flows has {space.width} rows, but distances {len(self.distances)}")
        flow, distance = (float(np.abs(table).max()) for table in (self.flows, self.distances))
        check_exact("an entry", max(flow, distance))
        check_exact("a cost", float(np.abs(self.flows).sum()) * distance)
        super().__init__(space, assignment_cost, (self.flows, self.distances), maximize=False)

    @property
    def structure(self) -> Assignment:
        return Assignment(self.flows, self.distances)

    def describe(self, x: Any) -> dict[str, list[int]]:
        return {"assignment": (self.checked(x) + 1).tolist()}
