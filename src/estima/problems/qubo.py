"""Quadratic unconstrained binary optimisation."""

from functools import cached_property
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima._core.kernel import kernel
from estima.problems.arrays import number_array, square_array, whole_units
from estima.problems.instance import Instance, positions
from estima.solvers.terms import Terms
from estima.spaces import Bits


@kernel
def _quadratic(x: np.ndarray, cells: np.ndarray, units: np.ndarray, scale: float) -> float:
    total = 0
    for cell in range(len(units)):
        total += (x[cells[0, cell]] & x[cells[1, cell]]) * units[cell]
    return total / scale


class QUBO(Instance):
    """Minimise `x @ matrix @ x` over bits, or maximise it.

    The matrix is square, and dense or one of SciPy's sparse ones. It need not be symmetric.
    """

    def __init__(self, matrix: Any, *, maximize: bool = False) -> None:
        if hasattr(matrix, "tocoo"):
            if (sparse := matrix.tocoo()).shape != sparse.shape[:1] * 2:
                raise SettingError(f"the matrix must be square, not of shape {sparse.shape}")
            n, cells = sparse.shape[0], np.array([sparse.row, sparse.col])
            values = number_array("the matrix's entries", sparse.data)
        else:
            dense = square_array("the matrix", matrix)
            n, cells = len(dense), np.array(dense.nonzero())
            values = dense[dense != 0]
        args = (cells.astype(np.uint32), *whole_units("entries of the matrix", values))
        super().__init__(Bits(n), _quadratic, args, maximize=maximize)

    @cached_property
    def structure(self) -> Terms:
        cells, units, _ = self.args
        both_set = np.array([0, 0, 0, -1 if self.maximize else 1])
        return Terms.from_pairs(self.space.width, cells.T, units[:, None] * both_set)

    def describe(self, x: Any) -> dict[str, list[int]]:
        return {"ones": positions(self.checked(x) == 1)}
