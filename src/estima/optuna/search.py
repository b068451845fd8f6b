"""One `Optimizer`, kept in step with a study for as long as its parameters stay the same."""

from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from estima.api import Optimizer
from estima.run.trial import Trial
from estima.spaces import Categories, Integers, Named, Reals, Space

FINISHED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)


class Parameter:
    """A choice or a stepped number is searched by its index."""

    def __init__(self, distribution: Any) -> None:
        self.distribution = d = distribution
        self.space: Space
        self.stepped = (
            not isinstance(d, CategoricalDistribution) and d.step is not None and not d.log
        )
        if isinstance(d, CategoricalDistribution):
            self.space = Categories(range(len(d.choices)))
        elif self.stepped:
            self.space = Integers(0, round((d.high - d.low) / d.step))
        else:
            self.space = (Reals if isinstance(d, FloatDistribution) else Integers)(
                d.low, d.high, log=d.log
            )

    def for_optuna(self, value: Any) -> Any:
        d = self.distribution
        return d.to_external_repr(min(d.low + value * d.step, d.high) if self.stepped else value)

    def from_optuna(self, value: Any) -> Any:
        d = self.distribution
        number = d.to_internal_repr(value)
        return round((number - d.low) / d.step) if self.stepped else number


class StudySearch:
    def __init__(
        self,
        study: Study,
        distributions: dict[str, BaseDistribution],
        algorithm: Any,
        rng: np.random.Generator,
    ) -> None:
        self.distributions, self.study_name, self._rng = distributions, study.study_name, rng
        self._parameters = {name: Parameter(d) for name, d in distributions.items()}
        self._space = Named({name: parameter.space for name, parameter in self._parameters.items()})
        self._optimizer = Optimizer(self._space, algorithm=algorithm, rng=rng)
        self._signs = [-1 if d == StudyDirection.MAXIMIZE else 1 for d in study.directions]
        self._asked: dict[int, Trial] = {}
        self._told: set[int] = set()

    def suggest(self, study: Study, number: int) -> dict[str, Any]:
        for trial in study.get_trials(deepcopy=False, states=FINISHED):
            if trial.number not in self._told:
                self._told.add(trial.number)
                self._tell(trial)
        if not (trials := self._optimizer.ask()):  # the space is used up
            return self._for_optuna(self._any_point())
        self._asked[number] = trials[0]
        return self._for_optuna(trials[0].x)

    def _any_point(self) -> dict[str, Any]:
        return self._space.decode(self._space.sample(1, self._rng)[0])

    def _for_optuna(self, point: dict[str, Any]) -> dict[str, Any]:
        return {name: self._parameters[name].for_optuna(value) for name, value in point.items()}

    def _tell(self, trial: FrozenTrial) -> None:
        """Pruned and failed trials rank last. A parameter that was not used can be anything."""
        value: Any = np.nan
        if trial.state == TrialState.COMPLETE:
            value = [sign * value for sign, value in zip(self._signs, trial.values, strict=True)]
        if asked := self._asked.pop(trial.number, None):
            suggested = self._for_optuna(asked.x)
            followed = all(
                trial.params.get(name, given) == given for name, given in suggested.items()
            )
            self._optimizer.tell(asked, value if followed else np.nan)
            if followed:
                return
        try:  # a trial that was enqueued, fixed, or made by another process
            point = self._any_point()
            for name in point.keys() & trial.params.keys():
                point[name] = self._parameters[name].from_optuna(trial.params[name])
            self._optimizer.tell(point, value)
        except ValueError:  # it lies outside today's ranges
            return
