"""Start-up time and memory, each in a process of its own."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import peer, print_table

LATER_RUNS = 3
"""Of which the fastest counts."""

SMALL_RUN = "import estima as es; es.minimize(lambda x: {cost}, {space}, budget=50, rng=0)"
WEIGHTED_SUM = "sum(place * value for place, value in enumerate(x.tolist()))"
MIXED = """{
    "rate": es.Reals(1e-4, 1, log=True),
    "depth": es.Integers(1, 10),
    "kind": es.Categories(["a", "b", "c"]),
}"""
MIXED_COST = "(x['rate'] - 0.1) ** 2 + abs(x['depth'] - 4) + (x['kind'] != 'b')"
SPACES = {
    "A mixed dict": (MIXED, MIXED_COST),
    "Bits": ("es.Bits(30)", WEIGHTED_SUM),
    "Categories": ("es.Categories(range(4), 10)", WEIGHTED_SUM),
    "Reals": ("es.Reals(-1, 2, 5)", "x @ x"),
    "A subset": ("es.Subset(30, 5)", WEIGHTED_SUM),
    "A permutation": ("es.Permutation(15)", WEIGHTED_SUM),
}
OPTUNA = f"""
import optuna
def objective(trial):
    x = dict(
        rate=trial.suggest_float("rate", 1e-4, 1, log=True),
        depth=trial.suggest_int("depth", 1, 10),
        kind=trial.suggest_categorical("kind", ["a", "b", "c"]),
    )
    return {MIXED_COST}
optuna.logging.set_verbosity(optuna.logging.ERROR)
optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0)).optimize(objective, 50)
"""

SPACE_FILE = """
rate = {type = "real", low = 0, high = 1}
depth = {type = "integer", low = 1, high = 10}
kind = {type = "category", choices = ["a", "b", "c"]}
"""
SHEET_ROWS = 8

MEMORY = """
import resource, numpy as np, estima as es
def run(n, budget):
    es.maximize(lambda x: x.sum(), es.Bits(n, np.{dtype}), algorithm=es.{algorithm}, budget=budget)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
idle = run(100, 300)
print(run({n}, {budget}) - idle)
"""


def python(*arguments, folder=None, **environment):
    """The seconds that the whole process takes, and its output."""
    start, command = time.perf_counter(), [sys.executable, *arguments]
    output = subprocess.check_output(command, cwd=folder, env=os.environ | environment, text=True)
    return time.perf_counter() - start, output


def later_seconds(code, **environment):
    return min(python("-c", code, **environment)[0] for _ in range(LATER_RUNS))


def start_rows():
    for name, (space, cost) in SPACES.items():
        code = SMALL_RUN.format(space=space, cost=cost)
        with tempfile.TemporaryDirectory() as cache:
            first = python("-c", code, NUMBA_CACHE_DIR=cache)[0]
            yield [name, first, later_seconds(code, NUMBA_CACHE_DIR=cache)]
    yield ["`import numba, scipy.linalg` alone", "", later_seconds("import numba, scipy.linalg")]
    if peer("optuna"):
        yield ["Optuna on the mixed dict", "", later_seconds(OPTUNA)]


def command_rows():
    """A campaign of a few sheets, so that each `tell` has new scores to store."""
    times = {"--help": [], "show": [], "tell": []}
    with tempfile.TemporaryDirectory() as folder:

        def estima(words):
            return python("-m", "estima", *words.split(), folder=folder)[0]

        Path(folder, "space.toml").write_text(SPACE_FILE)
        for turn in range(LATER_RUNS):
            sheet = f"sheet{turn}.csv"
            estima(
                f"ask space.toml --checkpoint run.db --seed 0 --count {SHEET_ROWS} --output {sheet}"
            )
            fill_in_scores(Path(folder, sheet))
            times["tell"].append(estima(f"tell {sheet} --checkpoint run.db"))
            times["show"].append(estima("show run.db"))
            times["--help"].append(estima("--help"))
    return [[f"`estima {command}`", min(seconds)] for command, seconds in times.items()]


def fill_in_scores(sheet):
    rows = list(csv.DictReader(sheet.read_text(encoding="utf-8-sig").splitlines()))
    scores = (f"{row['trial']},{float(row['rate']) * int(row['depth'])}" for row in rows)
    sheet.write_text("\n".join(["trial,score", *scores]))


def megabytes(algorithm, n, budget, dtype="int64"):
    code = MEMORY.format(algorithm=algorithm, n=n, budget=budget, dtype=dtype)
    # Compile beforehand: it leaves slack that would hide use.
    python("-c", code.replace(f"run({n}, {budget})", "0"))
    return float(python("-c", code)[1])


def main():
    print_table(
        "A run of 50 evaluations: seconds for the whole process",
        ["", "First ever", "Later"],
        start_rows(),
    )
    print_table("Commands on a small run", ["", "Seconds"], command_rows())
    print_table(
        "Peak memory above an idle process",
        ["Run", "MB"],
        [
            ["Compact GA, 10⁷ bits", megabytes("CompactGA", 10**7, 100)],
            ["The same with `Bits(n, np.uint8)`", megabytes("CompactGA", 10**7, 100, "uint8")],
            ["UMDA, 1,000 bits, 2·10⁶ evaluations", megabytes("UMDA", 1000, 2 * 10**6)],
        ],
    )
