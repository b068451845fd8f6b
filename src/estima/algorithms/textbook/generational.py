"""The loop that all generational EDAs share: sample, select, fit."""

import copy
import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estima._core.errors import SettingError, whole_number
from estima._core.protocols import Model, Selection, Sweep
from estima.algorithms.base import Algorithm
from estima.algorithms.restarts import Patience
from estima.algorithms.textbook.replacement import Replacement, ReplaceWorst
from estima.algorithms.textbook.selection import Truncation
from estima.run.context import Context
from estima.spaces import Space
from estima.sweeps.batch import Batch

MOST_POPULATION = 10_000_000
MOST_CELLS = 2**31
"""The most values in one generation: population × variables."""
LEAST_POPULATION, DEFAULT_CELLS = 30, 2**27
"""A default population has so many rows, unless they hold more values than this: 134 MB of bits."""


@dataclass(frozen=True)
class Generational(Algorithm, listed=False):
    """Sample `population` rows, choose `selected` of them by `selection`, fit, and repeat."""

    has_generations = True
    population: int | None = None
    selected: int | None = None
    selection: Selection = field(default_factory=Truncation)

    def __post_init__(self) -> None:
        for name in ("population", "selected"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(name, value, 1, MOST_POPULATION))
        if self.population and self.selected:
            whole_number("selected", self.selected, 1, self.population)
        if not callable(self.selection) or isinstance(self.selection, type):
            raise SettingError(
                "selection must be Truncation(), Tournament(), Boltzmann() or a function "
                f"(costs, count, rng) that returns indices, not {self.selection!r}"
            )

    @abstractmethod
    def new_model(self, space: Space) -> Model:
        """The model before any learning."""

    def default_population(self, space: Space) -> int:
        # A selected set of √n·log n keeps drift from fixing variables before selection does.
        choices = space.width * max(
            1, int(space.cardinalities.max()) - 1 if space.dtype.kind == "u" else 1
        )
        wanted = max(LEAST_POPULATION, math.ceil(2 * math.sqrt(choices) * math.log(choices)))
        return min(wanted, max(4, DEFAULT_CELLS // space.width))

    def default_selected(self, population: int) -> int:
        return max(1, population // 2)

    def population_for(self, space: Space) -> int:
        return self.population or max(self.default_population(space), 2 * (self.selected or 1))

    def selected_of(self, population: int, space: Space) -> int:
        if self.selected:  # it keeps its share of a population that has grown
            return max(1, self.selected * population // self.population_for(space))
        return self.default_selected(population)

    def check_population(self, space: Space, most: int) -> None:
        whole_number(f"the population for {space}", self.population_for(space), 1, most)

    def check(self, space: Space) -> None:
        super().check(space)
        self.check_population(space, MOST_CELLS // space.width)
        self.new_model(space)

    def search(self, context: Context) -> Iterator[Sweep]:
        return self.generations(context, self.population_for(context.space), ReplaceWorst(1))

    def generations(
        self,
        context: Context,
        population: int,
        replacement: Replacement,
        patience: Patience | None = None,
    ) -> Iterator[Sweep]:
        """One run from a new model. With `patience`, it ends once it is stuck."""
        selected = self.selected_of(population, context.space)
        model = self.new_model(context.space)
        prior = context.prior if context.model is None else None
        if context.model is None:  # after a restart, the last run's model says more
            context.model = model
        current, wanted, offspring = None, population, replacement.offspring(population)
        while not getattr(model, "converged", False):
            if not context.inbox or sum(len(told.cost) for told in context.inbox) < wanted:
                batch = Batch.of(self.sample(model, wanted, context))
                yield batch
                context.inbox.append(batch)
            new = context.take_inbox()
            if prior and (prior.starts == new.trial[new.cost.argmin()]).all(axis=1).any():
                # An earlier best has beaten a whole generation, so its marginals earn one too.
                yield (
                    pulled := Batch.of(prior.pull(self.sample(model, wanted, context), context.rng))
                )
                context.inbox += [new, pulled]
                new = context.take_inbox().best(population)
            prior = None
            current = new if current is None else replacement(current, new, population, context.rng)
            chosen = self.select(current.cost, selected, context.rng)
            if patience:
                best, worst = current.cost.min(), current.cost[chosen].max()
                if patience.exhausted(best) or (selected > 1 and best == worst):
                    return
            context.learn(model, current, chosen)
            wanted = offspring

    def sample(self, model: Model, count: int, context: Context) -> np.ndarray:
        return context.space.from_model(model.sample(count, context.rng))

    def select(self, costs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        chosen = np.asarray(self.selection(costs, count, rng))
        if chosen.ndim != 1 or chosen.dtype.kind not in "iu" or len(chosen) == 0:
            raise SettingError(f"selection must return a list of indices, not {chosen!r}")
        return chosen


@dataclass(frozen=True, init=False)
class EDA(Generational, listed=False):
    """The generational loop around your own model: an object with `fit` and `sample`.

    Each run works on a copy of `model`, and returns it as `result.model`.
    """

    model: Any = None

    def __init__(self, model: Model, *args: Any, **settings: Any) -> None:
        methods = (getattr(model, name, None) for name in ("fit", "sample"))
        if isinstance(model, type) or not all(map(callable, methods)):
            raise SettingError(
                f"model must be an object with fit(rows) and sample(count, rng), not {model!r}"
            )
        object.__setattr__(self, "model", model)
        super().__init__(*args, **settings)

    def new_model(self, space: Space) -> Model:
        return copy.deepcopy(self.model)

    def sample(self, model: Model, count: int, context: Context) -> np.ndarray:
        return context.space.sampled_rows(model, count, context.rng)
