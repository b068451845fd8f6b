"""The distribution that the default and the guided search give as `result.model`."""

from dataclasses import replace
from typing import Any

import numpy as np

from estima.algorithms.base import MOST_CELLS
from estima.algorithms.searches.guided.window import ranked
from estima.algorithms.textbook.random_search import Uniform
from estima.models.part_by_part import PartByPart
from estima.models.real.conditional_normal import ConditionalNormal
from estima.spaces import Box
lazy from estima.algorithms.searches.guided.search import Guiding

ELITE = 16
"""The best trials that the distribution is fitted to."""


class Findings:
    """It is fitted to the best trials, and shows what the searches have learned besides."""

    def __init__(self, guiding: Guiding) -> None:
        self._guiding, self._context, self._layout = guiding, guiding.context, guiding.layout
        self.annealing: Any = None
        self.factorising: Any = None
        self.mixing: Any = None

    def model(self) -> Any:
        space, parts, elite = self._context.space, self._layout.parts, self._elite()
        if not parts:
            return Uniform(space)
        if isinstance(space, Box) and space.kind in ("reals", "integers", "mixed"):
            joint = ConditionalNormal(space).fit(space.to_model(elite))
            return joint.numbers if space.kind == "reals" else joint
        guide = self._guiding.guide
        shares = iter(guide.outlook.shares()) if guide and guide.outlook.objective.fits else None
        models = []
        for index, part in enumerate(parts):
            moves = self.annealing and self.annealing.moves.get(index)
            own = np.array([next(shares) for _ in part.views]) if shares else None
            models.append(part.model(part.cells(elite).astype(part.space.dtype), moves, own))
        if len(parts[0].columns) < space.width and space.kind == "composite":
            return PartByPart(
                space, elite[0], [(part.space, part.columns) for part in parts], models
            )
        if not self._layout.choices:
            return models[0]
        landscape = replace(models[0], rows=elite, cardinalities=space.cardinalities)
        if len(parts[0].columns) < space.width or not self.factorising:
            return landscape
        polynomial, exact = self.factorising.polynomial, self.factorising.exact
        return replace(landscape, polynomial=polynomial, exact=exact, tree=self.mixing.pyramid.tree)

    def _elite(self) -> np.ndarray:
        """Best first. Before any trial has a value, they are uniform."""
        record, space = self._context.record, self._context.space
        trials = record.table.trials[: record.kept]
        count = max(1, min(ELITE, MOST_CELLS // space.width))
        if record.archive:
            known = record.known()
            rows = known.rows[ranked(known)[:count]]
        else:
            costs = np.where(trials["violation"] == 0, trials["cost"], np.nan)
            places = (
                np.argpartition(costs, count)[:count]
                if len(costs) > count
                else np.arange(len(costs))
            )
            places = places[np.lexsort((places, costs[places]))]
            rows = record.table.rows[places[costs[places] < np.inf]]
        if not len(rows) and record.counts.improved_at:  # too wide to be kept
            rows = record.table.best_row[None].copy()
        return rows if len(rows) else space.sample(count, np.random.default_rng(0))
