"""Calls on a Dask cluster.

Dask cannot tell whether a task has begun, nor end one. So calls wait in a queue here until the
cluster has room, and each runs in a child of its Dask worker, which a crash then leaves standing.
"""

import contextlib
import math
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable
from typing import Any

from estima._core.errors import EstimaError, SettingError, WorkerDied
from estima.run.workers import hosted
from estima.run.workers.base import TimedFuture, Workers
from estima.run.workers.demand import Demand
from estima.run.workers.shipping import Shipment, deliver

LINGER_SECONDS = 30.0  # matters only if the client is killed
RECOUNT_SECONDS = 0.5  # an adaptive cluster decides once a second
CLOSING_SECONDS = 5.0


class Cluster(Workers):
    def __init__(self, function: Callable[[Any], Any], client: Any, timeout: float | None) -> None:
        if client.asynchronous or client.status != "running":
            raise SettingError("workers must be a Dask Client that is open and not asynchronous")
        self.client, self.timeout, self.run = client, timeout, uuid.uuid4().hex
        self._shipment = Shipment(function)
        # A task and not scattered data, so that it outlives the workers that hold it.
        self._payload = client.submit(bytes, self._shipment.payload, key=f"objective-{self.run}")
        self._waiting: deque[tuple[TimedFuture, bytes]] = deque()
        self._running: dict[TimedFuture, tuple[str, Any]] = {}
        self._changed, self._closed = threading.Condition(), False
        self._demand = Demand(client)
        self._recount()
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    def submit(self, point: Any) -> TimedFuture:
        if self._closed or self.client.status != "running":
            raise EstimaError("the connection to the Dask scheduler is closed")
        future = TimedFuture()
        with self._changed:
            self._waiting.append((future, self._shipment.point(point)))
            self._changed.notify()
        return future

    def _recount(self) -> None:
        self._threads: Counter[str] = Counter(self.client.nthreads())
        size = self._threads.total(), len(self._threads)
        self.count = self._demand.calls_wanted(*size)
        with self._changed:
            self._fill()
            waiting = sum(not future.cancelled() for future, _ in self._waiting)
            room_to_grow = self._demand.most_threads(*size) - self._threads.total()
        self._demand.ask_for(min(waiting, room_to_grow))

    def _fill(self) -> None:
        # With the connection gone, starting a call is what fails it.
        room = self._threads.total() if self.client.status == "running" else math.inf
        while self._waiting and len(self._running) < room and not self._closed:
            self._start(*self._waiting.popleft())

    def _feed(self) -> None:
        counted = time.monotonic()
        while not self._closed:
            if time.monotonic() >= counted + RECOUNT_SECONDS:  # clusters grow and shrink
                with contextlib.suppress(Exception):
                    self._recount()
                counted = time.monotonic()
            with self._changed:
                self._fill()
                if not self._closed:
                    self._changed.wait(counted + RECOUNT_SECONDS - time.monotonic())
        with contextlib.suppress(Exception):
            self._demand.ask_for(0)

    def _start(self, future: TimedFuture, point: bytes) -> None:
        if not future.set_running_or_notify_cancel():
            return
        settings = self.run, self._payload, self.timeout, LINGER_SECONDS
        # Left to itself, Dask queues calls on the worker that already holds the objective.
        free = self._threads - Counter(host for host, _ in self._running.values())
        host = max(free, key=free.__getitem__, default="")
        place = {"workers": [host], "allow_other_workers": True} if host else {}
        try:
            task = self.client.submit(hosted.call_in_child, *settings, point, pure=False, **place)
        except Exception as error:
            future.set_exception(WorkerDied(f"the cluster took no call: {error}"))
            return
        self._running[future] = host, task
        task.add_done_callback(lambda task: self._finish(future, task))

    def _finish(self, future: TimedFuture, task: Any) -> None:
        with self._changed:
            if self._running.pop(future, None) is None:
                return
            self._changed.notify()
        deliver(future, lambda: _fetch(task), self.timeout)

    def close(self) -> None:
        with self._changed:
            if self._closed:
                return
            self._closed = True
            running, self._running = self._running, {}
            self._changed.notify()
        for future, _ in self._waiting:
            future.cancel()
            future.set_running_or_notify_cancel()
        for future in running:
            future.set_exception(WorkerDied("the run has ended"))
        with contextlib.suppress(Exception):  # a cluster that has gone needs no cleaning
            self.client.cancel([self._payload, *(task for _, task in running.values())])
            self.client.run(
                hosted.release, self.run, on_error="ignore", callback_timeout=CLOSING_SECONDS
            )
        self._feeder.join(CLOSING_SECONDS)


def _fetch(task: Any) -> bytes:
    try:
        return task.result()
    except EstimaError:
        raise
    except Exception as error:  # the objective's own exceptions are inside the outcome
        raise WorkerDied(f"the cluster lost the evaluation: {error!r}") from error
