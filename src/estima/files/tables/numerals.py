"""Numbers in cells, with a decimal point or a decimal comma."""

import contextlib
import math
import re

import numpy as np

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")
FEW_CELLS, PARTS = 256, 16
"""A longer column that NumPy refuses is tried in parts, so that one gap does not slow it all."""
TRUTH = {"true": 1.0, "false": 0.0}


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


def numbers(cells: np.ndarray, mark: str) -> np.ndarray:
    """`number` for a column. NumPy converts a plain one many times faster."""
    foreign = "_" if mark == "." else "_."
    if not any((np.strings.find(cells, sign) >= 0).any() for sign in foreign):
        with contextlib.suppress(ValueError), np.errstate(over="ignore"):
            return (cells if mark == "." else np.strings.replace(cells, ",", ".")).astype(float)
    if len(cells) > FEW_CELLS:
        return np.concatenate([numbers(part, mark) for part in np.array_split(cells, PARTS)])
    return np.array([number(cell, mark) for cell in cells.tolist()])
