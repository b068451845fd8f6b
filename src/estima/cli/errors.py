"""Errors that the user can mend, as one line without a traceback."""

import functools
from collections.abc import Callable
from typing import Any

import typer

from estima._core.errors import EstimaError
from estima.cli.signals import signals_as_interrupts

INTERRUPTED = 130  # what shells report after Ctrl-C


def one_line_errors(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    @signals_as_interrupts()
    def guarded(**options: Any) -> None:
        try:
            return command(**options)
        except BrokenPipeError:  # as after `| head`; Typer ends quietly
            raise
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except EstimaError as error:
            message = str(error)
        except MemoryError:
            message = "the problem does not fit in memory"
        typer.echo(f"error: {' '.join(message.splitlines())}", err=True)
        raise typer.Exit(1)

    return guarded
