"""Settle a suspected interaction by experiment: change either variable, then both."""

import math

import numpy as np
lazy from scipy import stats

from estima.explain.effects import Effects, cliques
from estima.explain.experiments import Experiments
from estima.explain.regression import FALSE_ALARM

SQUARES = 4
"""For one pair. A square is four evaluations: neither variable changed, either, and both."""
REPEATS = 8
"""Evaluations of one point, to measure the noise."""
ROUNDING = 1e-6
"""A smaller interaction, as a share of the values, could come from single precision."""
LEAST_VARIANCE = 1e-12
"""Marks a variable of a confirmed pair as one that matters, where no fit gave it a size."""


def confirm(
    effects: Effects,
    suspects: list[tuple[int, int]],
    rows: np.ndarray,
    experiments: Experiments,
) -> Effects:
    """Test the found pairs, then the suspects, as far as the budget goes."""
    evaluate, budget = experiments.draw, experiments.budget - experiments.nfev
    rng = np.random.default_rng(0)
    strengths = {(a, b): strength for a, b, strength in effects.pairs}
    tested = [*strengths, *suspects][: max(budget - REPEATS, 0) // (4 * SQUARES)]
    if not tested:
        return effects
    repeats = np.array([evaluate(rows[0]) for _ in range(REPEATS)])
    noise = np.std(repeats - repeats[0], ddof=1) if np.isfinite(repeats).all() else math.inf
    threshold = stats.f.isf(FALSE_ALARM / len(tested), SQUARES, REPEATS - 1) * 4 * noise**2
    variances = np.array(effects.variances)
    for pair in tested:
        values = np.array([[*map(evaluate, _square(rows, pair, rng))] for _ in range(SQUARES)])
        values = values[np.isfinite(values).all(axis=1)]
        if len(values):
            square = np.mean((values @ [1, -1, -1, 1]) ** 2)
            if square > threshold + (ROUNDING * np.abs(values).max()) ** 2:
                strengths.setdefault(pair, math.sqrt(square) / 4)
                variances[[*pair]] = np.maximum(variances[[*pair]], LEAST_VARIANCE)
            elif noise == 0:  # under noise, so few squares cannot refute what many rows showed
                strengths.pop(pair, None)
    pairs = [(a, b, strength) for (a, b), strength in strengths.items()]
    return effects._replace(variances=variances.tolist(), pairs=pairs, groups=cliques(pairs))


def _square(rows: np.ndarray, pair: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    square = np.tile(rows[rng.integers(len(rows))], (4, 1))
    for column, changed in zip(pair, ([1, 3], [2, 3]), strict=True):
        others = np.setdiff1d(rows[:, column], square[0, column])
        distances = np.abs(others / 2 - square[0, column] / 2)
        square[changed, column] = rng.choice(others[distances >= distances.max() / 4])
    return square
