"""The guided search: on its own, and as the first member of the default's portfolio."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.errors import SettingError
from estima.algorithms.base import Algorithm
from estima.algorithms.findings import Findings
from estima.algorithms.portfolio import Search, effort, has_start, horizon
from estima.algorithms.searches.enumeration import until_enumerated
from estima.algorithms.searches.guided.guide import Guide
from estima.parts.layout import KINDS, MOST_CELLS, MOST_VARIABLES, Layout, is_within_reach
from estima.run.context import Context
from estima.run.threads import ONE_THREAD
from estima.spaces import Space

FITS = 100
"""Up to so many trials, the model is fitted for each. With every so many more, a fit serves one
more trial.
"""
MOST_SERVED, HASTY = 64, 5_000
"""The most trials that one fit serves, and the budget beyond which fits thin out sooner."""
LEAD, WIDE = 1_000, 200
"""In a run of up to so many evaluations, on up to so many variables, it has the main claim."""
FADING, LEAST_CLAIM = 30, 1e-9
"""After its lead, its claim falls with this power of its effort; but some search must go on."""
FRUITLESS_TURN = 50
"""A turn that yields nothing to evaluate costs the time of so many evaluations."""
STUCK_TURNS, MOST_BLIND = 20, 500
"""After so many turns in a row that bring nothing, up to so many uniform rows follow each."""
ROWS_AHEAD = 4
"""In a hurry, it chooses so many rows more than are wanted, for the next workers to come."""
LEAST_PATIENCE, PATIENT_VARIABLES = 10, 50
"""Its patience is so many evaluations, and one more for each of up to so many variables."""


def lead(context: Context, layout: Layout) -> float:
    """How many evaluations are the guided search's. A large budget means a cheap objective."""
    narrow = min(1.0, WIDE / max(layout.variables, 1)) ** 2
    return LEAD * min(1.0, LEAD / horizon(context)) ** 0.5 * narrow


def lead_is_over(context: Context, layout: Layout) -> bool:
    return effort(context) >= lead(context, layout) and has_start(context)


class Guiding(Search):
    """On a space beyond its reach, it only draws uniform rows until one has a value."""

    def __init__(self, context: Context, layout: Layout) -> None:
        super().__init__(context)
        self.layout = layout
        self.patience = LEAST_PATIENCE + min(layout.variables, PATIENT_VARIABLES)
        rng, self._spare_rng = context.rng.spawn(2)
        self.guide = (
            Guide(context, layout, rng) if layout.parts and is_within_reach(layout) else None
        )
        self._spare_guide: Guide | None = None
        self._ready = np.empty(0)
        self._followed = self._wasted = self._stuck = 0
        if self.guide:
            context.spare_rows, context.favourites = self._spare_rows, self.guide.favourites

    def claim(self) -> float:
        if not self.guide:
            return LEAST_CLAIM if has_start(self.context) else 1
        own = lead(self.context, self.layout)
        return min(1.0, own / (1 + self.spent + self._wasted)) ** FADING + LEAST_CLAIM

    def rows(self, count: int) -> np.ndarray:
        context, guide = self.context, self.guide
        if not guide:
            return context.space.sample(count, context.rng)
        with ONE_THREAD:
            if self._followed != context.proposals and self.spent:
                guide.overlook_others()
            return guide.propose(count)

    def _spare_rows(self, count: int) -> np.ndarray:
        """From a guide of their own, since a replay does not ask for them."""
        guide = self._spare_guide = self._spare_guide or Guide(
            self.context, self.layout, self._spare_rng
        )
        hurried = self.context.hurried
        if not hurried or len(self._ready) < count:
            with ONE_THREAD:
                guide.overlook_others()
                self._ready = guide.propose(count + ROWS_AHEAD * hurried)
        rows, self._ready = self._ready[:count], self._ready[count:]
        return rows

    def turn(self) -> Iterator[np.ndarray]:
        context = self.context
        haste = max(1.0, horizon(context) / HASTY) ** 0.5
        served = min(
            1 + int(self.spent * haste / FITS / (1 + self.layout.numeric_share)), MOST_SERVED
        )
        if self._stuck > STUCK_TURNS:  # each row would be a vain walk towards the constraints
            served = 1
        rows, issued = self.rows(max(context.wanted, served)), context.record.counts.issued
        nearest = context.record.nearest
        yield rows if len(rows) else context.space.sample(context.wanted, context.rng)
        fruitless = context.record.counts.issued == issued
        self._wasted += FRUITLESS_TURN * fruitless
        self._stuck = self._stuck + 1 if fruitless and context.record.nearest is nearest else 0
        if self._stuck > STUCK_TURNS:  # a run gives up by its count of rows, and these are cheap
            yield context.space.sample(min(self._stuck, MOST_BLIND), context.rng)
        self._followed = context.proposals


@dataclass(frozen=True)
class Guided(Algorithm):
    """Fits a Gaussian process to the trials so far, and evaluates the candidates that it favours.

    The candidates are variations of a good trial, which lean down the model's slopes.
    It keeps no plan, so it uses every result, however and whenever that arrives.
    """

    kinds = KINDS

    def check(self, space: Space) -> None:
        super().check(space)
        if not is_within_reach(Layout(space)):
            raise SettingError(
                f"Guided takes up to {MOST_VARIABLES:,} variables with {MOST_CELLS:,} choices in "
                f"all, and orders of {int(MOST_CELLS**0.5)} items; leave the algorithm "
                f"out for {space}"
            )

    def search(self, context: Context) -> Iterator[np.ndarray]:
        guiding = Guiding(context, Layout(context.space))
        context.describe = Findings(guiding).model
        return until_enumerated(context, self._turns(guiding))

    @staticmethod
    def _turns(guiding: Guiding) -> Iterator[np.ndarray]:
        context = guiding.context
        while True:
            issued = context.record.counts.issued
            context.inbox.clear()
            yield from guiding.turn()
            guiding.spent += context.record.counts.issued - issued
