"""What a study's trials show of its parameters: their ranges, and when each is used."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import FrozenTrial, TrialState

from estima.spaces import Categories, Integers, Named, Reals, Space
from estima.spaces.choice import resting_row

STEADY = 3
"""A range that so many trials in a row have had is the range. Until then, all of them count."""
MOST_CASES = 32
"""An integer with up to so many values may decide which other parameters exist."""


class Condition(NamedTuple):
    """A parameter is used unless its `parent` is unused, or has one of the `excluded` values."""

    parent: str
    excluded: frozenset[float]


class Survey:
    def __init__(self) -> None:
        self.distributions: dict[str, Any] = {}
        """Parents come before their children."""
        self.conditions: dict[str, Condition] = {}
        self.constraints: list[str] = []
        self._ranges: dict[str, list[Any]] = defaultdict(list)
        self._complete: list[dict[str, float]] = []
        self._unexplained: set[str] = set()

    def take(self, trials: Iterable[FrozenTrial]) -> bool:
        """Takes trials that have ended. Returns whether they show another space."""
        before = (self.distributions.copy(), self.conditions.copy(), self.constraints)
        doubted = set()
        for trial in trials:
            doubted |= trial.distributions.keys() - self.distributions.keys()
            for name, distribution in trial.distributions.items():
                self._take_range(name, distribution)
            self.constraints = sorted({*self.constraints, *trial.constraints})
            if trial.state == TrialState.COMPLETE:  # the others may have stopped half way
                self._complete.append(values := numbers_of(trial))
                doubted |= {
                    n for n in self.distributions if self._expects(n, values) != (n in values)
                }
        for name in doubted - self._unexplained:
            self._explain(name)
        return before != (self.distributions, self.conditions, self.constraints)

    def _take_range(self, name: str, distribution: Any) -> None:
        latest = self._ranges[name] = [*self._ranges[name][1 - STEADY :], distribution]
        known = self.distributions.get(name)
        if known is None or all(each == distribution for each in latest):
            self.distributions[name] = distribution
        elif known != distribution:
            low, high = min(known.low, distribution.low), max(known.high, distribution.high)
            step = known.step if known.step == distribution.step else None
            settings = {"step": step} if step and (high - low) % step == 0 else {}
            self.distributions[name] = type(known)(low, high, known.log, **settings)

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
        for parent in list(self.distributions)[: list(self.distributions).index(name)]:
            if 0 < space_of(self.distributions[parent]).size <= MOST_CASES:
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
