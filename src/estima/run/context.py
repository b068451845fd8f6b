"""What a running algorithm and the driver share."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estima.run.limits import Stop
from estima.run.record import Record
from estima.run.rules import Rules
from estima.spaces import Space
from estima.sweeps.batch import Batch
from estima.sweeps.prior import Prior


@dataclass
class Context:
    """An algorithm reads the run from here, and keeps `model` up to date."""

    space: Space
    rng: np.random.Generator
    record: Record
    """All trials, the pending ones too."""
    rules: Rules
    budget: float = math.inf
    """The evaluations that the search may plan for, from the start of the run.

    Under a time limit, or with no limit, it is a guess, and the run may go on past it.
    """
    lanes: int = 1
    """How many trials a sequential method should keep going side by side."""
    wanted: int = 1
    """How many trials are wanted right now."""
    noisy: bool = False
    """Whether a row's cost differs each time, by enough to matter."""
    inbox: list[Batch] = field(default_factory=list)
    """Evaluated rows that no sweep was waiting for, such as `x0` and late results."""
    prior: Prior | None = None
    """Hints from an earlier run on a similar problem."""
    spare_rows: Callable[[int], np.ndarray] | None = None
    """Proposes rows while every lane is waiting. Without it, they are drawn from `model`."""
    favourites: Callable[[], np.ndarray] | None = None
    """Under noise: the rows that the search takes for the best, best first."""
    ending: tuple[Stop, str] | None = None
    """Why the search returned, where that was not convergence."""

    hurried: bool = False
    """Workers wait for each choice, and their calls are so short that this matters."""
    progress: Callable[[], float] = lambda: 0.0
    """The share of the budget that is used, or without one of the time limit."""
    watcher: Callable[[Batch, np.ndarray, Any, Any], None] | None = None
    """Gets each generation: its rows and costs, the chosen ones, and the model before and after."""

    describe: Callable[[], Any] = lambda: None
    """Gives `model`. A search may set this, to build its model only when that is read."""

    @property
    def model(self) -> Any:
        """The current distribution, for results and the history."""
        return self.describe()

    @model.setter
    def model(self, model: Any) -> None:
        self.describe = lambda: model

    @property
    def proposals(self) -> int:
        """The rows costed so far, free ones included: the clock by which effort is shared."""
        counts = self.record.counts
        return counts.issued + counts.repeats + counts.infeasible

    def learn(
        self, model: Any, batch: Batch, chosen: np.ndarray, update: Callable[[], Any] | None = None
    ) -> None:
        """End a generation: fit the model to the `chosen` rows, or else `update` it."""
        before = self.watcher and copy.deepcopy(model)
        if update:
            update()
        else:
            model.fit(self.space.to_model(batch.trial.take(chosen, axis=0)))
        self.model = model
        if self.watcher:
            self.watcher(batch, chosen, before, copy.deepcopy(model))

    def take_inbox(self) -> Batch:
        """Empty the inbox into one evaluated batch, which may have no rows."""
        batches, self.inbox = self.inbox, []
        if len(batches) == 1:
            return batches[0]
        rows = np.empty((0, self.space.width), self.space.dtype)
        batches.append(Batch.of(rows, self.record.objectives))
        return Batch(*map(np.concatenate, zip(*batches, strict=True)))
