"""What all kinds of workers offer."""

import os
from abc import ABC, abstractmethod
from concurrent.futures import Future
from typing import Any, Self


class TimedFuture(Future):
    seconds: float
    """How long the call itself ran. Set before the future completes, and absent if unknown."""


class Workers(ABC):
    count: int
    """How many calls to keep submitted; a guess for an executor that does not tell.

    It follows a cluster's size, and runs ahead of one that may grow.
    """

    @abstractmethod
    def submit(self, point: Any) -> Future:
        """Queue a call. The future's `cancel` returns True only if the call never started.

        The future raises what the function raised, `EvaluationTimeout` or `WorkerDied`.
        It is a `TimedFuture`.
        """

    @abstractmethod
    def close(self) -> None:
        """Drop the queued calls and kill our processes. The user's executor stays open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def cores() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1
