"""Opens a problem file as it is distributed, packed or not."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from estima._core.errors import FileFormatError
from estima.files.packing import reading

LONGEST_LINE, LONGEST_TEXT = 2**28, 2**32
"""In characters, after unpacking. A few kilobytes can unpack to more than any memory holds."""


@contextlib.contextmanager
def lines_of(path: Path) -> Iterator[Iterator[str]]:
    # Comments come in any encoding. A replaced byte anywhere else fails as a number.
    with reading(path, encoding="utf-8-sig", errors="replace") as file:
        yield _within_limits(path, file)


def _within_limits(path: Path, file: IO[str]) -> Iterator[str]:
    length = 0
    while line := file.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE or (length := length + len(line)) > LONGEST_TEXT:
            raise FileFormatError(
                f"{path}: the text is past the limit of {LONGEST_TEXT:,} characters, or of "
                f"{LONGEST_LINE:,} in a line"
            )
        yield line
