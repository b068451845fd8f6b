"""Points as the columns of a table, and pandas's frames and rows as points again."""

import math
import re
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.spaces.base import Mapped, Space
from estima.spaces.choice import Choice
from estima.spaces.named import Named, nested, qualified

WHOLE = "x"
"""The name of a space that is no dict."""
BOOKKEEPING = re.compile(r"(number|state|fun(\[\d+\])?|seconds|error)_*")
"""The columns that `to_frame` always has. Any other may be a variable that the space lacks."""


def point_columns(space: Space, rows: np.ndarray, name: Any) -> dict[Any, Any]:
    """The variables of a branch are None where another branch was taken."""
    if not isinstance(space, Named):
        points, name = space.decode_batch(rows), WHOLE if name is None else name
        if not (isinstance(points, np.ndarray) and points.ndim > 1):
            return {name: points}
        places = np.ndindex(points.shape[1:])
        return {qualified(name, place): points[:, *place] for place in places}
    columns, active = {}, space.active(rows)
    for key, (part, span) in space.parts.items():
        label = key if name is None else qualified(name, key)
        for inner, cells in point_columns(part, rows[:, span].astype(part.dtype), label).items():
            if not (taken := active[:, span.start]).all():
                values = cells.tolist() if isinstance(cells, np.ndarray) else cells
                cells = [value if on else None for value, on in zip(values, taken, strict=True)]
            columns[inner] = cells
    return columns


def row_of(space: Space, point: Any, past: bool = False) -> np.ndarray:
    """Like `space.encode`, also for one row of a frame."""
    if hasattr(point, "to_dict") and (records := _records(space, point)) and point.ndim == 1:
        point = _point(space, records[0])
    return space.encode_past(point) if past else space.encode(point)


def rows_of(space: Space, points: Any, source: str, past: bool = False) -> np.ndarray:
    """Like `space.encode_table`, also for a frame or one of its rows."""
    if not (hasattr(points, "to_dict") and (records := _records(space, points))):
        return space.encode_table(points, source, past)
    rows = np.empty((len(records), space.width), space.dtype)
    for index, cells in enumerate(records):
        try:
            rows[index] = row_of(space, _point(space, cells), past)
        except SettingError as error:
            raise SettingError(f"{source}[{index}]: {error}") from None
    return rows


def _records(space: Space, table: Any) -> list[dict[Any, Any]]:
    """Each row's cells by label; none if the labels are no names, and only places count."""
    if not hasattr(table, "iloc"):
        return []
    labels, space = list(table.keys()), _unmapped(space)
    if isinstance(space, Named):
        named = table.ndim == 2 or any(isinstance(key, str) or key in space.parts for key in labels)
    else:
        first = qualified(WHOLE, (0,) * len(space.shape or [0]))
        named = (WHOLE if space.scalar else first) in labels
    if not named:
        return []
    if len(set(labels)) < len(labels):
        raise SettingError(f"the column {max(labels, key=labels.count)!r} is there twice")
    return table.to_dict("records") if table.ndim == 2 else [table.to_dict()]


def _point(space: Space, cells: dict[Any, Any]) -> Any:
    point = _take(space, cells, None if isinstance(_unmapped(space), Named) else WHOLE)
    for label in (label for label, cell in cells.items() if not _is_empty(cell)):
        if not BOOKKEEPING.fullmatch(str(label)):
            raise SettingError(f"the column {label!r} is no variable of this point; leave it out")
        if any(isinstance(part, Mapped) for part in nested(space)):
            raise SettingError(
                f"the column {label!r} is no variable. Note that to_frame() has a Mapped space's "
                "solutions, whereas points are given as genotypes"
            )
    return point


def _take(space: Space, cells: dict[Any, Any], name: Any) -> Any:
    """The inverse of `point_columns`; it removes the cells that it reads.

    A cell may also hold a whole array, dict or branch.
    """

    def label(key: Any) -> Any:
        return key if name is None else qualified(name, key)

    if isinstance(space := _unmapped(space), Choice):
        cell = _cell(space.selector, cells, label(next(iter(space.parts))))
        if isinstance(cell, tuple | list) and cell not in space.selector.choices:
            return cell
        branch = space.selector.choices[code := space.selector.encode(cell).item()]
        part, _ = space.branches[code]
        return branch, _take(part, cells, label(branch)) if part else {}
    if space.scalar or (name is not None and name in cells):
        return _cell(space, cells, name)
    if isinstance(space, Named):
        return {key: _take(part, cells, label(key)) for key, (part, _) in space.parts.items()}
    places = np.ndindex(space.shape or space.point_width)
    values = [_cell(space, cells, label(place)) for place in places]
    return np.fromiter(values, object).reshape(space.shape or -1).tolist()


def _cell(space: Space, cells: dict[Any, Any], label: Any) -> Any:
    if label not in cells:
        raise SettingError(f"the column {label!r} is missing")
    if _is_empty(cell := cells.pop(label)):  # pandas turns None into NaN, and back
        empty = list(filter(_is_empty, getattr(space, "choices", ())))
        return empty[0] if len(empty) == 1 else cell
    return cell


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _unmapped(space: Space) -> Space:
    return _unmapped(space.space) if isinstance(space, Mapped) else space
