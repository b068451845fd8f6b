"""The one way in which Estima compiles a function, and when it does.

Numba is imported only when the first kernel has to be compiled. A small run never gets that far:
its kernels run as plain Python, with the same results.
"""

import functools
import inspect
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from estima._core import compile_cache

SECONDS_A_STEP = 1e-6
"""About what one turn of a kernel's inner loop takes as plain Python."""
SECONDS_TO_LOAD, SECONDS_TO_COMPILE = 0.15, 1.5
"""Kernels run as Python for so long in all, which is about what the alternative would cost. After
that, one that has itself taken less than the first is still not worth compiling.
"""


class Clocks:
    """What this process has spent on kernels that were not ready."""

    interpreting = 0.0
    compiling = 0.0
    """Time limits do not count this."""
    announce: Callable[[], None] | None = None
    """Called before the first kernel is compiled."""


class _Thread(threading.local):
    interpreting = False


_thread = _Thread()
_when_compiling: list[Callable[[], None]] = []


def when_compiling(register: Callable[[], None]) -> None:
    """Call this once Numba is needed."""
    _when_compiling.append(register)
    if _compiler.cache_info().currsize:
        register()


@functools.cache
def _compiler() -> Any:
    start = time.perf_counter()
    from estima._core import compiler

    for register in _when_compiling:
        register()
    Clocks.compiling += time.perf_counter() - start
    return compiler


class Kernel(functools.partial):
    """A `partial`, since that passes a call on to the machine code without a Python frame."""

    py_func: Callable[..., Any]
    __qualname__: str

    def __new__(cls, function: Callable[..., Any], *_: Any) -> Kernel:
        return super().__new__(cls, function)

    def __init__(
        self,
        function: Callable[..., Any],
        steps: Callable[..., float] | None,
        options: dict[str, Any],
    ) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self._steps, self._options = function, steps, options
        self._interpreting = 0.0
        self._call_with(self._not_ready)

    def __reduce__(self) -> str:
        return self.__qualname__

    @functools.cached_property
    def compiled(self) -> Any:
        """Numba's dispatcher, or None under `NUMBA_DISABLE_JIT=1`."""
        return _compiler().dispatcher(self.py_func, self._options)

    @property
    def _numba_type_(self) -> Any:
        """What Numba takes this for, in another function that it compiles."""
        return self.compiled._numba_type_

    def _call_with(self, function: Callable[..., Any]) -> None:
        self.__setstate__((function, (), {}, self.__dict__))  # type: ignore[attr-defined]

    def _not_ready(self, *arguments: Any) -> Any:
        if _thread.interpreting:
            return self.py_func(*arguments)
        if self._is_worth_compiling(arguments) and self.compiled:
            self._call_with(self.compiled)
            return self(*arguments)
        if not inspect.isgeneratorfunction(self.py_func):
            return self._interpreted(self.py_func, *arguments)
        # Step by step, since the caller's code runs in between and keeps its warnings.
        generator, end = self.py_func(*arguments), object()
        return iter(functools.partial(self._interpreted, next, generator, end), end)

    def _interpreted(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Like machine code, it wraps around, overflows and divides by zero without a warning."""
        start, _thread.interpreting = time.perf_counter(), True
        try:
            with np.errstate(all="ignore"):
                result = function(*arguments)
            return result.item() if isinstance(result, np.generic) else result
        finally:
            _thread.interpreting = False
            self._interpreting += (seconds := time.perf_counter() - start)
            Clocks.interpreting += seconds

    def _is_worth_compiling(self, arguments: tuple) -> bool:
        if not self._steps:
            return True
        coming = self._steps(*arguments) * SECONDS_A_STEP
        if Clocks.interpreting + coming < SECONDS_TO_LOAD and not _compiler.cache_info().currsize:
            return False
        allowed = (
            SECONDS_TO_COMPILE if Clocks.interpreting < SECONDS_TO_COMPILE else SECONDS_TO_LOAD
        )
        return self._interpreting + coming >= allowed or self._is_on_disk

    @functools.cached_property
    def _is_on_disk(self) -> bool:
        return compile_cache.holds(self.py_func)


def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    steps: Callable[..., float] | None = None,
    **options: Any,
) -> Any:
    """Compile plain loops that fill arrays which the caller owns.

    A kernel runs without reference counting, which halves its compile time and makes calls with
    many arrays cheap. So it cannot allocate, return an array, or assign one slice to another.
    `options` go to `numba.njit`, except `alone=True`. That optimises a kernel before its callers
    take it in. A loop of fixed length needs it, or the caller's loop around it is not vectorised.

    `steps` estimates from the arguments how many turns its loops take. With that, it runs as plain
    Python until compiling pays; it must then use no `fastmath`. Every kernel does so under
    `NUMBA_DISABLE_JIT=1`. NumPy does not widen small integers as Numba does, so take a row's code
    through `np.int64` before calculating with it.
    """
    if function is None:
        return functools.partial(kernel, steps=steps, **options)
    return Kernel(function, steps, options)


def jitted(function: Any) -> Any:
    """Numba's dispatcher for a kernel or an `@njit` function, and else None."""
    if isinstance(function, Kernel):
        return function.compiled
    known = "numba" in sys.modules and _compiler().is_jitted(function)
    return function if known else None


def record_dtype(fields: list[Any]) -> np.dtype:
    """A structured type whose fields are attributes, in a kernel that is not compiled too."""
    if hidden := [name for name, *_ in fields if hasattr(np.record, name)]:
        raise ValueError(f"NumPy's own attributes would hide the fields {hidden}")
    return np.dtype((np.record, fields))
