"""What the default for bits and categories has learned."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from estima._core.protocols import MOST_SUMMARY_NUMBERS
from estima._core.random import Seed, early_places
from estima.models.discrete.linkage_tree import LinkageTree
from estima.models.structure import Link


@dataclass(frozen=True, eq=False)
class Landscape:
    """The best rows, best first, and what is known of how the variables interact."""

    rows: np.ndarray
    cardinalities: np.ndarray
    polynomial: Any = None
    """The `Polynomial` that probing has measured, if any. Its layer lies above this one."""
    exact: bool = False
    """Whether `terms` predicted every one of the last probes."""
    tree: LinkageTree | None = None

    @property
    def terms(self) -> Any:
        """The objective as a sum of terms, as far as probing has revealed it."""
        return None if self.polynomial is None else self.polynomial.terms()

    def __deepcopy__(self, memo: Any) -> Landscape:
        return replace(self, rows=self.rows.copy())  # the rest is large, and only ever grows

    def structure(self) -> list[Link]:
        """The measured terms where there are any, else the groups of the linkage tree."""
        source = self.tree if self.polynomial is None else self.terms
        return [] if source is None else source.structure()

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        """The best rows, the better ones more often, each with a few variables changed."""
        rng = np.random.default_rng(rng)
        samples = self.rows[early_places(len(self.rows), count, rng)]
        for sample in samples:
            variables = rng.integers(len(sample), size=rng.geometric(0.5))
            counts = self.cardinalities[variables]
            shifts = rng.integers(1, np.maximum(counts, 2))
            sample[variables] = (sample[variables] + shifts) % counts
        return samples

    def summary(self) -> np.ndarray:
        """Each variable's mean code among the best rows: for bits, P(1)."""
        return self.rows[:, :MOST_SUMMARY_NUMBERS].mean(axis=0)
