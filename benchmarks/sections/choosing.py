"""The default's own time: for each of the first points beside TPE, and over whole runs."""

import time

import numpy as np

import estima as es
from benchmarks.measure import peer, print_table

FIRST = 200
WEIGHTS = np.random.default_rng(0).normal(size=100)
MIXED = {"x": es.Reals(-2, 2, n=5), "k": es.Integers(0, 9, n=5), "c": es.Categories(range(4), n=5)}
SPACES = {
    "100 bits": es.Bits(100),
    "100 categories of 10": es.Categories(range(10), n=100),
    "10 reals": es.Reals(-2, 2, n=10),
    "100 reals": es.Reals(-2, 2, n=100),
    "15 mixed": MIXED,
    "An order of 100": es.Permutation(100),
    "10 of 100": es.Subset(100, 10),
}


def rugged(x):
    x = np.concatenate([*x.values()]) if isinstance(x, dict) else x
    return float(np.sin(x[1:] * x[:-1] + WEIGHTS[1 : len(x)]).sum())


def seconds(space, budget):
    start = time.process_time()
    es.minimize(rugged, space, budget=budget, rng=0)
    return time.process_time() - start


def tpe_milliseconds(optuna, width):
    def objective(trial):
        return rugged(np.array([trial.suggest_float(str(i), -2, 2) for i in range(width)]))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    start = time.process_time()
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0)).optimize(objective, FIRST)
    return 1e3 * (time.process_time() - start) / FIRST


def rows():
    for name, space in SPACES.items():
        seconds(space, 30_000)  # compiles
        yield [
            name,
            1e3 * seconds(space, FIRST) / FIRST,
            seconds(space, 1_000),
            seconds(space, 100_000),
        ]
    for width in (10, 100) if (optuna := peer("optuna")) else ():
        yield [f"Optuna's TPE, {width} reals", tpe_milliseconds(optuna, width), "", ""]


def main():
    header = ["Space", "ms for each of the first 200", "Seconds for 1,000", "For 100,000"]
    print_table("The default's CPU time, with a cheap objective", header, rows())
