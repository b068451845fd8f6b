"""Makes an adaptive Dask cluster grow.

Dask asks for a worker for every five seconds of tasks that it knows of, and our calls wait outside
it. So each waiting call has a stand-in there: a task that is declared long, and can never start.
"""

import contextlib
import math
import sys
import uuid
from typing import Any

from estima.run.workers.base import cores

STAND_IN = "estima-waiting"
STAND_IN_DURATION = "24h"  # beyond any `target_duration`, so that each asks for a whole thread
MOST_THREADS_UNASKED = 64
"""Where growth stops if no maximum is known, since a search can fill any number of threads."""
GROWTH = 2.0
"""Doubling reaches a maximum in few waits for machines, with one round of calls waiting at most."""
CAUTIOUS_GROWTH = 1.25
"""A cluster known only by its address may be fixed, and there waiting points just grow stale."""


class Demand:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._stand_ins: list[Any] = []
        self._declared = False

    def most_threads(self, threads: int, workers: int) -> int:
        """How far a cluster that now has so many threads and workers may grow."""
        cluster = self.client.cluster  # None for a client that was given an address
        if not hasattr(cluster, "_adaptive"):  # Dask has no public way to ask
            return max(threads, MOST_THREADS_UNASKED)
        if (adaptive := cluster._adaptive) is None or adaptive.periodic_callback is None:
            return threads
        if math.isfinite(adaptive.maximum):
            return max(threads, int(adaptive.maximum * (threads / workers if workers else 1)))
        local = isinstance(cluster, sys.modules["distributed"].LocalCluster)
        return max(threads, cores() if local else MOST_THREADS_UNASKED)

    def calls_wanted(self, threads: int, workers: int) -> int:
        """One for each thread, and some to wait for the threads that may come."""
        growth = GROWTH if hasattr(self.client.cluster, "_adaptive") else CAUTIOUS_GROWTH
        return max(1, min(math.ceil(growth * threads), self.most_threads(threads, workers)))

    def ask_for(self, threads: int) -> None:
        """Ask for so many threads beyond the busy ones."""
        if threads and not self._declared:
            self._declare_duration()
        while len(self._stand_ins) > threads:
            self._stand_ins.pop().release()
        while len(self._stand_ins) < threads:
            key = f"{STAND_IN}-{uuid.uuid4().hex}"
            self._stand_ins.append(self.client.submit(int, key=key, resources={STAND_IN: 1}))

    def _declare_duration(self) -> None:
        def declare() -> None:  # local, so that it travels by value to a scheduler without Estima
            import dask

            setting = f"distributed.scheduler.default-task-durations.{STAND_IN}"
            dask.config.set({setting: STAND_IN_DURATION})

        self._declared = True
        with contextlib.suppress(Exception):  # a scheduler that runs no code grows more slowly
            self.client.run_on_scheduler(declare)
