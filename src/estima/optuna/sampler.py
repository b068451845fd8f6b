"""`estima.optuna.Sampler`."""

import threading
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import Study
from optuna.trial import FrozenTrial

from estima.algorithms.searches.guided.search import Guided
from estima.optuna.parameters import Survey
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
        self._suggested: dict[int, dict[str, Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._seed, self._algorithm)

    def reseed_rng(self) -> None:
        self._seed = np.random.SeedSequence().entropy

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            self._read(study)
            known = self._survey.distributions
            return {name: known[name] for name in known if not known[name].single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            trials = self._read(study)
            if self._survey.distributions and not self._search:
                self._search = StudySearch(study, self._survey, self._algorithm, self._rng(trial))
            if self._search:
                self._suggested[trial.number] = self._search.suggest(trials, trial.number)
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
        """The suggested value, within the range that it has now; for a new parameter, any."""
        if (number := self._suggested.get(trial.number, {}).get(param_name)) is not None:
            return _fitted(number, param_distribution)
        seed = self._rng(trial, *param_name.encode(errors="replace")).integers(2**32)
        return RandomSampler(int(seed)).sample_independent(
            study, trial, param_name, param_distribution
        )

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
            self._suggested.pop(trial.number, None)
        if self._survey.take(new):
            self._search = None
        return trials


def _fitted(number: Any, distribution: Any) -> Any:
    """The nearest value that the distribution has."""
    if not isinstance(distribution, CategoricalDistribution):
        low, step = distribution.low, distribution.step
        if step and abs((steps := (number - low) / step) - round(steps)) > ON_A_STEP:
            number = low + round(steps) * step
        number = min(max(number, low), distribution.high)
    return distribution.to_external_repr(number)
