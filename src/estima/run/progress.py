"""A progress bar. Its own thread reads the counts, so the run pays nothing."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
lazy from IPython.display import display

NOTEBOOK_SECONDS = 0.25
"""Between two updates in a notebook, each of which is a message to the browser."""

Read = Callable[[], tuple[str, float | None]]
"""Gives a line of text, and the share that is done where a limit tells it."""


def progress_bar(
    counts: Callable[[], tuple[int, float]], budget: float | None, time_limit: float | None
) -> contextlib.AbstractContextManager:
    """On standard error, or in a notebook's cell. `counts` gives the evaluations and the best."""
    start, console = time.monotonic(), Console(stderr=True)

    def read() -> tuple[str, float | None]:
        evaluations, best = counts()
        shares = [evaluations / budget] if budget else []
        shares += [(time.monotonic() - start) / time_limit] if time_limit else []
        share = min(1, max(shares)) if shares else None
        return f"{evaluations:,} evaluations, best {best:.10g}", share

    return _in_a_notebook(read) if console.is_jupyter else _InATerminal(read, console)


class _InATerminal(Progress):
    def __init__(self, read: Read, console: Console) -> None:
        self._read = read
        columns = BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
        super().__init__(*columns, console=console, redirect_stdout=False)
        self.add_task("", total=None if read()[1] is None else 1)

    def get_renderables(self) -> Any:
        text, share = self._read()
        for task in self.tasks:
            task.description, task.completed = text, share or 0
        return super().get_renderables()


@contextlib.contextmanager
def _in_a_notebook(read: Read) -> Iterator[None]:
    """Rich would need ipywidgets; HTML's own bar needs nothing."""

    def shown(ended: bool = False) -> dict[str, str]:
        text, share = read()
        share = 1 if ended and share is None else share
        value = "" if share is None else f' value="{share:.3f}"'
        return {"text/html": f"<progress{value}></progress> {text}", "text/plain": text}

    def refresh() -> None:
        while not over.wait(NOTEBOOK_SECONDS):
            handle.update(shown(), raw=True)

    handle, over = display(shown(), raw=True, display_id=True), threading.Event()
    (thread := threading.Thread(target=refresh, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        handle.update(shown(ended=True), raw=True)
