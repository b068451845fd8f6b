"""The default on IOHprofiler's 25 PBO functions, beside the best of three baselines for each."""

import csv
from pathlib import Path

import numpy as np

import estima as es
from benchmarks.measure import peer, print_table

BUDGET = 20_000
BASELINES = Path(__file__).parents[1] / "pbo-baselines.tsv"
"""What gomea, a heavy-tailed (1+1) EA and an annealer reached within that budget."""


def run(ioh, function, bar, seed):
    """The best value, and the evaluations until the bar was met."""
    problem = ioh.get_problem(function, 1, 100, ioh.ProblemClass.PBO)
    values = []

    def objective(x):
        values.append(problem(x.tolist()))
        return values[-1]

    result = es.maximize(objective, es.Bits(100), budget=BUDGET, rng=seed)
    met = np.flatnonzero(np.array(values) >= bar)
    return result.fun, met[0] + 1 if len(met) else np.inf


def rows(ioh, baselines):
    needed = []
    for function, name, *values in baselines:
        best = max(map(float, values))
        bar = best - 0.0005  # the baselines are rounded to three decimals
        ours, evaluations = np.median([run(ioh, int(function), bar, seed) for seed in range(5)], 0)
        needed.append(evaluations)
        yield [name, f"{best:g}", f"{round(ours, 3):g}", evaluations]
    for limit in (BUDGET, BUDGET // 2):
        yield [f"At least as good within {limit:,}", "", "", sum(np.array(needed) <= limit)]


def main():
    if ioh := peer("ioh"):
        baselines = list(csv.reader(BASELINES.read_text().splitlines(), delimiter="\t"))[1:]
        header = ["Function", "Best baseline", "Estima", "Evaluations to match"]
        print_table("PBO, 100 bits, 20,000 evaluations: medians of 5", header, rows(ioh, baselines))
