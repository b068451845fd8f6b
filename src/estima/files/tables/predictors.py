"""Turns a table's columns into numbers for a regression, and says what it could not use."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from estima._core.errors import MOST_QUOTED, EstimaError, FileFormatError
from estima.files.tables.numerals import MISSING, among, amount, marks, number, numbers
from estima.files.tables.table import MARK_NAMES, TEXT, Table, tidy

MOST_LEVELS, ROWS_A_LEVEL = 12, 2
"""A column of text is used if it has no more different values, and each stands in so many rows."""
AFFIRMATIVE = {"no": "yes", "n": "y", "false": "true", "f": "t", "off": "on", "absent": "present"}
WORDS = ("none", "-")
"""Among text, these are values and no gaps."""
LEAST_FILLED = 0.5
"""An input with more gaps than that would cost too many rows."""
NEARLY_ALL = 0.9
"""With fewer cells of one unit, or none, a column holds codes such as 1a and 2b."""
SAMPLED_CELLS = 2_000
"""Enough to tell what kind of thing a column holds."""
MOST_SHOWN = 3
_DATE = re.compile(r"\d{1,4}([-/.])(\d\d?|[a-z]{3})\1\d{1,4}\b.*|\d\d?:\d\d.*|\d{4}-\d\d")


@dataclass
class Column:
    """How one column of a table becomes numbers."""

    name: str
    levels: list[str] = field(default_factory=list)
    """For text: all its values, in lower case."""
    marked: dict[str, str] = field(default_factory=dict)
    """The variable that is 1 for a level, by that level."""
    unit: str = ""
    """For numbers: what stands with each of them, such as % or kg."""

    @property
    def variables(self) -> list[str]:
        return list(self.marked.values()) or [self.name]


class Reader:
    """Collects all that is wrong in `faults`, and all that it has decided in `notes`."""

    def __init__(
        self, table: Table, mark: str | None, missing: Sequence[str], faults: list[str]
    ) -> None:
        self._codes = [value.strip().lower() for value in missing]
        self.table = table.with_gaps(self._codes).without_row_of_units()
        self.faults, self.notes = faults, list(self.table.notes)
        self.mark = mark
        """None until it is given, or a cell has shown it."""

    def check(self) -> None:
        if self.faults:
            count = f"{len(self.faults)} things are wrong: " * (len(self.faults) > 1)
            raise FileFormatError(count + ". ".join(self.faults))

    def input(self, name: str) -> Column | None:
        """None for a column that is passed over."""
        if not self.table.header[self.table.names.index(name)]:  # often row numbers
            return self._pass_over(name, "it has no name")
        if (cells := self._cells(name)) is None:
            return None
        if cells.dtype.kind == "f":
            column = Column(name)
            filled = int(np.isfinite(self._numbers(column, cells)).sum())
        else:
            given = cells[~among(cells, MISSING)]
            if (unit := _unit_of(given)) is None:
                return self._of_text(name)
            column, filled = Column(name, unit=unit), len(given)
        if filled < LEAST_FILLED * len(cells):
            return self._pass_over(name, f"{1 - filled / len(cells):.0%} of it is empty")
        return column

    def outcome(self, name: str) -> Column:
        """A column that must be one number in each row: yes and no are 1 and 0."""
        if (cells := self._cells(name)) is None or cells.dtype.kind == "f":
            return Column(name)
        if (unit := _unit_of(given := cells[~among(cells, MISSING)])) is None:
            levels = self._levels(cells)
            if len(levels) == 2 and AFFIRMATIVE.get(levels[0]) == levels[1]:
                return Column(name, levels, {levels[1]: name})
            unit = _unit_of(given, least=0)  # so that the odd cells are the ones blamed
        return Column(name, unit=unit or "")

    def values(self, columns: Sequence[Column]) -> np.ndarray:
        """NaN in a gap, and for a text that the column was not known to hold."""
        self._settle_mark(columns)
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
                table[:, place] = self._numbers(column, cells)
            place += len(column.variables)
        return table

    def _settle_mark(self, columns: Sequence[Column]) -> None:
        numeric = [self._cells(column.name) for column in columns if not column.levels]
        try:
            self.mark = self.mark or self.table.decimal_mark(
                cells for cells in numeric if cells is not None
            )
        except FileFormatError as error:
            self.faults.append(str(error))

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
        gaps = {*MISSING} - {*WORDS} | {*map(_as_level, self._codes)}
        return sorted({*map(_as_level, set(cells.tolist()))} - gaps)

    def _of_text(self, name: str) -> Column | None:
        levels = self._levels(cells := self.table.cells(name))
        some = levels[:SAMPLED_CELLS]
        if 2 * sum(bool(_DATE.fullmatch(level)) for level in some) > len(some):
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

    def _numbers(self, column: Column, cells: np.ndarray) -> np.ndarray:
        mark, plain = self.mark or ".", cells.dtype.kind == "f"
        codes = [
            number(code, each)
            for code in self._codes
            for each in (mark, ".")[: 1 + (mark not in code)]
        ]
        values = cells.copy() if plain else numbers(cells, mark)
        if column.unit:  # only 0 is the same in every unit, and a gap needs none
            values[(values != 0) & ~np.isin(values, codes)] = math.nan
        if not plain and len(odd := np.flatnonzero(~np.isfinite(values))):
            odd = odd[~among(cells[odd], MISSING)]
            values[odd] = [number(_numeral(cell, column), mark) for cell in cells[odd].tolist()]
            if len(bad := odd[~np.isfinite(values[odd])]):
                self.faults.append(self._fault(column, cells, bad))
        values[np.isin(values, codes) | np.isinf(values)] = math.nan
        return values

    def _fault(self, column: Column, cells: np.ndarray, bad: np.ndarray) -> str:
        cell, mark = cells[bad[0]], self.mark or "."
        where = f"{self.table.source}:{self.table.lines[bad[0]]}"
        found = f"{where}: column {column.name!r} holds {cell[:MOST_QUOTED]!r}"
        if len(bad) > 1:
            others = [*dict.fromkeys(cells[bad[1:]].tolist())][:MOST_SHOWN]
            quoted = ", ".join(repr(each[:MOST_QUOTED]) for each in others)
            found += f" (and {len(bad) - 1:,} more: {quoted})"
        if mark in (possible := marks(_numeral(cell, column))):
            return f"{found}, which is too large; use a larger unit"
        if possible:
            return f"{found}, but the decimal mark is a {MARK_NAMES[mark]}; use one mark throughout"
        as_gap = f"or give --missing={cell[:MOST_QUOTED]!r} if it marks a gap"
        if amount(cell):
            unit = f"in {column.unit!r}" if column.unit else "without a unit"
            return f"{found}, but is fitted {unit}; write every number so, {as_gap}"
        if 2 * len(bad) > len(cells):
            return f"{found}, and must hold numbers, or yes and no"
        return f"{found}, which is not a number; correct it, {as_gap}"


def _as_level(text: str) -> str:
    """One spelling for texts that differ only in case, spaces, encoding or a closing full stop."""
    return tidy(unicodedata.normalize("NFKC", text)).lower().rstrip(".")


def _as_levels(cells: np.ndarray) -> np.ndarray:
    texts = cells.tolist()
    levels = {text: _as_level(text) for text in set(texts)}
    return np.array([levels[text] for text in texts], TEXT)


def _numeral(cell: str, column: Column) -> str:
    """12 for 12 kg, if that is the column's unit; else nothing."""
    return found.numeral if (found := amount(cell)) and found.is_in(column.unit) else ""


def _unit_of(cells: np.ndarray, least: float = NEARLY_ALL) -> str | None:
    """The commonest unit of a column without gaps, which may be empty. None for one of text."""
    # At random, since a stride can fall in step with a pattern in the rows.
    sample = cells[np.random.default_rng(0).permutation(len(cells))[:SAMPLED_CELLS]]
    amounts = [found for cell in sample.tolist() if (found := amount(cell))]
    units = Counter(each.unit for each in amounts if each.unit or each.numeral.strip("0.,"))
    unit = max(units, key=units.__getitem__, default="")
    bare = sum(not each.unit for each in amounts)
    fitting = sum(not each.unit or each.is_in(unit) for each in amounts)
    return unit if 2 * bare >= len(sample) or fitting >= least * len(sample) else None
