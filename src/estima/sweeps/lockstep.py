"""Sequential searches written as plain Python generators, run side by side as batches."""

from collections.abc import Generator, Iterable, Iterator

import numpy as np

from estima.sweeps.batch import Batch

type Routine[Found] = Generator[np.ndarray, np.ndarray, Found]
"""Yields rows, is sent their costs, and returns what it found."""


def lockstep(routines: Iterable[Routine]) -> Iterator[Batch]:
    """Slower than a compiled sweep by some 10 µs a round, and far easier to write."""
    answers: list = [(routine, None) for routine in routines]
    single: Batch | None = None
    while True:
        asked = []
        for routine, costs in answers:
            try:
                asked.append((routine, routine.send(costs)))
            except StopIteration:
                continue
        if not asked:
            return
        routine, rows = asked[0]
        if len(asked) == len(rows) == 1:  # most rounds; a batch that comes back needs no preparing
            single = single or Batch.of(rows.copy())
            single.trial[:], single.cost[0] = rows, np.nan
            yield single
            rows[:] = single.trial  # it may have been repaired
            answers = [(routine, single.cost.copy())]
            continue
        batch = Batch.of(rows if len(asked) == 1 else np.concatenate([a for _, a in asked]))
        yield batch
        answers, start = [], 0
        for routine, rows in asked:
            answers.append((routine, batch.cost[start : start + len(rows)]))
            start += len(rows)
