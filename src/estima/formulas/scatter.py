"""Noise that grows with the value, as most measurements have it.

Taken for even noise, the scatter of the largest values would pass for one more term.
"""

import numpy as np

from estima.formulas.constants import Fitted
from estima.formulas.scoring import EXACT
from estima.formulas.table import Table

FLOORS = np.geomspace(1e-3, 1, 7)
"""Tried for the size below which noise stops shrinking, as a share of the target's usual size."""
LEAST_EVIDENCE = 12.0
"""The nats by which growing noise must fit better than even noise."""
GOOD_FIT = 0.15
"""With a greater share of the variance unexplained, the residuals are more than noise."""


def precisions_under(best: Fitted, table: Table) -> np.ndarray | None:
    """One over the variance of each row of the sample, if that fits far better than even noise."""
    if not EXACT < best.error < GOOD_FIT:
        return None
    values = best.formula.on_table(table.columns.T) / table.unit
    squares = table.weights[table.sample] * (values - table.target[table.sample] / table.unit) ** 2
    options = np.vstack([np.ones(len(values)), 1 / (values**2 + FLOORS[:, None] ** 2)])
    costs = len(values) / 2 * np.log(options @ squares) - np.log(options).sum(axis=1) / 2
    return options[costs.argmin()] if costs.min() < costs[0] - LEAST_EVIDENCE else None
