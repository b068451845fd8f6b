"""What the plots read from a result, whether it is fresh or loaded from a file."""

import numpy as np
lazy import moocore

from estima._core.errors import whole_number
from estima._core.floats import LARGEST_COST
from estima.run.evaluations import Evaluations
from estima.run.result import Result

MOST_ELITE = 500
ELITE_PART, FEWEST_ELITE = 20, 10
"""The best twentieth, but enough rows to show a spread."""


def table_of(result: Result) -> Evaluations:
    assert result.evaluations is not None
    return result.evaluations


def usable(values: np.ndarray) -> np.ndarray:
    return np.abs(values) < LARGEST_COST


def in_order(result: Result) -> tuple[np.ndarray, str]:
    """The places of the first evaluations, as far as all are kept, and a label for their axis."""
    table = table_of(result)
    places = np.flatnonzero(table.order == np.arange(len(table)))
    if len(places) == len(table):
        return places, "Evaluations"
    return places, f"The first {len(places):,} of {result.nfev:,} evaluations"


def objective_of(result: Result, which: int) -> np.ndarray:
    values = table_of(result).feasible_values
    columns = values if values.ndim == 2 else values[:, None]
    return columns[:, whole_number("which", which, 0, columns.shape[1] - 1)]


def elite_rows(result: Result) -> np.ndarray:
    """The best twentieth of the evaluations, best first; with several objectives, the front."""
    table = table_of(result)
    costs = table.costs
    if costs.ndim == 2:
        places = np.flatnonzero(np.isfinite(costs).all(axis=1))
        places = places[moocore.is_nondominated(costs[places])]
        return table.rows[places[:: len(places) // MOST_ELITE + 1]]
    count = min(max(len(costs) // ELITE_PART, FEWEST_ELITE), MOST_ELITE)
    return table.rows[table.ranking()[:count]]


def best_row(result: Result) -> np.ndarray:
    return elite_rows(result)[0] if result.row is None else result.row
