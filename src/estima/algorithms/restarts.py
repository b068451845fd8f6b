"""Restarts with a growing population, for algorithms that are not told its size."""

import math
from collections.abc import Callable, Iterator


def growing[Step](
    run: Callable[[int], Iterator[Step]], first: int, most: int, factor: float = 2
) -> Iterator[Step]:
    """The sweeps of `run(population)`, again and again, each time with `factor` times as many.

    A run returns when it is stuck. With doubling, the runs that were too small together hold
    fewer rows than the first that is large enough.
    """
    population = first
    while True:
        yield from run(population)
        population = max(population, min(most, math.ceil(factor * population)))


class Patience:
    """Tells when the best cost of a run has not fallen for `steps` steps."""

    def __init__(self, steps: float) -> None:
        self._steps, self._idle, self._best = steps, 0, math.inf

    def exhausted(self, cost: float) -> bool:
        """Take the best cost of one more step."""
        self._idle = 0 if cost < self._best else self._idle + 1
        self._best = min(self._best, cost)
        return self._idle >= self._steps
