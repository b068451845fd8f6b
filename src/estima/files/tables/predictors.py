"""Turns a table's columns into numbers for a regression, and says what it could not use."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from estima._core.errors import MOST_QUOTED, EstimaError, FileFormatError
from estima.files.tables.numerals import MISSING, marks, number, numbers
from estima.files.tables.table import MARK_NAMES, TEXT, Table, tidy

MOST_LEVELS, ROWS_A_LEVEL = 12, 2
"""A column of text is used if it has no more different values, and each stands in so many rows."""
AFFIRMATIVE = {"no": "yes", "n": "y", "false": "true", "f": "t", "off": "on", "absent": "present"}
WORDS = ("none", "-")
"""Among text, these are values and no gaps."""
LEAST_FILLED = 0.5
"""An input with more gaps than that would cost too many rows."""
NEARLY_ALL = 0.9
"""A unit that stands in this share of a column's cells is the column's."""
ROWS_TO_LOOK_AT, MOST_SHOWN = 2_000, 3
_DATE = re.compile(r"\d{1,4}([-/.])(\d\d?|[a-z]{3})\1\d{1,4}\b.*|\d\d?:\d\d.*|\d{4}-\d\d")
_AMOUNT = re.compile(
    r"([-+−]?)([$€£¥]?)\s*([-+−]?[\d.,][\d.,'’ \u00a0\u202f]*?)\s*([%$€£¥]|[°µa-z/²³]{0,5})"
)


@dataclass
class Column:
    """How one column of a table becomes numbers."""

    name: str
    levels: list[str] = field(default_factory=list)
    """For text: all its values, in lower case."""
    marked: dict[str, str] = field(default_factory=dict)
    """The variable that is 1 for a level, by that level."""

    @property
    def variables(self) -> list[str]:
        return list(self.marked.values()) or [self.name]


class Reader:
    """Collects all that is wrong in `faults`, and all that it has decided in `notes`."""

    def __init__(
        self, table: Table, mark: str | None, missing: Sequence[str], faults: list[str]
    ) -> None:
        self.faults, self.notes = faults, list(table.notes)
        self._missing = [*MISSING, *(value.strip().lower() for value in missing)]
        self.table, self._mark = table, mark

    def check(self) -> None:
        if self.faults:
            count = f"{len(self.faults)} things are wrong: " * (len(self.faults) > 1)
            raise FileFormatError(count + ". ".join(self.faults))

    def settle_mark(self, names: Sequence[str]) -> str:
        try:
            self._mark = self._mark or self.table.decimal_mark(
                [name for name in names if self._cells(name) is not None]
            )
        except FileFormatError as error:
            self.faults.append(str(error))
        return self._mark or "."

    def input(self, name: str) -> Column | None:
        """None for a column that is passed over."""
        if not self.table.header[self.table.names.index(name)]:  # often row numbers
            return self._pass_over(name, "it has no name")
        if (cells := self._cells(name)) is None:
            return None
        if cells.dtype.kind == "f":
            filled = float(np.isfinite(self._numbers(name, cells)).mean())
        else:
            cells = np.strings.lower(cells[:: len(cells) // ROWS_TO_LOOK_AT + 1])
            given = cells[~np.isin(cells, self._missing)]
            if 2 * np.count_nonzero([bool(marks(cell)) for cell in _without_units(given)]) < len(
                given
            ):
                return self._of_text(name)
            filled = len(given) / len(cells)
        return (
            Column(name)
            if filled >= LEAST_FILLED
            else self._pass_over(name, f"{1 - filled:.0%} of it is empty")
        )

    def outcome(self, name: str) -> Column:
        """A column that must be one number in each row: yes and no are 1 and 0."""
        cells = self._cells(name)
        if cells is not None and cells.dtype.kind != "f":
            levels = self._levels(cells)
            if len(levels) == 2 and AFFIRMATIVE.get(levels[0]) == levels[1]:
                return Column(name, levels, {levels[1]: name})
        return Column(name)

    def values(self, columns: Sequence[Column]) -> np.ndarray:
        """NaN in a gap, and for a text that the column was not known to hold."""
        table = np.full(
            (len(self.table.lines), sum(len(each.variables) for each in columns)), np.nan
        )
        place = 0
        for column in columns:
            if (cells := self._cells(column.name)) is not None and column.levels:
                cells = _as_levels(cells)
                known = np.isin(cells, column.levels)
                for offset, level in enumerate(column.marked):
                    table[known, place + offset] = cells[known] == level
            elif cells is not None:
                table[:, place] = self._numbers(column.name, cells)
            place += len(column.variables)
        return table

    def _cells(self, name: str) -> np.ndarray | None:
        try:
            return self.table.cells(name)
        except EstimaError as error:
            self.faults += [str(error)] * (str(error) not in self.faults)
            return None

    def _pass_over(self, name: str, reason: str) -> Column | None:
        self.notes.append(f"{name!r} is passed over: {reason}")
        return None

    def _levels(self, cells: np.ndarray) -> list[str]:
        return sorted(
            {*_as_levels(cells).tolist()}
            - ({*self._missing[: len(MISSING)]} - {*WORDS})
            - {*self._missing[len(MISSING) :]}
        )

    def _of_text(self, name: str) -> Column | None:
        levels = self._levels(cells := self.table.cells(name))
        if 2 * sum(bool(_DATE.fullmatch(level)) for level in levels[:ROWS_TO_LOOK_AT]) > len(
            levels[:ROWS_TO_LOOK_AT]
        ):
            return self._pass_over(name, "it holds dates or times")
        if len(levels) > min(MOST_LEVELS, len(cells) // ROWS_A_LEVEL):
            return self._pass_over(
                name,
                f"it holds {len(levels):,} different texts, such as {levels[0][:MOST_QUOTED]!r}",
            )
        if len(levels) < 2:
            return self._pass_over(name, "it has only one value")
        if len(levels) == 2 and AFFIRMATIVE.get(levels[0]) == levels[1]:
            marked = {levels[1]: name}
        else:
            marked, taken = {}, set(self.table.names)
            for level in levels[len(levels) == 2 :]:
                variable = (
                    name + "_" + (re.sub(r"\W+", "_", level) if re.search(r"\w", level) else level)
                )
                while variable in taken:
                    variable += "_"
                taken.add(marked.setdefault(level, variable))
        self.notes.append(
            ", ".join(f"{variable} is 1 for {level!r}" for level, variable in marked.items())
            + ", and else 0"
        )
        return Column(name, levels, marked)

    def _numbers(self, name: str, cells: np.ndarray) -> np.ndarray:
        mark, plain = self._mark or ".", cells.dtype.kind == "f"
        values = cells.copy() if plain else numbers(cells, mark)
        if not plain and len(odd := np.flatnonzero(~np.isfinite(values))):
            odd = odd[~np.isin(np.strings.lower(cells[odd]), self._missing)]
            if np.isnan(values).all():
                values[odd] = [
                    number(cell, mark) for cell in _without_units(np.strings.lower(cells[odd]))
                ]
            if len(bad := odd[~np.isfinite(values[odd])]):
                self.faults.append(self._fault(name, cells, bad))
        codes = [
            number(code, each)
            for code in self._missing[len(MISSING) :]
            for each in (mark, ".")[: 1 + (mark not in code)]
        ]
        values[np.isin(values, codes) | np.isinf(values)] = math.nan
        return values

    def _fault(self, name: str, cells: np.ndarray, bad: np.ndarray) -> str:
        cell, mark = cells[bad[0]], self._mark or "."
        where = f"{self.table.source}:{self.table.lines[bad[0]]}"
        found = f"{where}: column {name!r} holds {cell[:MOST_QUOTED]!r}"
        if len(bad) > 1:
            others = [*dict.fromkeys(cells[bad[1:]].tolist())][:MOST_SHOWN]
            quoted = ", ".join(repr(each[:MOST_QUOTED]) for each in others)
            found += f" (and {len(bad) - 1:,} more: {quoted})"
        if mark in marks(cell):
            return f"{found}, which is too large; use a larger unit"
        if marks(cell):
            return f"{found}, but the decimal mark is a {MARK_NAMES[mark]}; use one mark throughout"
        if 2 * len(bad) > len(cells):
            return f"{found}, and must hold numbers, or yes and no"
        advice = f"correct it, or give --missing={cell[:MOST_QUOTED]!r} if it marks a gap"
        return f"{found}, which is not a number; {advice}"


def _as_levels(cells: np.ndarray) -> np.ndarray:
    """One spelling for texts that differ only in case, spaces, encoding or a closing full stop."""
    texts = cells.tolist()
    plain = {
        text: tidy(unicodedata.normalize("NFKC", text)).lower().rstrip(".") for text in set(texts)
    }
    return np.array([plain[text] for text in texts], TEXT)


def _without_units(cells: np.ndarray) -> list[str]:
    """12% or $12 as 12, if nearly all have the same sign or unit. Then the odd ones stay wrong."""
    matches = [_AMOUNT.fullmatch(cell) for cell in cells.tolist()]
    units = [match.group(2, 4) if match else None for match in matches]
    usual = max(set(units[:ROWS_TO_LOOK_AT]), key=units[:ROWS_TO_LOOK_AT].count, default=None)
    if units.count(usual) < NEARLY_ALL * len(units):
        return cells.tolist()
    pairs = zip(cells.tolist(), matches, units, strict=True)
    return [match[1] + match[3] if match and unit == usual else cell for cell, match, unit in pairs]
