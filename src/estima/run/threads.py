"""Keeps BLAS to one thread while an algorithm works, and leaves it alone for the objective.

On small matrices its threads only wait for each other: on a busy machine, for 50 times as long.
"""

import functools
import threading
from collections.abc import Iterator
from typing import Any


@functools.cache
def _libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


class _OneThread:
    """Counts its users, since runs in several threads share the one setting."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._limited: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                counts = [(library, library.get_num_threads()) for library in _libraries()]
                self._limited = [(library, count) for library, count in counts if count > 1]
                for library, _ in self._limited:
                    library.set_num_threads(1)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                for library, count in self._limited:
                    library.set_num_threads(count)


ONE_THREAD = _OneThread()


def on_one_thread[Step](steps: Iterator[Step]) -> Iterator[Step]:
    while True:
        with ONE_THREAD:
            step = next(steps, None)
        if step is None:
            return
        yield step
