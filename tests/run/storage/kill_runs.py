"""Kills runs at random moments and resumes them. Its own process, since it forks."""

import os
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import SPACES, Log, weighted

import estima as es
from estima.algorithms.searches.guided import search as guided

ASYNCHRONOUS, WORKERS = sys.argv[-1] == "workers", 3
BUDGET = 36
guided.FITS = 4  # fits would take most of the time
RUNS = [
    ("bits", None, 1),
    ("bits", None, 4),
    ("bits", es.BOA(20), 1),
    ("bits", es.CompactGA(), 1),
    ("categories", es.PBIL(), 1),
    ("reals", None, 1),
    ("reals", es.CMAES(), 1),
    ("mixed", None, 1),
    ("permutation", None, 1),
    ("subset", None, 1),
]


def run(number, objective, path=None):
    kind, algorithm, lanes = RUNS[number % len(RUNS)]
    settings = {"algorithm": algorithm, "batch_size": lanes, "budget": BUDGET, "rng": number}
    with ThreadPoolExecutor(WORKERS) as threads:
        settings |= {"workers": threads, "batch_size": None} if ASYNCHRONOUS else {}
        return es.minimize(objective, SPACES[kind][0], checkpoint=path, **settings)


def kill_one(number, path):
    unbroken, resumed, (reading, writing) = Log(), Log(), os.pipe()
    # The first runs also load the kernels, which each child then inherits.
    expected = run(number, unbroken) if number < len(RUNS) or not ASYNCHRONOUS else None

    def slow(x):
        os.write(writing, b".")
        time.sleep(0.0025)
        return weighted(x)

    if (child := os.fork()) == 0:
        run(number, slow, path)
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb", buffering=0) as calls:
        started = sum(len(calls.read(1)) for _ in range(random.randrange(25)))
        time.sleep(random.uniform(0, 0.008))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        started += len(calls.read())
    stored = es.load(path).evaluations if path.exists() else ()
    result = run(number, resumed, path)
    under_way = WORKERS if ASYNCHRONOUS else 1
    assert len(stored) >= started - under_way, (
        f"run {number} started {started} calls, and stored only {len(stored)}"
    )
    paid = resumed.points[len(stored) > 0 :]  # the first checks the changed objective
    assert result.nfev == len(stored) + len(paid) == BUDGET
    assert not stored or (result.evaluations.rows[: len(stored)] == stored.rows).all()
    assert result.fun == result.evaluations.values.min() == es.load(path).fun
    if not ASYNCHRONOUS:
        assert paid == unbroken.points[len(stored) :]
        assert (result.fun, list(result.x)) == (expected.fun, list(expected.x))


if __name__ == "__main__":
    random.seed(0)
    for number in range(int(sys.argv[2])):
        kill_one(number, Path(sys.argv[1]) / f"{number}.db")
