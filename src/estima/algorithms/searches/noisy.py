"""The defaults for a noisy objective: models that average over many rows, and so resist drift."""

import math

from estima.algorithms.base import Algorithm
from estima.algorithms.textbook.cmaes import CMAES
from estima.algorithms.textbook.univariate import PBIL
from estima.models.real.covariance_adaptation import default_population
from estima.spaces import Space


def noisy_default(space: Space) -> Algorithm | None:
    """None where the usual default copes, by a surrogate or by testing its own state again."""
    if PBIL.works_on(space):
        population = max(20, math.ceil(4 * math.sqrt(space.width)))
        return PBIL(population, population // 4, learning_rate=0.15)
    if space.kind == "reals":
        return CMAES(population=3 * default_population(space.width))
    return None
