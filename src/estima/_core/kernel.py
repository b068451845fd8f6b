"""The one way in which Estima compiles a function."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np

from estima._core.compile_cache import source_digest


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile plain loops that fill arrays which the caller owns.

    A kernel runs without reference counting, which halves its compile time and makes calls with
    many arrays cheap. So it cannot allocate, return an array, or assign one slice to another.
    `options` go to `numba.njit`.

    It also runs as plain Python, under `NUMBA_DISABLE_JIT=1`. NumPy does not widen small integers
    as Numba does, so take a row's code through `np.int64` before calculating with it.
    """
    if function is None:
        return functools.partial(kernel, **options)
    if numba.config.DISABLE_JIT:
        return _interpreted(function)
    # Numba checks only a function's own file, so a changed callee would leave its cache stale.
    function.__qualname__ += f"_{source_digest()}"
    defaults = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = _with_cache(function, defaults | options)
    with contextlib.suppress(ImportError, AttributeError):  # then compiling only takes longer
        from estima._core.callees import translate_only_as_callee

        translate_only_as_callee(compiled, defaults | options)
    return compiled


def _with_cache(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Our checked cache if Numba's private classes allow it, or else Numba's own, or none."""
    compiled = numba.njit(**options)(function)
    with contextlib.suppress(Exception):
        from estima._core.checked_cache import CheckedCache

        if hasattr(compiled, "_cache"):
            compiled._cache = CheckedCache(function)
            return compiled
    with contextlib.suppress(RuntimeError):  # no writable cache folder
        return numba.njit(cache=True, **options)(function)
    return compiled


def record_dtype(fields: list[Any]) -> np.dtype:
    """A structured type whose fields are attributes, in a kernel that is not compiled too."""
    if hidden := [name for name, *_ in fields if hasattr(np.record, name)]:
        raise ValueError(f"NumPy's own attributes would hide the fields {hidden}")
    return np.dtype((np.record, fields))


def _interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like machine code, it wraps around, overflows and divides by zero without a warning."""
    silently = np.errstate(all="ignore")
    if not inspect.isgeneratorfunction(function):
        return silently(function)

    @functools.wraps(function)
    def steps(*arguments: Any) -> Iterator[Any]:
        # Step by step, since the caller's code runs in between and keeps its warnings.
        generator, end = function(*arguments), object()
        yield from iter(functools.partial(silently(next), generator, end), end)

    return steps
