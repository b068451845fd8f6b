"""A specialist for the bits and categories of a space, which holds its other variables still."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Search, best_so_far
from estima.algorithms.searches.guided.search import lead_is_over
from estima.parts.layout import Layout
from estima.run.context import Context
from estima.sweeps.batch import Batch
from estima.sweeps.embedded import embedded

PATIENT_PASSES = 3
"""Its patience, in passes over all single changes."""


class OnChoices(Search):
    """It works in `inner`, whose space has only the choices.

    The rest of the row stays as it was at its first turn, so that its costs stay comparable.
    """

    first_merit = 0.0

    def __init__(self, context: Context, layout: Layout) -> None:
        super().__init__(context)
        assert layout.choices
        self.layout = layout
        self.columns = layout.choices.columns
        self.changes = layout.choices.neighbours
        self.alone = len(self.columns) == context.space.width
        self.inner = replace(context, space=layout.choices.space, inbox=[])
        self.inner.prior = context.prior if self.alone else None
        self.patience = PATIENT_PASSES * self.changes
        self.cells, self.cost = np.empty(0), math.inf
        """The best choices beside the held rest, whoever found them."""
        self._held = np.empty(0)

    @property
    def due(self) -> bool:
        """Whether the guided search has had its lead, and the choices are not used up."""
        if self.spent >= self.inner.space.size and not self.context.noisy:
            return False
        return lead_is_over(self.context, self.layout)

    @abstractmethod
    def work(self) -> Iterator[Sweep]:
        """One turn's sweeps over the choices."""

    def offer(self, rows: np.ndarray, costs: np.ndarray) -> None:
        if len(costs) and costs[best := costs.argmin()] < self.cost:
            self.cells, self.cost = rows[best].copy(), float(costs[best])

    def turn(self) -> Iterator[Sweep]:
        found = best_so_far(self.context)
        self._held = self._held if len(self._held) else found[0]
        if self._matches_held(found[0]):
            self.offer(
                found[0][None, self.columns].astype(self.inner.space.dtype), np.array(found[1:])
            )
        self.inner.lanes, before = self.context.lanes, self.cost
        for sweep in self.work():
            yield from embedded(sweep, self.columns, self._held)
            if isinstance(sweep, Batch):
                self.offer(*sweep)
        if self.cost < before and not self._matches_held(row := found[0]):
            row[self.columns] = self.cells  # try them beside the newer, better other variables
            yield Batch.of(row[None])

    def _matches_held(self, row: np.ndarray) -> bool:
        return self.alone or not np.delete(row != self._held, self.columns).any()
