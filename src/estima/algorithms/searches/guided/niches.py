"""A category can move the optimum of the numbers, so its other values get descents too."""

import numpy as np

from estima.algorithms.parts.choices import Choices
from estima.algorithms.searches.guided.region import Niche
from estima.algorithms.searches.guided.window import ranked
from estima.run.record import Known
from estima.spaces import Space

IN_A_ROW = 3
"""After so many niches, a descent starts from random trials."""


class Niches:
    def __init__(self, choices: Choices, space: Space) -> None:
        self._space = space
        self._choices, counts = choices, choices.space.cardinalities
        self._visits = np.where(np.arange(counts.max()) < counts[:, None], 0.0, np.inf)
        self._turn = 0

    def next(self, known: Known, weights: np.ndarray) -> tuple[Niche, int] | None:
        """A value that the best trial lacks, and the place of the best trial that has it.

        Variables of high `weights` go first, and their values in the order of those trials.
        """
        self._turn += 1
        if self._turn % (IN_A_ROW + 1) == 0:
            return None
        order = ranked(known)[: np.isfinite(known.costs[:, 0] + known.violations).sum()]
        codes = known.rows[np.ix_(order, self._choices.columns)].astype(int)
        active = self._space.active(known.rows[order])[:, self._choices.columns]
        codes = np.where(active, codes, codes[:1])
        variables = np.arange(len(weights))
        ranks = np.full(self._visits.shape, len(order))
        np.minimum.at(ranks, (variables, codes), np.arange(len(order))[:, None])
        claims = weights[:, None] / (1 + self._visits) ** 2 * (ranks > 0) * (ranks < len(order))
        if not claims.any():
            return None
        variable, code = np.unravel_index(
            np.lexsort((ranks.ravel(), -claims.ravel()))[0], ranks.shape
        )
        self._visits[variable, code] += 1
        return Niche(int(self._choices.columns[variable]), int(code)), order[ranks[variable, code]]
