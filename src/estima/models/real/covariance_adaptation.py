"""The normal distribution of CMA-ES.

Constants follow Hansen's tutorial (arXiv:1604.00772). The rate of the step-size path, and the test
that stalls the other path, follow his pycma.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima._core.floats import TINY
from estima._core.kernel import kernel
from estima._core.random import Seed
from estima._core.sorting import stable_order
from estima._core.triangular import cholesky, colour, whiten
from estima.models.real.normal import Normal

MOST_CORRELATED = 200
"""With more variables, only their variances are adapted, at linear cost."""
LEAST_DEVIATION = 1e-15
COST_RESOLUTION = 1e-13
"""Costs that differ by less than this share of their size count as equal."""
FLAT_GENERATIONS = 10
"""So many generations in a row with equal costs end a run."""
STAGNATION_BASE, STAGNATION_PACE, STAGNATION_CHECK = 120, 30, 20
"""Stagnation (appendix B.3) is judged over 120 + 30·n/λ generations or more, at every twentieth."""
STAGNATION_SPAN, STAGNATION_PARTS = 5, 3
"""That span is at least the last fifth of the run, and its first and last thirds are compared."""
FACTOR_LAG = 0.5
"""The factor is renewed once the rates, times the width, have summed to this."""
LEAST_VARIANCE, MOST_VARIANCE = 1e-200, 1e6
"""Beyond these, the distribution has collapsed or has left the cube."""
NEAR_ZERO = 1e-3
"""A smaller mean needs no finer steps than this one."""
MOST_PENALTY, PENALTY_SCALE = 0.5, 2.5
"""A deviation outside the cube costs `PENALTY_SCALE / n²` of all ranks, but at most this share."""
REACH_GROWTH = 1.4
"""With k variables outside, the mean may be √(1 + this · ln k) deviations out."""
RIDGE = 1e-12
"""Keeps a given covariance positive definite through rounding."""


def default_population(width: int) -> int:
    return 4 + int(3 * math.log(width))


@functools.lru_cache(maxsize=64)
def _constants(width: int, count: int) -> tuple[np.ndarray, tuple[float, ...]]:
    """The weight of each rank, negative for the worse half, and the learning rates.

    `mass` is the effective number of selected samples. `one` and `many` are the rates of the
    updates of rank one and of rank μ.
    """
    weights = np.log((count + 1) / 2 / np.arange(1, count + 1))
    good, bad = weights[weights > 0], weights[weights < 0]
    mass, bad_mass = (part.sum() ** 2 / (part**2).sum() for part in (good, bad))
    haste = (width + 2) / 3 if width > MOST_CORRELATED else 1
    one = haste * 2 / ((width + 1.3) ** 2 + mass)
    many = min(0.999 - one, haste * 2 * (mass - 1.75 + 1 / mass) / ((width + 2) ** 2 + mass))
    safe = min(1 + one / many, 1 + 2 * bad_mass / (mass + 2), (1 - one - many) / (width * many))
    weights *= np.where(weights > 0, 1 / good.sum(), -safe / bad.sum())
    step_path = (mass + 2) / (width + mass + 3)
    shape_path = (4 + mass / width) / (width + 4 + 2 * mass / width)
    damping = 1 + step_path + 2 * max(0, math.sqrt((mass - 1) / (width + 1)) - 1)
    rates = (mass, step_path, shape_path, damping, one, many, weights.sum())
    return weights, tuple(map(float, rates))  # Numba takes a plain tuple faster than a named one


class CovarianceAdaptation(Normal):
    """A normal distribution over the unit cube that follows the best of its own samples.

    `step_size` is the first standard deviation, of all variables or of each. `mean` may be
    assigned to between generations. `converged` says that a restart is due.
    """

    def __init__(self, mean: ArrayLike, step_size: ArrayLike, population: int | None = None):
        width = np.size(mean)
        deviations = np.broadcast_to(step_size, width).clip(min=LEAST_DEVIATION)
        full = width <= MOST_CORRELATED
        super().__init__(mean, np.diag(deviations) if full else deviations)
        self.population = population or default_population(width)
        self.generation, self.converged = 0, False
        self._shape = (self.factor**2).reshape(width, -1)
        self._paths, self._spread = np.zeros((4, width)), np.array(deviations, float)
        self._varied = 0
        self._bests: list[float] = []
        self._medians: list[float] = []

    def reshape(self, covariance: np.ndarray) -> None:
        """Go on with this covariance, as far as the form of the model can hold it."""
        variances = covariance.diagonal() * (1 + RIDGE) + LEAST_DEVIATION**2
        self._spread = np.sqrt(variances)
        if self.factor.ndim == 1:
            self._shape, self.factor = variances[:, None], self._spread.copy()
        else:
            self._shape = np.tril(covariance, -1) + np.diag(variances)
            cholesky(self._shape, self.factor)

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        self.sampler(samples := np.empty((count, len(self.mean))), np.random.default_rng(rng))()
        return samples

    def update(self, samples: np.ndarray, costs: np.ndarray) -> None:
        """Learn from samples as drawn, and the costs of their nearest points in the cube."""
        samples, costs = np.ascontiguousarray(samples, float), np.asarray(costs, float)
        if samples.shape != (*costs.shape, len(self.mean)) or costs.ndim != 1:
            raise SettingError(
                f"update takes rows of {len(self.mean)} numbers and one cost for each, "
                f"not the shapes {samples.shape} and {costs.shape}"
            )
        if len(samples) > 1:
            self.mean = np.array(self.mean, float)
            self.updater(samples, np.where(np.isnan(costs), np.inf, costs))()

    def sampler(self, samples: np.ndarray, rng: np.random.Generator) -> Callable[[], None]:
        """Each call of it draws these samples anew. It holds until `mean` is assigned to."""
        factor, mean = self.factor.reshape(len(self.mean), -1), np.asarray(self.mean, float)

        def draw() -> None:
            rng.standard_normal(out=samples)
            colour(factor, mean, samples)

        return draw

    def updater(self, samples: np.ndarray, costs: np.ndarray) -> Callable[[], None]:
        """Likewise for `update`. Preparing for a small generation takes as long as its work."""
        count, width = samples.shape
        orders, keys = np.empty((2, count), np.int64), np.empty(count)
        state = self.mean, self.factor.reshape(width, -1), self._shape, self._paths, self._spread
        scratch = np.empty((2, count + 1, width))
        arguments = samples, costs, orders, keys, *_constants(width, count), *state, scratch

        def learn() -> None:
            self.generation += 1
            healthy, best, median, worst = _update(self.generation, *arguments)
            self.converged |= not healthy
            self._watch(float(best), float(median), float(worst))

        return learn

    def _watch(self, best: float, median: float, worst: float) -> None:
        """Notice when the costs have become flat, or have long stopped falling."""
        bests, medians = self._bests, self._medians
        bests.append(best)
        medians.append(median)
        if worst - best > COST_RESOLUTION * abs(best) and (best < median or worst < math.inf):
            self._varied = len(bests)
        self.converged |= len(bests) - self._varied >= FLAT_GENERATIONS
        if len(bests) % STAGNATION_CHECK:
            return
        least = STAGNATION_BASE + STAGNATION_PACE * len(self.mean) // self.population
        if len(bests) >= (span := max(least, len(bests) // STAGNATION_SPAN)):
            part = span // STAGNATION_PARTS
            self.converged |= all(
                sorted(past[-part:])[part // 2] >= sorted(past[-span:][:part])[part // 2]
                for past in (bests, medians)
            )


@kernel(steps=lambda _, samples, *__: 3 * samples.size * samples.shape[1])
def _update(
    generation: int,
    samples: np.ndarray,
    costs: np.ndarray,
    orders: np.ndarray,
    keys: np.ndarray,
    weights: np.ndarray,
    rates: tuple[float, ...],
    mean: np.ndarray,
    factor: np.ndarray,
    shape: np.ndarray,
    paths: np.ndarray,
    spread: np.ndarray,
    scratch: np.ndarray,
) -> tuple[bool, float, float, float]:
    """Returns whether the search can go on, and the best, the median and the worst cost."""
    order, spare = orders[0], orders[1]
    stable_order(costs, order, spare)
    best, median, worst = costs[order[0]], costs[order[len(order) // 2]], costs[order[-1]]
    if _penalise(samples, costs, order, spread, keys):
        stable_order(keys, order, spare)
    healthy = _adapt(
        samples, order, weights, rates, generation, mean, factor, shape, paths, spread, scratch
    )
    return healthy, best, median, worst


@kernel
def _penalise(
    samples: np.ndarray, costs: np.ndarray, order: np.ndarray, spread: np.ndarray, keys: np.ndarray
) -> bool:
    """Add to each rank a penalty for lying outside the cube, where the costs say nothing.

    It is mild, so the mean can rest just outside and most samples fall exactly on the bound.
    """
    count, width = samples.shape
    rank, outside, strength = 0, False, min(MOST_PENALTY, PENALTY_SCALE / width**2)
    for place in range(count):
        index, penalty = order[place], 0.0
        if costs[index] > costs[order[rank]]:
            rank = place
        for column in range(width):
            excess = abs(samples[index, column] - 0.5) - 0.5
            if excess > 0:
                penalty += (excess / spread[column]) ** 2
                outside = True
        keys[index] = rank / count + strength * penalty
    return outside


@kernel
def _adapt(
    samples: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    rates: tuple[float, ...],
    generation: int,
    mean: np.ndarray,
    factor: np.ndarray,
    shape: np.ndarray,
    paths: np.ndarray,
    spread: np.ndarray,
    scratch: np.ndarray,
) -> bool:
    """One generation. `shape` is the covariance, and `factor` its Cholesky factor.

    Each is a lower triangle, or one column for a diagonal. Returns whether the search can go on.
    """
    mass, step_rate, shape_rate, damping, one, many, total_weight = rates
    count, width = samples.shape
    full = factor.shape[1] == width
    step_path, shape_path, shift, white = paths[0], paths[1], paths[2], paths[3]
    stride = math.sqrt(step_rate * (2 - step_rate) * mass)
    steps, weighted = scratch[0], scratch[1]
    for i in range(width):
        step_path[i] *= 1 - step_rate
        shift[i] = 0.0
    for rank in range(count):
        step, weight, square = steps[rank], weights[rank], TINY
        for i in range(width):
            step[i] = white[i] = samples[order[rank], i] - mean[i]
        whiten(factor, white)
        for i in range(width):
            square += white[i] * white[i]
        if not square < math.inf:
            return False
        # A point that was not drawn from here may be any distance away.
        cut = min(1.0, (math.sqrt(width) + 2) / math.sqrt(square))
        share = many * weight * (cut * cut if weight > 0 else width / square)
        pull = max(weight, 0.0) * cut
        for i in range(width):
            weighted[rank, i] = share * step[i]
            shift[i] += pull * step[i]
            step_path[i] += stride * pull * white[i]
    outside = 0
    for i in range(width):
        mean[i] += shift[i]
        outside += abs(mean[i] - 0.5) > 0.5
    # Outside the cube the costs are flat. The mean stays so near that now and then a sample
    # shows whether the inside has become better, but not so near that most samples do.
    reach = math.sqrt(1 + REACH_GROWTH * math.log(max(outside, 1)))
    for i in range(width):
        mean[i] = min(max(mean[i], -reach * spread[i]), 1 + reach * spread[i])
    square = 0.0
    for i in range(width):
        square += step_path[i] * step_path[i]
    expected = math.sqrt(width) * (1 - 1 / (4 * width) + 1 / (21 * width * width))
    growth = math.exp(min(1.0, step_rate / damping * (math.sqrt(square) / expected - 1)))
    warmed = 1 - math.exp(2 * generation * math.log(1 - step_rate))
    steady = square / warmed < (2 + 4 / (width + 1)) * width
    gain = shape_rate * (2 - shape_rate)
    kept = 1 - one - many * total_weight + (0.0 if steady else one * gain)
    for i in range(width):
        path = (1 - shape_rate) * shape_path[i] + steady * math.sqrt(gain * mass) * shift[i]
        steps[count, i], weighted[count, i], shape_path[i] = path, one * path, path * growth
    moving = False
    for i in range(width):
        first, length = (0, i + 1) if full else (i, 1)
        row = shape[i]
        for j in range(length):
            row[j] *= kept * growth * growth
        for rank in range(count + 1):
            share, step = weighted[rank, i] * growth * growth, steps[rank, first:]
            for j in range(length):
                row[j] += share * step[j]
        if not LEAST_VARIANCE < row[length - 1] < MOST_VARIANCE:
            return False
        spread[i] = math.sqrt(row[length - 1])
        moving |= spread[i] > LEAST_DEVIATION * max(abs(mean[i]), NEAR_ZERO)
        if not full:
            factor[i, 0] = spread[i]
        for j in range(length if full else 0):
            factor[i, j] *= growth
    # The factor costs width³, and may lag while the shape has changed by little.
    if full and generation % (1 + int(FACTOR_LAG / (width * (one + many)))) == 0:
        moving &= cholesky(shape, factor)
    return moving
