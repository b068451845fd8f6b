"""Which candidates are worth an evaluation at all: those that are new, and feasible."""

from collections.abc import Callable

import numpy as np

from estima.run.context import Context
from estima.run.record import Known


class Sieve:
    """It keeps hashes of rows. A collision only passes over one candidate."""

    def __init__(self, context: Context) -> None:
        self._context, self._seen = context, 0
        self._known: set[int] = set()
        self._taken: set[int] = set()
        """Pending, dropped, or chosen in this turn."""
        self._own: set[int] = set()
        """Handed out, and not yet seen in the record."""

    def update(self, known: Known) -> None:
        record = self._context.record
        new = _hashes(known.rows[np.searchsorted(known.order, self._seen) :])
        self._seen = record.counts.finished
        self._own.difference_update(new)
        if len(self._own) > len(record.pending):  # some were refused, or told otherwise
            self._own &= {hash(entry.row.tobytes()) for entry in record.pending.values()}
        entries = [*record.dropped]
        if not self._context.noisy:
            self._known.update(new)
            entries += record.pending.values()
        self._taken = {hash(entry.row.tobytes()) for entry in entries}

    def test(self, rows: np.ndarray) -> Callable[[int], bool]:
        """Tests one of the rows, by its index, and passes each row once. Constraints take time."""
        rules, passed = self._context.rules, set[int]()

        def allowed(index: int) -> bool:
            row = rows[index]
            if rules.repairs:
                rules.repair(row := row.copy())
            key = hash(row.tobytes())
            if key in self._known or key in self._taken or key in passed:
                return False
            if not self._context.noisy:
                passed.add(key)
            return not rules.violation(row)

        return allowed

    def reserve(self, rows: np.ndarray) -> None:
        self._taken.update(_hashes(rows))

    def hand_out(self, rows: np.ndarray) -> np.ndarray:
        self._own.update(_hashes(rows))
        return rows

    def handed_out(self, rows: np.ndarray) -> np.ndarray:
        if not self._own:
            return np.zeros(len(rows), bool)
        return np.array([key in self._own for key in _hashes(rows)], bool)


def _hashes(rows: np.ndarray) -> list[int]:
    return [hash(row.tobytes()) for row in rows]
