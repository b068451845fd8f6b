"""An EDA that follows several optima at once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.errors import whole_number
from estima._core.protocols import Sweep
from estima.algorithms.textbook.normals import Continuous, evaluated
from estima.models.real.normal_mixture import MOST_COMPONENTS, MOST_MIXTURE_VARIABLES, NormalMixture
from estima.run.context import Context
from estima.spaces import Space


@dataclass(frozen=True)
class GaussianMixture(Continuous):
    """A full normal for each of `components` clusters; `result.model.means` shows where they are.

    Rows compete only within their cluster, and the clusters are sampled equally, so that one
    optimum cannot crowd out another. With `textbook=True` all rows compete, and a cluster's
    weight is its share of the selected.
    """

    most_variables = MOST_MIXTURE_VARIABLES
    components: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        count = whole_number("components", self.components, 1, MOST_COMPONENTS)
        object.__setattr__(self, "components", count)

    def default_population(self, space: Space) -> int:
        return self.components * (30 + math.ceil(5 * space.width**1.5))

    def new_model(self, space: Space) -> NormalMixture:
        safe = not self.textbook
        return NormalMixture(space.width, self.components, safe, self.noise(space), balanced=safe)

    def run(self, context: Context, population: int) -> Iterator[Sweep]:
        space, rng = context.space, context.rng
        model, patience = self.new_model(space), self.patience(space)
        context.model = context.model or model
        while not model.converged:
            batch = yield from evaluated(model.sample(population, rng), context)
            if patience and patience.exhausted(batch.cost.min()):
                return
            units, chosen = space.to_model(batch.trial), []
            apart = model.fitted and not self.textbook
            labels = model.assign(units) if apart else np.zeros(len(units), int)
            for label in np.unique(labels):
                members = np.flatnonzero(labels == label)
                count = self.selected_of(len(members), space)
                chosen.append(members[self.select(batch.cost[members], count, rng)])
            context.learn(model, batch, np.concatenate(chosen))
