"""Rows of a stored space as rows of today's, where only bounds, choices or order have changed."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.spaces.base import Space
from estima.spaces.description import describe, rebuild

Leaf = tuple[dict[str, Any], np.ndarray]
"""The description of a space that is not a dict, and its columns."""


def conversion(stored: dict[str, Any], space: Space) -> Callable[[np.ndarray], np.ndarray]:
    """Raises `SettingError` with the first difference that would lose a stored point."""
    old, new = (dict(_leaves(data, "", 0)) for data in (stored, describe(space)))
    for name in (*old, *new):
        if name not in old or name not in new:
            state = "is new" if name in new else "is missing"
            raise SettingError(f"the variable {name} {state}" if name else "only one is a dict")
    sources, recodings = np.empty(space.width, int), []
    for name, (data, columns) in new.items():
        earlier, earlier_columns = old[name]
        if (difference := _difference(earlier, data)) is not None:
            raise SettingError(f"{name or 'it'} {difference}")
        sources[columns] = earlier_columns
        if data["type"] == "Categories" and _choices(earlier) != _choices(data):
            codes = {text: code for code, text in enumerate(_choices(data))}
            recodings.append((columns, np.array([codes[text] for text in _choices(earlier)])))

    def convert(row: np.ndarray) -> np.ndarray:
        cells = row[sources].astype(float)
        for columns, codes in recodings:
            cells[columns] = codes[cells[columns].astype(int)]
        return cells.astype(space.dtype)

    return convert


def _leaves(data: dict[str, Any], name: str, start: int) -> Iterator[tuple[str, Leaf]]:
    if data["type"] != "dict":
        yield name, (data, start + np.arange(rebuild(data).width))
        return
    for key, part in data["parts"]:
        for inner, leaf in _leaves(part, f"{name}[{key!r}]" if name else repr(key), start):
            start += len(leaf[1])
            yield inner, leaf


def _choices(data: dict[str, Any]) -> list[str]:
    return list(map(json.dumps, data["choices"]))


def _difference(old: dict[str, Any], new: dict[str, Any]) -> str | None:
    def shape(data: dict[str, Any]) -> Any:
        fixed = {key: data[key] for key in data.keys() - {"low", "high", "log", "choices"}}
        return fixed, len(data.get("low", ()))

    if shape(old) != shape(new):
        return f"was {rebuild(old)}, and is now {rebuild(new)}"
    if old["type"] == "Categories" and (before := _choices(old)) != (now := _choices(new)):
        if gone := set(before) - set(now):
            return f"no longer has the choice {min(gone)}"
        if len(set(now)) < len(now) or len(set(before)) < len(before):
            return "has other choices, and some cannot be told apart by their text"
    return None
