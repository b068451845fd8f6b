"""Sequential searches written as plain Python generators, run side by side as batches."""

from collections.abc import Generator, Iterable, Iterator

import numpy as np

from estima.sweeps.batch import Batch

type Routine[Found] = Generator[np.ndarray, np.ndarray, Found]
"""Yields rows, is sent their costs, and returns what it found."""


def lockstep(routines: Iterable[Routine]) -> Iterator[Batch]:
    """Slower than a compiled sweep by some 10 µs a round, and far easier to write."""
    answers: list = [(routine, None) for routine in routines]
    while True:
        asked = []
        for routine, costs in answers:
            try:
                asked.append((routine, routine.send(costs)))
            except StopIteration:
                continue
        if not asked:
            return
        batch = Batch.of(asked[0][1] if len(asked) == 1 else np.concatenate([a for _, a in asked]))
        yield batch
        answers, start = [], 0
        for routine, rows in asked:
            answers.append((routine, batch.cost[start : start + len(rows)]))
            start += len(rows)
