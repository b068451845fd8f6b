"""The search for a front: sample, select by Pareto rank and spread, fit cluster by cluster."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.errors import SettingError
from estima._core.protocols import Sweep
from estima.algorithms.base import ALGORITHMS, MOST_CELLS, Algorithm
from estima.algorithms.searches.enumeration import until_enumerated
from estima.algorithms.searches.pareto.mixing import evaluated, mixing, stands_still
from estima.algorithms.searches.pareto.mixtures import ClusterModels
from estima.algorithms.searches.pareto.ranking import Ranked
from estima.algorithms.textbook.generational import Generational
from estima.algorithms.textbook.random_search import Uniform
from estima.run.context import Context
from estima.spaces import Space

MOST_CLUSTERS, SMALLEST_CLUSTER = 5, 10
"""More clusters follow a bent front better, and leave each model fewer rows to learn from."""


@dataclass(frozen=True)
class ParetoSearch(Algorithm, listed=False):
    """Pareto selection with clustered models: those of a generational `algorithm`, if given."""

    algorithm: Algorithm | None = None

    def check(self, space: Space) -> None:
        if isinstance(self.algorithm, Generational):
            self.algorithm.check(space)
        elif self.algorithm is not None:
            names = sorted(
                name
                for name, kind in ALGORITHMS.items()
                if issubclass(kind, Generational) and kind.works_on(space)
            )
            raise SettingError(
                f"{type(self.algorithm).__name__} takes one objective, not several; leave the "
                "algorithm out for the default, return one number"
                + (f", or use one of {', '.join(names)}" if names else "")
            )

    def search(self, context: Context) -> Iterator[Sweep]:
        context.model = Uniform(context.space)
        named = self.algorithm
        if isinstance(named, Generational):
            return _restarting(context, named)
        return until_enumerated(context, mixing(context))


def _restarting(context: Context, algorithm: Generational) -> Iterator[Sweep]:
    """Runs that double unless the population is given; a textbook rule gets just one."""
    size, most = algorithm.population_for(context.space), MOST_CELLS // context.space.width
    textbook = getattr(algorithm, "textbook", False) or getattr(algorithm, "margin", None) == 0
    restarts = getattr(algorithm, "restarts", True) and not textbook
    yield from _generations(context, algorithm, size, restarts)
    while restarts:
        size = algorithm.population or max(size, min(2 * size, most))
        yield from _generations(context, algorithm, size, restarts)


def _generations(
    context: Context, algorithm: Generational, size: int, impatient: bool
) -> Iterator[Sweep]:
    """The algorithm's own model and selection, with the Pareto order for costs."""
    space, rng, spent, advanced = context.space, context.rng, 0, 0
    selected = algorithm.selected_of(size, space)
    first = algorithm.sample(algorithm.new_model(space), max(size, context.lanes), context)
    population = Ranked.of(*(yield from evaluated(first, context)), size)
    clusters = min(MOST_CLUSTERS, max(2, selected // SMALLEST_CLUSTER), size)
    mixture = ClusterModels([algorithm.new_model(space) for _ in range(clusters)])
    while not (impatient and stands_still(spent, advanced, space.width + size)):
        chosen = algorithm.select(np.arange(len(population.rows), dtype=float), selected, rng)
        for model, cluster in zip(
            mixture.models, _slices(population, chosen, clusters), strict=True
        ):
            model.fit(space.to_model(population.rows[cluster]))
        context.model = mixture
        if all(getattr(model, "converged", False) for model in mixture.models):
            return
        rows = space.sampled_rows(mixture, max(size, context.lanes), rng)
        rows, vectors = yield from evaluated(rows, context)
        # Copies of a row on the front would crowd out all the rows behind it.
        known = {row.tobytes() for row in population.rows}
        new = [
            *{key: i for i, row in enumerate(rows) if (key := row.tobytes()) not in known}.values()
        ]
        before, population = population, population.joined(rows[new], vectors[new], size)
        spent += len(rows)
        if population.novel(before)[population.ranks == 0].any():
            advanced = spent


def _slices(population: Ranked, chosen: np.ndarray, count: int) -> list[np.ndarray]:
    """Overlapping stretches along the front. Their fixed order lets a model keep its stretch."""
    places = population.places[chosen]
    chosen = chosen[(places[:, 0] - places[:, 1:].mean(axis=1)).argsort(kind="stable")]
    length = min(len(chosen), max(1, 2 * len(chosen) // (count + 1)))
    starts = np.linspace(0, len(chosen) - length, count).astype(int)
    return [chosen[start : start + length] for start in starts]
