"""What every algorithm is: frozen settings, and a generator of sweeps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from estima._core.errors import SettingError
from estima._core.protocols import Sweep
from estima.run.context import Context
from estima.spaces import Space

MOST_CELLS = 2**22
"""Rows times variables that a search holds at once: 32 MiB of floats."""
ALGORITHMS: dict[str, type[Algorithm]] = {}
"""The built-in algorithms that work without settings, by name."""


class Algorithm(ABC):
    """Subclass it as a frozen dataclass. `kinds` names the spaces that it works on."""

    kinds: ClassVar[tuple[str, ...] | None] = None
    has_generations: ClassVar[bool] = False
    """Whether it ends each generation with `context.learn`, which `on_generation` needs."""
    uses_blas: ClassVar[bool] = True
    """If it never does, it is spared the microseconds of limiting BLAS's threads for each sweep."""

    def __init_subclass__(cls, listed: bool = True) -> None:
        if listed and cls.__module__.startswith("estima."):
            ALGORITHMS[cls.__name__] = cls

    @classmethod
    def works_on(cls, space: Space) -> bool:
        return cls.kinds is None or space.kind in cls.kinds

    def check(self, space: Space) -> None:
        """Raise `SettingError` unless these settings can work on `space`."""
        if not self.works_on(space):
            raise SettingError(f"{type(self).__name__} does not work on {space}; {advice(space)}")

    @abstractmethod
    def search(self, context: Context) -> Iterator[Sweep | np.ndarray]:
        """Yield sweeps of rows to minimise over; return when there is nothing more to learn.

        A bare array of rows is not waited for: its results turn up in `context.record`.
        """


def advice(space: Space) -> str:
    names = sorted(name for name, kind in ALGORITHMS.items() if kind.works_on(space))
    return f"leave the algorithm out for the default, or use one of {', '.join(names)}"
