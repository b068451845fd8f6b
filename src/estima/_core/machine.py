"""Machine operations that kernels need and Numba does not offer."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
lazy from numba import types
lazy from numba.core.registry import cpu_target
lazy from numba.extending import intrinsic

from estima._core.kernel import kernel

CACHE_LINE = 64


class _Intrinsic:
    """Machine code in a compiled kernel, and `plain` where a kernel runs as Python."""

    def __init__(self, plain: Callable[..., Any], definition: Callable[..., Any]) -> None:
        self._plain, self._definition = plain, definition

    def __call__(self, *arguments: Any) -> Any:
        return self._plain(*arguments)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        self._intrinsic = intrinsic(self._definition)
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


class _SideBySide:
    """`range(count)` for a loop whose turns are independent and have no branches.

    As plain Python it takes one turn, with an array of all indices, so NumPy does the looping.
    """

    def __call__(self, count: int) -> Any:
        return (np.arange(count),)

    @property
    def _numba_type_(self) -> Any:
        return cpu_target.typing_context.resolve_value_type(range)


side_by_side = _SideBySide()


def _intrinsic_or(plain: Any) -> Callable[[Callable[..., Any]], Any]:
    return functools.partial(_Intrinsic, plain)


@_intrinsic_or(lambda row, offset, kind: np.frombuffer(row, kind, 1, offset)[0])
def load_bytes(_typing: Any, row: Any, offset: Any, kind: Any) -> Any:
    """Read one number of NumPy type `kind` at a byte offset of a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        number = context.get_value_type(signature.return_type)
        address = builder.add(builder.ptrtoint(data, values[1].type), values[1])
        place = builder.inttoptr(address, number.as_pointer())
        return builder.load(place, align=1)

    return kind.instance_type(row, types.int64, kind), generate


@_intrinsic_or(lambda word: np.int64(np.bitwise_count(word)))
def count_ones(_typing: Any, word: Any) -> Any:
    """The number of set bits of a 64-bit word."""
    return types.int64(types.uint64), lambda _context, builder, _, values: builder.ctpop(values[0])


@_intrinsic_or(None)  # where nothing is compiled, nothing has an address
def call_address(_typing: Any, address: Any, returned: Any, arguments: Any) -> Any:
    """Call the `@njit` code at `address`, whose result has the element type of `returned`.

    Exceptions propagate. Numba's own `FunctionType` does the same, but looks the address up anew
    at every entry from Python, which costs as much as a hundred evaluations.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, list(arguments.types)
        shape = convention.get_function_type(returned.dtype, kinds)
        function = builder.inttoptr(values[0], shape.as_pointer())
        unpacked = [builder.extract_value(values[2], index) for index in range(len(kinds))]
        status, result = convention.call_function(
            builder, function, returned.dtype, kinds, unpacked
        )
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return result

    return returned.dtype(types.int64, returned, arguments), generate


@kernel(forceinline=True)
def to_cache_line(array: np.ndarray) -> int:
    """The bytes from an array's start to the next cache line, where stores are twice as fast."""
    return int(-np.int64(array.ctypes.data) % CACHE_LINE)


@kernel(forceinline=True)
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    """`target[:] = source`, which Numba allows only with reference counting."""
    for index in range(len(source)):
        target[index] = source[index]
