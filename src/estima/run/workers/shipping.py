"""Objectives on their way to other processes, and outcomes on their way back."""

import functools
import inspect
import io
import operator
import pickle
import random
import reprlib
import types
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np

from estima._core.errors import EvaluationTimeout, SettingError
from estima.run.workers.base import TimedFuture


class RemoteTraceback(Exception):
    """The cause of an exception from another process: its traceback there, as text."""


class _Pickler(cloudpickle.Pickler):
    """Lists the objects it meets that equal only themselves, and the random generators."""

    def __init__(self) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file)
        self.unique: list[Any] = []
        self.streams: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if type(value) is types.LazyImportType:  # a function's global that has not been used yet
            return operator.getitem, ([value.resolve()], 0)
        if type(value).__eq__ is object.__eq__:
            self.unique.append(value)
        if isinstance(value, random.Random | np.random.BitGenerator):
            self.streams.append(value)
        return super().reducer_override(value)


class Shipment:
    """An objective as bytes for `child.Copy`. Only a copy that works `alone` keeps its streams."""

    def __init__(self, function: Any, alone: bool = False) -> None:
        pickler = _Pickler()
        try:
            # The lists fill while the function is pickled, and then only refer to its parts.
            pickler.dump((function, pickler.unique, [] if alone else pickler.streams))
        except Exception as error:
            name, culprit = _culprit("the objective", function, {id(function)})
            raise SettingError(
                f"the objective cannot be sent to another process, because {name} = "
                f"{reprlib.repr(culprit)} cannot be pickled ({error}); create it inside the "
                "objective, or use a ThreadPoolExecutor as workers, with no timeout"
            ) from None
        self.payload, self._kept_alive = pickler.file.getvalue(), pickler.unique
        self._places = {id(value): place for place, value in enumerate(pickler.unique)}

    def point(self, point: Any) -> bytes:
        """An object that the objective also holds arrives as that very object, not as a twin."""
        pickler = cloudpickle.Pickler(file := io.BytesIO())
        pickler.persistent_id = lambda value: self._places.get(id(value))
        pickler.dump(point)
        return file.getvalue()


def _culprit(name: str, holder: Any, seen: set[int]) -> tuple[str, Any]:
    """The innermost part of `holder` that cannot be pickled, and its name."""
    for label, part in _parts(name, holder).items():
        if id(part) not in seen:
            seen.add(id(part))
            try:
                _Pickler().dump(part)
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
