"""Meters stand between a method and a task: they count its evaluations, and end its run."""

import contextlib
import math
import random
import time

import numpy as np

from benchmarks.scoring.gains import MOST_FACTOR, gains_of

NOISY_BUDGETS = (25, 50, 100, 200, 250, 500, 1_000, 2_000)


class Spent(Exception):
    """The budget is used up."""


class DiscreteMeter:
    """Scores rows on Estima's terms: a repeated or infeasible point uses no budget.

    A subset's row lists all items, the chosen first; a plan's is the order, then the choices.
    """

    INFEASIBLE = 1e9
    MOST_CALLS = 20
    """Times the budget. It stops a peer that asks only for free points."""

    def __init__(self, task, budget):
        self.task, self.budget = task, budget
        self.costs, self.calls, self._known = [], 0, {}

    @property
    def is_stuck(self):
        return self.calls > self.MOST_CALLS * self.budget

    def __call__(self, row):
        task, n, k = self.task, self.task.sizes[0], self.task.sizes[-1]
        self.calls += 1
        if len(self.costs) == self.budget or self.is_stuck:
            raise Spent
        point = row = np.sort(row[:k]) if task.kind == "subset" else row
        if task.kind == "plan":
            point = {"order": row[:n], "choice": row[n:]}
        if task.constraint and (excess := task.constraint(point)) > 0:
            return self.INFEASIBLE + excess
        if (key := row.tobytes()) not in self._known:
            self._known[key] = cost = float(task.cost(point))
            self.costs.append(cost)
        return self._known[key]


class NumericMeter:
    """Counts calls of the cost and checks of the constraints, and logs each feasible gain.

    `pay` and `check` take a point; `cost` and `constraints` take a place in the unit cube.
    """

    INFEASIBLE = 1e7
    MOST_CHECKS = 20_000

    def __init__(self, task, budget, seed, most_seconds=math.inf):
        self.task, self.budget, self.width = task, budget, len(task.variables)
        _, kinds, self.low, self.high, self.log = map(np.array, zip(*task.variables, strict=True))
        self.whole = kinds != "real"
        ends = np.array([self.low - self.whole / 2, self.high + self.whole / 2])
        self.ends = np.log(ends, where=self.log, out=ends)
        self.calls = self.checks = 0
        self.best, self.x = math.inf, None
        self._gains, self._paid_gains = [], []
        self._deadline = time.process_time() + most_seconds
        self._rng, self._checked = np.random.default_rng([seed, 1]), {}

    def gains(self, group):
        return self._paid_gains if group == "paid design" else self._gains

    def decode(self, unit):
        x = self.ends[0] + np.asarray(unit) * (self.ends[1] - self.ends[0])
        np.exp(x, where=self.log, out=x)
        return np.where(self.whole, x.round(), x).clip(self.low, self.high)

    def check(self, x):
        if (key := x.tobytes()) not in self._checked:  # COBYQA asks again for old points
            self._checked[key] = self.task.constraints(x)
            self.checks += 1
        return self._checked[key]

    def pay(self, x):
        if self.calls >= self.budget or time.process_time() > self._deadline:
            raise Spent
        feasible = not self.task.constraints or self.check(x).max() <= 0
        value = float(self.task.cost(x))
        self.calls += 1
        if self.task.noise:
            value = self.task.noise(value, self._rng)
        if feasible and value < self.best:
            self.best, self.x = value, x
            self._gains.append((self.calls, value))
            self._paid_gains.append((max(self.calls, self.checks), value))
        return value

    def cost(self, unit):
        return self.pay(self.decode(unit))

    def constraints(self, unit):
        if self.checks >= self.MOST_CHECKS:
            raise Spent
        return self.check(self.decode(unit))

    def feasible_first(self, unit):
        """An infeasible point is free, and ranks by its violation."""
        if self.task.constraints and (violation := self.constraints(unit).clip(min=0).sum()):
            return self.INFEASIBLE * (1 + violation)
        return self.cost(unit)


def discrete_gains(method, task, budget, seed):
    """A method that ends early starts again."""
    meter, rng = DiscreteMeter(task, budget), random.Random(seed)
    with contextlib.suppress(Spent):
        while True:
            method(meter, rng)
    return gains_of(meter.costs or [math.inf])


def numeric_run(method, task, budget, seed, seconds=math.inf):
    """The meter, after the method's run."""
    meter = NumericMeter(task, budget, seed, seconds)
    with contextlib.suppress(Spent):
        method(meter, seed)
    return meter


def noisy_gains(method, task, budget, seed, seconds=math.inf):
    """The true value of what a whole run recommends, at each budget that a factor can tell."""
    return [
        (shorter, float(task.cost(numeric_run(method, task, shorter, seed, seconds).x)))
        for shorter in NOISY_BUDGETS
        if budget / MOST_FACTOR <= shorter <= budget
    ]
