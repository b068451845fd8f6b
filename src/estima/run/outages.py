"""Telling failures that come from the point from those that come from the hour."""

import numpy as np

from estima.run.trial import Entry, State

SUSPICIOUS = 8
"""After so many errors in a row and then a success, the first of them is tried again."""
SUSPICIOUS_AT_THE_END = 3
"""A stored run that ends in so many errors was probably stopped because of them."""
LONGEST_STREAK = 100_000
"""Bounds the memory for a run in which everything fails."""


class Outages:
    def __init__(self) -> None:
        self._streak: list[Entry] = []
        self.suspects: list[Entry] = []
        self._retried = False
        self._suspicious = SUSPICIOUS

    @property
    def under_way(self) -> bool:
        return len(self._streak) >= self._suspicious

    def retry(self) -> np.ndarray | None:
        """The row that would show whether the last streak was an outage, once."""
        if not self.suspects or self._retried:
            return None
        self._retried = True
        return self.suspects[0].row

    def see(self, entry: Entry) -> list[Entry]:
        """Take a finished trial. Returns the failures that it excuses."""
        assert entry.outcome
        if self._retried and np.array_equal(entry.row, self.suspects[0].row):
            suspects, self.suspects, self._retried = self.suspects, [], False
            if entry.state is State.DONE:
                return suspects
            self._suspicious *= 2  # so that a region that fails costs few repeats
        elif entry.outcome.error:
            if not entry.excused and len(self._streak) < LONGEST_STREAK:
                self._streak.append(entry)
        elif self._streak:
            if self.under_way:
                self.suspects += self._streak
            self._streak = []
        return []
