"""Covariance adaptation, in which a surrogate saves evaluations while it ranks well."""

import math

import numpy as np

from estima._core.floats import LARGEST_COST
from estima.algorithms.portfolio import evaluations_left
from estima.algorithms.searches.guided.search import Guiding
from estima.algorithms.searches.real.explorer import (
    FIRST_STEP,
    HOPELESS,
    ON_A_BOUND,
    RESOLUTION,
    Explorer,
)
from estima.algorithms.textbook.cmaes import largest_population
from estima.models.real.covariance_adaptation import CovarianceAdaptation, default_population
from estima.surrogates.quadratic import FEWEST_CHECKED, MOST_VARIABLES, Quadratic
from estima.sweeps.lockstep import Routine

TRUSTED = 0.85
"""The rank correlation from which the surrogate stands in for the objective."""
LONGEST_REST = 8
"""The most generations for which a surrogate that keeps failing is not fitted."""


AMPLE = 300
"""With so many evaluations for each number, the first run is wide already."""
LOCAL_SHARE = 0.15
"""The evaluations for small runs near the best point, as a share of those for wide runs."""
WIDE = 3
"""How many times the usual population a wide run has."""
EVALUATIONS_A_NUMBER, PATIENT_GENERATIONS = 30, 30
"""What must be left of the budget for it to begin, and its patience."""
LOCAL_DECADES = 0.5, 2
"""A small run starts with a step that is shorter by a power of ten in this range."""
FAILURES_A_REST = 3
"""The surrogate rests one more generation for every so many in a row in which it saved nothing."""
JUDGED_GENERATIONS = 10
"""A run ends once its costs have hardly varied over so many generations."""
FIRST_PART = 20
"""A twentieth of a generation is evaluated before the surrogate is first checked."""
CHECKED_A_MEASURED, MOST_CHECKED_SHARE = 1.2, 0.75
"""The ranks are checked on the latest points: a few more than this generation has measured, up to
this share of its size.
"""


class Adapting(Explorer):
    """Wide runs with a growing population, and small ones near the best point between them."""

    integers, least_evaluations = True, EVALUATIONS_A_NUMBER

    def __init__(self, guiding: Guiding) -> None:
        super().__init__(guiding)
        self.patience = PATIENT_GENERATIONS * default_population(self.width)

    def plan(self) -> Routine[None]:
        small = self.population
        ample = evaluations_left(self.context) > AMPLE * self.width
        population, start = small * (WIDE if ample or self.context.noisy else 1), self.point
        while True:
            before = self.spent
            yield from adapt(self, CovarianceAdaptation(start, FIRST_STEP, population))
            until = self.spent + LOCAL_SHARE * (self.spent - before)
            while self.spent < until:
                self.rebase()
                steps = np.maximum(
                    FIRST_STEP * 10 ** -self.rng.uniform(*LOCAL_DECADES), self.steps() / 2
                )
                yield from adapt(self, CovarianceAdaptation(self.point, steps, small))
            self.rebase()
            most = max(small, largest_population(small, self.width))
            population = min(max(2 * population, WIDE * small), most)
            start = self.rng.random(self.width)


def adapt(explorer: Explorer, model: CovarianceAdaptation) -> Routine[None]:
    modelled = explorer.width <= MOST_VARIABLES and not explorer.context.noisy
    surrogate = Quadratic(model, model.population) if modelled else None
    best, bests = math.inf, []
    rest = failures = 0
    guess = None
    while not model.converged:
        samples = model.sample(model.population, explorer.rng)
        if guess is not None:
            samples[0], guess = guess, None
        points = samples.clip(0, 1)
        if surrogate and not rest:
            costs, measured = yield from _screen(surrogate, points, explorer.lanes)
            failures = failures + 1 if len(measured) == len(costs) else 0
            rest, guess = min(failures // FAILURES_A_REST, LONGEST_REST), surrogate.minimum()
        else:
            costs = measured = yield points
            if surrogate:
                surrogate.add(points, costs)
                rest -= 1
        model.update(samples, costs)
        bests.append(float(measured.min()))
        best = min(best, bests[-1])
        if len(bests) >= JUDGED_GENERATIONS:
            variation = max(*bests[-JUDGED_GENERATIONS:], float(measured.max())) - best
            if variation < HOPELESS * (best - explorer.cost) or variation < RESOLUTION * abs(best):
                break
    yield from _touch_bounds(explorer)


def _screen(
    surrogate: Quadratic, points: np.ndarray, lanes: int
) -> Routine[tuple[np.ndarray, np.ndarray]]:
    """Evaluate the most promising points until the surrogate ranks well (Hansen's lq-CMA-ES).

    Returns a cost for every point, and those costs that were measured.
    """
    count = len(points)
    costs, waiting = np.empty(count), np.ones(count, bool)
    predicted, done = surrogate.predict(points), 0
    while True:
        wanted = max(lanes, 1 + count // FIRST_PART, done) if surrogate.fitted else count
        chosen = np.flatnonzero(waiting)
        chosen = chosen[predicted[chosen].argsort(kind="stable")]
        chosen = chosen[:wanted] if len(chosen) >= wanted + lanes else chosen
        costs[chosen] = yield points[chosen]
        waiting[chosen], done = False, done + len(chosen)
        surrogate.add(points[chosen[::-1]], costs[chosen[::-1]])
        agreement = surrogate.fit(
            checked=max(
                FEWEST_CHECKED, min(int(CHECKED_A_MEASURED * done), int(MOST_CHECKED_SHARE * count))
            )
        )
        if done == count:
            return costs, costs
        predicted = surrogate.predict(points)
        if agreement >= TRUSTED and (np.abs(costs[~waiting]) < LARGEST_COST).all():
            return predicted, costs[~waiting]


def _touch_bounds(explorer: Explorer) -> Routine[None]:
    """Try the best point with the variables that are almost on a bound exactly there."""
    point = explorer.point
    touching = np.where(np.abs(point - 0.5) > 0.5 - ON_A_BOUND, point.round(), point)
    if (touching != point).any():
        yield touching[None]
