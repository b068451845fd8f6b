"""The default for a problem that carries its structure."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from estima._core.protocols import Sweep
from estima._core.random import Seed
from estima.algorithms.base import Algorithm
from estima.models.structure import Link
from estima.run.context import Context
from estima.run.limits import Stop
from estima.solvers.assignment import Assignment, AssignmentSolver
from estima.solvers.base import Solver
from estima.solvers.board import Board, BoardSolver
from estima.solvers.distances import Distances
from estima.solvers.flow_shop import Shop, ShopSolver
from estima.solvers.packing import Packing
from estima.solvers.packing_solver import PackingSolver
from estima.solvers.subset_solver import SubsetSolver, Summands
from estima.solvers.term_solver import TermSolver
from estima.solvers.terms import Terms
from estima.solvers.tour_solver import TourSolver
from estima.spaces import Space
from estima.sweeps.batch import Batch

SOLVERS: dict[type, Callable[..., Solver]] = {
    Terms: TermSolver,
    Packing: PackingSolver,
    Summands: SubsetSolver,
    Distances: TourSolver,
    Assignment: AssignmentSolver,
    Shop: ShopSolver,
    Board: BoardSolver,
}


@dataclass(frozen=True, eq=False)
class Incumbent:
    """The best row, whether it is `proven` optimal, and the structure that it was found with."""

    row: np.ndarray
    proven: bool
    space: Space = field(repr=False)
    known: Any = field(repr=False)

    def __deepcopy__(self, memo: dict) -> Self:
        return self  # it never changes, and the structure can be large

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        """Neighbours of the best row: one variable in n is drawn anew, or two items swap places."""
        rng = np.random.default_rng(rng)
        if self.space.kind == "permutation":
            rows, each = np.tile(self.row, (count, 1)), np.arange(count)
            first, second = rng.integers(len(self.row), size=(2, count))
            rows[each, first], rows[each, second] = self.row[second], self.row[first]
            return rows
        redrawn = rng.random((count, len(self.row))) * len(self.row) < 1
        return np.where(redrawn, self.space.sample(count, rng), self.row)

    @property
    def terms(self) -> Terms | None:
        return self.known if isinstance(self.known, Terms) else None

    def structure(self) -> list[Link]:
        return self.known.structure()


@dataclass(frozen=True)
class KnownStructure(Algorithm, listed=False):
    """Lets the structure's solver work, and has its best row evaluated after each piece of work.

    It ends at a proof, or when the last gain is `patience` pieces and half the run ago.
    """

    structure: Any = field(repr=False)
    patience: float = field(default=math.inf, repr=False)

    def search(self, context: Context) -> Iterator[Sweep]:
        context.progress()  # starts the clock, since setting a solver up takes time too
        given = context.take_inbox()
        start = given.trial[given.cost.argmin()] if len(given.cost) else None
        solver = SOLVERS[type(self.structure)](self.structure, context.rng, start)
        solver.progress = context.progress  # type: ignore[method-assign]
        pieces = gained_at = 0
        while pieces < gained_at + max(self.patience, gained_at):
            for row in context.take_inbox().trial:
                solver.offer(row)
            before, pieces = solver.cost, pieces + 1
            row = solver.improve()
            gained_at = pieces if solver.cost < before else gained_at
            context.model = Incumbent(row, False, context.space, self.structure)
            yield (batch := Batch.of(row[None]))
            if solver.proven and batch.cost.item() < math.inf:
                # Only now is the row sure to be the run's result.
                context.model = Incumbent(row, True, context.space, self.structure)
                context.ending = Stop.CONVERGED, "Proved optimal: no point is better."
                return
        advice = "Give a time limit to search on."
        context.ending = Stop.STALLED, f"Stalled: no improvement for a long time. {advice}"
