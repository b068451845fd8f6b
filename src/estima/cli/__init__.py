"""The `estima` command. Commands import the library when they run, to keep `--help` quick."""

import io
import sys
from typing import Annotated

import typer

from estima.cli.ask import ask
from estima.cli.compare import compare
from estima.cli.errors import one_line_errors
from estima.cli.fit import fit
from estima.cli.report import report
from estima.cli.show import show
from estima.cli.solve import solve
from estima.cli.tell import tell
from estima.cli.tune import tune

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(one_line_errors(solve))
app.command()(one_line_errors(report))
app.command()(one_line_errors(compare))
app.command()(one_line_errors(tune))
app.command()(one_line_errors(fit))
app.command()(one_line_errors(ask))
app.command()(one_line_errors(tell))
app.command()(one_line_errors(show))


def _print_version(wanted: bool) -> None:
    if wanted:
        from estima import __version__

        typer.echo(f"estima {__version__}")
        raise typer.Exit


Version = Annotated[
    bool,
    typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version."),
]


@app.callback()
def _overview(version: Version = False) -> None:
    """Optimise with Estimation of Distribution Algorithms."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A letter that the console lacks must not cost a run's result. Python does so for stderr.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="estima")
