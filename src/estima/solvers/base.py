"""What the solvers of known structure share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

FIRST_WORK, MOST_WORK = 2_000_000, 50_000_000
LEAST_EXACT_WORK = 20_000_000


class Solver(ABC):
    """Call `improve` until `proven`, or for as long as it is worth it. `row` is the best so far.

    An exact method and a search take turns. Both are generators that yield the work they have
    done, in units of about a nanosecond, so that a run can pause without looking at a clock.
    """

    row: np.ndarray
    cost: float
    """Lower is better. It is comparable only within one solver."""
    proven = False
    _exact: Iterator[int]
    _search: Iterator[int]
    _quota, _most_work = FIRST_WORK, MOST_WORK

    def progress(self) -> float:
        """The share of the run's limit that is used up; a run with a limit replaces this."""
        return 0.0

    def improve(self) -> np.ndarray:
        """Do one bounded piece of work, larger than the last, and return the best row so far."""
        self._spend(self._exact, LEAST_EXACT_WORK)
        self._spend(self._search, self._quota)
        self._quota = min(self._quota * 3 // 2, self._most_work)
        return self.row.copy()

    @abstractmethod
    def offer(self, row: np.ndarray) -> None:
        """Keep `row`, or something made from it, if that is no worse than the best."""

    def _spend(self, steps: Iterator[int], quota: int) -> None:
        while quota > 0 and not self.proven and self.progress() <= 1:
            quota -= next(steps, quota)
