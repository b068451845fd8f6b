"""A category can move the optimum of the numbers, so its other values get descents too."""

from typing import NamedTuple

import numpy as np

from estima._core.floats import TINY
from estima.algorithms.searches.guided.window import ranked
from estima.parts.layout import Layout
from estima.run.record import Known

IN_A_ROW = 3
"""After so many niches, a descent starts from random trials."""


class Niche(NamedTuple):
    """A choice that a descent holds, for as long as it is behind the best of all."""

    column: int
    code: int
    start: int
    """The place of the best trial that has it."""


class Niches:
    def __init__(self, layout: Layout) -> None:
        assert layout.choices
        self._space, self._columns = layout.space, layout.choices.columns
        counts = layout.choices.space.cardinalities
        self._visits, self._turn = np.zeros((len(counts), counts.max())), 0

    def next(self, known: Known) -> Niche | None:
        """A value that the best trial lacks.

        The further its variable's other values are behind, the likelier it moves the optimum.
        Of that variable's values, the better go first.
        """
        self._turn += 1
        order = ranked(known)[: np.isfinite(known.costs[:, 0] + known.violations).sum()]
        if self._turn % (IN_A_ROW + 1) == 0 or not len(order):
            return None
        rows = known.rows[order]
        codes = rows[:, self._columns].astype(int)
        codes = np.where(self._space.active(rows)[:, self._columns], codes, codes[0])
        ranks = np.full(self._visits.shape, len(order))
        np.minimum.at(ranks, (np.arange(len(ranks)), codes), np.arange(len(order))[:, None])
        rivals = (ranks > 0) & (ranks < len(order))
        halves = known.costs[order, 0] / 2  # a whole gap could overflow
        gaps = np.abs(halves[ranks * rivals] - halves[0]) / rivals.sum(axis=1)[:, None].clip(min=1)
        influence = gaps.sum(axis=1) + TINY
        claims = influence[:, None] * rivals / (1 + self._visits) ** 2
        if not claims.any():
            return None
        variable, code = divmod(int(np.lexsort((ranks.ravel(), -claims.ravel()))[0]), len(ranks[0]))
        self._visits[variable, code] += 1
        return Niche(int(self._columns[variable]), code, int(order[ranks[variable, code]]))
