"""Text files, packed or not, as the ends of their names say."""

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


def extension(path: Path) -> str:
    """Of what is packed in it, if anything is."""
    return (Path(path.stem) if path.suffix.lower() in OPENERS else path).suffix.lower()


def open_text(path: Path, mode: str, **settings: str) -> IO[str]:
    return OPENERS.get(path.suffix.lower(), open)(path, mode + "t", **settings)


@contextlib.contextmanager
def reading(path: Path, **settings: str) -> Iterator[IO[str]]:
    """Damage shows only as the file is read, and each packer has its own errors for it."""
    with open_text(path, "r", **settings) as file:
        try:
            yield file
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise FileFormatError(f"{path}: cannot be read to its end: {error}") from None
