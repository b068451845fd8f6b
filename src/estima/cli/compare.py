"""`estima compare PROBLEM...`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from estima._core.errors import SettingError
from estima._core.extras import needing
from estima.cli import options
from estima.cli.nulls import finite_or_none
from estima.cli.output import check_writable
from estima.cli.solve import INTERRUPTED, Format
lazy from estima import comparison, problems

BUILT_IN = (
    "OneMax",
    "LeadingOnes",
    "Trap",
    "HIFF",
    "NK",
    "Ising",
    "Queens",
    "Sphere",
    "Ellipsoid",
    "Rosenbrock",
    "Rastrigin",
    "Ackley",
)

Problems = Annotated[
    list[str],
    typer.Argument(
        metavar="PROBLEM...", help=f"Files, or NAME:SIZE with one of {', '.join(BUILT_IN)}."
    ),
]
Algorithms = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="Give it once for each; 'default' is one. Random search is added."
    ),
]


def compare(
    problems: Problems,
    algorithm: Algorithms = None,
    format: Format = None,
    budget: Annotated[float, typer.Option(metavar="N", help="Evaluations for each run.")] = 10_000,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each.")] = 11,
    seed: options.Seed = None,
    workers: Annotated[int, typer.Option(metavar="N", help="Processes; -1 for all cores.")] = 1,
    csv: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Write a line for each run.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Draw a PNG, SVG or PDF.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Compare algorithms on problems as black boxes, at equal budgets."""
    tasks = {text: _problem(text, format) for text in problems}
    for path in filter(None, (csv, plot)):
        check_writable(path, *filter(Path.exists, map(Path, problems)))
    if plot:
        _check_picture(plot)
    names = [name.strip() for given in algorithm or ["default"] for name in given.split(",")]
    methods = {name: None if name.lower() == "default" else name for name in names}
    first = seed or 0
    try:
        outcome = comparison.compare(
            methods, tasks, budget=budget, seeds=range(first, first + seeds), workers=workers
        )
    except Exception as error:
        if (finished := getattr(error, "comparison", None)) and finished.runs:
            _write(finished, csv, plot, as_json)
        raise
    _write(outcome, csv, plot, as_json)
    if outcome.interrupted:
        raise typer.Exit(INTERRUPTED)


def _write(
    outcome: comparison.Comparison, csv: Path | None, plot: Path | None, as_json: bool
) -> None:
    rows = [
        {key: finite_or_none(value) for key, value in row._asdict().items()}
        for row in outcome.summary
    ]
    typer.echo(json.dumps({"budget": outcome.budget, "summary": rows}) if as_json else outcome)
    if csv:
        outcome.to_csv(csv)
    if plot:
        outcome.plot().savefig(plot)


def _problem(text: str, format: str | None) -> Any:
    name, _, size = text.partition(":")
    kinds = {kind.lower(): kind for kind in BUILT_IN}
    if Path(text).exists() or not size.isdecimal():
        return problems.read(text, format)
    if name.lower() not in kinds:
        raise SettingError(f"{text} is no file, and {name} is not one of {', '.join(BUILT_IN)}")
    return getattr(problems, kinds[name.lower()])(int(size))


def _check_picture(path: Path) -> None:
    with needing("matplotlib", "--plot needs Matplotlib"):
        import matplotlib  # noqa: F401
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise SettingError(f"--plot writes .png, .svg or .pdf files, not {path}")
