"""A bounded table from rows to costs, keyed by a 64-bit hash of the row's bytes.

A collision, about one in 10^13 look-ups, skips one point. It cannot corrupt a result, because
the best point comes only from real evaluations.
"""

import math
from typing import Any

import numpy as np

from estima._core.kernel import kernel, record_dtype
from estima._core.machine import load_bytes
from estima._core.random import GOLDEN, scramble
from estima.run.record import Record

CAPACITY = 2**20
"""The most points remembered. A full cache is emptied, and fills again."""

ENTRY = record_dtype([("key", np.uint64), ("cost", np.float64)])
"""The cost is NaN until the row has an answer, and infinite for a failure."""


class Cache:
    """With no room for points, it never knows a row."""

    def __init__(self, record: Record, most_points: float) -> None:
        # It stays at most half full, and its length is a power of two.
        length = 2 << int(min(most_points, CAPACITY - 1)).bit_length() if most_points else 0
        self.entries = np.zeros(length, ENTRY)
        self._all_counts, self._counts = record.table.counts, record.counts
        self._keys, self._costs = self.entries["key"], self.entries["cost"]
        self._details: dict[int, tuple[Any, float]] = {}
        """The answers that are more than one feasible cost, by key."""

    def look_up(self, row: np.ndarray) -> tuple[Any, float] | None:
        """The row's cost or costs, and its violation."""
        if len(self.entries):
            slot = claim(self.entries, self._all_counts, row)
            if not math.isnan(cost := self._costs.item(slot)):
                return self._details.get(self._keys.item(slot), (cost, 0.0))
        return None

    def remember(self, row: np.ndarray, costs: Any, violation: float) -> float:
        """Returns the cost that it had for the row, or NaN."""
        if not len(self.entries):
            return math.nan
        slot = claim(self.entries, self._all_counts, row)
        earlier = self._costs.item(slot)
        self._counts.known += math.isnan(earlier)
        plain = type(costs) is float
        self._costs[slot] = costs if plain and costs < math.inf else math.inf
        if len(self._details) > self._counts.cached:  # it has been emptied
            self._details.clear()
        if violation or not plain:
            self._details[self._keys.item(slot)] = costs, violation
        elif self._details:
            self._details.pop(self._keys.item(slot), None)
        return earlier

    def forget_failure(self, row: np.ndarray) -> None:
        costs, violation = self.look_up(row) or (None, 0)
        if type(costs) is float and costs == math.inf and not violation:
            self._costs[claim(self.entries, self._all_counts, row)] = math.nan
            self._counts.known -= 1


@kernel(steps=lambda _, __, row: 20 + row.nbytes)
def claim(entries: np.ndarray, counts: np.ndarray, row: np.ndarray) -> int:
    """The slot of the row's entry, which is made if there is none."""
    return claim_key(entries, counts, key_of(row))[0]


@kernel(forceinline=True)
def claim_key(entries: np.ndarray, counts: np.ndarray, key: np.uint64) -> tuple[int, bool]:
    """The slot of the key's entry, and whether it had to be made."""
    slot = _slot_of(entries, key)
    if entries[slot].key == key:
        return slot, False
    if 2 * counts[0].cached >= len(entries):
        for slot in range(len(entries)):
            entries[slot].key = 0
        counts[0].cached = 0
        slot = _slot_of(entries, key)
    entries[slot].key, entries[slot].cost = key, math.nan
    counts[0].cached += 1
    return slot, True


@kernel(forceinline=True)
def key_of(row: np.ndarray) -> np.uint64:
    """Never 0, which marks a free entry."""
    size = row.size * row.itemsize
    key, salt, tail = np.uint64(0), GOLDEN, np.uint64(0)
    for word in range(size >> 3):
        key += scramble(load_bytes(row, word << 3, np.uint64) + salt)
        salt += GOLDEN
    for offset in range(size & ~7, size):
        tail = (tail << np.uint64(8)) | load_bytes(row, offset, np.uint8)
    return max(key + scramble(tail + salt), np.uint64(1))


@kernel(forceinline=True)
def _slot_of(entries: np.ndarray, key: np.uint64) -> int:
    """Where the key is, or the free entry where it belongs."""
    mask = len(entries) - 1
    slot = int(np.int64(key & np.uint64(mask)))
    while entries[slot].key != key and entries[slot].key != 0:
        slot = (slot + 1) & mask
    return slot
