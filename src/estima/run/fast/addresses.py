"""Where the machine code of an `@njit` function is, which only Numba's private interfaces tell."""

import functools
from typing import Any, NamedTuple

import numpy as np
lazy from numba import typeof, types

from estima._core.kernel import kernel
from estima._core.machine import call_address


class Entry(NamedTuple):
    address: int
    returned: np.ndarray
    """Room for one result."""


def entry_of(function: Any, arguments: tuple) -> Entry | None:
    """None unless the function has code that takes just these arguments and returns a number."""
    given = tuple(map(typeof, arguments))
    function.get_call_template(given, {})  # compiles, unless the signatures are fixed
    for signature in function.nopython_signatures:
        returned = signature.return_type
        # An argument that is left to its default is compiled in, and is not passed.
        passed = [each for each in signature.args if not isinstance(each, types.Omitted)]
        fits = len(passed) == len(given) and all(map(_fits, given, passed, strict=True))
        if fits and isinstance(returned, types.Integer | types.Float | types.Boolean):
            compiled = function.overloads[signature.args]
            address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
            return Entry(address, np.zeros(1, types.unliteral(returned).name))
    return None


def _fits(given: Any, declared: Any) -> bool:
    is_array = hasattr(given, "layout")
    return given == declared or (is_array and given.copy(layout="A") == declared)


@functools.cache
def addresses_work() -> bool:
    """Tried on a function of ours, so that a fault in the user's is never taken for Numba's."""
    arguments = np.array([2.0, 3.0]), 5
    try:
        entry = entry_of(_sample.compiled, arguments)
        if entry is None or not entry.address:  # to call null is to crash
            return False
        return _call(*entry, arguments) == _sample(*arguments)
    except Exception:  # a changed interface can raise anything
        return False


@kernel
def _sample(point: np.ndarray, factor: int) -> float:
    return point[0] + factor * point[1]


@kernel
def _call(address: int, returned: np.ndarray, arguments: tuple) -> float:
    return call_address(address, returned, arguments)
