"""How busy workers are kept, and what they cost."""

import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cloudpickle
import numpy as np

import estima as es
from benchmarks.measure import best_seconds, print_table

WORKERS, BUDGET, SHORTEST = 16, 800, 0.05
STRAGGLERS, SLOWER = 0.02, 50

MIXED = {
    "rate": es.Reals(1e-5, 1, log=True),
    "decay": es.Reals(0, 1),
    "layers": es.Integers(1, 12),
    "kind": es.Categories(["a", "b", "c"]),
}


def rosenbrock(x):
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def traps(x):
    ones = x.reshape(-1, 5).sum(axis=1)
    return -float(np.where(ones == 5, 5, 4 - ones).sum())


def training(x):
    loss = (np.log10(x["rate"]) + 3) ** 2 + (x["decay"] - 0.3) ** 2 + abs(x["layers"] - 7)
    return loss + (x["kind"] != "b")


CASES = [
    ("Default, traps of 100 bits", traps, es.Bits(100), None),
    ("Default, Rosenbrock of 10 reals", rosenbrock, es.Reals(-5, 5, n=10), None),
    ("Default, a mixed dict of 4", training, MIXED, None),
    ("UMDA, traps of 100 bits", traps, es.Bits(100), "umda"),
]


def busy(function, space, algorithm, seed, stragglers=0.0, **settings):
    """Percent of the workers' time inside calls: until the last call starts."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "calls")

        def objective(x):
            start = time.time()
            time.sleep(
                random.uniform(SHORTEST, 3 * SHORTEST)
                * (SLOWER if random.random() < stragglers else 1)
            )
            value = function(x)
            with log.open("a") as file:
                print(start, time.time(), file=file)
            return value

        es.minimize(
            objective,
            space,
            algorithm=algorithm,
            workers=WORKERS,
            budget=BUDGET,
            rng=seed,
            **settings,
        )
        starts, ends = np.loadtxt(log).T
    return 100 * (np.minimum(ends, starts.max()) - starts).sum() / WORKERS / np.ptp(starts)


def busy_rows():
    for name, function, space, algorithm in CASES:
        with ThreadPoolExecutor(WORKERS) as threads:  # compiles
            es.minimize(function, space, algorithm=algorithm, workers=threads, budget=BUDGET)
        modes = {}, {"stragglers": STRAGGLERS}, {"batch_size": 2 * WORKERS}
        yield [name, *(busy(function, space, algorithm, 0, **mode) for mode in modes)]


def overhead(budget=4_000, **settings):
    """Seconds for a run of one evaluation, and microseconds for each further one."""

    def seconds(budget):
        run = {"algorithm": "umda", "budget": budget, "rng": 0, **settings}
        return best_seconds(lambda: es.minimize(lambda x: x.sum(), es.Bits(200), **run), 2)

    start = seconds(1)
    return start, (seconds(budget) - start) / budget * 1e6


def overhead_rows():
    yield ["None", *overhead()]
    yield ["1 process, with a timeout", *overhead(timeout=60)]
    yield ["2 processes", *overhead(workers=2)]
    yield ["16 processes", *overhead(workers=16)]
    with ThreadPoolExecutor(16) as threads:
        yield ["16 threads", *overhead(workers=threads)]


def main():
    # As from a script: importing this module would cost each worker the import of Estima.
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    print_table(
        f"{WORKERS} processes, {BUDGET} sleeps of {SHORTEST:g} to {3 * SHORTEST:g} s: % busy",
        ["Search", "Asynchronous", "2% take 50 times as long", "Lockstep, batch_size=32"],
        busy_rows(),
    )
    print_table(
        "The cost of workers, for a sum of 200 bits",
        ["Workers", "Start and end, s", "Each evaluation, µs"],
        overhead_rows(),
    )
