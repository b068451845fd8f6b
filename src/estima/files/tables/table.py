"""A table's cells, by the names of their columns."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from estima._core.errors import FileFormatError, SettingError
from estima.files.tables.numerals import MISSING, marks

TEXT = np.dtypes.StringDType()
ROWS_TO_LOOK_AT = 50
MARK_NAMES = {".": "point", ",": "comma"}
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|average:?|mean:?", re.IGNORECASE)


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

    def decimal_mark(self, names: Sequence[str]) -> str:
        """The mark of the first cell that can be read in one way only, in these columns if any."""
        doubt = None
        for place, cells in enumerate([*map(self.cells, names), *self.columns]):
            if cells.dtype.kind == "f":
                continue
            marked = (np.strings.find(cells, ".") >= 0) | (np.strings.find(cells, ",") >= 0)
            for row in np.flatnonzero(marked):
                possible = marks(cells[row].strip("%$€£¥ \u00a0"))
                if len(possible) == 1:
                    return possible[0]
                usual = self.separator in ", " and "." in cells[row]
                if possible and not usual and not doubt and place < len(names):
                    doubt = self.lines[row], cells[row]
        if doubt:
            raise FileFormatError(
                f"{self.source}:{doubt[0]}: {doubt[1]!r} may have a decimal mark or a thousands "
                "separator; give --decimal point or --decimal comma"
            )
        return "."

    def without_units(self, words: Sequence[str] = ()) -> Table:
        """Less a first row with text, other than these `words`, above the numeric columns."""
        firsts = [
            cells[0].lower()
            for cells in self.columns
            if cells.dtype.kind != "f" and len(cells) > 1
            if 2 * sum(map(bool, map(marks, below := cells[1:ROWS_TO_LOOK_AT].tolist())))
            > len(below)
        ]
        texts = [cell for cell in firsts if cell not in (*MISSING, "1")]
        if not texts or any(marks(cell) or cell in words for cell in texts):
            return self
        note = f"line {self.lines[0]} is taken for a row of units"
        columns = [cells[1:] for cells in self.columns]
        return replace(self, columns=columns, lines=self.lines[1:], notes=(*self.notes, note))

    def refuse_totals(self) -> None:
        """A last row of totals is no observation, and its label may be in an ignored column."""
        for cells in self.columns:
            if _TOTAL.fullmatch(str(cells[-1])) and not (cells[:-1] == cells[-1]).any():
                raise FileFormatError(
                    f"{self.source}:{self.lines[-1]}: {cells[-1]!r} looks like a summary of the "
                    "rows above; delete the row, or change its label"
                )
