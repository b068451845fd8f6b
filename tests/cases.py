"""Every algorithm on every kind of space that it accepts: the contract suite's parameters."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

import estima as es
from estima.algorithms.base import ALGORITHMS
from estima.spaces import Named

# For tests that count points: no repeat tests for noise.
minimize, maximize = (functools.partial(f, noisy=False) for f in (es.minimize, es.maximize))


def weighted(x):
    """On a list, which Python reads five times as fast as an array."""
    return weighted_cells(np.asarray(x).tolist())


def weighted_cells(x):
    """Has one optimum, interactions between neighbours, and compiles with Numba."""
    total = 0.0
    for i in range(len(x)):
        total += (i + 1) * abs(x[i] - i % 2) + 0.25 * abs(x[i] - x[i - 1])
    return total


@dataclass(frozen=True)
class Case:
    algorithm: Any
    space: es.Space
    tiny: es.Space | None
    """A space of the same kind with two points."""

    def minimize(self, objective=weighted, **settings):
        settings = {"algorithm": self.algorithm, "rng": 0, "noisy": False} | settings
        return es.minimize(objective, self.space, **settings)

    def optimizer(self, **settings):
        return es.Optimizer(
            self.space, **{"algorithm": self.algorithm, "rng": 0, "noisy": False} | settings
        )

    def points(self, count, seed=5):
        return [self.space.decode(r) for r in self.space.sample(count, np.random.default_rng(seed))]


class Flattened(Named):
    """A dict of arrays whose point is one array, so that the suite can treat all spaces alike."""

    def decode(self, row):
        return np.concatenate([*super().decode(row).values()])

    def decode_batch(self, rows):
        return np.hstack([*super().decode_batch(rows).values()])

    def encode(self, point):
        if np.shape(point) != (self.width,):
            raise es.SettingError("not one point")
        point = np.asarray(point)
        return super().encode({name: point[columns] for name, (_, columns) in self.parts.items()})


class ProgramRows(es.Programs):
    """Programs whose point is their row, for the same reason.

    Instructions count down, so that padding weighs most and the best programs are large.
    """

    scalar = False

    def decode(self, row):
        return np.append(len(self.arities) - row[: self.max_size], row[self.max_size :])

    def encode(self, point):
        if np.shape(point) != (self.width,):
            raise es.SettingError("not one point")
        return self.check_rows([self.decode(np.asarray(point))], "the point")[0]


SPACES = {
    "bits": (es.Bits(40), es.Bits(1)),
    "categories": (es.Categories([3, 0, 1, 7], n=24), es.Categories([4, 9], n=1)),
    "reals": (es.Reals(-2, 3, n=6), None),
    "mixed": (
        Flattened(
            {
                "a": es.Reals(-2, 3, n=3),
                "b": es.Integers(-9, 9, n=2),
                "c": es.Categories([3, 0, 1], n=3),
            }
        ),
        None,
    ),
    "permutation": (es.Permutation(16), es.Permutation(2)),
    "programs": (
        ProgramRows("+ * sin if", ["x", "y"], constants=(0, 1), max_size=12),
        ProgramRows([], ["x", "y"], max_size=1),
    ),
    "subset": (es.Subset(60, 9), es.Subset(2, 1)),
    "composite": (
        Flattened({"a": es.Permutation(9), "b": es.Integers(-9, 9, n=3), "c": es.Permutation(5)}),
        Flattened({"a": es.Permutation(1), "b": es.Bits(1)}),
    ),
    "integers": (es.Integers(-40, 60, n=8), es.Integers(4, 5, n=1)),
}

# It is slow, and the default runs it on every space anyway.
GUIDED_SPACES = ("bits", "mixed", "composite")

CASES = [
    pytest.param(
        Case(kind and kind(), *spaces),
        id=f"{name}-{space_name}",
        marks=[pytest.mark.slow] * (kind is es.Guided and space_name != "bits"),
    )
    for name, kind in {"default": None, **ALGORITHMS}.items()
    for space_name, spaces in SPACES.items()
    if kind is None or kind.works_on(spaces[0])
    if kind is not es.Guided or space_name in GUIDED_SPACES
]
NEIGHBOURS = es.FDA(blocks=[(i, i + 1) for i in range(23)])
CASES += [
    pytest.param(Case(NEIGHBOURS, SPACES[name][0], None), id=f"FDA-{name}")
    for name in ("bits", "categories")
]

ENGINE_IDS = [
    "UMDA-subset",
    "CMAES-reals",
    "PIPE-programs",
    "CompactGA-bits",
    "GOMEA-bits",
    "GOMEA-permutation",
    "default-bits",
    "default-mixed",
    "default-permutation",
]
ENGINE_CASES = [next(case for case in CASES if case.id == name) for name in ENGINE_IDS]


class Log:
    """An objective that remembers its calls."""

    def __init__(self, function=weighted):
        self.function, self.points, self.values = function, [], []

    def __call__(self, x):
        self.points.append(tuple(np.asarray(x).tolist()))
        self.values.append(self.function(x))
        return self.values[-1]
