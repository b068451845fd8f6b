"""What the solvers on permutations share."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from estima._core.random import lane_states
from estima.solvers.base import Solver

MOST_ENUMERATED = 7
STRETCH = 2_000_000
"""The work of one call to a kernel."""


class OrderSolver(Solver):
    """Tries every order of a few items, and otherwise searches from `start`, if there is one."""

    def __init__(self, n: int, rng: np.random.Generator, start: np.ndarray | None) -> None:
        self._rng, self._states = rng, lane_states(rng, 1)
        self.row, self.cost = np.arange(n, dtype=np.uint16), math.inf
        self.offer(self.row if start is None else start)
        self._exact = self._enumerate() if n <= MOST_ENUMERATED else iter(())
        self._search = self._explore(None if start is None else start.astype(np.int64))

    @abstractmethod
    def _evaluate(self, order: np.ndarray) -> float:
        """The cost in full, so that rounding in the differences never reaches the result."""

    @abstractmethod
    def _explore(self, start: np.ndarray | None) -> Iterator[int]:
        """Offer good orders for ever, and yield the work done."""

    def offer(self, row: np.ndarray) -> None:
        if (cost := self._evaluate(row.astype(np.int64))) <= self.cost:
            self.row, self.cost = row.astype(np.uint16), cost

    def _enumerate(self) -> Iterator[int]:
        orders = np.array(list(itertools.permutations(range(len(self.row)))), np.int64)
        self.offer(min(orders, key=self._evaluate))
        self.proven = True
        yield 1_000 * len(orders)
