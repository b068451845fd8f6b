"""The Gaussian process for a space: what it believes before any trial."""

import math

import numpy as np

from estima.parts.layout import Layout
from estima.surrogates.gaussian_process import Belief, Prior, Process

# The prior, each for a wholly discrete space and for a wholly numeric one.
DISTANCE = 1.5, 7.5
"""Between uniform samples, squared, in length scales."""
NOISE, LINEAR, QUADRATIC = (-4, -10), (0, -12), (-3, -12)
"""Logarithms of their variances, beside Matérn's of 1."""
RELEVANCE = 0.5, 2
"""How far the logarithms of single variables' weights spread."""
STRIDE = 0.3, 1.0
"""The longest step of a hyperparameter's logarithm in one fit."""
WIDTH, NOISE_WIDTH = 2, 3.5
"""Of the prior on each logarithm. It is wider for the noise, of which least is known."""
FEW_VARIABLES = 12
"""The relevances of discrete variables spread by this over their number, within `RELEVANCE`."""
KNOWN_NOISE = Belief(-1, 2)
"""Once repeated points have shown that there is some."""
LEAST_SPREAD = 1e-3
"""Keeps a view's weight finite where uniform samples hardly differ in it."""


def objective_process(layout: Layout, noisy: bool) -> Process:
    prior = prior_for(layout)
    return Process(layout.views, prior._replace(noise=KNOWN_NOISE) if noisy else prior)


def prior_for(layout: Layout) -> Prior:
    """Numbers are taken to vary smoothly over short distances, and choices to add up roughly."""

    def blend(discrete: float, numeric: float) -> float:
        return discrete + layout.numeric_share * (numeric - discrete)

    # Whole numbers, like choices, usually change a value in jumps.
    smooth = np.count_nonzero(~layout.numbers.space.whole) if layout.numbers else 0
    distance = blend(*DISTANCE)
    views, relevances, remaining = [], [], iter(layout.spreads)
    for part in layout.parts:
        share = len(part.columns) / layout.variables / len(part.views)
        for _ in part.views:
            views.append(
                Belief(math.log(distance * share / max(next(remaining), LEAST_SPREAD)), WIDTH)
            )
            # Among many discrete variables, few trials cannot tell which matter more.
            relevances.append(
                RELEVANCE[1]
                if part is layout.numbers
                else np.clip(FEW_VARIABLES / layout.variables, *RELEVANCE)
            )
    return Prior(
        noise=Belief(np.interp(smooth / layout.variables, (0, 1), NOISE), NOISE_WIDTH),
        linear=Belief(blend(*LINEAR), WIDTH),
        quadratic=Belief(blend(*QUADRATIC), WIDTH),
        views=views,
        relevances=relevances,
        stride=blend(*STRIDE),
    )
