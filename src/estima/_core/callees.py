"""Kernels as other kernels see them: translated, but not yet optimised or made machine code.

Numba optimises and assembles each function together with a copy of all that it calls, so a chain
of five calls pays five times for its innermost loop. Here only the outermost function does.

The classes that it extends are private to Numba, so importing this module may fail.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core import codegen, compiler, registry, types


class _Unfinished(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Translator(compiler.Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        state.library = _Unfinished(state.targetctx.codegen(), function.__qualname__)
        state.flags.no_compile = True
        # Callers find it by its entry point, which need only be a built-in method of its own.
        result = super().compile_extra(function)._replace(entry_point=[].clear)
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


class _Outermost(registry.CPUDispatcher):
    own_options: dict[str, Any]

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What a caller that is being compiled gets."""
        self.callee = _callee(self.py_func, self.own_options) if _it_works() else self
        return types.Dispatcher(self.callee)  # which holds it only weakly


def _callee(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    return numba.njit(pipeline_class=_Translator, no_cpython_wrapper=True, **options)(function)


@functools.cache
def _it_works() -> bool:
    """A Numba that has changed inside must only make compiling slower."""
    try:
        double = _callee(lambda x: 2 * x, {})
        return bool(numba.njit(lambda x: double(x) + 1)(3) == 7)
    except Exception:
        return False


def translate_only_as_callee(compiled: Any, options: dict[str, Any]) -> None:
    compiled.own_options, compiled.__class__ = options, _Outermost
