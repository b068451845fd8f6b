"""Calls on the user's `concurrent.futures` executor."""

import functools
import time
import uuid
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import Any

from estima._core.errors import EstimaError, WorkerDied
from estima.run.workers import hosted
from estima.run.workers.base import TimedFuture, Workers, cores
from estima.run.workers.shipping import Shipment, deliver

LINGER_SECONDS = 1.0


class Borrowed(Workers):
    def __init__(
        self, function: Callable[[Any], Any], executor: Executor, timeout: float | None
    ) -> None:
        self.function, self.executor, self.timeout = function, executor, timeout
        self.run = uuid.uuid4().hex
        sizes = (getattr(executor, name, None) for name in ("_max_workers", "num_workers"))
        self.count = next((size for size in sizes if isinstance(size, int) and size > 0), cores())
        self._open: set[Future] = set()
        if timeout is not None or isinstance(executor, ProcessPoolExecutor):
            _ = self.shipment

    @functools.cached_property
    def shipment(self) -> Shipment:
        """Made on demand, because threads need none and can call what cannot be pickled."""
        return Shipment(self.function)

    def submit(self, point: Any) -> TimedFuture:
        call: Callable[[], Any] = _Call(self, point)
        if self.timeout is not None:
            settings = self.run, self.shipment.payload, self.timeout, LINGER_SECONDS
            call = functools.partial(hosted.call_in_child, *settings, self.shipment.point(point))
        try:
            future = _Relay(self.executor.submit(call), self.timeout)
        except RuntimeError as error:
            raise EstimaError(
                f"the executor takes no more calls ({error}); workers=N survives crashes"
            ) from error
        self._open.add(future)
        future.add_done_callback(self._open.discard)
        return future

    def close(self) -> None:
        for future in self._open.copy():
            future.cancel()
        if self.timeout is not None:
            hosted.release(self.run)


class _Call:
    """Calls the objective itself in this process, and its cloudpickled copy in any other."""

    def __init__(self, workers: Borrowed, point: Any) -> None:
        self.workers, self.point = workers, point

    def __call__(self) -> tuple[Any, Exception | None, float]:
        start = time.perf_counter()
        try:
            return self.workers.function(self.point), None, time.perf_counter() - start
        except Exception as error:
            return None, error, time.perf_counter() - start

    def __reduce__(self) -> tuple[Any, ...]:
        run, shipment = self.workers.run, self.workers.shipment
        return functools.partial, (
            hosted.call_here,
            run,
            shipment.payload,
            shipment.point(self.point),
        )


class _Relay(TimedFuture):
    """The executor's future, with its outcome unpacked."""

    def __init__(self, source: Future, timeout: float | None) -> None:
        super().__init__()
        self._source, self._timeout = source, timeout
        source.add_done_callback(self._finish)

    def cancel(self) -> bool:
        return self._source.cancel()

    def running(self) -> bool:
        return self._source.running()

    def _finish(self, source: Future) -> None:
        if source.cancelled():
            super().cancel()
            self.set_running_or_notify_cancel()
        elif isinstance(broken := source.exception(), BrokenExecutor):
            self.set_exception(WorkerDied(f"a worker of the executor died: {broken}"))
        elif broken is not None or isinstance(source.result(), bytes):
            deliver(self, source.result, self._timeout)
        else:  # called in this process, so nothing was pickled
            value, error, self.seconds = source.result()
            if error is None:
                self.set_result(value)
            else:
                self.set_exception(error)
