"""Objectives on their way to other processes, and outcomes on their way back."""

import functools
import inspect
import io
import operator
import pickle
import reprlib
import types
from collections.abc import Callable
from typing import Any

import cloudpickle

from estima._core.errors import EvaluationTimeout, SettingError
from estima.run.workers.base import TimedFuture


class RemoteTraceback(Exception):
    """The cause of an exception from another process: its traceback there, as text."""


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A function's globals may hold a `lazy import` that has not been used yet."""
        if type(value) is types.LazyImportType:
            return operator.getitem, ([value.resolve()], 0)
        return super().reducer_override(value)


def _pickled(value: Any) -> bytes:
    _Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


def pack(function: Any) -> bytes:
    try:
        return _pickled(function)
    except Exception as error:
        name, culprit = _culprit("the objective", function, {id(function)})
        raise SettingError(
            f"the objective cannot be sent to another process, because {name} = "
            f"{reprlib.repr(culprit)} cannot be pickled ({error}); create it inside the objective, "
            "or use a ThreadPoolExecutor as workers, with no timeout"
        ) from None


def _culprit(name: str, holder: Any, seen: set[int]) -> tuple[str, Any]:
    """The innermost part of `holder` that cannot be pickled, and its name."""
    for label, part in _parts(name, holder).items():
        if id(part) not in seen:
            seen.add(id(part))
            try:
                _pickled(part)
            except Exception:
                return _culprit(label, part, seen)
    return name, holder


def _parts(name: str, holder: Any) -> dict[str, Any]:
    if inspect.ismethod(holder):
        return {"self": holder.__self__}
    if inspect.isfunction(holder):
        variables = inspect.getclosurevars(holder)
        return {**variables.nonlocals, **variables.globals, "defaults": holder.__defaults__}
    if isinstance(holder, functools.partial):
        return {name: holder.func, "args": holder.args, **holder.keywords}
    if isinstance(holder, dict | list | tuple):
        items = holder.items() if isinstance(holder, dict) else enumerate(holder)
        return {f"{name}[{key!r}]": part for key, part in items}
    return dict(getattr(holder, "__dict__", {}))


def deliver(future: TimedFuture, fetch: Callable[[], bytes], timeout: float | None) -> None:
    """Complete a future with the outcome that `fetch` returns, or with what it raises."""
    try:
        value, failure, future.seconds = pickle.loads(fetch())
        future.set_result(_returned(value, failure))
    except BaseException as error:
        if isinstance(error, EvaluationTimeout) and timeout and not hasattr(future, "seconds"):
            future.seconds = timeout
        future.set_exception(error)


def unpack(outcome: bytes) -> Any:
    """Return the value, or raise the exception, that `child.outcome_of` pickled."""
    value, failure, _ = pickle.loads(outcome)
    return _returned(value, failure)


def _returned(value: Any, failure: tuple[bytes, str, str] | None) -> Any:
    if failure is None:
        return value
    pickled, summary, trace = failure
    try:
        error = pickle.loads(pickled)
    except Exception:  # as when its constructor takes other arguments than its `args`
        error = RuntimeError(summary)
    raise error from RemoteTraceback(f"\n{trace.rstrip()}")
