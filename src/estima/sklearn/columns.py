"""Keeps a pipeline's `ColumnTransformer` pointing at the right columns when some are left out."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline


def narrowed(estimator: Any, X: Any, kept: np.ndarray) -> Any:
    """The estimator for only the `kept` columns of X, or None if it would read none of them."""
    if not isinstance(_first_step(estimator), ColumnTransformer):
        return estimator
    estimator = clone(estimator)
    reader, places = _first_step(estimator), {column: place for place, column in enumerate(kept)}
    parts = []
    for name, transformer, columns in reader.transformers:
        wanted = _positions(columns, X)
        found = [places[column] for column in np.atleast_1d(wanted) if column in places]
        # A single column, as for a text vectoriser, is passed on as a vector.
        parts.append((name, transformer, found[0] if found and not np.ndim(wanted) else found))
    reader.transformers = parts
    read = any(found != [] and transformer != "drop" for _, transformer, found in parts)
    left_over = len(kept) > len({place for *_, found in parts for place in np.atleast_1d(found)})
    return estimator if read or (left_over and reader.remainder != "drop") else None


def _first_step(estimator: Any) -> Any:
    return _first_step(estimator[0]) if isinstance(estimator, Pipeline) else estimator


def _positions(columns: Any, X: Any) -> Any:
    """Where the columns are, in any of the ways in which a `ColumnTransformer` names them."""
    columns = columns(X) if callable(columns) else columns
    names, everything = list(getattr(X, "columns", ())), np.arange(X.shape[1])

    def position(column: Any) -> Any:
        if isinstance(column, str) and column not in names:
            raise ValueError(f"the ColumnTransformer reads the column {column!r}, which X lacks")
        return names.index(column) if isinstance(column, str) else column

    if isinstance(columns, slice):  # one of names includes its end
        stop = position(columns.stop) + 1 if isinstance(columns.stop, str) else columns.stop
        return everything[position(columns.start) : stop : columns.step]
    return everything[list(map(position, columns)) if np.ndim(columns) else position(columns)]
