"""The default on permutations as a black box, and its overhead beside pymoo's GA."""

import numpy as np

import estima as es
from benchmarks.measure import INSTANCES, best_seconds, peer, print_table
from estima.problems import Queens, read

FILES = [
    ("tsplib/berlin52.tsp", "tsplib", 7542),
    ("qaplib/tai20a.dat", "qaplib", 703_482),
    ("flowshop/tai20_5_0.txt", "flowshop", 1278),
    ("tsplib/att48.tsp", "tsplib", 10_628),
    ("qaplib/nug20.dat", "qaplib", 2570),
    ("flowshop/tai50_5_0.txt", "flowshop", 2724),
]


def runs(problem, best, budget):
    settings = {"args": problem.args, "budget": budget, "target": best, "cache": True}
    return [
        es.minimize(problem.function, problem.space, rng=seed, **settings) for seed in range(10)
    ]


def evaluations(results):
    return np.median([result.nfev if result.success else np.inf for result in results])


def quality():
    for name, format_, best in FILES if INSTANCES.is_dir() else []:
        problem = read(INSTANCES / name, format_)
        half, whole = runs(problem, best, 50_000), runs(problem, best, 100_000)
        gaps = [
            f"{np.median([r.fun for r in results]) / best - 1:.2%}" for results in (half, whole)
        ]
        yield [name, *gaps, evaluations(whole)]
    yield ["100 queens", "", "", evaluations(runs(Queens(100), 0, 100_000))]


def overhead():
    weights, budget = np.random.default_rng(0).random(100), 20_000

    def objective(x):
        return x @ weights

    x = np.arange(100)
    own = best_seconds(lambda: [objective(x) for _ in range(budget)])
    seconds = best_seconds(
        lambda: es.minimize(objective, es.Permutation(100), budget=budget, rng=0)
    )
    yield ["Estima", (seconds - own) / budget * 1e6]
    if peer("pymoo"):
        from pymoo.algorithms.soo.nonconvex.ga import GA
        from pymoo.operators.crossover.ox import OrderCrossover
        from pymoo.operators.mutation.inversion import InversionMutation
        from pymoo.operators.sampling.rnd import PermutationRandomSampling
        from pymoo.optimize import minimize
        from pymoo.problems.functional import FunctionalProblem

        ga = GA(
            100,
            PermutationRandomSampling(),
            crossover=OrderCrossover(),
            mutation=InversionMutation(),
        )
        problem = FunctionalProblem(100, objective, xl=0, xu=99)
        seconds = best_seconds(lambda: minimize(problem, ga, ("n_eval", budget), seed=0), 1)
        yield ["pymoo's GA", (seconds - own) / budget * 1e6]


def main():
    header = ["Problem", "Gap at 50,000", "At 100,000", "Evaluations to the optimum"]
    print_table("Permutations as a black box: medians of 10", header, quality())
    print_table("Overhead on 100 items, Python objective", ["", "µs an evaluation"], overhead())
