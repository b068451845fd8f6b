"""Our own worker processes, each fed by a thread."""

import contextlib
import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from estima.run.workers.base import TimedFuture, Workers
from estima.run.workers.process import Process
from estima.run.workers.shipping import Shipment, deliver


class Processes(Workers):
    def __init__(self, function: Callable[[Any], Any], count: int, timeout: float | None) -> None:
        self._shipment = Shipment(function, alone=count == 1)
        self.count, self._closed = count, False
        self._queue: SimpleQueue[tuple[TimedFuture, bytes] | None] = SimpleQueue()
        self._processes = [Process(self._shipment.payload, timeout) for _ in range(count)]
        self._threads: list[threading.Thread] = []
        starts: list[Future] = [Future() for _ in range(count)]
        try:
            for pair in zip(self._processes, starts, strict=True):
                thread = threading.Thread(target=self._feed, args=pair, daemon=True)
                thread.start()
                self._threads.append(thread)
            for start in starts:  # workers that cannot start fail the run, not its evaluations
                start.result()
        except BaseException:
            self.close()
            raise

    def submit(self, point: Any) -> TimedFuture:
        if self._closed:
            raise RuntimeError("the workers are closed")
        future = TimedFuture()
        self._queue.put((future, self._shipment.point(point)))
        return future

    def _feed(self, process: Process, start: Future) -> None:
        try:
            start.set_result(process.start())
        except Exception as error:
            start.set_exception(error)
        while job := self._queue.get():
            future, point = job
            if self._closed:
                future.cancel()
            if not future.set_running_or_notify_cancel():
                continue
            deliver(future, functools.partial(process.call, point), process.timeout)
            if future.exception() is not None:
                # Replace a lost process before taking a call, which can be cancelled until then.
                with contextlib.suppress(Exception):
                    process.start()
        process.stop()

    def close(self) -> None:
        self._closed = True
        for process in self._processes:
            process.kill()
            self._queue.put(None)
        for thread in self._threads:
            thread.join()
