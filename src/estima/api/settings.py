"""Checks the settings of a run, fills in the defaults, and builds its engine."""

import hashlib
import math
import os
from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np

from estima._core.errors import SettingError, real_number, whole_number
from estima._core.random import Seed
from estima.algorithms.base import ALGORITHMS, Algorithm, advice
from estima.algorithms.searches.composite import CompositeDefault
from estima.algorithms.searches.discrete.default import DiscreteDefault
from estima.algorithms.searches.mixed.default import MixedDefault
from estima.algorithms.searches.noisy import noisy_default
from estima.algorithms.searches.pareto.search import ParetoSearch
from estima.algorithms.searches.permutation_default import PermutationDefault
from estima.algorithms.searches.real.default import RealDefault
from estima.algorithms.searches.subsets.default import SubsetDefault
from estima.algorithms.textbook.pipe import PIPE
from estima.algorithms.textbook.random_search import RandomSearch
from estima.api.prior import as_prior
from estima.run.cache import CAPACITY
from estima.run.engine import Engine, Search
from estima.run.gate import new_gate
from estima.run.judge import Judge
from estima.run.result import Result
from estima.run.rules import Rules
from estima.run.storage.runfile import open_run_file
from estima.spaces import Space
from estima.spaces.description import describe, stable_repr
from estima.sweeps.context import Context

DEFAULTS: tuple[type[Algorithm], ...] = (
    DiscreteDefault,
    RealDefault,
    MixedDefault,
    PermutationDefault,
    SubsetDefault,
    PIPE,
    RandomSearch,
)
"""The first that works on a space is its default."""

LAST_RESORT_BUDGET = 10_000_000


class Settings(TypedDict, total=False):
    """The keywords that `minimize`, `maximize`, `solve` and `Optimizer` share."""

    algorithm: Algorithm | str | None
    budget: float | None
    target: float | None
    time_limit: float | None
    rng: Seed
    x0: Any
    cache: bool | None
    batch_size: int | None
    callback: Callable[[Result], Any] | None
    constraints: Any
    repair: Callable[[Any], Any] | None
    noisy: bool
    checkpoint: str | os.PathLike | None
    prior: Result | str | os.PathLike | None


def default_for(space: Space) -> Algorithm:
    if CompositeDefault.works_on(space):
        return CompositeDefault(default_for)
    return next(kind for kind in DEFAULTS if kind.works_on(space))()


def as_algorithm(algorithm: Any, space: Space, noisy: bool = False) -> Algorithm:
    """The default for None, and default settings for a name or a class."""
    if algorithm is None:
        algorithm = (noisy and noisy_default(space)) or default_for(space)
    if isinstance(algorithm, str):
        by_name = {name.lower(): kind for name, kind in ALGORITHMS.items()}
        algorithm = by_name.get(algorithm.lower().replace("-", "").replace("_", ""), algorithm)
    if isinstance(algorithm, type) and issubclass(algorithm, Algorithm):
        algorithm = algorithm()
    if not isinstance(algorithm, Algorithm):
        raise SettingError(f"{algorithm!r} is not an algorithm; {advice(space)}")
    algorithm.check(space)
    return algorithm


def as_seed(rng: Any) -> list[int]:
    """The seed of a private generator. One that the user passes is drawn from once."""
    try:
        return np.random.default_rng(rng).integers(2**63, size=2).tolist()
    except (TypeError, ValueError):
        raise SettingError(
            f"rng must be a whole number of at least 0 or a NumPy Generator, not {rng!r}"
        ) from None


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SettingError(f"{name} must be True or False, not {value!r}")
    return bool(value)


class Plan:
    """The checked settings of a run, with their defaults filled in."""

    def __init__(
        self,
        space: Space,
        settings: Settings,
        *,
        maximize: bool,
        compiled: bool = False,
        by_hand: bool = False,
        bound: float | None = None,
    ) -> None:
        if unknown := settings.keys() - Settings.__annotations__.keys():
            known = ", ".join(Settings.__annotations__)
            raise SettingError(f"unknown setting {min(unknown)!r}; the settings include {known}")
        given: dict[str, Any] = {
            name: value for name, value in settings.items() if value is not None
        }
        self.space, self.maximize, self.given = space, maximize, given
        self.noisy = flag("noisy", given.get("noisy", False))
        self.algorithm = as_algorithm(given.get("algorithm"), space.genotypes, self.noisy)
        self.budget = whole_number("budget", given["budget"], 1) if "budget" in given else math.inf
        self.time_limit = real_number(
            "time_limit", given.get("time_limit", math.inf), 0, above=True
        )
        self.target = real_number("target", given["target"]) if "target" in given else None
        # A single draw under noise proves nothing, so only the final estimate meets a target.
        stops = [] if self.noisy else [value for value in (self.target, bound) if value is not None]
        self.stop_at = (min if maximize else max)(stops, default=math.nan)
        self.patience = math.inf
        if self.budget == self.time_limit == math.inf and not by_hand:
            self.budget = LAST_RESORT_BUDGET
            self.patience = (2_000 + 200 * space.width) * (50 if "target" in given else 1)
        # A look-up can cost more than a compiled objective; in a small space it shows when to stop.
        worthwhile = not compiled or space.size <= CAPACITY
        self.cached = flag("cache", given.get("cache", worthwhile and not self.noisy))
        if self.cached and self.noisy:
            raise SettingError("a noisy objective cannot be cached; leave cache out")
        if not callable(given.get("callback", print)):
            raise SettingError(
                f"callback must be a function of one result, not {given['callback']!r}"
            )
        self.lanes = whole_number("batch_size", given.get("batch_size", 1), 1, 100_000)
        self.rules = Rules(space, given.get("constraints"), given.get("repair"))
        self.seed = as_seed(given.get("rng"))
        self.start = space.encode_table(given["x0"], "x0") if "x0" in given else None
        self.prior = as_prior(given["prior"], space) if "prior" in given else None

    @property
    def needs_judge(self) -> bool:
        return self.noisy or bool(self.given.keys() & {"constraints", "repair", "checkpoint"})

    def engine(self) -> Engine:
        gate = new_gate(
            self.space,
            maximize=self.maximize,
            budget=self.budget,
            target=self.stop_at,
            patience=self.patience,
            cached=self.cached and not self.rules.repairs,
            unpaid=bool(self.rules.constraints),
        )
        rng = np.random.default_rng(self.seed)
        starts = [] if self.start is None else [self.start]
        starts += [self.prior.starts] if self.prior else []
        return Engine(
            self.algorithm.search,
            self._pareto_search,
            self.space,
            Context(self.space.genotypes, rng, self.lanes, self.noisy, prior=self.prior),
            gate,
            start=np.vstack(starts) if starts else None,
            time_limit=self.time_limit,
            callback=self.given.get("callback"),
            target=self.target,
        )

    def _pareto_search(self) -> Search:
        pareto = ParetoSearch(self.algorithm if "algorithm" in self.given else None)
        pareto.check(self.space.genotypes)
        return pareto.search

    def judge(self, identity: str | None = None) -> Judge:
        """A judge with its engine, resuming from the run file if there is one."""
        file = None
        if "checkpoint" in self.given:
            file = open_run_file(
                self.given["checkpoint"], self._facts(identity), "rng" in self.given
            )
            self.seed = file.facts["seed"]
        return Judge(self.engine(), self.rules, file, memo=self.cached and self.rules.repairs)

    def _facts(self, identity: str | None) -> dict[str, Any]:
        """What a run file keeps. A resumed run must agree with all of it."""
        return {
            "space": describe(self.space),
            "row_bytes": self.space.width * self.space.dtype.itemsize,
            "maximize": self.maximize,
            "objective": identity,
            "algorithm": stable_repr(self.algorithm) if "algorithm" in self.given else None,
            "seed": self.seed,
            "x0": None if self.start is None else hashlib.sha256(self.start.tobytes()).hexdigest(),
            "prior": self.prior and self.prior.digest,
            "noisy": self.noisy,
            "constraints": len(self.rules.constraints),
            "repair": self.rules.repairs,
        }
