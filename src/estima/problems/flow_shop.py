"""The permutation flow shop."""

from typing import Any

from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima.problems.arrays import number_array, whole_units
from estima.problems.instance import Instance
from estima.solvers.flow_shop import Shop, makespan
from estima.spaces import Permutation


class FlowShop(Instance):
    """Minimise the makespan when the jobs pass each machine in turn, all in the order `x`.

    `times` has a row for each machine and a column for each job, as Taillard's files do.
    """

    value_name = "makespan"

    def __init__(self, times: ArrayLike) -> None:
        self.times = number_array("times", times, ndim=2)
        space = Permutation(self.times.shape[1])
        if not len(self.times) or (self.times < 0).any():
            raise SettingError("there must be a machine, and times must not be negative")
        units, scale = whole_units("times", self.times)
        super().__init__(space, makespan, (units.T.copy(), scale), maximize=False)

    @property
    def structure(self) -> Shop:
        return Shop(self.args[0])

    def describe(self, x: Any) -> dict[str, list[int]]:
        return {"jobs": (self.checked(x) + 1).tolist()}
