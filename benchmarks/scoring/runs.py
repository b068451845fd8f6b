"""Estima on a task, called as a user would call it."""

import numpy as np

import estima as es
from benchmarks.scoring.gains import gains_of
from benchmarks.scoring.meters import noisy_gains, numeric_run
from benchmarks.scoring.tasks import DiscreteTask


def estima_gains(task, group, budget, seed, **settings):
    if isinstance(task, DiscreteTask):
        return gains_of(_discrete_costs(task, budget, seed, settings))

    def method(meter, seed):
        _minimize_numeric(meter, group, seed, settings)

    if task.noise:
        return noisy_gains(method, task, budget, seed)
    return numeric_run(method, task, budget, seed).gains(group)


def _discrete_space(task):
    n, k = task.sizes[0], task.sizes[-1]
    match task.kind:
        case "bits":
            return es.Bits(n)
        case "categories":
            return es.Categories(range(k), n)
        case "subset":
            return es.Subset(n, k)
        case "permutation":
            return es.Permutation(n)
        case "plan":
            return {"order": es.Permutation(n), "choice": es.Categories(range(k), n)}


def _discrete_costs(task, budget, seed, settings):
    costs = []

    def objective(x):
        costs.append(task.cost(x))
        return costs[-1]

    space = _discrete_space(task)
    es.minimize(objective, space, budget=budget, rng=seed, constraints=task.constraint, **settings)
    return costs


def _numeric_space(variables):
    """A box where that will do, and otherwise a dict."""
    if all(each.kind == "real" and not each.log for each in variables):
        return es.Reals([each.low for each in variables], [each.high for each in variables])
    numbers = {"real": es.Reals, "integer": es.Integers}
    return {
        name: numbers[kind](low, high, log=log)
        if kind in numbers
        else es.Categories(range(high + 1))
        for name, kind, low, high, log in variables
    }


def _as_array(point):
    return np.array(list(point.values()) if isinstance(point, dict) else point, float)


def _minimize_numeric(meter, group, seed, settings):
    task = meter.task

    def objective(point):
        value = meter.pay(x := _as_array(point))
        return es.Outcome(value, constraints=meter.check(x)) if group == "paid design" else value

    if group == "design":
        settings = settings | {"constraints": lambda point: task.constraints(_as_array(point))}
    if task.noise:
        settings = settings | {"noisy": True}
    space = _numeric_space(task.variables)
    meter.x = _as_array(es.minimize(objective, space, budget=meter.budget, rng=seed, **settings).x)
