"""Covariance adaptation of the numbers, for one choice of the categories at a time."""

import itertools
from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Record, Search
from estima.algorithms.searches.mixed.moves import step
from estima.models.real.covariance_adaptation import CovarianceAdaptation, default_population
from estima.run.context import Context
from estima.spaces import Box
from estima.sweeps.batch import Batch

HOPELESS = 15
"""A run ends when it trails the record by this many times the spread of its own costs."""


class Refining(Search):
    """Polishes the record; then tries its neighbouring categories, and fresh starts, in turn."""

    weight = 1.0

    def __init__(self, context: Context, record: Record, space: Box) -> None:
        super().__init__(context, record)
        self.space = space
        self._generations = self._all_runs()

    def turn(self) -> Iterator[Sweep]:
        yield (batch := next(self._generations))
        if batch.cost.min() < self.record.cost:
            self.own_best = batch.cost.min()
        self.record.offer(*batch)

    def _all_runs(self) -> Iterator[Batch]:
        space, rng, record = self.space, self.context.rng, self.record
        coded, polished = np.flatnonzero(space.coded), None
        population = default_population(space.width - len(coded))
        for run in itertools.count():
            start = space.to_model(record.row)
            if record.cost != polished:
                yield from self._run(
                    start, 0.02 if self.context.proposals > 200 else 0.2, population
                )
                polished = record.cost
            elif len(coded) and run % 4:
                step(start, coded, space, rng)
                yield from self._run(start, 0.15, population)
            else:
                size = population * min(2 ** rng.uniform(0, np.log2(1 + run)), 64)
                yield from self._run(space.to_model(space.sample(1, rng)[0]), 0.25, int(size))

    def _run(self, best: np.ndarray, step_size: float, population: int) -> Iterator[Batch]:
        """Beside each generation, single steps of the run's best keep discrete variables moving."""
        space, rng, numeric = self.space, self.context.rng, ~self.space.coded
        population = max(population, self.context.lanes)
        step_sizes = np.maximum(step_size, 0.3 * space.steps(best))[numeric]
        normal, cost = CovarianceAdaptation(best[numeric], step_sizes, population), np.inf
        discrete = np.flatnonzero(space.whole)
        steps = int(np.ceil(population * len(discrete) / (2 * space.width - len(discrete)) / 2))
        while not normal.converged:
            samples = np.tile(best, (population + steps, 1))
            samples[:population, numeric] = drawn = normal.sample(population, rng)
            for sample in samples[population:]:
                for _ in range(1 + (rng.random() < 0.25)):
                    step(sample, discrete, space, rng)
            yield (batch := Batch.of(space.from_model(samples)))
            normal.update(drawn, batch.cost[:population])
            leader = batch.cost.argmin()
            if batch.cost[leader] <= cost:
                moved, cost = space.to_model(batch.trial[leader]), batch.cost[leader]
                if leader >= population:
                    normal.mean = np.where((moved != best)[numeric], moved[numeric], normal.mean)
                best = moved
            own = np.sort(batch.cost[:population])
            if np.isfinite(own[-1]) and cost / 2 - self.record.cost / 2 > HOPELESS * (
                own[-1] / 2 - own[0] / 2
            ):
                return
