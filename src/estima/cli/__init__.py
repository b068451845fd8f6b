"""The `estima` command. Only the command that runs is imported, to keep `--help` quick."""

import importlib
import io
import sys
from collections.abc import Container
from typing import Annotated, Any

import typer

COMMANDS = {
    "solve": "Solve the problem in a file.",
    "tune": "Find the best arguments for a program.",
    "fit": "Find a formula for one column of a table.",
    "ask": "Write a sheet of trials to make.",
    "tell": "Add a sheet's scores to a campaign.",
    "show": "Print the state of a run.",
    "report": "Write a page about a run.",
    "compare": "Compare algorithms on problems.",
}
"""Each is a function of that name, in a module of that name."""
COMPILING = "note: compiling, which takes some seconds, once for each kind of work"


def _print_version(wanted: bool) -> None:
    if wanted:
        from estima import __version__

        typer.echo(f"estima {__version__}")
        raise typer.Exit


Version = Annotated[
    bool,
    typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version."),
]


def _overview(version: Version = False) -> None:
    """Optimise with Estimation of Distribution Algorithms."""


def build_app(wanted: Container[str]) -> typer.Typer:
    """Commands that are not wanted are only listed."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_overview)
    for name, summary in COMMANDS.items():
        app.command(name, short_help=summary)(_command(name) if name in wanted else lambda: None)
    return app


def _command(name: str) -> Any:
    from estima.cli.errors import one_line_errors

    return one_line_errors(getattr(importlib.import_module(f"estima.cli.{name}"), name))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A letter that the console lacks must not cost a run's result. Python does so for stderr.
        sys.stdout.reconfigure(errors="backslashreplace")
    if wanted := [word for word in sys.argv[1:] if word in COMMANDS][:1]:
        from estima._core.kernel import Clocks

        Clocks.announce = lambda: print(COMPILING, file=sys.stderr)
    build_app(wanted)(prog_name="estima")
