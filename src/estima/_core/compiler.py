"""Hands kernels to Numba, and keeps the time that it takes."""

import contextlib
import threading
import time
import types
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event
from numba.extending import is_jitted as is_jitted

from estima._core.compile_cache import cache_name
from estima._core.kernel import Clocks

DEFAULTS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def dispatcher(original: Callable[..., Any], options: dict[str, Any]) -> Any:
    if numba.config.DISABLE_JIT:
        return None
    function = types.FunctionType(
        original.__code__, original.__globals__, closure=original.__closure__
    )
    function.__qualname__ = cache_name(original)
    options = DEFAULTS | options
    alone, compiled = options.pop("alone", False), _with_cache(function, options)
    if alone:
        return compiled
    with contextlib.suppress(ImportError, AttributeError):  # then compiling only takes longer
        from estima._core.callees import translate_only_as_callee

        translate_only_as_callee(compiled, options)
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


class _Stopwatch(event.Listener):
    """Numba holds its lock while it compiles or loads, and takes it again for each callee."""

    def __init__(self) -> None:
        self._own = threading.local()

    def on_start(self, _: Any) -> None:
        self._own.__dict__.setdefault("starts", []).append(time.perf_counter())

    def on_end(self, _: Any) -> None:
        if starts := self._own.__dict__.get("starts"):
            start = starts.pop()
            Clocks.compiling += 0 if starts else time.perf_counter() - start


class _Herald(event.Listener):
    def on_start(self, _: Any) -> None:
        announce, Clocks.announce = Clocks.announce, None
        if announce:
            announce()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compiler_lock", _Stopwatch())
event.register("numba:compile", _Herald())
