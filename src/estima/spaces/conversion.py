"""Rows of a stored space as rows of today's, where only bounds, choices or order have changed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.spaces.base import Space
from estima.spaces.description import choice_texts, describe, has_lookalikes, rebuild

NO_VARIABLES = {"type": "dict", "parts": []}


def conversion(stored: dict[str, Any], space: Space) -> Callable[[np.ndarray], np.ndarray]:
    """Raises `SettingError` with the first difference that would lose a stored point."""
    _compare(stored, described := describe(space), "")
    old, new = rebuild(stored), rebuild(described)
    return lambda row: new.encode_past(old.decode(row)).astype(space.dtype)


def _compare(old: dict[str, Any], new: dict[str, Any], name: str) -> None:
    if not (old["type"] == new["type"] and "parts" in old):
        if (difference := _difference(old, new)) is not None:
            raise SettingError(f"{name or 'it'} {difference}")
        return
    before, now = ({repr(key): part for key, part in data["parts"]} for data in (old, new))
    noun = "branch" if old["type"] == "Choice" else "variable"
    for key in before if noun == "branch" else before | now:  # no stored point is in a new branch
        inner = f"{name}[{key}]" if name else key
        if key not in before or key not in now:
            raise SettingError(f"the {noun} {inner} {'is new' if key in now else 'is missing'}")
        _compare(before[key] or NO_VARIABLES, now[key] or NO_VARIABLES, inner)


def _difference(old: dict[str, Any], new: dict[str, Any]) -> str | None:
    def shape(data: dict[str, Any]) -> Any:
        fixed = {key: data[key] for key in data.keys() - {"low", "high", "log", "step", "choices"}}
        return fixed, len(data.get("low", ()))

    if NO_VARIABLES in (old, new):
        return "has other variables"
    if shape(old) != shape(new):
        return f"was {rebuild(old)}, and is now {rebuild(new)}"
    if "choices" in old and (before := choice_texts(old)) != (now := choice_texts(new)):
        if has_lookalikes(old) or has_lookalikes(new):
            return "has other choices, and some cannot be told apart by their text"
        if gone := set(before) - set(now):
            return f"no longer has the choice {min(gone)}"
    return None
