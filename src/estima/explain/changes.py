"""Which of the changes from a starting point are needed for the gain."""

import contextlib
import math
from typing import Any, NamedTuple

import numpy as np

from estima.explain.experiments import Experiments, Spent

SLACK = 0.01
"""Of the gain, that may be given up for having fewer changes."""


class Change(NamedTuple):
    name: Any
    before: Any
    after: Any
    share: float | None
    """Of the gain, that is lost by undoing this alone; None if that was not or cannot be tried."""


class Needed(NamedTuple):
    row: np.ndarray
    cost: float
    shares: dict[int, float | None]
    """For each part that stays changed, by its index."""


def needed_changes(
    start: np.ndarray, best: np.ndarray, parts: list[slice], experiments: Experiments
) -> Needed:
    """Undo ever smaller groups of the `parts`, the first ones first, as in delta debugging."""

    def undone(group: list[int]) -> np.ndarray:
        trial = row.copy()
        for index in group:
            trial[parts[index]] = start[parts[index]]
        return trial

    row, cost = best.copy(), experiments.cost(best)
    gain = experiments.cost(start) - cost
    kept = [index for index, part in enumerate(parts) if (start[part] != best[part]).any()]
    bar = cost + max(SLACK * gain if 0 < gain < math.inf else 0, experiments.resolution)
    size = len(kept)
    with contextlib.suppress(Spent):
        while size:
            count = len(kept)
            for group in [kept[first : first + size] for first in range(0, count, size)]:
                if (new := experiments.cost(undone(group))) <= bar:
                    row, cost = undone(group), new
                    kept = [index for index in kept if index not in group]
            # Singles go round again, since undoing one change can free another.
            size = size // 2 if size > 1 else int(0 < len(kept) < count)
    losses = [experiments.known.get(bytes(undone([index])), math.nan) - cost for index in kept]
    shares = [
        loss / gain if math.isfinite(loss) and 0 < gain < math.inf else None for loss in losses
    ]
    return Needed(row, cost, dict(zip(kept, shares, strict=True)))
