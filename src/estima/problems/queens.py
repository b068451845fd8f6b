"""The n-queens problem."""

from typing import Any

from estima.problems.instance import Instance
from estima.solvers.board import Board, attacking_pairs
from estima.spaces import Permutation


class Queens(Instance):
    """Minimise the pairs of queens on one diagonal; the queen of row i stands in column `x[i]`."""

    value_name = "attacking pairs"

    def __init__(self, n: int) -> None:
        space = Permutation(n)
        self.name = f"{space.width} queens"
        super().__init__(space, attacking_pairs, maximize=False, bound=0)

    @property
    def structure(self) -> Board:
        return Board(self.space.width)

    def describe(self, x: Any) -> dict[str, list[int]]:
        return {"columns": (self.checked(x) + 1).tolist()}
