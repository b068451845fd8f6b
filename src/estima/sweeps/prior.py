"""What an earlier run suggests to this one."""

from dataclasses import dataclass

import numpy as np

from estima.spaces import Box, Space

PULL = 0.75
"""The share of values taken from earlier rows; half as much where only whole rows can be taken."""


@dataclass(frozen=True, eq=False)
class Prior:
    """All is in terms of the new space. It has no costs: each hint must prove itself anew."""

    space: Space
    rows: np.ndarray
    """The earlier run's best, best first."""
    starts: np.ndarray
    """A few of them that differ. They are evaluated first, and reach the inbox."""
    groups: list[tuple[int, ...]]
    """Columns that shared an exactly measured term."""
    axes: np.ndarray | None
    """Over the reals that can vary: steps of equal curvature in the unit cube, longest first."""
    moves: dict[str, float] | None
    """For permutations: the share of trials that each kind of move had earned."""
    digest: str
    remark: str
    """For the result's message."""

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Some of `rows`, the better ones more often."""
        return self.rows[(len(self.rows) * rng.random(count) ** 2).astype(int)]

    def pull(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Move rows most of the way to the earlier marginals, which alone would be too narrow."""
        space, drawn = self.space, self.draw(len(rows), rng)
        if space.kind in ("permutation", "subset", "composite"):
            return np.where(rng.random((len(rows), 1)) < PULL / 2, drawn, rows)
        pulled = np.where(rng.random(rows.shape) < PULL, drawn, rows)
        if isinstance(space, Box) and not space.coded.all():
            between = PULL * space.to_model(drawn) + (1 - PULL) * space.to_model(rows)
            pulled = np.where(space.coded, pulled, space.from_model(between))
        return pulled
