"""Check whether the valley of an earlier run has the shape of this one."""

import numpy as np

from estima.algorithms.searches.real.descent import MARGIN
from estima.algorithms.searches.real.explorer import Explorer, usable
from estima.sweeps.lockstep import Routine

REACH = 0.02
"""The step for measuring a curvature, as a share of the prior's axis."""
MOST_DISAGREEMENT = 10
"""Between the curvatures along the longest and the shortest axis, which should be equal."""


def recalled_axes(explorer: Explorer) -> Routine[np.ndarray | None]:
    """The prior's axes, scaled to a curvature of 1, if four or five evaluations bear them out."""
    prior = explorer.context.prior
    if prior is None or prior.axes is None:
        return None
    centre, cost = explorer.point.clip(MARGIN, 1 - MARGIN), explorer.cost
    if (centre != explorer.point).any():
        cost = (yield centre[None]).item()
    steps = REACH * prior.axes[[0, -1]]
    costs = usable((yield centre + np.vstack([steps, -steps])))
    bends = (costs[:2] + costs[2:] - 2 * cost) / REACH**2
    if not 0 < bends.max() < MOST_DISAGREEMENT * bends.min():
        return None
    return prior.axes / np.sqrt(bends.mean())
