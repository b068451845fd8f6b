"""The travelling salesman problem, symmetric or not."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima.problems.arrays import check_exact, number_array, square_array
from estima.problems.instance import Instance
from estima.solvers.distances import MATRIX, RULES, Distances, tour_length
from estima.spaces import Permutation


class TravellingSalesman(Instance):
    """Minimise the length of a round trip that visits the cities in the order `x`.

    Give a matrix, in which `distances[a, b]` leads from a to b and the diagonal is ignored.
    Or give `coordinates`, two for each city, and a `rule`: euclidean, or TSPLIB's euc_2d, ceil_2d,
    att or geo.
    """

    value_name = "tour length"

    def __init__(
        self,
        distances: ArrayLike | None = None,
        *,
        coordinates: ArrayLike | None = None,
        rule: str = "euclidean",
    ) -> None:
        if (distances is None) == (coordinates is None):
            raise SettingError("give either a matrix of distances or coordinates=")
        if distances is not None:
            matrix = square_array("distances", distances)
            np.fill_diagonal(matrix, 0)
            space = Permutation(len(matrix))
            check_exact("a tour's length", float(np.abs(matrix).max()) * space.width)
            self._distances = Distances(matrix, MATRIX)
        else:
            if str(rule).lower() not in RULES[1:]:
                raise SettingError(f"unknown rule {rule!r}; the rules are {', '.join(RULES[1:])}")
            points = number_array("coordinates", coordinates, 2, ndim=2)
            space = Permutation(len(points))
            check_exact("a tour's length", 3 * float(np.abs(points).max()) * space.width)
            self._distances = Distances.from_points(points, RULES.index(rule.lower()))
        super().__init__(space, tour_length, tuple(self._distances), maximize=False)

    @property
    def structure(self) -> Distances:
        return self._distances

    def describe(self, x: Any) -> dict[str, list[int]]:
        tour = self.checked(x)
        return {"tour": (np.roll(tour, -tour.argmin()) + 1).tolist()}
