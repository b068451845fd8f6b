"""`estima report`: a run file as a page."""

from pathlib import Path
from typing import Annotated

import typer

from estima._core.errors import SettingError
from estima.cli.output import check_writable
lazy from estima.report import render

Run = Annotated[Path, typer.Argument(metavar="RUN", help="A run file.", readable=False)]
Output = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH", help="Where to write; by default RUN, ending in .html.", readable=False
    ),
]


def report(run: Run, output: Output = None) -> None:
    """Write one HTML page with a run's answer, explanation and plots."""
    run.stat()  # a missing file is the first thing to say
    output = output or run.with_suffix(".html")
    check_writable(output, run)
    if output.suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"a report is a web page, so {output} must end in .html")
    output.write_text(render(run), encoding="utf-8", errors="replace")
    typer.echo(output)
