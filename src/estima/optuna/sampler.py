"""`estima.optuna.Sampler`."""

import threading
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    check_distribution_compatibility,
)
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import Study
from optuna.trial import FrozenTrial

from estima.algorithms.searches.guided.search import Guided
from estima.optuna.parameters import Survey
from estima.optuna.ranges import carried
from estima.optuna.repeats import Tried
from estima.optuna.search import StudySearch

ON_A_STEP = 1e-9
"""In steps: room for the rounding of a decimal step."""


class Sampler(BaseSampler):
    """The guided search, with the study as its record. `algorithm` names another one.

    All that it knows comes from the study's trials, so any process can take up any study.
    """

    def __init__(self, seed: int | None = None, algorithm: Any = None) -> None:
        self._seed, self._algorithm = np.random.SeedSequence(seed).entropy, algorithm or Guided()
        self._lock = threading.RLock()
        self._forget(None)

    def _forget(self, study: Any) -> None:
        self._study, self._survey = study, Survey()
        self._surveyed: set[int] = set()
        self._search: StudySearch | None = None
        self._suggested: dict[tuple, dict[str, tuple[Any, Any]]] = {}
        """For each running trial: numbers, with the ranges that they were chosen in."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._seed, self._algorithm)

    def reseed_rng(self) -> None:
        self._seed = np.random.SeedSequence().entropy

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        """None, since a value can be chosen only once its range in this trial is known."""
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {
            name: self.sample_independent(study, trial, name, distribution)
            for name, distribution in search_space.items()
        }

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """The suggested value, carried to the range that it has now; for a new parameter, any."""
        name, distribution = param_name, param_distribution
        with self._lock:
            if (key := _key(trial)) not in self._suggested:
                self._suggest(study, trial)
            if suggested := self._suggested[key].get(name):
                number, searched = suggested
                check_distribution_compatibility(searched, distribution)
                value = _fitted(carried(number, searched, distribution), distribution)
            else:
                value = self._random(study, trial, name, distribution)
            if not self._survey.varies(name, distribution):
                return value
            alike = [t for t in self._read(study) if trial.params.items() <= t.params.items()]
            tried = Tried(self._survey, alike, set(trial.params), name, distribution)
            if (number := tried.nearest_open(distribution.to_internal_repr(value))) is None:
                return self._random(study, trial, name, distribution)
            return _fitted(number, distribution)

    def _random(self, study: Study, trial: FrozenTrial, name: str, distribution: Any) -> Any:
        seed = self._rng(trial, *name.encode(errors="replace")).integers(2**32)
        return RandomSampler(int(seed)).sample_independent(study, trial, name, distribution)

    def _suggest(self, study: Study, trial: FrozenTrial) -> None:
        trials, numbers = self._read(study), {}
        known = self._survey.distributions
        if not all(each.single() for each in known.values()):
            if not self._search:
                self._search = StudySearch(study, self._survey, self._algorithm, self._rng(trial))
            numbers = self._search.suggest(trials, trial.number)
        self._suggested[_key(trial)] = {name: (numbers[name], known[name]) for name in numbers}

    def _rng(self, trial: FrozenTrial, *more: int) -> np.random.Generator:
        """Of its own for each trial, or samplers with one seed would all draw the same."""
        return np.random.default_rng(
            np.random.SeedSequence(self._seed, spawn_key=(trial.number, *more))
        )

    def _read(self, study: Study) -> list[FrozenTrial]:
        trials = study.get_trials(deepcopy=False)
        if (identity := (study.study_name, trials and trials[0].datetime_start)) != self._study:
            self._forget(identity)
        new = [t for t in trials if t.number not in self._surveyed and t.state.is_finished()]
        for trial in new:
            self._surveyed.add(trial.number)
            self._suggested.pop(_key(trial), None)
        if self._survey.take(new):
            self._search = None
        return trials


def _key(trial: FrozenTrial) -> tuple:
    """With its start, since a sampler may serve several studies."""
    return trial.number, trial.datetime_start


def _fitted(number: Any, distribution: Any) -> Any:
    """The nearest value that the distribution has."""
    if not isinstance(distribution, CategoricalDistribution):
        low, step = distribution.low, distribution.step
        if step and abs((steps := (number - low) / step) - round(steps)) > ON_A_STEP:
            number = low + round(steps) * step
        number = min(max(number, low), distribution.high)
    return distribution.to_external_repr(number)
