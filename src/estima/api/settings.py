"""Checks the settings of a run, fills in the defaults, and opens the run."""

import hashlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from estima._core.errors import SettingError, flag, real_number, whole_number
from estima.algorithms.base import ALGORITHMS, Algorithm, advice
from estima.algorithms.default import Default, default_for
from estima.algorithms.searches.guided.search import Guided
from estima.algorithms.searches.pareto.search import ParetoSearch
from estima.api.prior import as_prior
from estima.run.cache import CAPACITY
from estima.run.context import Context
from estima.run.driver import Driver
from estima.run.limits import Limits
from estima.run.noise import Noise
from estima.run.outcome import Outcome
from estima.run.record import Record
from estima.run.rules import Rules
from estima.run.run import Run
from estima.run.stages import Stages
from estima.run.storage.resuming import open_run_file
from estima.spaces import Space
from estima.spaces.columns import rows_of
from estima.spaces.description import bit_types, describe, stable_repr
from estima.spaces.named import WITH_PROGRAMS, leaves

LAST_RESORT_BUDGET = 10_000_000
"""Ends a run without limits that never stalls."""

SHARED = (
    *("algorithm", "budget", "target", "time_limit", "rng", "x0", "cache", "batch_size"),
    *("callback", "on_trial", "on_generation"),
    *("constraints", "repair", "noisy", "checkpoint", "prior"),
)
"""The keywords of `minimize`, `maximize`, `solve` and `Optimizer` alike."""
LEAST_HORIZON, HORIZON_A_VARIABLE = 2_000, 200
"""A run without limits plans for so many evaluations, and waits at least as long for a gain."""
TARGET_PATIENCE = 50
"""With a target it waits so many times as long, since the user expects that to be reached."""
LARGEST_BATCH = 100_000
"""A larger `batch_size` is taken for a slip."""


def keywords_of(arguments: dict[str, Any], *others: str) -> dict[str, Any]:
    """A function's `locals()` at its start, without the `others`, and with its `**unknown`."""
    named = {name: value for name, value in arguments.items() if name not in others}
    return named.pop("unknown") | named


def as_algorithm(algorithm: Any, space: Space) -> Algorithm:
    """The default for None, and default settings for a name or a class."""
    if by_default := algorithm is None:
        algorithm = default_for(space)
    if isinstance(algorithm, str):
        by_name = {name.lower(): kind for name, kind in ALGORITHMS.items()}
        algorithm = by_name.get(algorithm.lower().replace("-", "").replace("_", ""), algorithm)
    if isinstance(algorithm, type) and issubclass(algorithm, Algorithm):
        algorithm = algorithm()
    if not isinstance(algorithm, Algorithm):
        raise SettingError(f"{algorithm!r} is not an algorithm; {advice(space)}")
    # Its default would be random search, which nobody should get unasked.
    if space.kind == WITH_PROGRAMS and (by_default or not algorithm.works_on(space)):
        first = next(columns[0] for leaf, columns in leaves(space) if leaf.kind == "programs")
        raise SettingError(
            f"{space.names[first]!r} is Programs inside a dict or Choice, where only RandomSearch "
            "works; make it the whole space, or pass algorithm='randomsearch'"
        )
    algorithm.check(space)
    return algorithm


def as_seed(rng: Any) -> list[int]:
    """The seed of a private generator. One that the user passes is drawn from once."""
    try:
        return np.random.default_rng(rng).integers(2**63, size=2).tolist()
    except TypeError, ValueError:
        raise SettingError(
            f"rng must be a whole number of at least 0 or a NumPy Generator, not {rng!r}"
        ) from None


class Plan:
    """The checked settings of a run, with their defaults filled in."""

    def __init__(
        self,
        space: Space,
        settings: dict[str, Any],
        *,
        maximize: bool,
        compiled: bool = False,
        by_hand: bool = False,
        bound: float | None = None,
        own: tuple[str, ...] = (),
    ) -> None:
        """`own` names the settings that the caller has taken out for itself."""
        if unknown := settings.keys() - set(SHARED):
            known = ", ".join(SHARED + own)
            raise SettingError(f"unknown setting {min(unknown)!r}; the settings are {known}")
        given: dict[str, Any] = {
            name: value for name, value in settings.items() if value is not None
        }
        self.space, self.maximize, self.given = space, flag("maximize", maximize), given
        self.noisy = flag("noisy", given["noisy"]) if "noisy" in given else None
        self.algorithm = as_algorithm(given.get("algorithm"), space.genotypes)
        self.budget = whole_number("budget", given["budget"], 1) if "budget" in given else math.inf
        self.time_limit = real_number(
            "time_limit", given.get("time_limit", math.inf), 0, above=True
        )
        self.target = real_number("target", given["target"]) if "target" in given else None
        stops = [value for value in (self.target, bound) if value is not None]
        self.stop_at = (min if maximize else max)(stops, default=math.nan)
        self.horizon, self.patience = self.budget, math.inf
        if self.budget == self.time_limit == math.inf and not by_hand:
            self.budget = LAST_RESORT_BUDGET
            self.horizon = LEAST_HORIZON + HORIZON_A_VARIABLE * space.width
            self.patience = self.horizon * (TARGET_PATIENCE if "target" in given else 1)
        self.rules = Rules(space, given.get("constraints"), given.get("repair"))
        # A look-up can cost more than a compiled objective; in a small space it shows when to stop.
        cached = flag("cache", given.get("cache", not compiled or space.size <= CAPACITY))
        if cached and "cache" in given:
            if self.noisy:
                raise SettingError("a noisy objective cannot be cached; leave cache out")
            self.noisy = False
        # Infeasible and dropped rows take room in the cache, but none of the budget.
        self.cache_room = cached and (
            math.inf if by_hand or self.rules.constraints else self.budget
        )
        for name, argument in {
            "callback": "result",
            "on_trial": "trial",
            "on_generation": "generation",
        }.items():
            if not callable(given.get(name, print)):
                raise SettingError(
                    f"{name} must be a function of one {argument}, not {given[name]!r}"
                )
        if "on_generation" in given and not self.algorithm.has_generations:
            raise SettingError(
                "on_generation needs an algorithm that samples, selects and learns a generation "
                "at a time, such as UMDA, BOA or EMNA; for any other, use callback or on_trial"
            )
        self.lanes = whole_number("batch_size", given.get("batch_size", 1), 1, LARGEST_BATCH)
        self.seed = as_seed(given.get("rng"))
        self.start = rows_of(space, given["x0"], "x0") if "x0" in given else None
        self.prior = as_prior(given["prior"], space) if "prior" in given else None

    @property
    def plain(self) -> bool:
        """Whether nothing needs to see each trial in Python."""
        watched = self.given.keys() & {"constraints", "checkpoint", "on_trial"}
        return not (watched or self.rules.repairs)

    def open(
        self,
        lockstep: bool,
        identity: dict[str, str | None] | None = None,
        evaluate: Callable[[np.ndarray], Outcome] | None = None,
    ) -> Run:
        """The run, resumed if it has a file. `evaluate` tests an objective that has changed."""
        if "checkpoint" not in self.given:
            run = self._new_run(lockstep)
        else:
            facts = self._facts() | (identity or {})
            file, repeatable = open_run_file(
                self.given["checkpoint"], facts, self.rules, "rng" in self.given, evaluate
            )
            try:
                self.seed, self.noisy = file.facts["seed"], file.facts.get("noisy")
                run = self._new_run(lockstep)
                run.resume(file, repeatable)
            except BaseException:
                file.close()
                raise
        run.watch(self.given.get("callback"), self.given.get("on_trial"))
        if "on_generation" in self.given:
            run.watch_generations(self.given["on_generation"])
        return run

    def _new_run(self, lockstep: bool) -> Run:
        record, rng = Record(self.space, self.maximize), np.random.default_rng(self.seed)
        context = Context(self.space.genotypes, rng, record, self.rules, prior=self.prior)
        context.lanes = context.wanted = self.lanes
        context.budget = self.horizon
        limits = Limits(
            record,
            budget=self.budget,
            time_limit=self.time_limit,
            target=self.stop_at,
            patience=self.patience,
        )
        context.progress = limits.progress
        starts = [] if self.start is None else [self.start]
        starts += [self.prior.starts] if self.prior else []
        noise = Noise(record, self.noisy, self.budget)
        stages = Stages(context, limits, noise, self._choose, np.vstack(starts) if starts else None)
        return Run(
            Driver(stages, cache_room=self.cache_room, lockstep=lockstep), self.target, self.start
        )

    def _choose(self, context: Context) -> Algorithm:
        named = self.algorithm if "algorithm" in self.given else None
        if context.record.objectives == 1:
            return named or default_for(context.space, context.noisy)
        if self.target is not None or self.noisy or "on_generation" in self.given:
            raise SettingError(
                "on_generation, target and noisy need a single objective, and this returns several"
            )
        if isinstance(self.algorithm, Default | Guided):
            return self.algorithm
        ParetoSearch(named).check(context.space)
        return ParetoSearch(named)

    def _facts(self) -> dict[str, Any]:
        """What a run file keeps of the settings."""
        return {
            "space": describe(self.space),
            "bit_types": bit_types(self.space),
            "row_bytes": self.space.width * self.space.dtype.itemsize,
            "maximize": self.maximize,
            "algorithm": stable_repr(self.algorithm) if "algorithm" in self.given else None,
            "seed": self.seed,
            "x0": None if self.start is None else hashlib.sha256(self.start.tobytes()).hexdigest(),
            "prior": self.prior and self.prior.digest,
            "noisy": self.noisy,
            "constraints": len(self.rules.constraints),
            "repair": "repair" in self.given,
            "objective": None,
            "fingerprint": None,
        }
