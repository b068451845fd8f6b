"""Reads a filled-in sheet. An error names the line and the column."""

import math
import re
import reprlib
from pathlib import Path
from typing import Any

import numpy as np

from estima._core.errors import MOST_QUOTED, FileFormatError, SettingError
from estima.cli.campaign.columns import Columns, Variable
from estima.files.tables import read_table, unquoted
from estima.files.tables.numerals import MISSING, marks, number
from estima.files.tables.summaries import refuse_summaries
from estima.files.tables.table import MARK_NAMES
from estima.run.outcome import Outcome
from estima.spaces import Integers, Permutation, Simplex, Subset

FAILED = ("failed", "fail", "failure", "error")
DROPPED = ("dropped", "drop", "skipped", "skip")


class Sheet:
    def __init__(
        self, path: Path, columns: Columns, mark: str | None = None, encoding: str = "utf-8-sig"
    ) -> None:
        self.columns = columns
        table = read_table(path, columns.header, encoding, may_be_empty=True)
        self.table = table = table.without_row_of_units((*FAILED, *DROPPED))
        folded = {name.casefold() for name in table.names}
        present = [
            label
            for label in columns.header
            if label.casefold() in folded or label in columns.scores
        ]
        self._cells = {label: table.cells(label).tolist() for label in present}
        self.has_values = any(label in self._cells for label in columns.labels)
        """A sheet may hold only trials' numbers and scores."""
        ours = set(map(table.name, present))
        pairs = zip(table.names, table.columns, strict=True)
        self._extras = {unquoted(name): cells for name, cells in pairs if name not in ours}
        numeric = [
            label
            for variable in columns.variables.values()
            if not any(isinstance(choice, str) for choice in variable.choices or ())
            for label in variable.labels
            if label in self._cells
        ]
        # Notes and choices such as "1.5" say nothing about how the numbers are written.
        numbers = [table.cells(label) for label in (*numeric, *columns.scores)]
        try:
            self.mark = mark or table.decimal_mark(numbers) or "."
        except FileFormatError:
            point, comma = map(self._count_inside, ".,")
            if point == comma:
                raise
            self.mark = "." if point > comma else ","
        self.lines = [Line(self, place) for place in range(len(table.lines))]
        scores = np.array([number(line.cell(columns.scores[0]), self.mark) for line in self.lines])
        exempt = {
            place
            for place, line in enumerate(self.lines)
            if line.cell(columns.trial) or not line.scored
        }
        refuse_summaries(table, self._extras.values(), scores, exempt)
        if not self.has_values:
            self._refuse_renamed()

    def _refuse_renamed(self) -> None:
        """Taken for notes, such columns would leave the values as asked, and not as made."""
        for variable in self.columns.variables.values():
            word = re.compile(rf"(?<![^\W_]){re.escape(variable.name)}(?![^\W_])", re.IGNORECASE)
            for name, cells in self._extras.items():
                if word.search(name) or any(variable.takes(c, self.mark) for c in {*cells} - {""}):
                    raise FileFormatError(
                        f"{self.table.source}:{self.table.header_line}: no column has a variable's "
                        f"name, but {name!r} may hold the values of one. Name the columns "
                        f"{reprlib.repr(self.columns.labels)}; if it holds notes, add those columns"
                    )

    def _count_inside(self, mark: str) -> int:
        """The bounds tell whether 5,125 is a little over five, or over five thousand."""
        count = 0
        for variable in self.columns.variables.values():
            if variable.choices is None:
                for place, label in enumerate(variable.labels):
                    low, high = variable.bounds(place)
                    count += sum(low <= number(c, mark) <= high for c in self._cells.get(label, ()))
        return count


class Line:
    """One row of a sheet. Its cells are read when they are asked for."""

    def __init__(self, sheet: Sheet, place: int) -> None:
        self._sheet, self._place, self._columns = sheet, place, sheet.columns
        self.where = f"{sheet.table.source}:{sheet.table.lines[place]}"

    def cell(self, label: str) -> str:
        cells = self._sheet._cells.get(label)
        return cells[self._place] if cells else ""

    def fault(self, label: str, cause: str) -> FileFormatError:
        cell = self.cell(label)
        found = f"holds {cell[:MOST_QUOTED]!r}" if cell else "is empty"
        return FileFormatError(f"{self.where}: column {label!r} {found}, {cause}")

    @property
    def scored(self) -> bool:
        """A header that is repeated, where sheets were joined, has no score."""
        labels = self._columns.scores
        return any(self.cell(s).casefold() not in (*MISSING, s.casefold()) for s in labels)

    @property
    def is_header(self) -> bool:
        present = self._sheet._cells
        return all(self.cell(label).casefold() == label.casefold() for label in present)

    def trial(self) -> int | None:
        if (cell := self.cell(self._columns.trial)).lower() in MISSING:
            return None
        if not (digits := re.fullmatch(r"'?(\d{1,15})([.,]0+)?", cell)):
            if not (value := number(cell, self._sheet.mark)).is_integer() or not marks(cell):
                raise self.fault(self._columns.trial, "which is not the number of a trial")
            return int(value)
        return int(digits[1])

    def outcome(self) -> Outcome | None:
        """None for a trial that is dropped."""
        words = {self.cell(label).lower() for label in self._columns.scores}
        if words.intersection(DROPPED):
            return None
        if words.intersection(FAILED):
            return Outcome(math.nan, extras=self.extras())
        advice = "; write a number, 'failed' or 'dropped'"
        scores = [self._number(label, advice) for label in self._columns.scores]
        return Outcome.of(Outcome(scores if len(scores) > 1 else scores[0], (), self.extras()))

    def extras(self) -> dict[str, Any]:
        cells = {name: column[self._place] for name, column in self._sheet._extras.items()}
        return {name: self._note(cell) for name, cell in cells.items() if cell}

    def row(self) -> np.ndarray:
        """Its numbers may lie outside their bounds."""
        try:
            return self._columns.space.encode_past(self._columns.point(self._values))
        except SettingError as error:
            raise FileFormatError(f"{self.where}: {error}") from None

    def _values(self, variable: Variable) -> list[Any]:
        values: list[Any] = []
        for label in variable.labels:
            if label not in self._sheet._cells:
                self._sheet.table.name(label)  # which says what columns there are
            values.append(value := self._value(variable, label))
            if isinstance(variable.space, Integers) and not value.is_integer():
                raise self.fault(label, "which is not a whole number")
            if isinstance(variable.space, Permutation | Subset) and value in values[:-1]:
                raise self.fault(label, f"as does {variable.labels[values.index(value)]!r}")
        if isinstance(variable.space, Simplex):
            try:
                variable.space.encode(np.reshape(values, variable.space.shape or -1))
            except SettingError as error:
                span = f"{variable.labels[0]!r} to {variable.labels[-1]!r}"
                raise FileFormatError(f"{self.where}: columns {span}: {error}") from None
        return values

    def _value(self, variable: Variable, label: str) -> Any:
        if variable.choices is None:
            return self._number(label)
        try:
            return variable.choice(self.cell(label), self._sheet.mark)
        except SettingError as error:
            raise self.fault(label, str(error)) from None

    def _number(self, label: str, advice: str = "") -> float:
        cell, mark = self.cell(label).removeprefix("'"), self._sheet.mark
        if math.isfinite(value := number(cell, mark)):
            return value
        if mark in marks(cell):
            raise self.fault(label, "which is too large")
        if marks(cell):
            raise self.fault(label, f"but the decimal mark is a {MARK_NAMES[mark]}")
        cause = "which is not a number" if cell else "and needs a number"
        raise self.fault(label, cause + advice)

    def _note(self, cell: str) -> Any:
        """A number, unless that would lose something, as from the batch code 007."""
        text = cell.replace(self._sheet.mark, ".") if self._sheet.mark in marks(cell) else ""
        if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", text):
            return float(text) if "." in text else int(text)
        return unquoted(cell)
