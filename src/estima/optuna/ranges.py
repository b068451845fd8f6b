"""A parameter with several ranges is searched in one, by its relative place in each."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from optuna.trial import FrozenTrial

STEADY = 3
"""A range that mostly lasts for fewer trials than this follows other parameters, not edits."""


def scales_of(name: str, trials: list[FrozenTrial], parents: Iterable[str]) -> dict[int, Any]:
    """By a trial's number: the range that the parameter would have in that trial today.

    That is the latest range, among the trials that agree in the parent that best explains the
    ranges, if any does. Where ranges keep changing even so, each trial has its own.
    """
    having = [trial for trial in trials if name in trial.params]

    def cases(parent: str | None) -> list[list[FrozenTrial]]:
        found = defaultdict(list)
        for trial in having:
            value = trial.params.get(parent) if parent else None
            found[repr(value)].append(trial)  # a choice need not be hashable
        return list(found.values())

    def streaks(case: list[FrozenTrial]) -> list[int]:
        ranges = (trial.distributions[name] for trial in case)
        return [len(list(streak)) for _, streak in itertools.groupby(ranges)]

    best = min(map(cases, [*parents, None]), key=lambda split: sum(map(len, map(streaks, split))))
    ended = [length for case in best for length in streaks(case)[:-1]]
    if 2 * sum(length < STEADY for length in ended) > len(ended):
        return {trial.number: trial.distributions[name] for trial in having}
    return {trial.number: case[-1].distributions[name] for case in best for trial in case}


def richest(ranges: Iterable[Any]) -> Any:
    """The range with the most values, so that all values of the others can be reached from it."""

    def richness(each: Any) -> tuple[bool, float]:
        return not (each.step or each.single()), (each.high - each.low) / (each.step or 1)

    return max(ranges, key=richness)


def carried(number: Any, source: Any, target: Any) -> Any:
    """The number that lies in the target as this one does in the source, or beyond it."""
    if source == target:
        return number
    warp, unwarp = (math.log, math.exp) if target.log else (float, float)
    span = warp(source.high) - warp(source.low)
    share = (warp(number) - warp(source.low)) / span if span else 0.5
    number = unwarp((1 - share) * warp(target.low) + share * warp(target.high))
    if target.step:
        number = target.low + round((number - target.low) / target.step) * target.step
    return min(max(number, target.low), target.high) if 0 <= share <= 1 else number
