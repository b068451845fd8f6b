"""Hartmann's function, design, calibration and control. Each task is a function of a seed."""

import numpy as np
from numba import njit
from scipy.interpolate import BSpline
from scipy.spatial.distance import cdist, pdist

from benchmarks.scoring.tasks import (
    NUMERIC_BUDGETS,
    TUNING_BUDGETS,
    NumericTask,
    integer,
    real,
    reals,
)


def hartmann6(seed, width=6):
    # Hartmann's function (Dixon and Szegő 1978), minimum -3.32237; the seed picks and flips axes.
    rng = np.random.default_rng(seed)
    axes, flipped = rng.permutation(width)[:6], rng.random(6) < 0.5
    sharpness = np.array([[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14],
                          [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]])  # fmt: skip
    centres = 1e-4 * np.array([
        [1312, 1696, 5569, 124, 8283, 5886], [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650], [4047, 8828, 8732, 5743, 1091, 381]])  # fmt: skip

    def cost(x):
        gaps = np.abs(flipped - x[axes]) - centres
        return -float(np.exp(-(sharpness * gaps**2).sum(axis=1)) @ [1, 1.2, 3, 3.2])

    return NumericTask("hartmann6", reals(width, 0, 1), cost, TUNING_BUDGETS)


def hartmann6_in_40(seed):
    # The same among 34 variables that do nothing, as in tests of high-dimensional Bayesian search.
    return hartmann6(seed, 40)._replace(name="hartmann6_in_40")


# Design with constraints, each scaled by its limit. Only the portfolio depends on the seed.


def pressure_vessel(seed):
    # Sandgren 1990: plates in sixteenths of an inch. Minimum 6059.714.
    def cost(x):
        shell, head, radius, length = x[0] / 16, x[1] / 16, x[2], x[3]
        welds = shell**2 * (3.1661 * length + 19.84 * radius)
        return 0.6224 * shell * radius * length + 1.7781 * head * radius**2 + welds

    def constraints(x):
        volume = np.pi * x[2] ** 2 * (x[3] + 4 / 3 * x[2])
        return np.array(
            [*(np.array([0.0193, 0.00954]) * x[2] - x[:2] / 16), 1 - volume / 1_296_000]
        )

    variables = [integer("shell", 1, 99), integer("head", 1, 99), *reals("radius length", 10, 200)]
    return NumericTask("pressure_vessel", variables, cost, constraints=constraints)


def welded_beam(seed):
    # Ragsdell and Phillips 1976, in the form of Coello 2000. Minimum 1.724852.
    def cost(x):
        return 1.10471 * x[0] ** 2 * x[1] + 0.04811 * x[2] * x[3] * (14 + x[1])

    def constraints(x):
        weld, length, height, width = x.tolist()
        area, middle = 2**0.5 * weld * length, (weld + height) ** 2 / 4
        radius, direct = (length**2 / 4 + middle) ** 0.5, 6_000 / area
        twist = 6_000 * (14 + length / 2) * radius / (2 * area * (length**2 / 12 + middle))
        shear = (direct**2 + direct * twist * length / radius + twist**2) ** 0.5
        buckling = 4.013 * 30e6 * height * width**3 / 6 / 196 * (1 - height / 28 * 0.625**0.5)
        bending, sag = 504_000 / (width * height**2), 2.1952 / (width * height**3)
        used = [shear / 13_600, bending / 30_000, sag / 0.25, weld / width, 6_000 / buckling]
        return np.array([*used, 0.125 / weld]) - 1

    variables = [real("weld", 0.1, 2), *reals("length height", 0.1, 10), real("width", 0.1, 2)]
    return NumericTask("welded_beam", variables, cost, constraints=constraints)


def portfolio(seed):
    # Markowitz 1952 on a random factor model: per cent of risk, for weights that sum to 1 ± 1e-4.
    rng = np.random.default_rng(seed)
    loads, own = rng.normal([0.12, 0, 0], 0.07, (10, 3)), rng.uniform(0.05, 0.3, 10)
    covariance = loads @ loads.T + np.diag(own**2)
    returns = 0.02 + 0.3 * np.sqrt(covariance.diagonal()) + rng.normal(0, 0.015, 10)
    wanted = np.quantile(returns, 0.6)

    def cost(x):
        return 100 * float(x @ covariance @ x) ** 0.5

    def constraints(x):
        return np.array([x.sum() - 1 - 1e-4, 1 - x.sum() - 1e-4, 1 - x @ returns / wanted])

    return NumericTask("portfolio", reals(10, 0, 1), cost, constraints=constraints)


# Calibration and control.


@njit
def _populations(x):
    """Logarithms of prey and predators at 30 times, by the leapfrog method."""
    path, prey, hunters = np.empty((30, 2)), np.log(x[4]), np.log(x[5])
    for step in range(600):
        prey = min(prey + 0.0125 * (x[0] - x[1] * np.exp(hunters)), 20.0)
        hunters = min(hunters + 0.025 * (x[3] * np.exp(prey) - x[2]), 20.0)
        prey = min(prey + 0.0125 * (x[0] - x[1] * np.exp(hunters)), 20.0)
        path[step // 20] = max(prey, -20.0), max(hunters, -20.0)
    return path


def ode_fit(seed):
    # Lotka-Volterra rates near the lynx and hare fit, from data with 10% errors. Minimum near 0.01.
    rng = np.random.default_rng(seed)
    truth = np.array([0.55, 0.028, 0.8, 0.024, 33, 6]) * np.exp(rng.normal(0, 0.25, 6))
    data = _populations(truth) + rng.normal(0, 0.1, (30, 2))
    variables = [
        *reals("birth eaten death fed", 1e-3, 10, True),
        *reals("prey hunters", 1, 100, True),
    ]
    return NumericTask(
        "ode_fit", variables, lambda x: float(np.mean((_populations(x) - data) ** 2))
    )


def lennard_jones(seed):
    # Seven atoms (Hoare and Pal 1971); the seed does nothing. Minimum -16.505384.
    def cost(x):
        attraction = np.maximum(pdist(x.reshape(7, 3), "sqeuclidean"), 1e-4) ** -3
        return 4 * float(attraction @ (attraction - 1))

    return NumericTask("lennard_jones", reals(21, -2, 2), cost)


def fm_sound(seed):
    # Three nested oscillators, problem 1 of CEC 2011; the seed does nothing. Minimum 0.
    times = np.arange(101) * 2 * np.pi / 100

    def wave(x):
        return x[0] * np.sin(
            x[1] * times + x[2] * np.sin(x[3] * times + x[4] * np.sin(x[5] * times))
        )

    target = wave([1, 5, -1.5, 4.8, 2, 4.9])
    return NumericTask(
        "fm_sound", reals(6, -6.4, 6.35), lambda x: float(((wave(x) - target) ** 2).sum())
    )


def rover(seed):
    # After Wang et al. 2018: a spline of 30 points pays for length, square obstacles and its ends.
    obstacles = np.random.default_rng(seed).uniform(0.05, 0.95, (100, 2))
    knots = np.r_[0, 0, 0, np.linspace(0, 1, 28), 1, 1, 1]
    basis = BSpline.design_matrix(np.linspace(0, 1, 500), knots, 3).toarray()
    cells = np.stack(np.meshgrid(*[np.linspace(0, 1, 201)] * 2, indexing="ij"), -1).reshape(-1, 2)
    ground = 0.05 + 20.0 * (cdist(cells, obstacles, "chebyshev").min(1) < 0.025).reshape(201, 201)

    def cost(x):
        path = basis @ x.reshape(30, 2)
        rates = ground[tuple(np.rint(200 * path).astype(int).T)]
        travel = np.hypot(*np.diff(path, axis=0).T) @ (rates[1:] + rates[:-1]) / 2
        return float(travel + 10 * (np.abs(path[0] - 0.05).sum() + np.abs(path[-1] - 0.95).sum()))

    return NumericTask("rover", reals(60, 0, 1), cost)


def noisy_hartmann6(seed):
    # Hartmann's function with normal errors of deviation 0.2.
    noisy = {"budgets": NUMERIC_BUDGETS, "noise": lambda value, rng: value + rng.normal(0, 0.2)}
    return hartmann6(seed)._replace(name="noisy_hartmann6", **noisy)


TASKS = {
    make.__name__: make
    for make in (
        hartmann6,
        hartmann6_in_40,
        pressure_vessel,
        welded_beam,
        portfolio,
        ode_fit,
        lennard_jones,
        fm_sound,
        rover,
        noisy_hartmann6,
    )
}
