"""Runs any sweep on some columns of a wider row."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from estima._core.machine import copy_into
from estima._core.protocols import Sweep
from estima.sweeps.batch import Batch


class Embedded(NamedTuple):
    inner: Any
    columns: np.ndarray
    held: np.ndarray
    trial: np.ndarray

    def propose(self, lane: int) -> bool:
        if not self.inner.propose(lane):
            return False
        copy_into(self.trial[lane], self.held)  # a repair may have changed the other columns
        for place in range(len(self.columns)):
            self.trial[lane, self.columns[place]] = self.inner.trial[lane, place]
        return True

    def accept(self, lane: int, cost: float) -> None:
        self.inner.accept(lane, cost)


def embedded(sweep: Sweep, columns: np.ndarray, row: np.ndarray) -> Iterator[Sweep]:
    """The sweep on these columns of `row`. The others stay as they are."""
    if len(columns) == len(row) and sweep.trial.dtype == row.dtype:
        yield sweep
        return
    rows = np.tile(row, (len(sweep.trial), 1))
    if isinstance(sweep, Batch):
        rows[:, columns] = sweep.trial
        yield (batch := Batch.of(rows))
        sweep.cost[:] = batch.cost
    else:
        yield Embedded(sweep, columns, row.copy(), rows)
