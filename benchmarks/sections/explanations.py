"""Explanations of the field's tasks, beside the truth by brute force and Optuna's importances."""

import functools
from unittest import mock

import numpy as np

import estima as es
from benchmarks.field import FIELD
from benchmarks.measure import peer, print_table, quietly
from benchmarks.scoring.runs import estima_gains
from benchmarks.scoring.tasks import DiscreteTask, cells_of
from estima.explain.variables import Variables

SEEDS, STRONGEST, GRID = range(3), 5, np.linspace(0, 1, 21)


def run_of(name, seed, share=1.0):
    """The result at the task's smallest budget, and the true cost of a row or NaN."""
    task, results = FIELD.tasks[name](seed), []
    group, budget = cells_of(task)[0]
    minimize = es.minimize

    def kept(*arguments, **settings):
        results.append(minimize(*arguments, **settings))
        return results[-1]

    with mock.patch.object(es, "minimize", kept):
        estima_gains(task, group, int(share * budget), seed)
    result = results[-1]  # a noisy task is run for several budgets

    def cost(row):
        if result.rules.violation(row):
            return np.nan
        point = result.space.decode(row)
        return task.cost(point if isinstance(task, DiscreteTask) else row.copy())

    return result, cost


def alternatives(result, variables, at):
    """Every other value of one variable at the best point, and a grid for a number."""
    row, space = result.row, result.space
    leaf, columns = next(pair for pair in es.spaces.named.leaves(space) if at in pair[1])
    index, cells = at - columns[0], row[columns]
    if leaf.kind == "permutation":
        options = [np.insert(cells[cells != index], p, index) for p in range(leaf.width)]
    elif leaf.kind == "subset":
        swaps = (
            np.isin(np.arange(leaf.width), [index, p])
            for p in np.flatnonzero(cells != cells[index])
        )
        options = [np.where(swap, 1 - cells, cells) for swap in swaps]
    else:
        values = np.arange(leaf.cardinalities[index])
        if variables.roles[at] == "number":
            values = np.unique(leaf.from_model(np.tile(GRID[:, None], leaf.width))[:, index])
        options = [np.where(np.arange(leaf.width) == index, value, cells) for value in values]
    rows = np.tile(row, (len(options), 1))
    rows[:, columns] = options
    return rows[(rows != row).any(axis=1)]


def true_effects(result, cost):
    """For each variable, the mean change of the best value among its feasible alternatives."""
    variables, base, effects = Variables(result.space), cost(result.row), []
    for at in range(result.space.width):
        changes = np.abs([cost(row) - base for row in alternatives(result, variables, at)])
        changes = changes[~np.isnan(changes)]
        effects.append(changes.mean() if len(changes) else np.nan)
    return np.where(np.array(effects) <= 1e-12 * abs(base), 0, effects)


def by_optuna(optuna, result, evaluator):
    """The variables in order of importance. An item of an order is given by its place."""
    variables, table = Variables(result.space), result.evaluations
    samples, kinds = variables.samples(table.rows), optuna.distributions
    distributions = {
        str(at): kinds.CategoricalDistribution(range(result.space.cardinalities[at]))
        if role in ("code", "item")
        else kinds.FloatDistribution(0, max(1, float(samples[:, at].max())))
        for at, role in enumerate(variables.roles)
    }
    study = optuna.create_study()
    for sample, value in zip(samples.clip(min=0).tolist(), table.values, strict=True):
        params = dict(zip(distributions, sample, strict=True))
        study.add_trial(
            optuna.trial.create_trial(params=params, distributions=distributions, value=value)
        )
    return [*map(int, optuna.importance.get_param_importances(study, evaluator=evaluator()))]


def named(explanation):
    places = {name: at for at, name in enumerate(explanation.names)}
    return [places[name] for name, share in explanation.importance.items() if share]


def recall(order, truth):
    """The share of the strongest that are among the first five. Ties count for the method."""
    strongest = np.sort(truth[truth > 0])[-STRONGEST:]
    return (
        (truth[order[:STRONGEST]] >= strongest[0]).sum() / len(strongest)
        if len(strongest)
        else np.nan
    )


def judged(result, truth, optuna=None):
    explanation = result.explain()
    free, order = truth[[*map(list(explanation.names).index, explanation.free)]], named(explanation)
    counts = [len(free), (free > 0).sum(), len(order), (truth[order] == 0).sum()]
    evaluators = (
        ()
        if optuna is None
        else (
            lambda: None,
            functools.partial(optuna.importance.MeanDecreaseImpurityImportanceEvaluator, seed=0),
        )
    )
    return [
        *counts,
        *(
            recall(each, truth)
            for each in (order, *(by_optuna(optuna, result, e) for e in evaluators))
        ),
    ]


def rows(optuna):
    table = []
    for name in FIELD.tasks:
        for seed in SEEDS:
            (whole, cost), (half, _) = (run_of(name, seed, share) for share in (1, 0.5))
            table.append(judged(whole, true_effects(whole, cost), optuna))
            table[-1].append(judged(half, true_effects(half, cost))[-1])
        yield [name, *summed(table[-len(SEEDS) :])]
    yield ["all", *summed(table)]


def summed(table):
    table = np.array(table)
    return [*table[:, :4].sum(axis=0), *np.nanmean(table[:, 4:], axis=0)]


def main():
    if peer("sklearn") and (optuna := peer("optuna")):
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        header = ["Task", "Called free", "Wrongly", "Said to matter", "With no effect at the best"]
        header += [
            "Strongest named",
            "By Optuna's default",
            "By its forest",
            "With half the trials",
        ]
        with quietly():
            print_table("Explanations at the smallest budget", header, rows(optuna))
