"""Lets Ctrl-C wait for the moment in which a result is booked or a call is sent.

In the middle of those, it would lose the result, or leave a lock of the executor held for ever.
"""

import functools
import signal
import threading
from collections.abc import Callable
from typing import Any, Self

SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


class Interrupts:
    """While `held`, the first signal that has a handler waits for `release`. A second does not."""

    def __init__(self) -> None:
        self.held = False
        self.waiting: Callable[[], Any] | None = None
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # no other gets signals
            for number in SIGNALS:
                if callable(handler := signal.getsignal(number)):
                    self._handlers[number] = handler
                    signal.signal(number, self._receive)
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self._handlers.items():
            if signal.getsignal(number) == self._receive:  # the objective may have set its own
                signal.signal(number, handler)
        self.release()

    def release(self) -> None:
        self.held = False
        if waiting := self.waiting:
            self.waiting = None
            waiting()

    def _receive(self, number: int, frame: Any) -> None:
        handle = functools.partial(self._handlers[number], number, frame)
        if self.held and not self.waiting:
            self.waiting = handle
        else:
            self.waiting = None
            handle()
