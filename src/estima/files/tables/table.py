"""A table's cells, and the numbers in the columns that are asked for."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from estima._core.errors import FileFormatError, SettingError
from estima.files.tables.numerals import MISSING, marks, numbers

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
    """The cells, as text: only a column that is used has to hold numbers."""
    lines: np.ndarray
    """The line on which each row starts."""
    header_line: int
    separator: str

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
        place = self.names.index(name)
        if not self.header[place]:  # often row numbers, which must not slip into a formula
            raise FileFormatError(f"{where}: {name} has no name; name it, or --ignore {name!r}")
        return self.columns[place]

    def decimal_mark(self, names: Sequence[str]) -> str:
        """The mark of the first cell that can be read in one way only, in these columns if any."""
        doubt = None
        for place, cells in enumerate([*map(self.cells, names), *self.columns]):
            marked = (np.strings.find(cells, ".") >= 0) | (np.strings.find(cells, ",") >= 0)
            for row in np.flatnonzero(marked):
                possible = marks(cells[row])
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

    def numbers(
        self, names: Sequence[str], mark: str | None = None, *, gaps: bool = False
    ) -> np.ndarray:
        """One column for each name. With `gaps`, an empty cell is NaN rather than an error."""
        mark = mark or self.decimal_mark(names)
        values = np.empty((len(self.lines), len(names)))
        for place, name in enumerate(names):
            cells = self.cells(name)
            values[:, place] = numbers(cells, mark)
            for row in np.flatnonzero(~np.isfinite(values[:, place])):
                if not gaps or cells[row].lower() not in MISSING:
                    cause = _cause(self.name(name), cells[row], mark, values[:, place])
                    raise FileFormatError(f"{self.source}:{self.lines[row]}: {cause}")
        return values

    def refuse_totals(self) -> None:
        """A last row of totals is no observation, and its label may be in an ignored column."""
        for cells in self.columns:
            if _TOTAL.fullmatch(cells[-1]) and not (cells[:-1] == cells[-1]).any():
                raise FileFormatError(
                    f"{self.source}:{self.lines[-1]}: {cells[-1]!r} looks like a summary of the "
                    "rows above; delete the row, or change its label"
                )


def _cause(name: str, cell: str, mark: str, column: np.ndarray) -> str:
    found = f"column {name!r} holds {cell[:40]!r}"
    if cell.lower() in MISSING:
        found = found if cell else f"column {name!r} is empty"
        if not np.isfinite(column).any():
            return f"{found}, and no row has a number there; fill it in, or --ignore {name!r}"
        return f"{found}; fill it in, or leave such rows out with --skip-incomplete"
    if mark in marks(cell):
        return f"{found}, which is too large; use a larger unit"
    if marks(cell):
        return f"{found}, but the decimal mark is a {MARK_NAMES[mark]}; use one mark throughout"
    if np.isfinite(column).any():
        return f"{found}, which is not a number; correct the cell or delete the row"
    return (
        f"{found}, which is not a number; write the column as plain numbers, "
        f"or leave it out with --ignore {name!r}"
    )
