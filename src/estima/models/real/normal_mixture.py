"""A mixture of normal distributions, one for each cluster of rows."""

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import whole_number
from estima._core.random import Seed
from estima.models.real.fitted_normals import FullNormal, real_rows

MOST_COMPONENTS, MOST_MIXTURE_VARIABLES = 100, 100
MOST_ROUNDS = 20
"""Of k-means. The clusters need only be roughly right."""


class NormalMixture:
    """`components` full normals with `weights`. A row belongs to the one with the nearest mean.

    The first fit places them by k-means; later fits move each to the rows that belong to it.
    Weights are the shares of the rows, or equal with `balanced`. For `widen` and `noise`, see
    `FittedNormal`.
    """

    def __init__(
        self,
        n: int,
        components: int = 5,
        widen: bool = False,
        noise: ArrayLike = 0.0,
        balanced: bool = False,
    ) -> None:
        self._width = whole_number(
            "the number of variables of a mixture", n, 1, MOST_MIXTURE_VARIABLES
        )
        count = whole_number("components", components, 1, MOST_COMPONENTS)
        self.components = [FullNormal(n, widen, noise) for _ in range(count)]
        self.weights = np.full(count, 1 / count)
        self.balanced, self.fitted = balanced, False

    def __repr__(self) -> str:
        return f"NormalMixture(weights={self.weights.round(3)}, components={self.components})"

    @property
    def means(self) -> np.ndarray:
        return np.array([component.mean for component in self.components])

    @property
    def converged(self) -> bool:
        return all(self.components[index].converged for index in np.flatnonzero(self.weights))

    def assign(self, rows: ArrayLike) -> np.ndarray:
        """The index of each row's component."""
        return _nearest(real_rows(rows, self._width), self.means)

    def fit(self, rows: ArrayLike) -> None:
        rows = real_rows(rows, self._width)
        labels = self.assign(rows) if self.fitted else _k_means(rows, len(self.components))
        counts = np.bincount(labels, minlength=len(self.components))
        for index in np.flatnonzero(counts):
            self.components[index].fit(rows[labels == index])
        shares = counts > 0 if self.balanced else counts
        self.weights, self.fitted = shares / shares.sum(), True

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        rng = np.random.default_rng(rng)
        counts = rng.multinomial(count, self.weights)
        parts = [part.sample(size, rng) for part, size in zip(self.components, counts, strict=True)]
        return rng.permutation(np.concatenate(parts))

    def summary(self) -> np.ndarray:
        """[component, variable]: the mean and the standard deviation."""
        return np.array([component.summary() for component in self.components])


def _nearest(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.argmin([((rows - centre) ** 2).sum(axis=1) for centre in centres], axis=0)


def _k_means(rows: np.ndarray, count: int) -> np.ndarray:
    """Each row's cluster. Seeds are far apart, so that a small, distant group gets its own."""
    centres, distances = np.empty((count, rows.shape[1])), np.full(len(rows), np.inf)
    for index in range(count):
        centres[index] = rows[distances.argmax()]
        distances = np.minimum(distances, ((rows - centres[index]) ** 2).sum(axis=1))
    labels = _nearest(rows, centres)
    for _ in range(MOST_ROUNDS):
        for index in np.unique(labels):
            centres[index] = rows[labels == index].mean(axis=0)
        previous, labels = labels, _nearest(rows, centres)
        if (labels == previous).all():
            break
    return labels
