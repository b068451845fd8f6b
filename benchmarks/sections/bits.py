"""The default on bits as a black box: evaluations and time to the optimum, beside gomea."""

import math
import time

import numpy as np

import estima as es
from benchmarks.landscapes import PROBLEMS
from benchmarks.measure import peer, print_table

SEEDS = range(71)
"""Runs on MAX-SAT differ tenfold, so that a median of 11 moves by a factor of two."""
PEER_SEEDS = range(15)
BUDGET = 400_000


def estima_run(problem, seed, transform=float, algorithm=None):
    start = time.process_time()
    result = es.maximize(
        lambda x: transform(problem.value(x)),
        es.Bits(problem.n),
        target=transform(problem.optimum),
        budget=BUDGET,
        algorithm=algorithm,
        rng=seed,
    )
    return result.nfev if result.success else math.inf, time.process_time() - start


def gomea_run(gomea, problem, seed):
    calls = [0]

    class Objective(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, index, x):
            calls[0] += 1
            return problem.value(x)

    start = time.process_time()
    # gomea holds no reference to these two, and fails if they are freed.
    fitness = Objective(problem.n, value_to_reach=problem.optimum)
    tree = gomea.linkage.LinkageTree()
    gomea.DiscreteGOMEA(
        fitness=fitness,
        linkage_model=tree,
        max_number_of_evaluations=BUDGET,
        random_seed=seed + 1,
    ).run()
    return calls[0], time.process_time() - start


def rows():
    gomea, ratios = peer("gomea"), []
    estima_run(PROBLEMS["hiff"](0, 64), 0)  # compiles
    for name, make in PROBLEMS.items():
        evaluations, seconds = np.median([estima_run(make(seed), seed) for seed in SEEDS], axis=0)
        theirs = [None, None]
        if gomea:
            theirs = np.median([gomea_run(gomea, make(seed), seed) for seed in PEER_SEEDS], axis=0)
            ratios.append(theirs[1] / seconds)
        yield [f"{name} {make(0).n}", evaluations, seconds, *theirs]
    for name, transform in {"square root": math.sqrt, "tanh": lambda v: math.tanh(v / 150)}.items():
        runs = [estima_run(PROBLEMS["trap5"](seed), seed, transform) for seed in SEEDS]
        yield [f"{name} of trap5 200", *np.median(runs, axis=0), None, None]
    if ratios:
        yield ["gomea's time over ours, geometric mean", "", np.exp(np.log(ratios).mean()), "", ""]


def main():
    header = ["Problem", "Evaluations", "CPU seconds", "gomea's evaluations", "gomea's seconds"]
    print_table("The default on bits: medians to the optimum", header, rows())
