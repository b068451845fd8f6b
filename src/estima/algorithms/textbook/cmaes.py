"""CMA-ES with active update, restarted with a doubling population."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.errors import real_number, whole_number
from estima.algorithms.base import Algorithm
from estima.algorithms.restarts import growing
from estima.algorithms.textbook.plain_rule import PlainRule
from estima.models.real.covariance_adaptation import CovarianceAdaptation, default_population
from estima.run.context import Context
from estima.spaces import Space
from estima.sweeps.batch import Batch

MOST_CELLS = 2**25
"""The most values in one generation: population × variables."""
MOST_GROWTH = 2**9
"""Nine doublings of the population, as in Hansen's BIPOP-CMA-ES."""


def largest_population(first: int, width: int) -> int:
    """Where restarts stop growing."""
    return min(MOST_GROWTH * first, MOST_CELLS // width)


@dataclass(frozen=True)
class CMAES(Algorithm, PlainRule):
    """Starts at the best of `x0`, or else at the centre; restarts begin anywhere.

    `population` is that of the first run, 4 + 3·ln(variables) by default. `step_size` is the first
    standard deviation, as a share of each variable's range. `textbook=True` is one run.
    """

    kinds = ("reals", "integers")
    has_generations = True
    uses_blas = False
    population: int | None = None
    step_size: float = 0.2

    def __post_init__(self) -> None:
        if self.population is not None:
            object.__setattr__(self, "population", whole_number("population", self.population, 2))
        real_number("step_size", self.step_size, 0, 1, above=True)
        self.take_plain_rule()

    def check(self, space: Space) -> None:
        super().check(space)
        if self.population:
            most = MOST_CELLS // space.width
            whole_number(f"the population for {space}", self.population, 2, most)

    def search(self, context: Context) -> Iterator[Batch]:
        width = context.space.width
        first = self.population or max(default_population(width), context.lanes)
        if self.textbook:
            return self.run(context, first)
        return growing(
            lambda size: self.run(context, size), first, largest_population(first, width)
        )

    def run(self, context: Context, population: int) -> Iterator[Batch]:
        space, rng = context.space, context.rng
        if context.model is not None:
            mean = rng.random(space.width)
        elif context.inbox:
            mean = space.to_model(context.take_inbox().best(1).trial)[0]
        else:
            mean = np.full(space.width, 0.5)
        model = context.model = CovarianceAdaptation(mean, self.step_size, population)
        # One batch serves all generations, so that nothing has to be prepared for each.
        samples = np.empty((population, space.width))
        batch = rows, costs = Batch.of(np.empty(samples.shape, space.dtype))
        draw, update = model.sampler(samples, rng), model.updater(samples, costs)
        while not model.converged:
            draw()
            rows[:] = space.from_model(samples)
            costs.fill(np.nan)
            yield batch
            if context.inbox:  # the best row from outside takes the place of the worst
                told, worst = context.take_inbox().best(1), costs.argmax()
                if (told.cost < costs[worst]).any():
                    rows[worst], costs[worst] = told.trial[0], told.cost[0]
                    samples[worst] = space.to_model(told.trial)[0]
            if context.watcher:
                context.learn(model, batch, costs.argsort(kind="stable")[: population // 2], update)
            else:
                update()
