"""Numba's disk cache, made such that its state can cost compile time but never a run."""

import contextlib
import functools
import hashlib
import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import caching, serialize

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


class CompileCache(caching.FunctionCache):
    """What cannot be loaded counts as absent, so Numba compiles it and saves over it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # read-only, or the disk is full
            _remove_stale_files(self.cache_path)
            super().save_overload(signature, compiled)


class _CheckedFiles(caching.IndexDataCacheFile):
    """Entries carry a checksum and their key, since running the wrong machine code is a crash.

    An index names another signature's file if a save stops halfway, or two processes save at once.
    """

    def save(self, key: Any, data: Any) -> None:
        entry = serialize.dumps((key, data))
        super().save(key, (hashlib.sha256(entry).digest(), entry))

    def load(self, key: Any) -> Any:
        if (stored := super().load(key)) is None:
            return None
        checksum, entry = stored
        if hashlib.sha256(entry).digest() != checksum:
            return None
        stored_key, data = pickle.loads(entry)
        return data if stored_key == key else None

    def _load_index(self) -> dict[Any, str]:
        try:
            return dict(super()._load_index())
        except Exception:  # saving reads the index too, and must get as far as replacing it
            return {}


@functools.cache
def _remove_stale_files(folder: str) -> None:
    """A folder serves one folder of source, so other digests belong to versions that are gone."""
    for path in Path(folder).glob("*.nb[ic]"):
        if (name := _CACHE_NAME.search(path.name)) and name["digest"] != source_digest():
            with contextlib.suppress(OSError):
                path.unlink()
