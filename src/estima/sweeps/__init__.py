"""The compiled per-evaluation loops that algorithms yield.

A sweep is a `NamedTuple` of arrays with the methods of `estima._core.protocols.Sweep`, and the
annealer's moves are one with those of `anneal.Moves`. The overloads below compile these methods
as kernels, so they exist once.
"""

from typing import Any

lazy from numba import types
lazy from numba.extending import overload_method

from estima._core.kernel import when_compiling

_AS_KERNEL = {"forceinline": True, "_nrt": False, "error_model": "numpy"}


def _method(function: Any) -> None:
    def register() -> None:
        name = function.__name__.lstrip("_")
        overload_method(types.BaseNamedTuple, name, jit_options=_AS_KERNEL, strict=False)(function)

    when_compiling(register)


@_method
def _propose(self: Any, lane: Any) -> Any:
    return getattr(self.instance_class, "propose", None)


@_method
def _accept(self: Any, lane: Any, cost: Any) -> Any:
    return getattr(self.instance_class, "accept", None)


@_method
def _draw(self: Any, lane: Any, kind: Any, row: Any, random: Any) -> Any:
    return getattr(self.instance_class, "draw", None)


@_method
def _apply(self: Any, lane: Any, kind: Any, row: Any, trial: Any, random: Any) -> Any:
    return getattr(self.instance_class, "apply", None)


@_method
def _learn(self: Any, lane: Any, kind: Any, row: Any, loss: Any, accepted: Any) -> Any:
    return getattr(self.instance_class, "learn", None)
