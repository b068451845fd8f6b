"""Opens a problem file as it is distributed, packed or not."""

import bz2
import contextlib
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from estima._core.errors import FileFormatError

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
LONGEST_LINE, LONGEST_TEXT = 2**28, 2**32
"""In characters, after unpacking. A few kilobytes can unpack to more than any memory holds."""


def extension(path: Path) -> str:
    """Of what is packed in it, if anything is."""
    return (Path(path.stem) if path.suffix.lower() in OPENERS else path).suffix.lower()


@contextlib.contextmanager
def lines_of(path: Path) -> Iterator[Iterator[str]]:
    opener = OPENERS.get(path.suffix.lower(), open)
    # Comments come in any encoding. A replaced byte anywhere else fails as a number.
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        yield _within_limits(path, file)


def _within_limits(path: Path, file: IO[str]) -> Iterator[str]:
    length = 0
    try:
        while line := file.readline(LONGEST_LINE):
            if len(line) == LONGEST_LINE or (length := length + len(line)) > LONGEST_TEXT:
                raise FileFormatError(
                    f"{path}: the text is past the limit of {LONGEST_TEXT:,} characters, or of "
                    f"{LONGEST_LINE:,} in a line"
                )
            yield line
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise FileFormatError(f"{path}: cannot be read to its end: {error}") from None
