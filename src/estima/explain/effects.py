"""How much each variable and each pair moves the objective."""

import itertools
import math
from collections import defaultdict
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from estima.solvers.terms import Terms

MOST_GROUP_TABLE = 4_096
"""A term with more combinations of values is not tabulated."""
LONG_CLAUSE = 1e-9
"""The share of variance given to such a term. A uniform point all but never breaks a long clause,
but its variables are not free.
"""
ROUNDING = 1e-9
"""A smaller interaction, as a share of its term's range, is none."""


class Standing(StrEnum):
    PARTIAL = "partial"
    FITTING = "fitting"
    """They predicted every evaluation that they were checked on."""
    GIVEN = "given"


class Effects(NamedTuple):
    variances: list[float]
    """For each column: the variance of the objective that it takes part in."""
    pairs: list[tuple[int, int, float]]
    """Two columns, and the standard deviation of what they do only together."""
    groups: list[list[int]]
    """Columns that are worth changing together."""
    standing: Standing = Standing.PARTIAL


def measured_effects(model: Any) -> Effects | None:
    """The analysis of variance of a model's terms, under uniform sampling, if it has any."""
    if not isinstance(terms := getattr(model, "terms", None), Terms):
        return None
    counts = terms.cardinalities
    alone = [np.zeros(count) for count in counts.tolist()]
    together = np.zeros(len(counts))
    pairs: defaultdict[tuple[int, int], float] = defaultdict(float)
    groups = []
    for factor in range(len(terms)):
        scope = terms.scope(factor)
        if len(scope) > 2 and math.prod(counts[scope].tolist()) > MOST_GROUP_TABLE:
            together[scope] += LONG_CLAUSE * together.max(initial=1)
            continue
        table = terms.table(factor).reshape(counts[scope])
        negligible, linked = (ROUNDING * np.ptp(table)) ** 2, set()
        for axis, column in enumerate(scope):
            change = _change(table, axis)
            main = np.moveaxis(change, axis, 0).reshape(counts[column], -1).mean(axis=1)
            alone[column] += main
            together[column] += max(change.var() - main.var(), 0)
            for other in range(axis):
                if (variance := _change(change, other).var()) > negligible:
                    pairs[scope[other], column] += variance
                    linked |= {scope[other], column}
        groups += [sorted(linked)] if linked else []
    variances = [float(main.var() + rest) for main, rest in zip(alone, together, strict=True)]
    exact = getattr(model, "exact", None)  # only a model that learns its terms has this
    standing = Standing.GIVEN if exact is None else Standing.FITTING if exact else Standing.PARTIAL
    return Effects(
        variances, [(a, b, math.sqrt(v)) for (a, b), v in pairs.items()], groups, standing
    )


def _change(table: np.ndarray, axis: int) -> np.ndarray:
    return table - table.mean(axis=axis, keepdims=True)


def cliques(pairs: list[tuple[int, int, float]]) -> list[list[int]]:
    """Grow each pair, strongest first, into a group in which all interact."""
    covered: set[tuple[int, int]] = set()
    neighbours, groups = defaultdict(set), []
    for a, b, _ in pairs:
        neighbours[a].add(b)
        neighbours[b].add(a)
    for a, b, _ in sorted(pairs, key=lambda pair: -pair[2]):
        if (min(a, b), max(a, b)) not in covered:
            group, common = [a, b], neighbours[a] & neighbours[b]
            while common:
                group.append(min(common))
                common &= neighbours[group[-1]]
            groups.append(sorted(group))
            covered.update(itertools.combinations(groups[-1], 2))
    return groups
