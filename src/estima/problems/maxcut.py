"""Max-Cut: split a graph's vertices in two."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estima._core.kernel import kernel
from estima.problems.arrays import edge_array, number_array, whole_units
from estima.problems.instance import Instance, positions
from estima.solvers.terms import Terms
from estima.spaces import Bits


@kernel
def _cut(x: np.ndarray, edges: np.ndarray, weights: np.ndarray, scale: float) -> float:
    total = 0
    for edge in range(len(weights)):
        total += (x[edges[edge, 0]] ^ x[edges[edge, 1]]) * weights[edge]
    return total / scale


class MaxCut(Instance):
    """Maximise the weight of the edges between the two sides of `n` vertices.

    `edges` holds pairs of vertices, counted from 0. Each weighs 1 unless `weights` are given.
    """

    value_name = "cut weight"

    def __init__(self, n: int, edges: ArrayLike, weights: ArrayLike | None = None) -> None:
        space = Bits(n)
        self.edges = edge_array(edges, space.width)
        count = len(self.edges)
        self.weights = number_array("weights", [1] * count if weights is None else weights, count)
        args = (self.edges, *whole_units("weights", self.weights))
        super().__init__(space, _cut, args, maximize=True)

    @cached_property
    def structure(self) -> Terms:
        edges, units, _ = self.args
        return Terms.from_pairs(self.space.width, edges, units[:, None] * np.array([0, -1, -1, 0]))

    def describe(self, x: Any) -> dict[str, list[int]]:
        sides = self.checked(x)
        return {"side 0": positions(sides == 0), "side 1": positions(sides == 1)}
