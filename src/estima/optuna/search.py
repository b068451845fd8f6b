"""A study's trials as the record of an `Optimizer`, for as long as its space stays the same."""

import math
import statistics
from typing import Any

from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from estima._core.random import Seed
from estima.api import Optimizer
from estima.optuna.parameters import StudySpace, Survey
from estima.run.outcome import Outcome
from estima.run.trial import Trial


class StudySearch:
    def __init__(self, study: Study, survey: Survey, algorithm: Any, rng: Seed) -> None:
        self._survey, self._space = survey, StudySpace(survey)
        # A check for noise would repeat a point each time that the search is built anew.
        self._optimizer = Optimizer(self._space, algorithm=algorithm, rng=rng, noisy=False)
        self._signs = [-1 if each == StudyDirection.MAXIMIZE else 1 for each in study.directions]
        self._pending: dict[int, Trial] = {}
        self._told: set[int] = set()
        self._costs: list[float] = []

    def suggest(self, trials: list[FrozenTrial], number: int) -> dict[str, Any]:
        """Numbers for the parameters of a trial; none if all points have been tried."""
        for trial in trials:
            if trial.number in self._told or trial.number == number:
                continue
            if trial.state.is_finished():
                self._tell(trial)
            elif trial.params and trial.number not in self._pending:  # another process has it
                point = self._point(trial, None)
                if self._space.contains(self._space.encode_past(point)[None])[0]:
                    self._pending[trial.number] = self._optimizer.expect(point)
        if not (asked := self._optimizer.ask()):
            return {}
        self._pending[number] = asked[0]
        return asked[0].x

    def _tell(self, trial: FrozenTrial) -> None:
        self._told.add(trial.number)
        asked, outcome = self._pending.pop(trial.number, None), self._outcome(trial)
        if asked and self._was_moved(trial, asked):
            self._optimizer.drop(asked)  # or the search would ask for it again
            self._optimizer.tell(self._point(trial, asked), outcome, outside=True)
        elif asked:
            self._optimizer.tell(asked, outcome, x=self._point(trial, asked), outside=True)
        elif trial.params:
            self._optimizer.tell(self._point(trial, None), outcome, outside=True)

    def _was_moved(self, trial: FrozenTrial, asked: Trial) -> bool:
        """To a step of a coarser range, or away from a repeat."""
        if not self._survey.scales:
            return False
        point = self._point(trial, asked)
        return not all(math.isclose(point[name], number) for name, number in asked.x.items())

    def _point(self, trial: FrozenTrial, asked: Trial | None) -> dict[str, Any]:
        unused = asked.x if asked else self._space.decode(self._space.resting)
        known = {name: v for name, v in self._survey.numbers(trial).items() if name in unused}
        self._space.settle(row := self._space.encode_past(unused | known))
        return self._space.decode(row)

    def _outcome(self, trial: FrozenTrial) -> Outcome:
        """A pruned trial counts with its last report, but as no better than the median."""
        costs: Any = math.nan
        if trial.state == TrialState.COMPLETE:
            costs = [sign * value for sign, value in zip(self._signs, trial.values, strict=True)]
            self._costs.append(costs[0])
        elif trial.state == TrialState.PRUNED and trial.last_step is not None and self._costs:
            reported = self._signs[0] * trial.intermediate_values[trial.last_step]
            costs = max(reported, statistics.median(self._costs))
        given = trial.constraints
        return Outcome(
            costs, [given.get(name, 0) for name in self._survey.constraints] if given else ()
        )
