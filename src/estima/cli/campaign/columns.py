"""The columns of a campaign's sheets: one for each number, choice, flag or place in an order."""

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.cli import naming
from estima.cli.campaign.shortening import shortened
from estima.cli.space_file import SpaceFile
from estima.files.tables import unquoted
from estima.files.tables.numerals import marks, number
from estima.files.tables.table import tidy
from estima.run.rules import Rules
from estima.spaces import (
    Bits,
    Categories,
    Integers,
    Ordered,
    Permutation,
    Reals,
    Space,
    Subset,
    as_space,
)
from estima.spaces.named import qualified

MOST_COLUMNS = 16_000
"""Spreadsheets end at 16,384."""
SWITCHES = {
    **dict.fromkeys(["yes", "y", "on", "x", "wahr", "vrai", "verdadero"], 1),
    **dict.fromkeys(["no", "n", "off", "falsch", "faux", "falso"], 0),
}
"""Besides TRUE and FALSE: what people type, and those two in other spreadsheets' languages."""


@dataclass
class Variable:
    name: str
    space: Space
    labels: list[str]
    """The names of its columns."""
    choices: Sequence[Any] | None
    """What a cell may hold; None for a number."""
    _by_text: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        self._by_text = {_text(choice): choice for choice in self.choices or ()}
        if len(self._by_text) < len(self.choices or ()):
            raise SettingError(f"variable {self.name!r}: two choices look the same in a sheet")

    def bounds(self, place: int) -> tuple[float, float]:
        """Of a number, or else of a share."""
        if isinstance(self.space, Reals | Integers):
            return self.space.bounds[0][place], self.space.bounds[1][place]
        return 0.0, 1.0

    def takes(self, cell: str, mark: str) -> bool:
        """Whether the cell could be in one of its columns."""
        if self.choices is None:
            value, bounds = number(cell, mark), map(self.bounds, range(len(self.labels)))
            return any(low <= value <= high for low, high in bounds)
        try:
            self.choice(cell, mark)
        except SettingError:
            return False
        return True

    def choice(self, cell: str, mark: str) -> Any:
        """The one that a cell stands for, though a spreadsheet has changed its case or digits."""
        if (text := tidy(unquoted(cell))) in self._by_text:
            return self._by_text[text]
        mark = mark if len(possible := marks(text)) != 1 else possible[0]
        value = SWITCHES.get(text.casefold(), number(text, mark))
        alike = [each for key, each in self._by_text.items() if key.casefold() == text.casefold()]
        alike = alike or [
            each for key, each in self._by_text.items() if math.isclose(number(key, "."), value)
        ]
        if len(alike) != 1:
            raise SettingError(f"which is not one of {reprlib.repr([*self._by_text.values()])}")
        return alike[0]


class Columns:
    def __init__(self, described: SpaceFile, scores: Sequence[str]) -> None:
        self.described, self.space = described, as_space(described.spaces)
        self.rules = Rules(self.space, described.constraints, None)
        if sum(space.point_width for space in described.variables.values()) > MOST_COLUMNS:
            raise SettingError(f"a sheet has room for {MOST_COLUMNS:,} columns of variables")
        self.variables = {name: self._variable(name) for name in described.variables}
        self.labels = [label for each in self.variables.values() for label in each.labels]
        self.trial, *self.scores = free_names(["trial", *scores], self.labels)
        self.header = [self.trial, *self.labels, *self.scores]

    def shown(self, row: np.ndarray) -> np.ndarray:
        """A pending trial's row, as sheets give it."""
        return shortened(row, self.space, self.rules.violation)

    def cells(self, row: np.ndarray) -> dict[str, Any]:
        """By column, without the variables of other branches."""
        point = self.space.decode(row)
        cells: dict[str, Any] = {}
        for name, value in self.described.values(point).items():
            if name in self.described.flags:
                value = naming.flattened(point)[name].tolist()
            cells.update(zip(self.variables[name].labels, naming.cells(value), strict=True))
        return cells

    def point(self, read: Callable[[Variable], list[Any]]) -> dict[str, Any]:
        """`read` gives a variable's cells. It is asked only about the chosen branches."""

        def value(name: str) -> Any:
            variable = self.variables[name]
            cells, space = read(variable), variable.space
            if name in self.described.flags:
                return naming.plain_values({name: cells}, self.described.items, [name])[name]
            if space.shape:
                return np.array(cells, object).reshape(space.shape).tolist()
            return cells[0] if space.scalar else cells

        return self.described.point(_OnDemand(self.variables, value))

    def _variable(self, name: str) -> Variable:
        space, items = self.described.variables[name], self.described.items.get(name)
        places: Iterable[Any] = space.names
        choices: Sequence[Any] | None = None
        if isinstance(space, Permutation | Subset):
            places, choices = range(space.point_width), items or range(space.width)
        elif isinstance(space, Bits):
            places, choices = [naming.spellings(flag)[0] for flag in items or ()] or places, (0, 1)
        elif isinstance(space, Categories | Ordered):
            choices = space.choices
        labels = [name] if space.scalar else [tidy(qualified(name, place)) for place in places]
        return Variable(name, space, labels, choices)


class _OnDemand(Mapping[str, Any]):
    def __init__(self, names: Mapping[str, Any], value: Callable[[str], Any]) -> None:
        self._names, self._value = names, value

    def __getitem__(self, name: str) -> Any:
        return self._value(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Any:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """With underscores added where a name is taken, since a variable keeps its own."""
    folded, names = {name.casefold() for name in taken}, []
    for name in wanted:
        while name.casefold() in folded:
            name += "_"
        folded.add(name.casefold())
        names.append(name)
    return names


def _text(choice: Any) -> str:
    return str(choice).lower() if isinstance(choice, bool) else tidy(str(choice))
