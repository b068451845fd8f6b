"""Numbers in cells, with a decimal point or a decimal comma."""

import contextlib
import math
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")
FEW_CELLS, PARTS = 256, 16
"""A longer column that NumPy refuses is tried in parts, so that one gap does not slow it all."""
TRUTH = {"true": 1.0, "false": 0.0}
SYMBOLS = "%$€£¥"
"""The units that may stand before a number as well as after it."""
_SPACES = " \u00a0\u202f"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+−]?)(?P<before>[{SYMBOLS}]?)[{_SPACES}]*+"
    rf"(?P<numeral>[-+−]?[\d.,](?:[\d.,'’{_SPACES}]*[\d.,])?(?:e[-+−]?\d+)?)"
    rf"[{_SPACES}]*+(?P<after>[{SYMBOLS}]|[°µa-z/²³]{{0,5}})",
    re.IGNORECASE,
)


class Amount(NamedTuple):
    """A number as it is written, and its unit, which may be empty."""

    numeral: str
    unit: str

    def is_in(self, unit: str) -> bool:
        """People vary the case, as in ml and mL, but M is mega and m is milli."""
        same_letters = self.unit.casefold() == unit.casefold()
        return same_letters and self.unit.startswith("M") == unit.startswith("M")


def _numeral(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} '’\u00a0\u202f]\d{{3}})+"
    digits = rf"(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+−]?(?:{digits})(?:[eE][-+−]?\d+)?", re.ASCII)


_NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}
_TO_PLAIN = {
    ".": str.maketrans("−", "-", ", '’\u00a0\u202f"),
    ",": str.maketrans("−,", "-.", ". '’\u00a0\u202f"),
}


def number(cell: str, mark: str) -> float:
    """The cell's value with `mark` as the decimal mark, or NaN."""
    if _NUMERALS[mark].fullmatch(cell):
        return float(cell.translate(_TO_PLAIN[mark]))
    return TRUTH.get(cell.lower(), math.nan)


def marks(cell: str) -> list[str]:
    """The decimal marks with which the cell is a number: both for 12, and for 1,234."""
    return [mark for mark, numeral in _NUMERALS.items() if numeral.fullmatch(cell)]


def amount(cell: str) -> Amount | None:
    """For a cell such as 12, 12%, -$12 or 1,5 kg."""
    if (match := _AMOUNT.fullmatch(cell)) and marks(numeral := match["sign"] + match["numeral"]):
        return Amount(numeral, match["before"] + match["after"])
    return None


def among(cells: np.ndarray, words: Collection[str]) -> np.ndarray:
    """Whether each cell is one of these lower-case words, in any case."""
    return np.fromiter(map(set(words).__contains__, map(str.lower, cells.tolist())), bool)


def numbers(cells: np.ndarray, mark: str) -> np.ndarray:
    """`number` for a column. NumPy converts a plain one many times faster."""
    foreign = "_" if mark == "." else "_."
    if not any((np.strings.find(cells, sign) >= 0).any() for sign in foreign):
        with contextlib.suppress(ValueError), np.errstate(over="ignore"):
            return (cells if mark == "." else np.strings.replace(cells, ",", ".")).astype(float)
    if len(cells) > FEW_CELLS:
        return np.concatenate([numbers(part, mark) for part in np.array_split(cells, PARTS)])
    return np.array([number(cell, mark) for cell in cells.tolist()])
