"""The multivariate normal distribution, which all models of real variables share."""

import numpy as np
from numpy.typing import ArrayLike

from estima._core.random import Seed


class Normal:
    """Samples are `mean + factor @ z` for standard normal z.

    `factor` is any square root of the covariance, or just the standard deviations where the
    variables are independent. In a run, its coordinates are those of the unit cube.
    """

    def __init__(self, mean: ArrayLike, factor: ArrayLike) -> None:
        self.mean, self.factor = np.array(mean, float), np.array(factor, float)

    def __repr__(self) -> str:
        mean, deviations = (np.array2string(a, precision=3) for a in (self.mean, self.deviations))
        return f"{type(self).__name__}(mean={mean}, deviations={deviations})"

    @property
    def covariance(self) -> np.ndarray:
        return np.diag(self.factor**2) if self.factor.ndim == 1 else self.factor @ self.factor.T

    @property
    def deviations(self) -> np.ndarray:
        factor = self.factor
        return np.abs(factor) if factor.ndim == 1 else np.sqrt(np.vecdot(factor, factor))

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        noise = np.random.default_rng(rng).standard_normal((count, len(self.mean)))
        return self.mean + (noise * self.factor if self.factor.ndim == 1 else noise @ self.factor.T)

    def summary(self) -> np.ndarray:
        """A row for each variable: its mean and its standard deviation."""
        return np.array([self.mean, self.deviations]).T


def square_root(covariance: np.ndarray) -> np.ndarray:
    """A factor of a finite covariance matrix, even a singular one."""
    try:
        return np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(covariance)
        return vectors * np.sqrt(values.clip(min=0))
