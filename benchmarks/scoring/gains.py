"""A run as its gains, (evaluation, value) for each improvement; and how two runs compare."""

import math

import numpy as np

LEVEL = 2e-3
"""Values are level within this share of the way from random search's early value to the best."""
MOST_FACTOR = 8
"""Factors are cut to between this and its inverse, so that no one run decides a mean."""


def gains_of(costs):
    best = np.minimum.accumulate(costs)
    return [(int(at) + 1, float(best[at])) for at in np.flatnonzero(np.diff(best, prepend=np.inf))]


def end(gains, budget=math.inf):
    """The value reached within the budget, and infinity if there was none."""
    return [math.inf, *(value for evaluation, value in gains if evaluation <= budget)][-1]


def factor(ours, theirs, budget, level):
    """How many times our evaluations the peer needs, in two runs on one instance.

    Each run is charged the evaluations that it took to reach the worse of the two ends. A run
    that ends worse by more than `level` is charged the whole budget.
    """
    our_end, their_end = end(ours), end(theirs)
    if our_end == their_end == math.inf:
        return 1.0
    bar = max(our_end, their_end) + level

    def evaluations(gains):
        return next((evaluation for evaluation, value in gains if value <= bar), budget)

    we_took = evaluations(ours) if our_end <= their_end + level else budget
    they_took = evaluations(theirs) if their_end <= our_end + level else budget
    return min(max(they_took / we_took, 1 / MOST_FACTOR), MOST_FACTOR)
