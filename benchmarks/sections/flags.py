"""Shrinking examples/flags/pack.c with 60 gcc flags, beside a (1+1) EA and Optuna's TPE."""

import contextlib
import dbm.dumb
import functools
import hashlib
import shutil
import statistics
import subprocess
from pathlib import Path

import numpy as np

import estima as es
from benchmarks.measure import peer, print_table, quietly
from benchmarks.scoring.gains import LEVEL, end, factor, gains_of
from estima.cli.program import Program
from estima.cli.space_file import read_space

EXAMPLE = Path(__file__).parents[2] / "examples" / "flags"
BUDGETS, SEEDS = (100, 300), range(5)
MOST_TRIES = 5
"""Times the budget. A repeated point is free, so a peer that only repeats has to be stopped."""


class Meter:
    """The sizes of the different points that a method has tried, in order."""

    def __init__(self, compiled):
        self.compiled, self.sizes = compiled, {}

    def __call__(self, bits):
        key = "".join(str(int(bit)) for bit in bits)
        return self.sizes.setdefault(key, self.compiled(key))

    def turns(self, budget):
        for _ in range(MOST_TRIES * budget):
            if len(self.sizes) < budget:
                yield


def estima(meter, start, budget, seed):
    """As `estima tune --not-noisy` calls it."""
    space, x0 = {"flags": es.Bits(len(start))}, {"flags": start}
    es.minimize(lambda x: meter(x["flags"]), space, x0=x0, budget=budget, rng=seed, noisy=False)


def one_plus_one(meter, start, budget, seed, flips):
    """It moves on a tie, as most flags change nothing."""
    rng, parent, least = np.random.default_rng(seed), start, meter(start)
    for _ in meter.turns(budget):
        child = parent ^ (rng.random(len(start)) < flips / len(start))
        if (size := meter(child)) <= least:
            parent, least = child, size


def tpe(meter, start, budget, seed, optuna):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial({str(index): int(bit) for index, bit in enumerate(start)})
    for _ in meter.turns(budget):
        trial = study.ask()
        bits = [trial.suggest_categorical(str(index), (0, 1)) for index in range(len(start))]
        study.tell(trial, meter(bits))


@contextlib.contextmanager
def compiler(described):
    """The size for a string of bits. Sizes are kept between runs, for one gcc and one example."""
    words = ["sh", str(EXAMPLE / "size.sh"), "-Os", "{flags}", str(EXAMPLE / "pack.c")]
    program = Program(words, described.items, described.flags, patterns=[r"^\s*(\d+)"])
    inputs = [subprocess.check_output(["gcc", "--version"]), *program.fingerprint_parts()]
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]
    (cache := EXAMPLE.parents[1] / ".sizes_cache").mkdir(exist_ok=True)
    with dbm.dumb.open(cache / f"sizes-{digest}") as sizes:

        def compiled(key):
            if key not in sizes:
                sizes[key] = str(program({"flags": list(map(int, key))}))
            return int(sizes[key])

        yield compiled


def main():
    if not shutil.which("gcc"):
        return print("Skipping: gcc is absent")
    described = read_space(EXAMPLE / "space.toml")
    start = described.start["flags"]
    peers = {f"(1+1) EA, rate {k}/n": functools.partial(one_plus_one, flips=k) for k in (1, 3)}
    if optuna := peer("optuna"):
        peers["Optuna's TPE"] = functools.partial(tpe, optuna=optuna)
    with compiler(described) as compiled, quietly():

        def runs(method, budget):
            meters = [Meter(compiled) for _ in SEEDS]
            for seed, meter in zip(SEEDS, meters, strict=True):
                method(meter, start, budget, seed)
            return [gains_of(list(meter.sizes.values())) for meter in meters]

        first = Meter(compiled)(start)
        # Only Estima plans by its budget; a peer's short run is the beginning of its long one.
        theirs = {name: runs(method, max(BUDGETS)) for name, method in peers.items()}
        ours = {budget: runs(estima, budget) for budget in BUDGETS}
    print_table(
        f"gcc flags: bytes of code, from {first:,}",
        ["Compilations", "Peer", "Estima's median", "Peer's median", "Score"],
        (
            [str(budget), name, *compared(ours[budget], gains, budget, first)]
            for budget in BUDGETS
            for name, gains in theirs.items()
        ),
    )
    return None


def compared(ours, theirs, budget, first):
    theirs = [[(n, size) for n, size in gains if n <= budget] for gains in theirs]
    ends = [[end(gains) for gains in runs] for runs in (ours, theirs)]
    level = LEVEL * (first - np.min(ends))
    factors = [factor(*pair, budget, level) for pair in zip(ours, theirs, strict=True)]
    return [*map(statistics.median, ends), f"{statistics.geometric_mean(factors):.2f}"]
