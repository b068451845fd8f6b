"""Moves the numbers of a chosen candidate down the model, and along the constraints."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
lazy from scipy import optimize

from estima._core.floats import TINY
from estima.algorithms.searches.guided.outlook import Outlook, log_improvement
from estima.algorithms.searches.guided.walls import Plane, Walls
from estima.parts.layout import Layout
from estima.parts.numbers import Numbers
from estima.spaces import Box

STEPS = 10
"""Of the local optimiser. The model is only a guess, so its exact minimum is not worth the time."""
MOST_CONSTRAINED = 120
"""Variables. A step of SLSQP takes time in proportion to their cube: seconds at a thousand."""
MARGIN, CAUTION = 1e-6, 0.5
"""A constraint is aimed at from so far inside; a modelled one from so many deviations more."""
WALL_MARGIN = MARGIN / 100
"""For a constraint that can be asked, and so is known exactly."""
LEAST_SIZE = 1e-12
"""Keeps the scale of a variable above 0 where the region leaves it no room."""

Smooth = Callable[[np.ndarray], tuple[Any, np.ndarray]]
"""Gives one or several values at the cells, and their slopes."""


def polished(
    sample: np.ndarray,
    layout: Layout,
    outlook: Outlook,
    walls: Walls | None,
    plane: Plane | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Integers are relaxed at first. Under constraints, the reals then make up for the rounding."""
    numbers, space = layout.numbers, layout.space
    assert numbers
    assert isinstance(space, Box)
    sample, columns, hope = sample.copy(), numbers.columns, rng.random()
    if not (active := space.active(sample)[columns]).any():
        return sample
    sums = [np.isin(columns, group) * active for group in space.sums]
    normals = np.vstack([np.empty((0, len(columns))), *sums, *(plane.normals if plane else ())])
    objective = outlook.objective.along(sample)
    models = [
        process.along(sample) for process in (outlook.constraints, outlook.failures) if process
    ]

    def loss(cells: np.ndarray) -> tuple[float, np.ndarray]:
        mean, deviation, slope, doubt = (part[0] for part in objective(cells))
        if walls or models or sums or not len(outlook.to_beat):  # SLSQP prefers a confidence bound
            return mean - hope * deviation, slope - hope * doubt
        merit, by_gain, by_deviation = log_improvement(outlook.to_beat.item() - mean, deviation)
        return -float(merit), by_gain * slope - by_deviation * doubt

    def limits(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = []
        for means, deviations, slopes, doubts in (model(cells) for model in models):
            parts.append((means + CAUTION * deviations + MARGIN, slopes + CAUTION * doubts))
        if walls:
            sample[columns] = cells
            amounts, slopes = walls.linearised(sample)
            kept = ~plane.which if plane and len(plane.which) == len(amounts) else slice(None)
            lengths = np.linalg.norm(slopes[kept], axis=1)
            lengths[lengths == 0] = 1
            parts.append((amounts[kept] / lengths + WALL_MARGIN, slopes[kept] / lengths[:, None]))
        return np.concatenate([part[0] for part in parts]), np.vstack([part[1] for part in parts])

    descend = functools.partial(
        _descend, loss, limits if walls or models else None, normals, numbers
    )
    whole = numbers.space.whole
    cells = descend(sample[columns], active)
    if (walls or outlook.constraints) and (active & whole).any() and (active & ~whole).any():
        gaps = (numbers.snapped(cells, 1) - numbers.snapped(cells, -1)) / 2
        cells = descend(
            numbers.snapped(cells + gaps * rng.uniform(-0.5, 0.5, len(cells))), active & ~whole
        )
    sample[columns] = numbers.snapped(cells)
    return layout.settled(walls.projected(sample, rng) if walls else sample)


def _descend(
    loss: Smooth,
    limits: Smooth | None,
    normals: np.ndarray,
    numbers: Numbers,
    start: np.ndarray,
    free: np.ndarray,
) -> np.ndarray:
    """Within the region, in coordinates in which that is about as wide as the unit ball.

    No step has a part along the `normals`.
    """
    sizes = (numbers.high - numbers.low)[free] / 2 + LEAST_SIZE

    def cells(steps: np.ndarray) -> np.ndarray:
        moved = start.copy()
        moved[free] += sizes * np.nan_to_num(steps)
        return moved

    def scaled(function: Smooth) -> Smooth:
        @functools.lru_cache(maxsize=1)
        def at(steps: bytes) -> tuple[Any, np.ndarray]:
            values, slopes = function(cells(np.frombuffer(steps)))
            return values, slopes[..., free] * sizes

        return lambda steps: at(steps.tobytes())

    low, high = np.minimum(numbers.low - start, 0), np.maximum(numbers.high - start, 0)
    method: dict[str, Any] = {"method": "L-BFGS-B", "options": {"maxfun": STEPS}}
    rules = []
    if limits:
        held = scaled(limits)
        rules.append({"type": "ineq", "fun": lambda u: -held(u)[0], "jac": lambda u: -held(u)[1]})
    if len(normals := normals[normals[:, free].any(axis=1)][:, free] * sizes):
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + TINY
        rules.append({"type": "eq", "fun": lambda u: normals @ u, "jac": lambda u: normals})
    if rules and len(sizes) > MOST_CONSTRAINED:
        return start
    if rules:
        method = {"method": "SLSQP", "constraints": rules, "options": {"maxiter": STEPS}}
    bounds = optimize.Bounds(low[free] / sizes, high[free] / sizes)
    return cells(optimize.minimize(scaled(loss), 0 * sizes, jac=True, bounds=bounds, **method).x)
