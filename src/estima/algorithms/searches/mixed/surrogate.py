"""Predicts what a row would gain, from Gaussian processes on two scales of the costs."""

import math

import numpy as np

from estima.spaces import Box
from estima.surrogates.gaussian_process import GaussianProcess

CURIOSITY = 0.6
"""Doubt counts for less than in theory, or the first rows would all go to the corners."""


class Surrogate:
    """Takes samples in model coordinates. `values` are the fitted costs, on the likelier scale."""

    def __init__(self, space: Box) -> None:
        self._coded, self._order = space.coded, space.coded.argsort(kind="stable")
        self._numbers = int((~space.coded).sum())
        shape = self._numbers, space.width - self._numbers
        self._processes = [GaussianProcess(*shape), GaussianProcess(*shape)]
        self._version = self._fits = 0

    @property
    def process(self) -> GaussianProcess:
        return self._processes[self._version]

    def fit(self, samples: np.ndarray, costs: np.ndarray) -> bool:
        """False where the costs teach nothing. Large fits compare the scales less often."""
        if (scaled := _versions(costs)) is None:
            return False
        (versions, stretches), points = scaled, self._points(samples)
        self._fits += 1
        try:
            if self._fits % (1 + len(points) // 50):
                self.process.fit(points, versions[self._version])
            else:
                fits = [p.fit(points, v) for p, v in zip(self._processes, versions, strict=True)]
                self._version = int(np.argmax(fits + stretches))
        except np.linalg.LinAlgError:
            return False
        self.values = versions[self._version]
        return True

    def descend(self, samples: np.ndarray, reach: float) -> None:
        """Move the numbers of these samples downhill, in place."""
        bottoms = self.process.descend(self._points(samples), reach)
        samples[:, ~self._coded] = (bottoms[:, : self._numbers] + 1) / 2

    def gains(self, samples: np.ndarray, to_beat: float) -> np.ndarray:
        """The logarithm of each sample's expected improvement on a value."""
        from scipy.special import ndtr

        means, deviations = self.process.predict(self._points(samples))
        deviations *= CURIOSITY
        scores = (to_beat - means) / deviations
        near = np.maximum(scores, -6)  # further out the gain underflows, so its trend takes over
        gains = near * ndtr(near) + np.exp(-(near**2) / 2) / math.sqrt(2 * math.pi)
        return np.log(deviations * gains) - (scores**2 - near**2) / 2

    def _points(self, samples: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.where(self._coded, samples, 2 * samples - 1)[:, self._order])


def _versions(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The costs, plain and with the bad ones compressed, and the log-slope of each scale."""
    finite = costs[np.isfinite(costs)]
    if len(finite) == 0 or (finite.min() == finite.max() and len(finite) == len(costs)):
        return None
    size = np.abs(finite).max() or 1.0
    low, high = finite.min() / size, finite.max() / size
    gaps = (costs / size - low).clip(
        0, (high - low) * (1.2 if len(finite) < len(costs) else 1) or 1
    )
    if not gaps.any():
        return None
    knee = np.quantile(gaps[gaps > 0], 0.25) + 1e-30
    values = np.vstack([gaps, np.log1p(gaps / knee)])
    slopes = np.append(0, -np.log(knee + gaps).sum())
    deviations = values.std(axis=1, keepdims=True) + 1e-150
    centred = values - values.mean(axis=1, keepdims=True)
    return centred / deviations, slopes - len(costs) * np.log(deviations[:, 0])
