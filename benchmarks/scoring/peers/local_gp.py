"""A peer on choices: a Gaussian process on Hamming distance picks among mutants of the best row.

In the manner of Casmopolitan, with one length scale and a fixed radius.
"""

# ruff: noqa: NPY002 (the recorded runs drew from the generator that Numba keeps)

import itertools
import math
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg import cho_solve, cholesky, solve_triangular

from benchmarks.scoring.meters import Spent
from benchmarks.scoring.peers.discrete import choices, moved, sample

FIRST = 5
"""Rows before the first fit."""
WINDOW = 200
"""Rows in a fit: the best third of this many, and the latest."""
LENGTH_SCALES, NOISES = (0.1, 0.3, 1, 4), (1e-4, 0.02)
FIRST_SCALE, STEPS_PER_CHOICE = 1, 15
"""The length scale and the noise are chosen again, by likelihood, after so many steps."""
RADIUS, MUTANTS, BLIND_MUTANTS = 8, 150, 200
EVALUATIONS_PER_EXTRA_TRIAL = 100
"""Later in a run, one fit serves several trials."""


class Fit(NamedTuple):
    misfit: float  # minus the log-likelihood
    kernel: np.ndarray  # the correlation at each distance
    factor: np.ndarray
    pulls: np.ndarray
    variance: float


def local_gp(meter, rng):
    task, generator = meter.task, np.random.default_rng(rng.randrange(2**31))
    n = task.sizes[0]
    row, cost = _feasible_start(meter, rng)
    rows, costs = row[None].astype(np.uint8), np.array([cost])
    seen = {rows[0].tobytes()}
    options = [(_kernel(n, scale), noise) for scale in LENGTH_SCALES for noise in NOISES]
    chosen = _kernel(n, FIRST_SCALE), NOISES[0]
    for step in itertools.count():
        leader = rows[len(costs) - 1 - costs[::-1].argmin()]  # the latest among equals
        if len(costs) < FIRST or np.ptp(costs) == 0:
            trials = [moved(task, leader, rng, n // 2) for _ in range(BLIND_MUTANTS)]
        else:
            values, distances = (costs - costs.mean()) / costs.std(), _hamming(rows, rows)
            if step % STEPS_PER_CHOICE == FIRST:
                misfits = [_fit(distances, values, *option).misfit for option in options]
                chosen = options[np.argmin(misfits)]
            fit = _fit(distances, values, *chosen)
            means = _single_changes(leader, rows, fit.pulls, fit.kernel, choices(task))
            means += 1e-9 * generator.random(means.shape)  # breaks ties
            trials = _ranked(_mutants(leader, means, rng.randrange(2**31)), rows, fit)
        taken = 0
        for trial in trials:
            if (key := trial.tobytes()) in seen or (task.constraint and task.constraint(trial) > 0):
                continue
            seen.add(key)
            rows, costs = np.vstack([rows, trial]), np.append(costs, meter(trial.astype(np.int64)))
            taken += 1
            if taken > len(meter.costs) // EVALUATIONS_PER_EXTRA_TRIAL:
                break
        meter.calls += not taken
        if meter.is_stuck:
            raise Spent
        kept = _window(costs)
        rows, costs = rows[kept], costs[kept]


def _feasible_start(meter, rng):
    cost = meter(row := sample(meter.task, rng))
    while cost >= meter.INFEASIBLE:
        if (new := meter(trial := moved(meter.task, row, rng))) <= cost:
            row, cost = trial, new
    return row, cost


def _kernel(n, scale):
    decay = np.exp(-np.arange(n + 2) / (n * scale))
    return (decay - decay[-1]) / (1 - decay[-1])


def _fit(distances, values, kernel, noise):
    covariance = 1 + kernel[distances] + noise * np.eye(len(values))
    factor = cholesky(covariance, lower=True, check_finite=False)
    pulls = cho_solve((factor, True), values, check_finite=False)
    variance = values @ pulls / len(values) + 1e-12
    misfit = len(values) / 2 * math.log(variance) + np.log(factor.diagonal()).sum()
    return Fit(misfit, kernel, factor, pulls, variance)


def _ranked(trials, rows, fit):
    """By the posterior mean less one deviation."""
    cross = 1 + fit.kernel[_hamming(trials, rows)]
    known = solve_triangular(fit.factor, cross.T, lower=True, check_finite=False)
    doubt = np.sqrt(fit.variance * (2 - (known**2).sum(axis=0)).clip(0))
    return trials[(cross @ fit.pulls - doubt).argsort()]


def _window(costs):
    priority = np.arange(len(costs))
    priority[costs.argsort(kind="stable")[: WINDOW // 3]] = len(costs)
    return np.sort(priority.argsort(kind="stable")[-WINDOW:])


@njit
def _hamming(rows, others):
    distances = np.zeros((len(rows), len(others)), np.int64)
    for row in range(len(rows)):
        for other in range(len(others)):
            count = 0
            for variable in range(rows.shape[1]):
                count += rows[row, variable] != others[other, variable]
            distances[row, other] = count
    return distances


@njit
def _single_changes(row, rows, pulls, kernel, count):
    """The posterior mean after each single change of `row`, in O(rows × variables)."""
    means, common = np.zeros((len(row), count)), np.zeros(len(row))
    for index, other in enumerate(rows):
        pull, distance = pulls[index], (other != row).sum()
        for variable in range(len(row)):
            if other[variable] == row[variable]:
                common[variable] += pull * kernel[distance + 1]
            else:
                common[variable] += pull * kernel[distance]
                means[variable, other[variable]] += pull * (kernel[distance - 1] - kernel[distance])
    for variable in range(len(row)):
        means[variable] += common[variable]
        means[variable, row[variable]] = np.inf
    return means


@njit
def _mutants(row, means, seed):
    """Up to `RADIUS` changes each, drawn by tournaments of random size on their predicted means."""
    np.random.seed(seed)
    n, count = means.shape
    ranked = means.ravel().argsort()[: n * (count - 1)]
    mutants = np.empty((MUTANTS, n), row.dtype)
    for mutant in mutants:
        mutant[:] = row
        greed = len(ranked) ** np.random.random()
        for _ in range(int((RADIUS + 1) ** np.random.random())):
            change = ranked[int(len(ranked) * (1 - np.random.random() ** (1 / greed)))]
            mutant[change // count] = change % count
    return mutants
