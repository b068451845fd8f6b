"""Turns an earlier result, or its run file, into a `Prior` for a new space."""

import hashlib
import os
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.algorithms.searches.real.descent import MOST_VARIABLES
from estima.api.load import load
from estima.explain.effects import measured_effects
from estima.models.permutation.order_preferences import OrderPreferences
from estima.run.result import Result
from estima.spaces import Box, Space
from estima.spaces.description import describe
from estima.spaces.matching import Matching
from estima.surrogates.curvature import curvature
from estima.sweeps.prior import Prior

MOST_ROWS, BEST_PART = 64, 5
"""A prior keeps the best fifth of the earlier trials, up to so many."""
MOST_STARTS = 3
APART = 0.1
"""The least mean difference between two starts, as a share of each variable's range."""
ELONGATED = 30
"""A valley whose curvatures differ by less is learned anew as fast as it is checked."""
MOST_NAMES = 10


def as_prior(given: Any, space: Space) -> Prior:
    earlier = load(given) if isinstance(given, str | os.PathLike) else given
    if not isinstance(earlier, Result):
        raise SettingError(
            f"prior must be a result or the path of a run file, not a {type(given).__name__}"
        )
    matching = Matching(earlier.space, space)
    if not len(matching.targets):
        raise SettingError(
            f"the prior shares no variable with the space: it is over {earlier.space}, not {space}"
            "; variables match by name and type, and categories need a choice in common"
        )
    rows, costs = _evaluated(earlier)
    best = rows[costs.argsort(kind="stable")[: min(MOST_ROWS, 1 + len(rows) // BEST_PART)]]
    if earlier.row is not None and earlier.feasible:  # a sample of the evaluations may lack it
        best = np.vstack([earlier.row, best])
    if not len(best):
        raise SettingError("the prior has no evaluation that gave a value; leave it out")
    # A fixed seed: a resumed run must see the same prior.
    best = matching.carry(best, np.random.default_rng(0))
    groups = _groups(earlier, matching)
    ordered = isinstance(earlier.model, OrderPreferences)
    moves = earlier.model.moves if ordered else None
    digest = hashlib.sha256(repr((describe(earlier.space), groups, moves)).encode())
    for array in (best, rows, costs):
        digest.update(array.tobytes())
    return Prior(
        space=matching.new,
        rows=best,
        starts=_starts(matching.new, best),
        groups=groups,
        axes=_axes(matching, rows, costs),
        moves=moves,
        digest=digest.hexdigest(),
        remark=_remark(space, matching),
    )


def _evaluated(earlier: Result) -> tuple[np.ndarray, np.ndarray]:
    """The rows with finite values, and their costs; for several objectives, their mean ranks."""
    assert earlier.evaluations is not None
    costs = earlier.evaluations.costs
    usable = np.isfinite(costs) if costs.ndim == 1 else np.isfinite(costs).all(axis=1)
    costs = costs[usable]
    if costs.ndim == 2:
        costs = costs.argsort(axis=0, kind="stable").argsort(axis=0).mean(axis=1)
    return earlier.evaluations.rows[usable], costs


def _starts(space: Space, rows: np.ndarray) -> np.ndarray:
    samples, chosen = space.to_model(rows).astype(np.float32), [0]
    # Searches of reals go on from one point, and solve easy problems in a few dozen evaluations.
    for index in range(1, 1 if space.kind == "reals" else len(rows)):
        distances = np.abs(samples[chosen] - samples[index]).clip(max=1).mean(axis=1)
        if len(chosen) < MOST_STARTS and distances.min() > APART:
            chosen.append(index)
    return rows[chosen]


def _groups(earlier: Result, matching: Matching) -> list[tuple[int, ...]]:
    if not (effects := earlier.measured or measured_effects(earlier.model)):
        return []
    columns = dict(zip(matching.sources.tolist(), matching.targets.tolist(), strict=True))
    groups = {tuple(sorted(columns[c] for c in group if c in columns)) for group in effects.groups}
    return sorted(group for group in groups if len(group) > 1)


def _axes(matching: Matching, rows: np.ndarray, costs: np.ndarray) -> np.ndarray | None:
    old, new = matching.old, matching.new
    if not (isinstance(old, Box) and isinstance(new, Box) and old.kind == new.kind == "reals"):
        return None
    was_free, is_free = old.cardinalities != 1, new.cardinalities != 1
    both = was_free[matching.sources] & is_free[matching.targets]
    sources, targets = matching.sources[both], matching.targets[both]
    if len(targets) < 2 or new.width > MOST_VARIABLES:
        return None
    # Shared variables are measured on the new scale, even beyond the new bounds.
    points, values = old.to_model(rows), np.tile(new.low, (len(rows), 1))
    values[:, targets] = rows[:, sources]
    with np.errstate(all="ignore"):
        points[:, sources] = new.to_model(values)[:, targets]
    usable = np.isfinite(points).all(axis=1)
    if (earlier := curvature(points[usable][:, was_free], costs[usable])) is None:
        return None
    sources, targets = was_free.cumsum()[sources] - 1, is_free.cumsum()[targets] - 1
    shared = earlier[np.ix_(sources, sources)]
    hessian = np.eye(is_free.sum()) * np.median(shared.diagonal())
    hessian[np.ix_(targets, targets)] = shared
    bends, directions = np.linalg.eigh(hessian)
    if not 0 < ELONGATED * bends[0] < bends[-1]:
        return None
    return (directions * np.sqrt(bends[0] / bends)).T


def _remark(space: Space, matching: Matching) -> str:
    count, names = len(matching.targets), space.names
    if count == space.width == matching.old.width:
        return ""
    listed = ", ".join(str(names[column]) for column in matching.targets[:MOST_NAMES])
    more = f" and {count - MOST_NAMES:,} more" if count > MOST_NAMES else ""
    return f" The prior shares {count:,} of the {space.width:,} variables: {listed}{more}."
