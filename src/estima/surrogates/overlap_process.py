"""A Gaussian process on subsets, which are alike as far as they share items."""

import numpy as np

NOISE = 0.02
BEND = 0.5
"""The share of the variance that is not a sum over items."""


class OverlapProcess:
    """Subsets are lists of indices below n. `effects` are the additive part: low is good."""

    def __init__(self, subsets: np.ndarray, costs: np.ndarray, n: int) -> None:
        from scipy.linalg import cho_solve, cholesky

        count, k = subsets.shape
        self._holders = np.zeros((n, count), np.uint8)
        self._holders[subsets, np.arange(count)[:, None]] = 1
        shares = np.arange(k + 1) / (k * (1 - k / n))
        self._by_overlap = 1 + (1 - BEND) * shares + BEND * np.exp(2 * (shares - shares[-1]))
        covariances = self._covariances(subsets) + NOISE * np.eye(count)
        self._factor = cholesky(covariances, lower=True, check_finite=False)
        self._pulls = cho_solve((self._factor, True), _scores(costs), check_finite=False)
        effects = np.bincount(subsets.ravel(), self._pulls.repeat(k), n)
        self.effects = effects / (effects.std() + 1e-12)

    def predict(self, subsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each subset's score."""
        from scipy.linalg import solve_triangular

        covariances = self._covariances(subsets)
        explained = solve_triangular(self._factor, covariances.T, lower=True, check_finite=False)
        variances = self._by_overlap[-1] - (explained**2).sum(axis=0)
        return covariances @ self._pulls, np.sqrt(variances.clip(1e-12))

    def _covariances(self, subsets: np.ndarray) -> np.ndarray:
        return self._by_overlap[self._holders[subsets].sum(axis=1, dtype=np.int32)]


def _scores(costs: np.ndarray) -> np.ndarray:
    """The costs without their outliers, blended with ranks that spread out the best."""
    ordered = np.sort(costs)
    ranks = (np.searchsorted(ordered, costs) + np.searchsorted(ordered, costs, "right")) / 2
    scores = 0.4 * _standardised(np.log(ranks / len(costs) + 0.05))
    if len(finite := ordered[np.isfinite(ordered)]):
        scores += 0.6 * _standardised(costs.clip(finite[0], finite[len(finite) * 9 // 10]))
    return scores


def _standardised(values: np.ndarray) -> np.ndarray:
    values = values / (np.abs(values).max() or 1)
    return (values - values.mean()) / (values.std() + 1e-12)
