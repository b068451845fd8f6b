"""Finds a table's separator and its header, among titles and comments."""

import csv
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from estima._core.errors import MOST_QUOTED, FileFormatError
from estima.files.tables.numerals import amount, marks
from estima.files.tables.table import tidy

SEPARATORS = "\t;|, "
"""Those first that are least likely to stand inside a cell."""
HEAD_ROWS = 200
"""The header is sought in so many, which leaves room for long titles and for data below them."""

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


class Layout(NamedTuple):
    separator: str
    line: int
    names: list[str]
    has_comments: bool = True
    """Not where most rows start with #, as with #1, #2."""
    has_decimal_points: bool = False
    starts_with_numbers: bool = True
    """Whether the first column has any. Among names, #7 is one more."""

    def is_row(self, cells: list[str]) -> bool:
        """Rather than a remark. A row that starts with its name may end in empty cells."""
        if len(cells) >= len(self.names) or self.starts_with_numbers or self.separator == " ":
            return len(cells) == len(self.names)
        return any(map(amount, cells[1:]))

    def is_comment(self, cells: list[str]) -> bool:
        """A whole row that starts with #N/A or #ff0000 is none, but one with #3.5 is."""
        if not (self.has_comments and cells[0].startswith("#")):
            return False
        rest = cells[0][1:]
        struck_out = self.starts_with_numbers and marks(rest)
        return not self.is_row(cells) or bool(re.match(r"$|[\s#]", rest) or struck_out)

    def misfit(self, cells: list[str]) -> str:
        width = len(self.names)
        if len(cells) < width:
            return (
                f"the row has {len(cells)} cells, but line {self.line} names {width} columns; "
                "write NA in empty cells"
            )
        return (
            f"{cells[-1]!r} is cell {len(cells)}, but line {self.line} names {width} columns; "
            f"name every column, and quote cells that hold {self.separator!r}"
        )


def rows_of(
    source: str, lines: Iterable[str], separator: str, first: int = 1, *, strict: bool = False
) -> Iterator[Row]:
    """The rows that are not empty, without the empty cells at their ends."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    # A lone quote in a comment would swallow the rows below.
    lines = (
        line.replace('"', "") if line[:2] == "# " and line.count('"') % 2 else line
        for line in lines
    )
    # A last line of its own shows a quote that was never closed.
    ended = itertools.chain(lines, ["\n", "\0"] if strict else [])
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    line = first
    try:
        for raw in reader:
            if raw and raw[-1].endswith("\n\0"):
                raise csv.Error
            cells = list(map(str.strip, raw)) if raw != ["\0"] else []
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = first + reader.line_num
    except csv.Error:
        if strict:
            raise FileFormatError(
                f'{source}:{line}: a cell has no end; close or remove its opening "'
            ) from None


def layout_of(source: str, head: list[str], wanted: Sequence[str]) -> Layout:
    """From the first lines of a text."""
    splits = {separator: list(rows_of(source, head, separator)) for separator in SEPARATORS}
    if not splits[","]:
        raise FileFormatError(f"{source}: the table is empty")
    widths = {separator: width_of(rows) for separator, rows in splits.items() if rows}
    several = [separator for separator, width in widths.items() if width > 1]
    layouts = []
    for separator, width in widths.items():
        if not (layout := find_header(splits[separator], separator, width, wanted, head)):
            continue
        # Rows of one cell are one column, in which a comma is a decimal mark and a space is
        # part of the text; or else the header shows columns that they leave empty.
        narrow = separator == "\t" or separator in head[layout.line - 1]
        if width > 1 or (narrow and (not several or folded(wanted) & folded(layout.names))):
            layouts.append(layout)

    def likeness(layout: Layout) -> tuple[int, int]:
        numbers = sum(bool(amount(cell)) for _, cells in splits[layout.separator] for cell in cells)
        return len(folded(wanted) & folded(layout.names)), numbers

    if layouts:
        return max(layouts, key=likeness)
    separator = several[0] if several else ","
    line, cells = splits[separator][0]
    advice = "put one name above each column" + ", in quotes if it has a space" * (separator == " ")
    raise FileFormatError(
        f"{source}:{line}: expected the names of {widths[separator]} columns, found "
        f"{separator.join(cells)[:MOST_QUOTED]!r}; {advice}"
    )


def width_of(rows: list[Row]) -> int:
    """Short titles may outnumber the rows of a small table, so its lower half tells."""
    rows = [row for row in rows if not re.match(r"#(\s|$)", row[1][0])] or rows
    return max(
        statistics.multimode([*cells, "#"].index("#", 1) for _, cells in rows[len(rows) // 2 :])
    )


def find_header(
    rows: list[Row], separator: str, width: int, wanted: Sequence[str], lines: Sequence[str] = ()
) -> Layout | None:
    """Above the first row of numbers, the row that looks most like `width` names."""
    options = []
    for place, (line, cells) in enumerate(rows):
        if len(cells) >= width and all(marks(cell) for cell in cells if cell):
            break
        text = lines[line - 1].strip() if lines else cells[0]
        is_a_name = (cells[0], len(cells)) == ("#", width) and (
            separator != " " or not wanted or folded(wanted) & folded(cells)
        )
        commented = cells[0].startswith("#") and not is_a_name
        if commented:  # as numpy.savetxt writes it, with any separator
            tried = (rows_of("", [text.lstrip("# ")], each) for each in separator + SEPARATORS)
            split = (names for each in tried for _, names in each if len(names) == width)
            cells = next(split, []) if lines else [cells[0].lstrip("# "), *cells[1:]]
        elif len(cells) == width - 1 and _has_row_names(rows[place + 1 :], separator, lines[line:]):
            cells = ["", *cells]
        # Between spaces, a name too many means that a name has a space in it.
        if len(cells) == width or (len(cells) > width and separator != " "):
            named = sum(map(bool, cells)) >= max(width - 1, min(width, 2))
            rank = len(folded(wanted) & folded(cells)), named, not commented, place * commented
            options.append((rank, line, cells))
    if not options:
        return None
    _, line, names = max(options, key=lambda option: option[0])
    below = [cells for start, cells in rows if start > line]
    numbered = any(marks(cells[0]) for cells in below)
    layout = Layout(separator, line, names, starts_with_numbers=numbered)
    labels = sum(bool(re.match(r"#\S", cells[0])) and layout.is_row(cells) for cells in below)
    return layout._replace(
        has_comments=2 * labels <= len(below),
        has_decimal_points=any(marks(cell) == ["."] for cells in below for cell in cells),
    )


def _has_row_names(rows: list[Row], separator: str, lines: Sequence[str]) -> bool:
    """R's `write.table` starts each row with its number or name, and puts no name above those."""
    firsts = [cells[0] for _, cells in rows]
    quoted = bool(lines) and lines[0].startswith('"')
    counted = firsts == list(map(str, range(1, len(rows) + 1)))
    distinct = (
        len(rows) > 1
        and len(set(firsts)) == len(rows)
        and len({len(cells) for _, cells in rows}) == 1
    )
    return distinct and (
        quoted or (separator in " \t" and (counted or not any(map(marks, firsts))))
    )


def folded(names: Iterable[str]) -> set[str]:
    return {tidy(name).casefold() for name in names}
