"""The types of the keywords that the public functions share."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Protocol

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


type SpaceLike = Space | Mapping[Any, Any] | Sequence[Sequence[float]] | np.ndarray | Bounded
type AlgorithmLike = Algorithm | type[Algorithm] | str
type Constraint = Callable[[Any], Any] | Bounded | Mapping[str, Any]
type Constraints = Constraint | Sequence[Constraint]
type Workers = int | Executor | DaskClient
type PathLike = str | os.PathLike[str]
