"""The table of one variable in a space file."""

import difflib
import reprlib
from collections.abc import Callable, Collection
from typing import Any

from estima._core.errors import SettingError
from estima.cli.naming import cells
from estima.spaces import (
    Bits,
    Categories,
    Integers,
    Ordered,
    Permutation,
    Reals,
    Simplex,
    Space,
    Subset,
    as_space,
)

KEYS = {  # those that a type needs, and those that it may have besides `default`
    "real": (["low", "high"], ["n", "log", "step"]),
    "integer": (["low", "high"], ["n", "log", "step"]),
    "category": (["choices"], ["n"]),
    "ordered": (["choices"], ["n"]),
    "bits": (["n"], []),
    "flags": (["items"], []),
    "simplex": (["n"], []),
    "permutation": ([], ["n", "items"]),
    "subset": (["k"], ["n", "items"]),
    "choice": (["branches"], []),
}
MAKERS: dict[str, Callable[..., Space]] = {
    "real": Reals,
    "integer": Integers,
    "category": Categories,
    "ordered": Ordered,
    "bits": Bits,
    "flags": Bits,
    "simplex": Simplex,
    "permutation": Permutation,
    "subset": Subset,
}
SYNONYMS = {
    **dict.fromkeys(["reals", "float"], "real"),
    **dict.fromkeys(["integers", "int"], "integer"),
    **dict.fromkeys(["categories", "categorical"], "category"),
}
NUMBERS = (int, float), "a number without quotes, or a list of them"
VALUES = (str, int, float, bool), "a list of strings, numbers or booleans"
FORMS = {"low": NUMBERS, "high": NUMBERS, "step": NUMBERS, "choices": VALUES, "items": VALUES}
FORMS["log"] = (bool,), "true or false, without quotes"


def checked_kind(table: dict[str, Any]) -> str:
    """The table's type, once its keys are known to suit that."""
    if "type" not in table:
        raise SettingError(f"the key 'type' is missing; it is one of {', '.join(KEYS)}")
    kind = str(table["type"]).strip().lower()
    if (kind := SYNONYMS.get(kind, kind)) not in KEYS:
        raise SettingError(
            f"unknown type {table['type']!r}{hint(kind, KEYS)}; the types are {', '.join(KEYS)}"
        )
    if kind == "choice" and "choices" in table:
        raise SettingError('type choice takes branches; for plain choices write type = "category"')
    needed, optional = KEYS[kind]
    for key, value in table.items():
        if key == "constraints":
            raise SettingError("constraints must come before the first [table] of the file")
        if key != "type" and key not in (known := [*needed, *optional, "default"]):
            raise SettingError(
                f"unknown key {key!r}{hint(key, known)}; type {kind} takes {', '.join(known)}"
            )
        if key in FORMS:
            _check_form(key, _flag_texts(value) if kind == "flags" else value)
    for key in needed:
        if key not in table:
            raise SettingError(f"the key {key!r} is missing")
    return kind


def make_space(kind: str, table: dict[str, Any]) -> Space:
    keys = {key: table[key] for key in table.keys() - {"type", "default"}}
    if kind in ("permutation", "subset") and ("n" in keys) == ("items" in keys):
        raise SettingError("give either n or items")
    if "items" in keys:
        Categories(cells(keys["items"]))  # which refuses repeats
        keys["n"] = len(keys.pop("items"))
    return as_space(MAKERS[kind](**keys))


def _flag_texts(items: Any) -> list[str]:
    for item in items if isinstance(items, list) and items else [None]:
        pair = item if isinstance(item, list) else [item, item]
        if len(pair) != 2 or not all(isinstance(text, str) and text for text in pair):
            raise SettingError(
                'items must be a list of flags or of pairs, as in ["-g", ["-fx", "-fno-x"]], '
                f"not {reprlib.repr(item if item is not None else items)}"
            )
    return cells(items)


def _check_form(key: str, value: Any) -> None:
    types, form = FORMS[key]
    if FORMS[key] is VALUES:
        fits = isinstance(value, list) and all(type(each) in types for each in value)
    else:
        fits = all(type(each) in types for each in cells(value))
    if not fits:
        raise SettingError(f"{key} must be {form}, not {reprlib.repr(value)}")
    if any("\0" in str(each) for each in cells(value)):
        raise SettingError(f"{key} holds a NUL character, which no argument can")


def hint(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""
