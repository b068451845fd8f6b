"""Fronts beside pymoo's NSGA-II, by the hypervolume of everything that each has evaluated."""

import time
from collections.abc import Callable
from typing import NamedTuple

import moocore
import numpy as np

import estima as es
from benchmarks.measure import peer, print_table

SEEDS = 11


class Case(NamedTuple):
    space: object
    function: Callable
    """From a table of points to a table of costs, scaled so that (1, 1) is the reference."""
    budget: int


def knapsack(n=100):
    """Zitzler and Thiele's recipe. An overfull choice is worse than any that fits."""
    profits, weights = np.random.default_rng(1).integers(10, 101, (2, n, 2))

    def costs(x):
        excess = (x @ weights / weights.sum(axis=0) - 0.5).clip(min=0).sum(axis=1, keepdims=True)
        return np.where(excess > 0, 1 + excess, 1 - x @ profits / profits.sum(axis=0))

    return Case(es.Bits(n), costs, 20_000)


def traps(n=50, k=5):
    order = np.random.default_rng(1).permutation(n)

    def costs(x):
        ones = x[:, order].reshape(len(x), -1, k).sum(axis=2)
        values = [np.where(u == k, k, k - 1 - u).sum(axis=1) for u in (ones, k - ones)]
        return 1 - np.column_stack(values) / n

    return Case(es.Bits(n), costs, 20_000)


def zdt(number, n=30, shifted=False, rotated=False):
    """Shifted, each variable is best somewhere inside its range; rotated, they also interact."""
    rng = np.random.default_rng(1)
    best = rng.uniform(0.2, 0.8, n - 1) * shifted
    turn = np.linalg.qr(rng.standard_normal((n - 1, n - 1)))[0] if rotated else np.eye(n - 1)

    def costs(x):
        g = 1 + 9 * np.abs((x[:, 1:] - best) @ turn).mean(axis=1)
        ratio = x[:, 0] / g
        h = 1 - (ratio**2 if number == 2 else ratio**0.5)
        h -= (number == 3) * ratio * np.sin(10 * np.pi * x[:, 0])
        return np.column_stack([x[:, 0], g * h]) / 1.1

    return Case(es.Reals(0, 1, n=n), costs, 10_000)


def tuning():
    """A made-up network's error against its running time."""
    space = {
        "rate": es.Reals(1e-5, 1, log=True),
        "dropout": es.Reals(0, 0.8),
        "width": es.Integers(8, 1024, log=True),
        "depth": es.Integers(1, 8),
        "optimiser": es.Categories([0, 1, 2]),
        "activation": es.Categories([0, 1, 2, 3]),
    }

    def costs(x):
        optimiser, activation = (np.array(x[name], int) for name in ("optimiser", "activation"))
        size = np.log2(x["width"] ** 2 * x["depth"]) / 23
        error = 0.6 * (1 - size) ** 2 + 0.2 / x["depth"] + (x["dropout"] - 0.4 * size) ** 2
        error += 0.15 * (np.log10(x["rate"]) - np.array([-1.5, -3, -3.5])[optimiser]) ** 2
        error += np.array([0.08, 0, 0.04])[optimiser] + np.array([0.05, 0.15, 0, 0.1])[activation]
        return np.column_stack([error, size**2 + 0.03 * (activation == 2)])

    return Case(space, costs, 200)


CASES = {
    "knapsack, 100 items": knapsack(),
    "trap and inverse trap, 50 bits": traps(),
    **{f"ZDT{number}": zdt(number) for number in (1, 2, 3)},
    **{f"ZDT{number}, shifted": zdt(number, shifted=True) for number in (1, 2, 3)},
    "ZDT1, shifted and rotated": zdt(1, shifted=True, rotated=True),
    "tuning, 6 mixed variables": tuning(),
}


def recorded(search, case, seed):
    """Every vector that a search evaluates, and its microseconds for each."""
    found = []

    def function(x):
        found.append(case.function(x))
        return found[-1]

    start = time.process_time()
    search(case._replace(function=function), seed)
    vectors = np.vstack(found)
    return vectors[: case.budget], 1e6 * (time.process_time() - start) / len(vectors)


def estima(case, seed):
    es.minimize(case.function, case.space, budget=case.budget, vectorized=True, rng=seed)


def nsga2(case, seed):
    """pymoo's documented operators; its population of 100, or 20 where the budget is small."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core import mixed, variable
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.ux import UniformCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from pymoo.optimize import minimize

    space, settings, convert = case.space, {}, lambda x: x.astype(float)
    if isinstance(space, dict):  # numbers go through Estima's scales, so that both know the logs
        coded = {name for name, part in space.items() if isinstance(part, es.Categories)}
        shape = {
            "vars": {
                name: variable.Choice(options=part.choices)
                if name in coded
                else variable.Real(bounds=(0, 1))
                for name, part in space.items()
            }
        }
        distinct = mixed.MixedVariableDuplicateElimination()
        settings = {
            "pop_size": 20,
            "sampling": mixed.MixedVariableSampling(),
            "mating": mixed.MixedVariableMating(eliminate_duplicates=distinct),
            "eliminate_duplicates": distinct,
        }

        def convert(points):
            table = {name: np.array([point[name] for point in points]) for name in space}
            return {
                name: column if name in coded else space[name].from_model(column[:, None])[:, 0]
                for name, column in table.items()
            }
    else:
        shape = {"n_var": space.width, "xl": 0, "xu": 1}
        if space.kind == "bits":
            settings = {
                "sampling": BinaryRandomSampling(),
                "crossover": UniformCrossover(),
                "mutation": BitflipMutation(),
            }

    class Wrapped(Problem):
        def _evaluate(self, x, out):
            out["F"] = case.function(convert(x))

    minimize(Wrapped(n_obj=2, **shape), NSGA2(**settings), ("n_eval", case.budget), seed=seed)


def volume(runs, count=None):
    return np.median([moocore.hypervolume(vectors[:count], ref=[1, 1]) for vectors, _ in runs])


def rows():
    for name, case in CASES.items():
        ours, theirs = ([recorded(s, case, seed) for seed in range(SEEDS)] for s in (estima, nsga2))
        volumes = volume(theirs), volume(ours), volume(ours, case.budget // 2)
        times = [np.median([spent for _, spent in runs]) for runs in (theirs, ours)]
        yield [name, case.budget, *(f"{value:.4f}" for value in volumes), *times]


def main():
    if peer("pymoo"):
        header = ["Problem", "Evaluations", "NSGA-II", "Estima", "Estima with half"]
        header += ["NSGA-II, µs each", "Estima, µs each"]
        print_table(f"Hypervolume, median of {SEEDS} runs (higher is better)", header, rows())
