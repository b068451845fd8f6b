"""The default for real variables."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima.algorithms.base import Algorithm
from estima.algorithms.searches.real.adapting import adapt
from estima.algorithms.searches.real.descents import Descents
from estima.algorithms.searches.real.explorer import FIRST_STEP, Explorer
from estima.algorithms.searches.real.lines import Lines
from estima.algorithms.searches.real.recalling import recalled_axes
from estima.algorithms.textbook.cmaes import largest_population
from estima.models.real.covariance_adaptation import CovarianceAdaptation, default_population
from estima.run.context import Context
from estima.sweeps.batch import Batch
from estima.sweeps.lockstep import Routine

LOCAL_SHARE = 0.15
"""The evaluations for small runs near the best point, as a share of those for wide runs."""


@dataclass(frozen=True)
class RealDefault(Algorithm, listed=False):
    """Try what is quick where it works, then adapt covariances with a growing population."""

    kinds = ("reals",)

    def search(self, context: Context) -> Iterator[Batch]:
        explorer = Explorer(context)
        return explorer.run(_plan(explorer))


def _follow(explorer: Explorer, axes: np.ndarray, population: int) -> Routine[None]:
    """Descend along known axes. Where differences fail, sample with their shape."""
    descents = Descents(explorer, population)
    yield from descents.run(explorer.point, axes)
    if not descents.count:
        model = CovarianceAdaptation(explorer.point, FIRST_STEP, population)
        model.reshape(axes.T @ axes * (FIRST_STEP**2 / (axes[0] @ axes[0])))
        yield from adapt(explorer, model)
    elif not descents.finished:
        yield from descents.polish()


def _plan(explorer: Explorer) -> Routine[None]:
    width, rng = explorer.width, explorer.rng
    if explorer.cost == math.inf:
        yield explorer.point[None]
    elif explorer.context.prior:  # its best point may be a worse start than the centre
        yield np.full((1, width), 0.5)
    if width == 0:
        return
    small = max(default_population(width), explorer.lanes)
    if (axes := (yield from recalled_axes(explorer))) is not None:
        yield from _follow(explorer, axes, small)
    lines = Lines(explorer)
    yield from lines.probe()
    yield from lines.search(patience=40)
    descents, start = Descents(explorer, small), explorer.point
    yield from descents.run(start)
    if not descents.finished:
        yield from descents.polish()
    # A descent has already done what a small population is good at.
    population = 3 * small if descents.count else small
    while True:
        population = max(small, min(population, largest_population(small, width)))
        before = explorer.spent
        yield from adapt(explorer, CovarianceAdaptation(start, FIRST_STEP, population))
        effort = explorer.spent - before
        yield from descents.polish()
        yield from lines.search(patience=effort // width)
        until = explorer.spent + effort * (1 if descents.promising else LOCAL_SHARE)
        while explorer.spent < until:
            if descents.promising:
                yield from descents.run(rng.random(width))
            else:
                step = FIRST_STEP * 10 ** -rng.uniform(0.5, 2)
                yield from adapt(explorer, CovarianceAdaptation(explorer.point, step, small))
        population, start = max(2 * population, 3 * small), rng.random(width)
