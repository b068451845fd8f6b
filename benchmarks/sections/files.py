"""What `estima solve` reaches on public instance files, beside their best known values."""

import csv
import time

import estima as es
from benchmarks.measure import INSTANCES, has_instances, print_table

SECONDS = 10
FORMATS = {name: name for name in ("cnf", "wcnf", "maxcut", "knapsack", "mknap")}
FORMATS |= {name: name for name in ("tsplib", "qaplib", "flowshop")}
"""The format of the files in each folder."""


def instances():
    """Each instance that the index gives a best known value for."""
    with open(INSTANCES / "index.tsv", encoding="utf-8") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    for row in rows:
        if row["path"].endswith((".tour", ".sln")):
            continue
        if format := FORMATS.get(row["path"].split("/")[0]):
            values = row["best_known"].split(",")
            for number, best in enumerate(values, 1):
                name = row["path"] + (f" #{number}" if len(values) > 1 else "")
                yield name, es.problems.read(INSTANCES / row["path"], format, number), float(best)


def measure(name, problem, best, seed=0):
    es.solve(problem, budget=1, rng=seed)  # compiles
    start = time.process_time()
    result = es.solve(problem, time_limit=SECONDS, target=best, rng=seed)
    seconds = time.process_time() - start
    value = f"{result.fun:,.12g}" if problem.feasible(result.x) else "infeasible"
    reached = seconds if result.success else "not reached"
    return [name, f"{problem.space.width:,}", value, f"{best:,.12g}", reached]


def main():
    if not has_instances():
        return
    print_table(
        f"Files: one run of up to {SECONDS} s, stopped at the best known value",
        ["File", "Variables", "Value", "Best known", "CPU seconds to reach it"],
        (measure(*instance) for instance in instances()),
    )
