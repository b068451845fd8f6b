"""The compiled per-evaluation loops that algorithms yield.

A sweep is a `NamedTuple` of arrays with the methods of `estima._core.protocols.Sweep`. The
overloads below compile those methods as kernels, so they exist once.
"""

from typing import Any

from numba import types
from numba.extending import overload_method

_AS_KERNEL = {"forceinline": True, "_nrt": False, "error_model": "numpy"}


@overload_method(types.BaseNamedTuple, "propose", jit_options=_AS_KERNEL, strict=False)
def _propose(self: Any, lane: Any) -> Any:
    return getattr(self.instance_class, "propose", None)


@overload_method(types.BaseNamedTuple, "accept", jit_options=_AS_KERNEL, strict=False)
def _accept(self: Any, lane: Any, cost: Any) -> Any:
    return getattr(self.instance_class, "accept", None)
