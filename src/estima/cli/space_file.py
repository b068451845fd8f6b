"""The TOML space file: a table for each variable, and a list of constraints."""

import contextlib
import re
import reprlib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from estima._core.errors import FileFormatError, SettingError
from estima.cli.constraints import Constraint
from estima.cli.naming import cells, flattened, plain_values, spellings
from estima.cli.program import NAME
from estima.cli.variable_table import checked_kind, hint, make_space
from estima.spaces import Categories, Choice, Space, as_space
from estima.spaces.choice import resting_row

BRANCH_NAME = r"[\w.-]+"


class SpaceFile:
    """Variables go by flat dotted names: `model.svm.c` is `c` in the branch `svm` of `model`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.variables: dict[str, Space] = {}
        """Those of every branch too, in order. A choice is a category of its branches."""
        self.items: dict[str, list[Any]] = {}
        """What the indices of a permutation or subset, or the bits of flags, stand for."""
        self.flags: list[str] = []
        self.defaults: dict[str, Any] = {}
        self.branches: dict[str, dict[str, dict[str, Space]]] = {}
        """For each choice, the variables of each of its branches."""
        document = tomllib.loads(text)
        texts = document.pop("constraints", [])
        texts = [texts] if isinstance(texts, str) else texts
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise SettingError('constraints must be a list such as ["a + 2 * b <= 10"]')
        self.spaces = self._read_group(document, "")
        """What the library searches."""
        if not self.spaces:
            raise SettingError(
                'no variables; write one as rate = {type = "real", low = 0.0, high = 1.0}'
            )
        numeric = {
            name: space
            for name, space in self.variables.items()
            if name not in self.items or name in self.flags
        }
        self.constraints = [Constraint(text, numeric) for text in texts]
        self.start = self._start() if self.defaults else None
        """The point of the defaults."""

    def values(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """The active variables in plain Python: items and flags by their text, arrays as lists."""
        return plain_values(point, self.items, self.flags)

    def point(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The inverse of `values`. It ignores other branches' values, and checks no bounds."""
        return self._assemble(self.spaces, values, "")

    def _assemble(
        self, spaces: Mapping[str, Space], values: Mapping[str, Any], prefix: str
    ) -> dict[str, Any]:
        point = {}
        for key in spaces:
            with _naming(name := prefix + key):
                if name not in values:
                    raise SettingError("it has no value")
                point[key] = value = self._without_items(name, values[name])
                if name in self.branches:
                    self.variables[name].encode(value)
            if name in self.branches:
                inner = self._assemble(self.branches[name][value], values, f"{name}.{value}.")
                point[key] = value, inner
        return point

    def _without_items(self, name: str, value: Any) -> Any:
        if name not in self.items:
            return value
        if not isinstance(value, list | tuple):
            raise SettingError(f"expected a list of its items, not {reprlib.repr(value)}")
        known = Categories(cells(self.items[name]))
        indices = [known.encode(item).item() for item in value]
        if name not in self.flags:
            return indices
        pairs = list(map(spellings, self.items[name]))
        for on, off in pairs:
            if on in value and off in value:
                raise SettingError(f"{on} and {off} exclude each other")
        return [int(on in value) for on, _ in pairs]

    def _read_group(self, group: dict[str, Any], prefix: str) -> dict[str, Space]:
        spaces = {}
        for key, table in _tables(group, "", prefix):
            with _naming(name := prefix + key):
                if not re.fullmatch(NAME, name) or name in self.variables:
                    raise SettingError(
                        "a name is used once, starts with a letter, "
                        "and has letters, digits, _, - or ."
                    )
                kind = checked_kind(table)
                space = _selector(table) if kind == "choice" else make_space(kind, table)
                self.variables[name] = spaces[key] = space
                if "items" in table:
                    self.items[name] = table["items"]
                if kind == "flags":
                    self.flags.append(name)
                if "default" in table:
                    self._read_default(name, table["default"])
            if kind == "choice":
                self.branches[name] = {
                    branch: self._read_group(inner, f"{name}.{branch}.")
                    for branch, inner in table["branches"].items()
                }
                spaces[key] = Choice(self.branches[name])
        return spaces

    def _read_default(self, name: str, value: Any) -> None:
        space = self.variables[name]
        if not (space.scalar or isinstance(value, list) or name in self.items):
            value = np.full(space.shape or space.point_width, value, object).tolist()
        try:
            space.encode(self._without_items(name, value))
        except SettingError as error:
            raise SettingError(f"default: {error}") from None
        self.defaults[name] = value

    def _start(self) -> dict[str, Any]:
        """Without a default, numbers are in the middle, flags off, and choices the first."""
        values = self.values(
            {
                name: space.decode(resting_row(space).astype(space.dtype))
                for name, space in self.variables.items()
            }
        )
        for name, branches in self.branches.items():
            values[name] = max(  # the first branch that holds a default
                branches,
                key=lambda branch: any(n.startswith(f"{name}.{branch}.") for n in self.defaults),
            )
        whole = as_space(self.spaces)
        return dict(whole.decode(whole.encode(self.point(values | self.defaults))))

    def branches_of(self, name: str) -> list[str]:
        """The branches that a variable lies in, as `model.svm`, outermost first."""
        paths = (f"{choice}.{branch}" for choice, own in self.branches.items() for branch in own)
        return sorted((path for path in paths if name.startswith(f"{path}.")), key=len)

    @property
    def assumed(self) -> list[str]:
        """The variables of `start` that have no default."""
        return [name for name in flattened(self.start or {}) if name not in self.defaults]


def read_space(path: Path) -> SpaceFile:
    try:
        return parse_space(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise FileFormatError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def parse_space(text: str, name: str) -> SpaceFile:
    """`name` says in an error where the text is from."""
    try:
        return SpaceFile(text)
    except RecursionError:
        raise FileFormatError(f"{name}: nested too deeply") from None
    except ValueError as error:
        raise FileFormatError(f"{name}: {error}") from None


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise SettingError(f"variable {name!r}: {error}") from None


def _tables(group: dict[str, Any], prefix: str, place: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """A table of tables is a group, whose variables have dotted names."""
    for key, table in group.items():
        if not isinstance(table, dict):
            raise SettingError(
                f"unknown key {place + key!r}{hint(key, ['constraints'])}; a variable is a table, "
                f'as in {key} = {{type = "real", low = 0.0, high = 1.0}}'
            )
        if table and all(isinstance(inner, dict) for inner in table.values()):
            yield from _tables(table, f"{prefix}{key}.", place)
        else:
            yield prefix + key, table


def _selector(table: dict[str, Any]) -> Categories:
    branches = table["branches"]
    if not isinstance(branches, dict) or not all(isinstance(b, dict) for b in branches.values()):
        raise SettingError(
            "branches must be a table of tables, as in "
            'branches = {mean = {}, knn = {k = {type = "integer", low = 1, high = 9}}}'
        )
    for branch in branches:
        if not re.fullmatch(BRANCH_NAME, branch):
            raise SettingError(
                f"the branch {branch!r} must be named with letters, digits, _, - or ."
            )
    return Categories(list(branches))
