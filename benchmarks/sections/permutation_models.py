"""Each model of permutations on a tour, an assignment, a schedule and queens."""

import numpy as np

import estima as es
from benchmarks.measure import INSTANCES, has_instances, print_table
from estima.files.instances import read
from estima.problems import Queens

BUDGET = 100_000
SEEDS = 5
OPTIMA = {"tsplib/berlin52.tsp": 7542, "qaplib/tai20a.dat": 703_482, "flowshop/tai20_5_0.fsp": 1278}
ALGORITHMS = {
    "EdgeHistogram()": es.EdgeHistogram(),
    "EdgeHistogram(templates=False)": es.EdgeHistogram(templates=False),
    "NodeHistogram()": es.NodeHistogram(),
    "NodeHistogram(templates=False)": es.NodeHistogram(templates=False),
    "Mallows()": es.Mallows(),
    "PlackettLuce()": es.PlackettLuce(),
    "GOMEA()": es.GOMEA(),
    "RandomSearch()": es.RandomSearch(),
}


def median(problem, algorithm):
    runs = (es.solve(problem, algorithm=algorithm, budget=BUDGET, rng=s) for s in range(SEEDS))
    return np.median([run.fun for run in runs])


def rows():
    problems = [(read(INSTANCES / name), best) for name, best in OPTIMA.items()]
    for name, algorithm in ALGORITHMS.items():
        gaps = [f"{median(problem, algorithm) / best - 1:.1%}" for problem, best in problems]
        yield [f"`{name}`", *gaps, median(Queens(50), algorithm)]


def main():
    if not has_instances():
        return
    header = ["Algorithm", "berlin52", "tai20a", "ta001", "50 queens: attacks"]
    print_table(
        f"Above the optimum after {BUDGET:,} evaluations: medians of {SEEDS}", header, rows()
    )
