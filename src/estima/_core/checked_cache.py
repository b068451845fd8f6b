"""Numba's disk cache, made such that its state can cost compile time but never a run.

The classes that it extends are private to Numba, so importing this module may fail.
"""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from typing import Any

from numba.core import caching, serialize

from estima._core.compile_cache import remove_stale_files


class CheckedCache(caching.FunctionCache):
    """What cannot be loaded counts as absent, so Numba compiles it and saves over it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().load_overload(*arguments, **options)
        except Exception:  # unpickling damaged bytes can raise anything
            return None

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        with contextlib.suppress(Exception):  # read-only, a full disk, or a changed Numba
            remove_stale_files(self.cache_path)
            super().save_overload(*arguments, **options)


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
