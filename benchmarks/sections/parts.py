"""What each part of the default earns: its results with that part switched off."""

from unittest import mock

import numpy as np

import estima as es
from benchmarks.field import FIELD
from benchmarks.landscapes import PROBLEMS
from benchmarks.measure import peer, print_table
from benchmarks.scoring.score import overall, scores
from benchmarks.sections import bits, reals
from estima.algorithms import default
from estima.algorithms.searches.guided import guide

SEEDS = 4


def field(names, **settings):
    """The geometric mean of the field score on some tasks."""
    return overall(scores(FIELD, names, SEEDS, **settings))


def evaluations(name):
    make = PROBLEMS[name]
    return np.median([bits.estima_run(make(seed), seed)[0] for seed in range(SEEDS + 1)])


def noisy_bits():
    """The true ones among 200 bits, after 10,000 evaluations with noise of deviation 5."""
    noise = np.random.default_rng(0)
    runs = (
        es.maximize(lambda x: x.sum() + noise.normal(0, 5), es.Bits(200), budget=10_000, rng=seed)
        for seed in range(SEEDS + 1)
    )
    return np.median([run.x.sum() for run in runs])


def bbob(checkpoint):
    return reals.bbob_shares(reals.with_estima(), instances=(4,), checkpoints=(checkpoint,))[0]


def without(search):
    return mock.patch.object(search, "claim", return_value=0)


PARTS = [
    (
        "Guided search",
        mock.patch("estima.parts.layout.MOST_VARIABLES", 0),
        "Field score, choices at 200",
        lambda: field(["choices"], most=200),
    ),
    (
        "Its polishing by gradient",
        mock.patch.object(guide, "polished", lambda sample, *_: sample),
        "Field score, design at 200",
        lambda: field(["design"], most=200),
    ),
    (
        "Annealing",
        without(default.Annealing),
        "Evaluations, planted MAX-SAT",
        lambda: evaluations("maxsat"),
    ),
    ("Factorising", without(default.Factorising), "Evaluations, NK", lambda: evaluations("nk")),
    ("Mixing", without(default.Mixing), "Evaluations, HIFF", lambda: evaluations("hiff")),
    ("Averaging", without(default.Averaging), "Ones of 200, under noise", noisy_bits),
    ("Lines", without(default.Lines), "BBOB at 100·D", lambda: bbob(100)),
    ("Descents", without(default.Descents), "BBOB at 100·D", lambda: bbob(100)),
    ("Covariance adaptation", without(default.Adapting), "BBOB at 1000·D", lambda: bbob(1000)),
]


def rows():
    whole = {}
    for name, switch, what, measure in PARTS:
        whole[what] = whole.get(what) or measure()
        with switch:
            yield [name, what, whole[what], measure()]


def main():
    if peer("ioh"):
        print_table("Each part of the default", ["Part", "Measure", "With", "Without"], rows())
