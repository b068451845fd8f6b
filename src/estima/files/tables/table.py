"""A table's cells, by the names of their columns."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from estima._core.errors import FileFormatError, SettingError
from estima.files.tables.numerals import MISSING, among, amount, marks

TEXT = np.dtypes.StringDType()
ROWS_BELOW_UNITS = 50
"""Enough to tell whether a column holds numbers."""
MARK_NAMES = {".": "point", ",": "comma"}


def tidy(name: str) -> str:
    """One spelling for names that look alike, on one line."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\ufeff", "").split())


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    header: list[str]
    columns: list[np.ndarray]
    """The cells as text, or as floats where that was allowed."""
    lines: np.ndarray
    """The line on which each row starts."""
    header_line: int
    separator: str
    notes: tuple[str, ...] = ()
    """What was passed over."""

    @property
    def names(self) -> list[str]:
        return [name or f"column {place}" for place, name in enumerate(self.header, 1)]

    def name(self, wanted: str) -> str:
        """The table's spelling of a name. Case counts only where it tells two columns apart."""
        wanted = tidy(wanted)
        alike = [name for name in self.names if name.casefold() == wanted.casefold()]
        if wanted in alike or len(alike) == 1:
            return wanted if wanted in alike else alike[0]
        close = difflib.get_close_matches(wanted, self.names, 1)
        guess = f" (did you mean {close[0]!r}?)" if close else ""
        raise SettingError(
            f"{self.source}:{self.header_line}: there is no column {wanted!r}{guess}; "
            f"the columns are {', '.join(map(repr, self.names))}"
        )

    def cells(self, wanted: str) -> np.ndarray:
        name, where = self.name(wanted), f"{self.source}:{self.header_line}"
        if self.names.count(name) > 1:
            raise FileFormatError(f"{where}: several columns are named {name!r}; rename them")
        return self.columns[self.names.index(name)]

    def decimal_mark(self, columns: Iterable[np.ndarray]) -> str | None:
        """The mark of the first cell that can be read in one way only; None if no cell has one.

        Give only columns that are read as numbers: a code such as 1.10 would mislead.
        """
        doubt = usual = None
        for cells in columns:
            if cells.dtype.kind == "f":
                continue
            marked = (np.strings.find(cells, ".") >= 0) | (np.strings.find(cells, ",") >= 0)
            for row in np.flatnonzero(marked):
                if not (found := amount(cells[row])):
                    continue
                if len(possible := marks(found.numeral)) == 1:
                    return possible[0]
                if self.separator in ", " and "." in found.numeral:
                    usual = "."
                elif not doubt:
                    doubt = self.lines[row], cells[row]
        if doubt:
            raise FileFormatError(
                f"{self.source}:{doubt[0]}: {doubt[1]!r} may have a decimal mark or a thousands "
                "separator; give --decimal point or --decimal comma"
            )
        return usual

    def with_gaps(self, words: Sequence[str]) -> Table:
        """With empty cells in place of these lower-case words."""
        columns = [
            np.where(among(cells, words), "", cells) if words and cells.dtype.kind != "f" else cells
            for cells in self.columns
        ]
        return replace(self, columns=columns)

    def without_row_of_units(self, words: Sequence[str] = ()) -> Table:
        """Less a first row with text, other than these `words`, above the numeric columns."""
        firsts = [
            cells[0].lower()
            for cells in self.columns
            if cells.dtype.kind != "f" and len(cells) > 1
            if 2 * sum(map(bool, map(marks, below := cells[1:ROWS_BELOW_UNITS].tolist())))
            > len(below)
        ]
        texts = [cell for cell in firsts if cell not in (*MISSING, "1")]
        # A reading beyond an instrument's range, such as <0.01, is no unit either.
        if not texts or any(marks(cell.lstrip("<>≤≥ ")) or cell in words for cell in texts):
            return self
        note = f"line {self.lines[0]} is taken for a row of units"
        columns = [cells[1:] for cells in self.columns]
        return replace(self, columns=columns, lines=self.lines[1:], notes=(*self.notes, note))
