"""Normal distributions that are fitted to selected rows."""

import math

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.linalg import solve_triangular

from estima._core.errors import SettingError, real_number, whole_number
from estima._core.random import Seed
from estima.models.real.normal import Normal

MOST_INDEPENDENT, MOST_CORRELATED = 1_000_000, 500
COLLAPSED = 1e-15
"""Below this standard deviation, samples in the unit cube differ only by rounding."""
NEGLIGIBLE = 1e-17
"""Noise that no sample shows, but which keeps every factor invertible."""
DECREASE, LEAST_STALL = 0.9, 25
"""AMaLGaM's multiplier changes by this factor. It falls below 1 only after so many generations
without a gain, and one more for each variable.
"""
LEAST_MULTIPLIER, MOST_MULTIPLIER = 1e-10, 1e10
"""Below the first, a run has converged. The second keeps the covariance finite."""
LARGEST_VALUE = 1e100
"""Sums of its squares still fit a float."""
LEAST_SHRINKING, MOST_SHRINKING = 1e-12, 0.02
"""Of SHCLVND's deviation in a generation. With less, its factor would round to 1."""


def real_rows(rows: ArrayLike, width: int) -> np.ndarray:
    """`rows` as a table whose squares cannot overflow."""
    wanted = f"rows must be a table of numbers with {width} columns and at least one row"
    try:
        table = np.asarray(rows, float)
    except TypeError, ValueError:
        raise SettingError(wanted) from None
    if table.ndim != 2 or table.shape[1] != width or not len(table):
        raise SettingError(f"{wanted}, not of shape {table.shape}")
    if not np.abs(table).max() <= LARGEST_VALUE:
        raise SettingError(f"rows must be finite, and at most {LARGEST_VALUE:g} in size")
    return table


class FittedNormal(Normal):
    """Uniform on the unit cube until it is fitted; then by maximum likelihood, unless widened.

    With `widen`, each fit after the first measures the spread around the previous mean, so the
    distribution stretches along its last move instead of shrinking on a slope. `noise` is a
    standard deviation, or one for each variable, whose square is added to the variance.
    """

    most_variables = MOST_INDEPENDENT

    def __init__(self, n: int, widen: bool = False, noise: ArrayLike = 0.0) -> None:
        name = f"the number of variables of {type(self).__name__}"
        n = whole_number(name, n, 1, self.most_variables)
        super().__init__(np.full(n, 0.5), np.full(n, math.sqrt(1 / 12)))
        noise = np.asarray(noise, float)
        if noise.shape not in ((), (n,)) or not ((noise >= 0) & (noise <= LARGEST_VALUE)).all():
            raise SettingError(f"noise must be one or {n} finite numbers of at least 0")
        self.noise = np.maximum(noise, np.full(n, NEGLIGIBLE))
        self.widen, self.fitted = widen, False

    @property
    def converged(self) -> bool:
        return bool(self.deviations.max() < COLLAPSED)

    def fit(self, rows: ArrayLike) -> None:
        rows = real_rows(rows, len(self.mean))
        mean = rows[0] + (rows - rows[0]).mean(axis=0)  # exact where all rows agree
        centre = self.mean if self.widen and self.fitted else mean
        self.factor = self._factor((rows - centre) / math.sqrt(len(rows)))
        self.mean, self.fitted = mean, True

    def _factor(self, spread: np.ndarray) -> np.ndarray:
        """The factor for data whose covariance is `spread.T @ spread`."""
        raise NotImplementedError

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        if self.fitted:
            return super().sample(count, rng)
        return np.random.default_rng(rng).random((count, len(self.mean)))


class IndependentNormal(FittedNormal):
    """A mean and a standard deviation for each of `n` variables: the model of UMDAc."""

    def _factor(self, spread: np.ndarray) -> np.ndarray:
        return np.hypot(np.linalg.norm(spread, axis=0), self.noise)


class FullNormal(FittedNormal):
    """A mean and a full covariance: the model of EMNA. The fitted factor is Cholesky's."""

    most_variables = MOST_CORRELATED

    def _factor(self, spread: np.ndarray) -> np.ndarray:
        # Unlike factorising the covariance, QR cannot fail and does not square the condition.
        upper = np.asarray(np.linalg.qr(np.vstack([spread, np.diag(self.noise)]), mode="r"))
        return upper.T * np.sign(upper.diagonal())


class ScaledNormal(FullNormal):
    """N(mean, multiplier · Σ) for the fitted Σ: the model of AMaLGaM."""

    def __init__(self, n: int, noise: ArrayLike = 0.0) -> None:
        super().__init__(n, noise=noise)
        self.multiplier, self.stalled = 1.0, 0
        self.move = np.zeros_like(self.mean)
        """How the mean changed in the last fit."""

    @property
    def converged(self) -> bool:
        return self.multiplier < LEAST_MULTIPLIER or super().converged

    def fit(self, rows: ArrayLike) -> None:
        previous = self.mean if self.fitted else None
        super().fit(rows)
        self.factor *= math.sqrt(self.multiplier)
        if previous is not None:
            self.move = self.mean - previous

    def adapt(self, improvers: ArrayLike) -> None:
        """Set the next fit's multiplier from the samples that beat the best; there may be none."""
        if not self.fitted:
            return
        if np.size(improvers):
            offset = real_rows(improvers, len(self.mean)).mean(axis=0) - self.mean
            distance = np.abs(solve_triangular(self.factor, offset, lower=True, check_finite=False))
            self.multiplier, self.stalled = max(self.multiplier, 1.0), 0
            if distance.max() > 1:
                self.multiplier = min(self.multiplier / DECREASE, MOST_MULTIPLIER)
        elif self.multiplier > 1:
            self.multiplier = max(DECREASE * self.multiplier, 1.0)
        else:
            self.stalled += 1
            if self.stalled >= LEAST_STALL + len(self.mean):
                self.multiplier *= DECREASE


class ShrinkingNormal(Normal):
    """The model of SHCLVND. It starts at the centre of the unit cube, with deviations of 1/2."""

    def __init__(self, n: int, learning_rate: float = 0.05, reduction: float | None = None) -> None:
        n = whole_number("n", n, 1, MOST_INDEPENDENT)
        super().__init__(np.full(n, 0.5), np.full(n, 0.5))
        self.learning_rate = real_number("learning_rate", learning_rate, 0, 1, above=True)
        if reduction is None:  # slow enough for the mean to cross the cube
            reduction = 1 - min(MOST_SHRINKING, max(self.learning_rate / n, LEAST_SHRINKING))
        self.reduction = real_number("reduction", reduction, 0, 1)
        if reduction == 1:
            raise SettingError(
                "reduction must be below 1, as in 0.997, or the search never narrows"
            )

    @property
    def converged(self) -> bool:
        return bool(self.factor[0] < COLLAPSED)

    def fit(self, rows: ArrayLike) -> None:
        selected = real_rows(rows, len(self.mean)).mean(axis=0)
        self.mean = (1 - self.learning_rate) * self.mean + self.learning_rate * selected
        self.factor = self.reduction * self.factor
