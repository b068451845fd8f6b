"""What a study's trials show of its parameters: their ranges, and when each is used."""

import bisect
from typing import Any, NamedTuple

import numpy as np
from optuna.distributions import (
    CategoricalDistribution,
    FloatDistribution,
    check_distribution_compatibility,
)
from optuna.trial import FrozenTrial, TrialState

from estima.optuna.ranges import carried, richest, scales_of
from estima.spaces import Categories, Integers, Named, Reals, Space
from estima.spaces.choice import resting_row

MOST_CASES = 32
"""An integer with up to so many values may decide other parameters' use and ranges."""


class Condition(NamedTuple):
    """A parameter is used unless its `parent` is unused, or has one of the `excluded` values."""

    parent: str
    excluded: frozenset[float]


class Survey:
    def __init__(self) -> None:
        self.distributions: dict[str, Any] = {}
        """The ranges to search. Parents come before their children."""
        self.conditions: dict[str, Condition] = {}
        self.constraints: list[str] = []
        self.scales: dict[str, dict[int, Any]] = {}
        """From `scales_of`, for each parameter that has had several ranges."""
        self._trials: list[FrozenTrial] = []
        self._complete: list[dict[str, float]] = []
        self._unexplained: set[str] = set()

    def take(self, trials: list[FrozenTrial]) -> bool:
        """Takes trials that have ended. Returns whether they show another space."""
        before = (self.distributions.copy(), self.conditions.copy(), self.constraints)
        rescaled = self._take_ranges(trials)
        doubted = self.distributions.keys() - before[0].keys()
        if rescaled:
            self._complete, trials = [], self._trials
            doubted |= self.conditions.keys()
        known = set(before[0])
        for trial in trials:
            known |= trial.params.keys()
            self.constraints = sorted({*self.constraints, *trial.constraints})
            if trial.state == TrialState.COMPLETE:  # the others may have stopped half way
                self._complete.append(values := self.numbers(trial))
                doubted |= {n for n in known if self._expects(n, values) != (n in values)}
        for name in doubted - self._unexplained:
            self._explain(name)
        return rescaled or before != (self.distributions, self.conditions, self.constraints)

    def numbers(self, trial: FrozenTrial) -> dict[str, Any]:
        """Its parameters as the search sees them."""
        return {
            name: carried(number, self.scale(name, trial), self.distributions[name])
            if name in self.scales
            else number
            for name, number in numbers_of(trial).items()
        }

    def scale(self, name: str, trial: FrozenTrial) -> Any:
        return self.scales.get(name, {}).get(trial.number, trial.distributions[name])

    def varies(self, name: str, distribution: Any) -> bool:
        """Whether any parameter has had several ranges, counting this one."""
        return bool(self.scales) or self.distributions.get(name, distribution) != distribution

    def is_whole(self, trial: FrozenTrial) -> bool:
        """Not if it stopped half way, or the objective has gained a parameter since."""
        values = self.numbers(trial)
        return not any(self._expects(n, values) for n in self.distributions.keys() - values.keys())

    def _take_ranges(self, trials: list[FrozenTrial]) -> bool:
        """Returns whether the numbers of earlier trials have changed."""
        varied = set()
        for trial in trials:
            bisect.insort(self._trials, trial, key=lambda each: each.number)
            for name, distribution in trial.distributions.items():
                known = self.distributions.setdefault(name, distribution)
                if name in self.scales or known != distribution:
                    check_distribution_compatibility(known, distribution)
                    varied.add(name)
        rescaled = False
        for name in filter(varied.__contains__, list(self.distributions)):
            scales = scales_of(name, self._trials, self._parents(name))
            searched = richest(scales.values())
            earlier = self.scales.get(name)
            rescaled |= not earlier or any(scales[n] != scale for n, scale in earlier.items())
            rescaled |= searched != self.distributions[name]
            self.scales[name], self.distributions[name] = scales, searched
        return rescaled

    def _parents(self, name: str) -> list[str]:
        earlier = list(self.distributions)[: list(self.distributions).index(name)]
        return [n for n in earlier if 0 < space_of(self.distributions[n]).size <= MOST_CASES]

    def _expects(self, name: str, values: dict[str, float]) -> bool:
        if not (condition := self.conditions.get(name)):
            return True
        return condition.parent in values and values[condition.parent] not in condition.excluded

    def _explain(self, name: str) -> None:
        """By the earlier parameter that needs the fewest cases, since others may fit by chance."""
        self.conditions.pop(name, None)
        having = [values for values in self._complete if name in values]
        lacking = [values for values in self._complete if name not in values]
        if not (having and lacking):
            return
        options = []
        for parent in self._parents(name):
            included = {values.get(parent) for values in having}
            excluded = frozenset(values[parent] for values in lacking if parent in values)
            if None not in included and not included & excluded:
                options.append((len(included | excluded), Condition(parent, excluded)))
        if options:
            self.conditions[name] = min(options, key=lambda option: option[0])[1]
        else:
            self._unexplained.add(name)


class StudySpace(Named):
    """A choice is searched by its index, which is Optuna's own number for it."""

    def __init__(self, survey: Survey) -> None:
        super().__init__({name: space_of(each) for name, each in survey.distributions.items()})
        self.resting, names = resting_row(self), list(self.parts)
        self._conditions = []
        for column, name in enumerate(names):
            if condition := survey.conditions.get(name):
                parent = self.parts[condition.parent][0]
                excluded = [parent.encode_past(value).item() for value in condition.excluded]
                self._conditions.append((column, names.index(condition.parent), np.array(excluded)))
        self.tied = bool(self._conditions)

    def active(self, rows: np.ndarray) -> np.ndarray:
        active = np.ones(rows.shape, bool)
        for column, parent, excluded in self._conditions:
            allowed = (rows[..., parent, None] != excluded).all(axis=-1)
            active[..., column] = active[..., parent] & allowed
        return active

    def settle(self, rows: np.ndarray) -> None:
        np.copyto(rows, self.resting, "unsafe", ~self.active(rows))


def space_of(distribution: Any) -> Space:
    if isinstance(distribution, CategoricalDistribution):
        return Categories(range(len(distribution.choices)))
    kind = Reals if isinstance(distribution, FloatDistribution) else Integers
    return kind(distribution.low, distribution.high, log=distribution.log, step=distribution.step)


def numbers_of(trial: FrozenTrial) -> dict[str, Any]:
    """Its parameters as Optuna stores them."""
    numbers = {
        name: trial.distributions[name].to_internal_repr(v) for name, v in trial.params.items()
    }
    real = {name for name in numbers if isinstance(trial.distributions[name], FloatDistribution)}
    return {name: number if name in real else int(number) for name, number in numbers.items()}
