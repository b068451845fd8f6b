"""Points as the space file names them. Like `program`, this is sent to workers by value."""

from collections.abc import Collection, Mapping
from typing import Any


def flattened(point: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A choice gives its branch's name, and then that branch's variables as `choice.branch.x`."""
    flat = {}
    for key, value in point.items():
        if isinstance(value, tuple):
            flat[prefix + key] = value[0]
            flat |= flattened(value[1], f"{prefix}{key}.{value[0]}.")
        else:
            flat[prefix + key] = value
    return flat


def plain_values(
    point: Mapping[str, Any], items: Mapping[str, list[Any]], flags: Collection[str]
) -> dict[str, Any]:
    """The active variables in plain Python, with items in place of their indices or bits."""
    values = {}
    for name, given in flattened(point).items():
        value = given.tolist() if hasattr(given, "tolist") else given
        if name in flags:
            pairs = zip(map(spellings, items[name]), value, strict=True)
            value = [text for (on, off), bit in pairs if (text := on if bit else off) is not None]
        elif name in items:
            value = [items[name][index] for index in value]
        values[name] = value
    return values


def spellings(flag: str | list[str]) -> tuple[str, str | None]:
    """A flag's argument when it is on, and when it is off."""
    return (flag, None) if isinstance(flag, str) else (flag[0], flag[1])


def cells(value: Any) -> list[Any]:
    """One value, or those of nested lists, as one list."""
    return [cell for each in value for cell in cells(each)] if isinstance(value, list) else [value]
