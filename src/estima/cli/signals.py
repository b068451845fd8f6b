"""SIGTERM and SIGHUP end a command as Ctrl-C does."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator

import typer

ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
SIGNALLED = 128  # added to a signal's number in an exit status, as shells do
REPEAT_SECONDS = 2.0
"""`timeout` and a closing terminal signal twice, and the repeat must not cut the tidying short."""


@contextlib.contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, or that has a handler is left as it is."""
    received, interrupted_at = 0, -math.inf

    def interrupt(number: int, _frame: object) -> None:
        nonlocal received, interrupted_at
        if time.monotonic() > interrupted_at + REPEAT_SECONDS:
            received, interrupted_at = number, time.monotonic()
            raise KeyboardInterrupt

    allowed = threading.current_thread() is threading.main_thread()
    taken = [number for number in ENDINGS if allowed and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, interrupt)
        yield
    except KeyboardInterrupt, typer.Exit, OSError:  # printing fails once the terminal has gone
        if not received:
            raise
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
    if received:
        raise typer.Exit(SIGNALLED + received)
