"""A Gaussian process over numbers and categories: the surrogate of the mixed default.

Its covariance is a sum of parts whose weights are learned: a smooth function of distance, a
quadratic in the numbers, an effect of each category, and a slope for each category's values. The
last lets a category move the optimum of the numbers.
"""

import numpy as np

from estima._core.kernel import kernel

SMOOTH, LINEAR, SQUARES, PRODUCTS, NOISE, SHARED = range(6)
"""The first weights. Then come one closeness for each variable, then the categories' effects and
their slopes."""


class GaussianProcess:
    """Points are rows with `numbers` columns in [-1, 1], then `categories` columns of codes."""

    def __init__(self, numbers: int, categories: int) -> None:
        self.numbers, width = numbers, numbers + categories
        # Normal priors on the logarithms of the weights.
        closeness = [np.log(4 / width)] * width
        self._centre = np.array(
            [0, 0, 0, -1, -7, *closeness, *[-2] * categories, *[-2] * categories]
        )
        self._spread = np.array([3, 3, 3, 3, 4, *[1.5] * width, *[3] * (2 * categories)])
        self._logs = self._centre.copy()
        self._steps, self._signs = np.full(len(self._logs), 0.3), np.zeros(len(self._logs))

    def fit(self, points: np.ndarray, values: np.ndarray) -> float:
        """Fit standardised values, improve the weights a step, and return the log-likelihood."""
        from scipy.linalg import lapack

        self._columns, self._weights = np.ascontiguousarray(points.T), np.exp(self._logs)
        self._scratch = np.empty((4, len(points)))
        covariance = self._covariances(points)
        noise = self._weights[NOISE] + 1e-11 * covariance.diagonal().max()
        covariance.flat[:: len(points) + 1] += noise
        factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError
        self._whitening = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        whitened = self._whitening @ values
        self._variance, self._pulls = max(np.mean(whitened**2), 1e-300), whitened @ self._whitening
        self._learn_weights(points)
        return np.log(self._whitening.diagonal()).sum() - len(points) / 2 * np.log(self._variance)

    def _learn_weights(self, points: np.ndarray) -> None:
        """One step of resilient gradient ascent on the posterior; the next fit uses the result."""
        surprise = np.outer(self._pulls, self._pulls / self._variance)
        surprise -= self._whitening.T @ self._whitening
        slopes = np.zeros(len(self._logs))
        _gradient(
            points, self._columns, self.numbers, self._weights, self._scratch, surprise, slopes
        )
        slopes[NOISE] = surprise.trace()
        signs = np.sign(slopes * self._weights / 2 - (self._logs - self._centre) / self._spread**2)
        self._steps = np.clip(self._steps * np.where(signs == self._signs, 1.3, 0.5), 0.05, 0.7)
        self._logs, self._signs = np.clip(self._logs + signs * self._steps, -22, 12), signs

    def _covariances(self, points: np.ndarray) -> np.ndarray:
        table = np.empty((len(points), self._columns.shape[1]))
        _fill(points, self._columns, self.numbers, self._weights, self._scratch, table)
        return table

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation at each point."""
        table, weights = self._covariances(points), self._weights
        squares = points[:, : self.numbers] ** 2
        product = squares.mean(axis=1)
        effects, slopes = weights[SHARED + points.shape[1] :].reshape(2, -1).sum(axis=1)
        prior = 1 + weights[SMOOTH] + effects + (weights[LINEAR] + slopes) * product
        prior += weights[SQUARES] * (squares**2).mean(axis=1) + weights[PRODUCTS] * product**2
        explained = ((table @ self._whitening.T) ** 2).sum(axis=1)
        return table @ self._pulls, np.sqrt(self._variance * np.maximum(prior - explained, 1e-18))

    def couplings(self) -> np.ndarray:
        """For each category, how strongly it seems to change the effect of the numbers."""
        weights = np.exp(self._logs)
        count = (len(weights) - SHARED - self.numbers) // 3
        closeness, _, slopes = weights[SHARED + self.numbers :].reshape(3, count)
        return slopes + weights[SMOOTH] * np.minimum(closeness, 1) / 4

    def descend(self, points: np.ndarray, reach: float) -> np.ndarray:
        """Move each point's numbers downhill on the mean, by at most `reach` a step."""
        points = points.copy()
        _descend(
            points, self._columns, self.numbers, self._weights, self._scratch, self._pulls, reach
        )
        return points


@kernel(fastmath=True)
def _relate(
    point: np.ndarray, columns: np.ndarray, numbers: int, weights: np.ndarray, scratch: np.ndarray
) -> None:
    """Fill `scratch` with the parts of one point's covariances, and last with their sums."""
    near, product, squares, total = scratch[0], scratch[1], scratch[2], scratch[3]
    width, count = columns.shape
    for other in range(count):
        near[other], product[other], squares[other], total[other] = 1, 0, 0, 1
    for variable in range(numbers):
        value, column = point[variable], columns[variable]
        closeness, share = weights[SHARED + variable] / 4, value / numbers
        for other in range(count):
            near[other] += closeness * (value - column[other]) ** 2
            product[other] += share * column[other]
            squares[other] += share * value * column[other] ** 2
    for variable in range(numbers, width):
        value, column = point[variable], columns[variable]
        closeness, place = weights[SHARED + variable] / 4, SHARED + width + variable - numbers
        effect, slope = weights[place], weights[place + width - numbers]
        for other in range(count):
            same = 1.0 if column[other] == value else 0.0
            near[other] += closeness * (1 - same)
            total[other] += same * (effect + slope * product[other])
    smooth, linear, square, mixed = (
        weights[SMOOTH],
        weights[LINEAR],
        weights[SQUARES],
        weights[PRODUCTS],
    )
    for other in range(count):
        near[other] = 1 / near[other]  # a rational quadratic, which unlike exp vectorises
        total[other] += smooth * near[other] ** 2 + square * squares[other]
        total[other] += (linear + mixed * product[other]) * product[other]


@kernel
def _fill(
    points: np.ndarray,
    columns: np.ndarray,
    numbers: int,
    weights: np.ndarray,
    scratch: np.ndarray,
    table: np.ndarray,
) -> None:
    for index in range(len(points)):
        _relate(points[index], columns, numbers, weights, scratch)
        for other in range(table.shape[1]):
            table[index, other] = scratch[3, other]


@kernel(fastmath=True)
def _gradient(
    points: np.ndarray,
    columns: np.ndarray,
    numbers: int,
    weights: np.ndarray,
    scratch: np.ndarray,
    surprise: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Sum, over all pairs, the surprise times the derivative of the covariance by each weight."""
    near, product, squares = scratch[0], scratch[1], scratch[2]
    width, count = columns.shape
    for index in range(count):
        _relate(points[index], columns, numbers, weights, scratch)
        row = surprise[index]
        smooth = linear = square = mixed = 0.0
        for other in range(count):
            smooth += row[other] * near[other] ** 2
            linear += row[other] * product[other]
            square += row[other] * squares[other]
            mixed += row[other] * product[other] ** 2
            near[other] = row[other] * near[other] ** 3
        slopes[SMOOTH] += smooth
        slopes[LINEAR] += linear
        slopes[SQUARES] += square
        slopes[PRODUCTS] += mixed
        for variable in range(width):
            value, column = points[index, variable], columns[variable]
            apart = effect = slope = 0.0
            if variable < numbers:
                for other in range(count):
                    apart += near[other] * (value - column[other]) ** 2
            else:
                for other in range(count):
                    same = 1.0 if column[other] == value else 0.0
                    apart += near[other] * (1 - same)
                    effect += row[other] * same
                    slope += row[other] * same * product[other]
                slopes[SHARED + width + variable - numbers] += effect
                slopes[SHARED + 2 * (width - numbers) + variable] += slope
            slopes[SHARED + variable] -= weights[SMOOTH] * apart / 2


@kernel(fastmath=True)
def _mean(
    point: np.ndarray,
    columns: np.ndarray,
    numbers: int,
    weights: np.ndarray,
    scratch: np.ndarray,
    pulls: np.ndarray,
) -> float:
    _relate(point, columns, numbers, weights, scratch)
    mean = 0.0
    for other in range(len(pulls)):
        mean += pulls[other] * scratch[3, other]
    return mean


@kernel
def _descend(
    points: np.ndarray,
    columns: np.ndarray,
    numbers: int,
    weights: np.ndarray,
    scratch: np.ndarray,
    pulls: np.ndarray,
    reach: float,
) -> None:
    """Newton steps along each number in turn."""
    for index in range(len(points)):
        point = points[index]
        here = _mean(point, columns, numbers, weights, scratch, pulls)
        for turn in range(3 * numbers):
            variable = turn % numbers
            start = point[variable]
            point[variable] = start + 0.01
            above = _mean(point, columns, numbers, weights, scratch, pulls)
            point[variable] = start - 0.01
            below = _mean(point, columns, numbers, weights, scratch, pulls)
            step = 0.005 * (below - above) / max(above + below - 2 * here, 1e-300)
            point[variable] = min(max(start + min(max(step, -reach), reach), -1.0), 1.0)
            moved = _mean(point, columns, numbers, weights, scratch, pulls)
            if moved < here:
                here = moved
            else:
                point[variable] = start
