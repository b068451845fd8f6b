"""The types of the keywords that the public functions share."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Protocol, TypeAlias

import numpy as np

from estima.algorithms.base import Algorithm
from estima.spaces import Space


class Bounded(Protocol):
    """SciPy's `Bounds`, `LinearConstraint` and `NonlinearConstraint`."""

    lb: Any
    ub: Any


class DaskClient(Protocol):
    def get_executor(self) -> Executor: ...


class NoSuchSetting:
    """Nothing has this type. A misspelt keyword is taken only to be refused with the known ones."""


SpaceLike: TypeAlias = Space | Mapping[Any, Any] | Sequence[Sequence[float]] | np.ndarray | Bounded
AlgorithmLike: TypeAlias = Algorithm | type[Algorithm] | str
Constraint: TypeAlias = Callable[[Any], Any] | Bounded | Mapping[str, Any]
Constraints: TypeAlias = Constraint | Sequence[Constraint]
Workers: TypeAlias = int | Executor | DaskClient
PathLike: TypeAlias = str | os.PathLike[str]
