"""A Gaussian process on any samples that views can tell apart.

Its kernel is a constant, plus a linear and a quadratic trend around the first sample, plus
Matérn 5/2. All come from one squared distance: a weighted sum over the terms of the views.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import lapack

from estima.surrogates.views import View
from estima.surrogates.warps import Warps

NOISE, LINEAR, QUADRATIC, FIRST_VIEW = range(4)
"""Places in `Process.logs`. A weight for each view follows, then a relevance for each term."""
CONSTANT = 3.0
"""The variance of the constant, beside Matérn's of 1."""
LEAST_NOISE = 1e-8
"""A variance that is always on the diagonal, so that the kernel can be factorised."""
SHORTEST_STEP, FARTHEST = 0.1, 12
"""Of a logarithm: its steps up the likelihood, and its distance from the prior's mode."""
EXPLAINED = 1e-3
"""A column that leaves so little variance unexplained has no say in weights that others share."""
RELATIVE_JITTER = 1e-13
"""And this share of the diagonal, since rounding grows with a large trend."""
LEAST_VARIANCE = 1e-12
"""Keeps a variance or deviation above 0, where rounding or equal values would not."""
BELIEF_NOISE = 100 * LEAST_NOISE
"""For pending samples, which can be all but equal."""
STEP_GROWTH, STEP_SHRINKING = 1.2, 0.6
"""Of a step, while its derivative keeps its sign, and when that turns."""


class Belief(NamedTuple):
    """A prior on a logarithm, with heavy tails."""

    mode: float
    width: float


class Prior(NamedTuple):
    noise: Belief
    linear: Belief
    quadratic: Belief
    views: Sequence[Belief]
    relevances: Sequence[float]
    """For each view, the width for its terms."""
    stride: float
    """The longest step of a logarithm. Short ones average the evidence of many fits."""


class Process:
    """Its columns share the kernel, but each has its own warp and variance.

    `pulls` are the inverse of the kernel matrix times the values: the weights of a prediction.
    A sample's `reach` is its squared distance from the first.

    The hyperparameters are only a warm start: each fit takes them some steps up the likelihood.
    """

    def __init__(self, views: Sequence[View], prior: Prior) -> None:
        self.views, self._stride = views, prior.stride
        beliefs = np.array([*prior[:FIRST_VIEW], *prior.views])
        terms = [view.terms for view in views]
        self._modes = np.append(beliefs[:, 0], np.zeros(sum(terms)))
        self._widths = np.append(beliefs[:, 1], np.repeat(prior.relevances, terms))
        ends = len(beliefs) + np.cumsum(terms)
        self._spans = [slice(end - count, end) for end, count in zip(ends, terms, strict=True)]
        self.logs, self.fits = self._modes.copy(), 0
        self._steps = np.full(len(self.logs), prior.stride)
        self._last_rise = np.zeros(len(self.logs))
        self._take_logs()

    def fit(self, samples: np.ndarray, warps: Warps, steps: int, draws: np.ndarray) -> None:
        """Each sample's values are the means of so many `draws`."""
        self._features = [view.describe(samples) for view in self.views]
        shifts, units = warps.values.mean(axis=1), warps.values.std(axis=1) + LEAST_VARIANCE
        versions = (warps.values - shifts[:, None]) / units[:, None]
        for _ in range(steps):
            self._take_logs()
            parts = self._by_view(self._features, self._features)
            distances = sum(parts[1:], parts[0])
            self._reach = distances[0].copy()
            kernel, gram, fall = self._kernel(distances, self._reach)
            noises = self.noise / draws + LEAST_NOISE + RELATIVE_JITTER * kernel.diagonal()
            kernel.flat[:: len(kernel) + 1] += noises
            while (factor := lapack.dpotrf(kernel, lower=1))[1]:  # rounding has spoilt it
                kernel.flat[:: len(kernel) + 1] += (noises := 10 * noises)
            self._root = lapack.dtrtri(factor[0], lower=1, overwrite_c=1)[0]
            white = self._root @ versions
            powers = (white**2).mean(axis=1) + LEAST_VARIANCE
            evidence = warps.log_slopes.mean(axis=1) - np.log(units) - np.log(powers) / 2
            likeliest, columns = evidence.argmax(axis=0), np.arange(evidence.shape[1])
            power = powers[likeliest, columns]
            self.pulls = self._root.T @ white[likeliest, :, columns].T
            self._climb(power, parts, gram, fall, draws)
        self.sizes, self.shifts = np.sqrt(power), (shifts / units)[likeliest, columns]
        self.fitted = versions[likeliest, :, columns].T - noises[:, None] * self.pulls + self.shifts
        """The predictions at the samples, on the scale of the likeliest warp."""
        self.fits += 1

    def distances(self, samples: np.ndarray, others: np.ndarray) -> np.ndarray:
        left, right = ([view.describe(each) for view in self.views] for each in (samples, others))
        return sum(self._by_view(left, right))  # type: ignore[return-value]

    def predict(self, samples: np.ndarray, joint: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The means, and the variances or the `joint` covariance, in units of `sizes` squared."""
        means, variances, covariances = self.posterior(samples)
        return means, covariances(np.arange(len(samples))) if joint else variances

    def posterior(
        self, samples: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """Means, variances, and a function that gives chosen columns of the covariance."""
        features = [view.describe(samples) for view in self.views]
        reach, cross, white = self._against_known(features)

        def covariances(chosen: np.ndarray) -> np.ndarray:
            first, *others = self._by_view(features, [each[chosen] for each in features])
            return (
                self._kernel(sum(others, first), reach, reach[chosen])[0] - white @ white[chosen].T
            )

        variances = self._variance(reach) - np.vecdot(white, white)
        return cross @ self.pulls + self.shifts, variances.clip(min=LEAST_VARIANCE), covariances

    def believe(self, samples: np.ndarray) -> np.ndarray:
        """Act as if these had been evaluated, and were as predicted. Returns those predictions."""
        means, covariance = self.predict(samples, joint=True)
        features = [view.describe(samples) for view in self.views]
        reach, _, white = self._against_known(features)
        values, vectors = np.linalg.eigh(covariance)
        root = (vectors / np.sqrt(values.clip(min=0) + self.noise + BELIEF_NOISE)).T
        zeros = np.zeros((len(self._root), len(samples)))
        self._root = np.block([[self._root, zeros], [-root @ white @ self._root, root]])
        self._features = list(map(np.vstack, zip(self._features, features, strict=True)))
        self._reach = np.append(self._reach, reach)
        self.pulls = np.vstack([self.pulls, np.zeros(means.shape)])
        return means

    def left_out_errors(self) -> np.ndarray:
        """Of predicting each sample from the others, in units of the values' deviation."""
        return self.pulls / (self._root**2).sum(axis=0)[:, None]

    def pulls_for(self, values: np.ndarray) -> np.ndarray:
        """Like `pulls`, for other values at the fitted samples."""
        root = self._root[: len(values), : len(values)]
        pulls = np.zeros((len(self._root), *values.shape[1:]))
        pulls[: len(values)] = root.T @ (root @ (values - values[0]))
        return pulls

    def slopes(self, sample: np.ndarray, pulls: np.ndarray) -> list[np.ndarray]:
        """For each view, how the prediction that `pulls` gives changes around a sample."""
        at = [view.describe(sample[None]) for view in self.views]
        distances = sum(self._by_view(at, self._features))[0]  # type: ignore[index]
        by_distance = self._by_distance(distances, pulls[None])[0]
        return [
            view.slopes(features, by_distance, own[0], weights)
            for view, features, own, weights in zip(
                self.views, self._features, at, self.weights, strict=True
            )
        ]

    def along(self, sample: np.ndarray) -> Callable[[np.ndarray], tuple[np.ndarray, ...]]:
        """Means, deviations and their derivatives, by the coordinates of the first view alone."""
        others = self._by_view([view.describe(sample[None]) for view in self.views], self._features)
        held = sum(others[1:], np.zeros(1)).ravel()
        known = self._features[0]
        weights = self.weights[0]

        def at(coordinates: np.ndarray) -> tuple[np.ndarray, ...]:
            steps = coordinates - known
            distances = held + steps**2 @ weights
            reach, cross = distances[0], self._kernel(distances[None], distances[:1])[0][0]
            white = self._root @ cross
            deviation = np.sqrt(max(self._variance(reach) - white @ white, LEAST_VARIANCE))
            pulls = np.vstack([self.pulls.T, white @ self._root])
            by_distance = self._by_distance(distances, pulls)
            by_distance[-1, 0] -= self._linear / 2 + self._quadratic * reach
            slopes = by_distance @ steps * (2 * weights)
            doubts = np.outer(self.sizes, slopes[-1] / -deviation)
            return cross @ self.pulls + self.shifts, deviation * self.sizes, slopes[:-1], doubts

        return at

    def _take_logs(self) -> None:
        self.noise, self._linear, self._quadratic = np.exp(self.logs[:FIRST_VIEW]).tolist()
        self.weights = [
            np.exp(self.logs[FIRST_VIEW + index] + self.logs[span])
            for index, span in enumerate(self._spans)
        ]

    def _by_view(self, left: list[np.ndarray], right: list[np.ndarray]) -> list[np.ndarray]:
        sides = zip(self.views, left, right, self.weights, strict=True)
        return [view.distances(*arguments) for view, *arguments in sides]

    def _against_known(self, features: list[np.ndarray]) -> tuple[np.ndarray, ...]:
        parts = self._by_view(features, self._features)
        distances = sum(parts[1:], parts[0])
        cross = self._kernel(distances, distances[:, 0])[0]
        return distances[:, 0], cross, cross @ self._root.T

    def _kernel(
        self, distances: np.ndarray, left: np.ndarray, right: np.ndarray | None = None
    ) -> tuple[np.ndarray, ...]:
        """The kernel, the products around the first sample, and minus Matérn's derivative.

        `left` and `right` are the two sides' distances from the first sample.
        """
        gram = (left[:, None] + (self._reach if right is None else right) - distances) / 2
        scaled = np.sqrt(5 * distances)
        decay = np.exp(-scaled)
        fall = (1 + scaled) * decay
        trend = CONSTANT + self._linear + gram * (self._linear + self._quadratic * gram)
        return trend + fall + 5 / 3 * distances * decay, gram, 5 / 6 * fall

    def _variance(self, reach: np.ndarray) -> np.ndarray:
        return 1 + CONSTANT + self._linear + reach * (self._linear + self._quadratic * reach)

    def _by_distance(self, distances: np.ndarray, pulls: np.ndarray) -> np.ndarray:
        """For each row of pulls, the derivative of its prediction by each of the distances."""
        _, gram, fall = self._kernel(distances[None], distances[:1])
        by_gram = pulls * (self._linear / 2 + self._quadratic * gram)
        by_distance = -pulls * fall - by_gram
        by_distance[:, 0] += by_gram.sum(axis=1)
        return by_distance

    def _climb(
        self,
        power: np.ndarray,
        parts: list[np.ndarray],
        gram: np.ndarray,
        fall: np.ndarray,
        draws: np.ndarray,
    ) -> None:
        """One step up the posterior, as in Rprop. Each column's variance is profiled out."""
        tempered = power + (EXPLAINED if len(power) > 1 else 0)
        by_entry = (self.pulls / tempered / 2) @ self.pulls.T
        by_entry -= (power / tempered).sum() / 2 * (self._root.T @ self._root)
        on_gram = by_entry * gram
        by_gram = self._linear / 2 * by_entry + self._quadratic * on_gram
        by_distance = -by_entry * fall - by_gram
        by_distance[0] += 2 * by_gram.sum(axis=0)
        rise = np.empty(len(self.logs))
        rise[NOISE] = self.noise * (by_entry.diagonal() / draws).sum()
        rise[LINEAR] = self._linear * (on_gram.sum() + by_entry.sum())
        rise[QUADRATIC] = self._quadratic * np.vdot(on_gram, gram)
        for index, (view, span) in enumerate(zip(self.views, self._spans, strict=True)):
            features, weights = self._features[index], self.weights[index]
            rise[span] = view.shares(features, by_distance, parts[index], weights)
            rise[FIRST_VIEW + index] = rise[span].sum()
        offsets = self.logs - self._modes
        rise -= offsets / (self._widths**2 + offsets**2 / 2)
        growth = np.where(rise * self._last_rise > 0, STEP_GROWTH, STEP_SHRINKING)
        self._steps = (self._steps * growth).clip(SHORTEST_STEP, self._stride)
        self._last_rise = rise
        offsets += self._steps * rise / (1 + np.abs(rise))
        self.logs = self._modes + offsets.clip(-FARTHEST, FARTHEST)
