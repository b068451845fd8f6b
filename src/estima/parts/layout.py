"""A space as its parts. Variables that have only one value belong to none."""

import functools

import numpy as np

from estima.parts.base import Part
from estima.parts.choices import Choices
from estima.parts.items import Items
from estima.parts.numbers import Numbers
from estima.parts.orders import Order
from estima.spaces import Box, Named, Space, Subset
from estima.spaces.box import Columns
from estima.spaces.discrete import Codes

KINDS = ("bits", "categories", "reals", "integers", "mixed", "permutation", "subset", "composite")
MOST_CELLS, MOST_VARIABLES = 100_000, 5_000
"""Variables times their choices, or items squared; and variables. Beyond, a fit takes too long."""
BRANCH_SAMPLES, SPREAD_SAMPLES = 256, 32
"""Uniform samples that estimate how often each variable is in use, and each view's mean distance.
"""
FEW_CHOICES = 6
"""Beside so few discrete variables, even one number sets the manner of the search."""
NUMBERS_ALONG, OTHERS_ALONG = 0.8, 0.15
"""The chance that a part moves along with the chosen one: for numbers where they lead the search,
and otherwise. Joint moves find interactions, and more often spoil a good point.
"""


class Layout:
    """All numbers are one part, which comes first. So are all bits and categories."""

    def __init__(self, space: Space) -> None:
        self.space, everything = space, np.arange(space.width)
        groups = space.groups() if isinstance(space, Named) else [(space, everything)]
        arranged: list[Part] = []
        free = np.array(space.cardinalities != 1)
        for group, columns in groups:
            if group.kind in ("permutation", "subset"):
                free[columns] = False
                if group.size > 1:
                    arranged.append(
                        Items(group, columns)
                        if isinstance(group, Subset)
                        else Order(group, columns)
                    )
        numeric = free & ~space.coded if isinstance(space, Box) else np.zeros(space.width, bool)
        self.numbers = self.choices = None
        if isinstance(space, Box) and len(at := np.flatnonzero(numeric)):
            self.numbers = Numbers(Columns(space, at), at)
        if len(at := np.flatnonzero(free & ~numeric)):
            alone = len(at) == space.width and space.kind == "bits"
            self.choices = Choices(space if alone else Codes(space.cardinalities[at]), at)
        self.parts = [part for part in (self.numbers, self.choices, *arranged) if part]
        self.views = [view for part in self.parts for view in part.views]
        self.variables = sum(len(part.columns) for part in self.parts)
        used = np.ones(space.width)
        if space.tied:
            used = space.active(space.sample(BRANCH_SAMPLES, np.random.default_rng(0))).mean(axis=0)
        self.usage = used
        """For each column, the share of points that use it."""
        self.active_variables = sum(used[part.columns].sum() for part in self.parts)
        """In a typical point, which has only some of the branches."""
        self.numeric_share = used[numeric].sum() / max(self.active_variables, 1)

    @property
    def mostly_numbers(self) -> bool:
        discrete = self.active_variables * (1 - self.numeric_share)
        return self.numeric_share >= 0.5 or (self.numeric_share > 0 and discrete <= FEW_CHOICES)

    def samples(self, rows: np.ndarray) -> np.ndarray:
        return self.space.to_model(rows).astype(float)

    def rows(self, samples: np.ndarray) -> np.ndarray:
        return self.space.from_model(samples).astype(self.space.dtype, copy=False)

    def settled(self, samples: np.ndarray) -> np.ndarray:
        """Without values in the branches that are not taken, and with shares that sum to 1."""
        return self.samples(self.rows(samples)) if self.space.tied else samples

    def uniform(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.samples(self.space.sample(count, rng))

    @functools.cached_property
    def spreads(self) -> np.ndarray:
        """Each view's mean distance between uniform samples, at weights of 1."""
        samples = self.uniform(SPREAD_SAMPLES, np.random.default_rng(0))
        pairs = ((view, view.describe(samples)) for view in self.views)
        return np.array(
            [view.distances(own, own, np.ones(view.terms)).mean() for view, own in pairs]
        )

    @functools.cached_property
    def flat_slopes(self) -> list[np.ndarray]:
        """Slopes that favour no move."""
        sample, still = self.uniform(1, np.random.default_rng(0)), np.zeros(1)
        features = [view.describe(sample) for view in self.views]
        pairs = zip(self.views, features, strict=True)
        return [view.slopes(own, still, own[0], np.ones(view.terms)) for view, own in pairs]

    def moved(
        self, sample: np.ndarray, slopes: list[np.ndarray], count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Variations of a sample: of one part each, and of each other part now and then."""
        samples, sizes = np.tile(sample, (count, 1)), [len(part.columns) for part in self.parts]
        own = rng.choice(len(sizes), count, p=np.divide(sizes, self.variables)) if sizes[1:] else 0
        remaining = iter(slopes)
        for index, part in enumerate(self.parts):
            along = NUMBERS_ALONG if part is self.numbers and self.mostly_numbers else OTHERS_ALONG
            chosen = np.flatnonzero((own == index) | (rng.random(count) < along))
            its_slopes = [next(remaining) for _ in part.views]
            if len(chosen):
                cells = part.moves(sample[part.columns], its_slopes, len(chosen), rng)
                if cells.shape == samples.shape:  # the usual case, and far quicker
                    return cells.astype(samples.dtype)
                samples[chosen[:, None], part.columns] = cells
        return samples


def is_within_reach(layout: Layout) -> bool:
    """Of a Gaussian process."""
    cells = sum(part.neighbours for part in layout.parts)
    return cells <= MOST_CELLS and layout.space.width <= MOST_VARIABLES
