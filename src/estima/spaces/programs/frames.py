"""Data frames as the inputs of a program."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from estima._core.errors import SettingError


def labels_of(table: Any) -> list[str] | None:
    """A data frame's column names, if they are all text."""
    labels = list(getattr(table, "columns", ()))
    return labels if labels and all(isinstance(label, str) for label in labels) else None


def in_order_of(names: Sequence[str], table: Any) -> Any:
    """These columns of a data frame that has them all. Any other table is read by position."""
    if not (labels := labels_of(table)):
        return table
    if names and set(names) <= set(labels):
        return np.column_stack([table[name] for name in names])
    if any(label in names and label != name for label, name in zip(labels, names, strict=False)):
        absent = ", ".join(repr(name) for name in names if name not in labels)
        raise SettingError(f"the table has no column {absent}; its columns are {labels}")
    return table
