"""The check of the rows that a model is fitted to."""

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima.spaces import Space


def rows_to_fit(space: Space, rows: ArrayLike) -> np.ndarray:
    """At least one row, all inside the space, as an array of its type."""
    rows = space.check_rows(rows, "the rows to fit")
    refuse_empty(rows)
    return rows


def refuse_empty(rows: np.ndarray) -> None:
    if len(rows) == 0:
        raise SettingError("fit needs at least one row")
