"""The one way in which Estima compiles a function."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba

from estima._core.compile_cache import CompileCache, source_digest


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile plain loops that fill arrays which the caller owns.

    A kernel runs without reference counting, which halves its compile time and makes calls with
    many arrays cheap. So it cannot allocate, return an array, or assign one slice to another.
    `options` go to `numba.njit`.
    """
    if function is None:
        return functools.partial(kernel, **options)
    # Numba checks only a function's own file, so a changed callee would leave its cache stale.
    function.__qualname__ += f"_{source_digest()}"
    defaults = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**defaults | options)(function)
    with contextlib.suppress(RuntimeError):  # no writable cache folder
        compiled._cache = CompileCache(function)
    return compiled
