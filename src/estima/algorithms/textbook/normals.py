"""EDAs that fit one normal distribution to reals or integers."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from estima._core.errors import SettingError, flag, whole_number
from estima._core.protocols import Model, Sweep
from estima.algorithms.restarts import Patience, growing
from estima.algorithms.textbook.generational import MOST_POPULATION, Generational
from estima.algorithms.textbook.replacement import ReplaceWorst
from estima.models.real.fitted_normals import (
    LEAST_STALL,
    MOST_CORRELATED,
    MOST_INDEPENDENT,
    FullNormal,
    IndependentNormal,
    ScaledNormal,
    ShrinkingNormal,
)
from estima.models.real.gaussian_network import GaussianNetwork
from estima.run.context import Context
from estima.spaces import Space
from estima.sweeps.batch import Batch

MOST_REAL_CELLS = 2**25
"""The most values in one generation: population × variables."""
SELECTED_SHARE = 0.3
"""Widening outgrows a slope only if clearly fewer than half are selected."""


@dataclass(frozen=True)
class Continuous(Generational, listed=False):
    """Runs that restart once they are stuck, twice as large unless `population` is given.

    `restarts=False` stops there instead. `textbook=True` is one run of the plain rule, with
    nothing to keep the variance up.
    """

    kinds = ("reals", "integers")
    most_variables: ClassVar[int] = MOST_INDEPENDENT
    growth: ClassVar[int] = 2
    restarts: bool = field(default=True, kw_only=True)
    textbook: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("restarts", "textbook"):
            flag(name, getattr(self, name))

    def default_selected(self, population: int) -> int:
        return min(population, max(2, int(SELECTED_SHARE * population)))

    def population_for(self, space: Space) -> int:
        default = min(self.default_population(space), MOST_REAL_CELLS // space.width)
        return self.population or max(default, 3 * (self.selected or 1))

    def check(self, space: Space) -> None:
        if self.works_on(space):
            if space.width > self.most_variables:
                raise SettingError(
                    f"{type(self).__name__} takes at most {self.most_variables:,} variables, "
                    f"not {space.width:,}; use UMDAc, or leave the algorithm out for the default"
                )
            self.check_population(space, MOST_REAL_CELLS // space.width)
        super().check(space)

    def noise(self, space: Space) -> np.ndarray:
        """Deviations at which an integer still changes in about one of 2n samples."""
        values, steps = space.cardinalities, 0.5 / NormalDist().inv_cdf(1 - 0.25 / space.width)
        return np.where((values > 1) & (not self.textbook), steps / np.maximum(values, 1), 0)

    def patience(self, space: Space) -> Patience | None:
        return None if self.textbook else Patience(LEAST_STALL + space.width)

    def search(self, context: Context) -> Iterator[Sweep]:
        first = self.population_for(context.space)
        if self.textbook or not self.restarts:
            return self.run(context, first)
        most = self.population or min(MOST_POPULATION, MOST_REAL_CELLS // context.space.width)
        return growing(lambda population: self.run(context, population), first, most, self.growth)

    def run(self, context: Context, population: int) -> Iterator[Sweep]:
        return self.generations(context, population, ReplaceWorst(1), self.patience(context.space))


def evaluated(samples: np.ndarray, context: Context) -> Generator[Sweep, None, Batch]:
    """Evaluate a model's samples. Returns them together with the rows told from outside."""
    batch = Batch.of(context.space.from_model(samples))
    yield batch
    context.inbox.append(batch)
    return context.take_inbox()


@dataclass(frozen=True)
class SHCLVND(Continuous):
    """Stochastic hill climbing with learning by vectors of normal distributions (Rudlof, Köppen).

    μ starts at the centre and σ at half the range. Then, each generation,
    μ ← (1 − learning_rate)·μ + learning_rate·(the mean of the selected) and σ ← reduction·σ.
    For n variables, the default reduction is 1 − learning_rate/n, at least 0.98.
    """

    growth = 1
    learning_rate: float = 0.05
    reduction: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        ShrinkingNormal(1, self.learning_rate, self.reduction)

    def default_population(self, space: Space) -> int:
        return 20

    def default_selected(self, population: int) -> int:
        return min(3, population)

    def patience(self, space: Space) -> Patience | None:
        # σ follows its schedule whatever happens, so only equal costs end a run early.
        return None if self.textbook else Patience(math.inf)

    def new_model(self, space: Space) -> Model:
        return ShrinkingNormal(space.width, self.learning_rate, self.reduction)


@dataclass(frozen=True)
class UMDAc(Continuous):
    """Continuous UMDA (Larrañaga and others): a mean and a deviation for each variable."""

    def default_population(self, space: Space) -> int:
        return 40 + math.ceil(8 * math.sqrt(space.width) * math.log(space.width))

    def new_model(self, space: Space) -> Model:
        return IndependentNormal(space.width, not self.textbook, self.noise(space))


@dataclass(frozen=True)
class EMNA(Continuous):
    """Estimation of multivariate normal algorithm: the selected rows' mean and full covariance."""

    most_variables = MOST_CORRELATED

    def default_population(self, space: Space) -> int:
        return 40 + math.ceil(8 * space.width**1.5)

    def new_model(self, space: Space) -> Model:
        return FullNormal(space.width, not self.textbook, self.noise(space))


@dataclass(frozen=True)
class EGNA(Continuous):
    """Estimation of Gaussian networks algorithm. `result.model.structure()` lists the edges."""

    most_variables = GaussianNetwork.most_variables
    max_parents: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "max_parents", whole_number("max_parents", self.max_parents, 0))

    def default_population(self, space: Space) -> int:
        return 40 + 25 * space.width

    def new_model(self, space: Space) -> Model:
        return GaussianNetwork(space.width, not self.textbook, self.noise(space), self.max_parents)


@dataclass(frozen=True)
class AMaLGaM(Continuous):
    """Adapted maximum-likelihood Gaussian model (Bosman, Grahl and Thierens).

    EMNA that keeps its best row, scales the covariance up while improvements lie far out, and
    shifts some samples ahead along the mean's last move.
    """

    most_variables = MOST_CORRELATED

    def default_population(self, space: Space) -> int:
        return int(17 + 3 * space.width**1.5)  # the authors' guideline, like the share below

    def default_selected(self, population: int) -> int:
        return max(1, int(0.35 * population))

    def new_model(self, space: Space) -> ScaledNormal:
        return ScaledNormal(space.width, self.noise(space))

    def run(self, context: Context, population: int) -> Iterator[Sweep]:
        space, rng = context.space, context.rng
        model, selected = self.new_model(space), self.selected_of(population, space)
        context.model = context.model or model
        current = yield from evaluated(model.sample(population, rng), context)
        while True:
            chosen, elite = self.select(current.cost, selected, rng), current.best(1)
            flat = selected > 1 and elite.cost[0] == current.cost[chosen].max()
            if flat and not self.textbook:
                return
            context.learn(model, current, chosen)
            if model.converged:
                return
            samples = model.sample(max(1, population - 1), rng)
            samples[: selected // 2] += 2 * model.multiplier * model.move
            new = yield from evaluated(samples, context)
            model.adapt(space.to_model(new.trial[new.cost < elite.cost[0]]))
            current = Batch(*map(np.concatenate, zip(new, elite, strict=True)))
