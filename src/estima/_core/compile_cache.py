"""Which files in Numba's disk cache belong to this version of the source."""

import contextlib
import functools
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

DIGEST_LENGTH = 12  # 48 bits tell versions apart, and keep paths short for Windows
_CACHE_NAME = re.compile(rf"_(?P<digest>[0-9a-f]{{{DIGEST_LENGTH}}})-\d+\.py\d+.*\.nb[ic]")


@functools.cache
def source_digest(package: Path = Path(__file__).parents[1]) -> str:
    """Of every file, since a kernel can freeze a constant or a type from any of them."""
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        if path.is_file():  # an editor's lock is a dangling link
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:DIGEST_LENGTH]


def cache_name(function: Callable[..., Any]) -> str:
    """Numba checks only a function's own file, so a changed callee would leave its cache stale."""
    return f"{function.__qualname__}_{source_digest()}"


def holds(function: Callable[..., Any]) -> bool:
    """Whether Numba's usual folders have machine code for it. A wrong answer only costs time."""
    source = Path(function.__code__.co_filename)
    pattern = f"{source.stem}.{cache_name(function)}-*.nbi"
    if folder := os.environ.get("NUMBA_CACHE_DIR"):
        return any(Path(folder).glob(f"*/{pattern}"))
    return any((source.parent / "__pycache__").glob(pattern))


@functools.cache
def remove_stale_files(folder: str) -> None:
    """A folder serves one folder of source, so other digests belong to versions that are gone."""
    for path in Path(folder).glob("*.nb[ic]"):
        if (name := _CACHE_NAME.search(path.name)) and name["digest"] != source_digest():
            with contextlib.suppress(OSError):
                path.unlink()
