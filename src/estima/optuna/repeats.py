"""Where ranges vary, different points of the search can come to the same parameters."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial

from estima.optuna.parameters import Survey, numbers_of

STEP_DECIMALS = 6
"""Enough to tell a step from a value that lies between two, as under an earlier range."""


class Tried:
    """The trials that have the `given` parameters, by their value for the next one."""

    def __init__(
        self,
        survey: Survey,
        trials: list[FrozenTrial],
        given: set[str],
        name: str,
        distribution: Any,
    ) -> None:
        self._survey, self._given, self._distribution = survey, given | {name}, distribution
        self._trials: dict[float, list[FrozenTrial]] = defaultdict(list)
        for trial in trials:
            if name in trial.params:
                self._trials[self._key(numbers_of(trial)[name])].append(trial)

    def is_spent(self, number: float) -> bool:
        """Whether all that can follow this value has been tried."""
        if not (trials := self._trials.get(self._key(number))):
            return False
        latest = max(trials, key=lambda trial: (trial.state.is_finished(), trial.number))
        if (name := next((n for n in latest.params if n not in self._given), None)) is None:
            return self._survey.is_whole(latest)
        distribution = self._survey.scale(name, latest)
        if not _step(distribution) and not distribution.single():
            return False
        later = Tried(self._survey, trials, self._given, name, distribution)
        return later.nearest_open(_bounds(distribution)[0]) is None

    def nearest_open(self, number: float) -> float | None:
        """None if every step is spent. A range without steps has no nearest other value."""
        return next(itertools.filterfalse(self.is_spent, self._around(number)), None)

    def _around(self, number: float) -> Iterator[float]:
        yield number
        if step := _step(self._distribution):
            low, high = _bounds(self._distribution)
            place, last = round((number - low) / step), round((high - low) / step)
            for distance in range(1, last + 1):
                for other in (place - distance, place + distance):
                    if 0 <= other <= last:
                        yield min(low + other * step, high)

    def _key(self, number: float) -> float:
        """In steps, so that 0.3 and 3 * 0.1 are one."""
        low, step = _bounds(self._distribution)[0], _step(self._distribution)
        return round((number - low) / step, STEP_DECIMALS) if step else number


def _bounds(distribution: Any) -> tuple[float, float]:
    if isinstance(distribution, CategoricalDistribution):
        return 0, len(distribution.choices) - 1
    return distribution.low, distribution.high


def _step(distribution: Any) -> float | None:
    return 1 if isinstance(distribution, CategoricalDistribution) else distribution.step
