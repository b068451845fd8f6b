"""`estima solve FILE`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from estima._core.errors import EstimaError, SettingError
from estima.cli import options
from estima.cli.errors import INTERRUPTED
from estima.cli.output import check_writable
lazy from estima import api
lazy from estima.files.instances.tsplib import tour_text
lazy from estima.problems import Instance, Queens, TravellingSalesman, read

File = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The problem.", readable=False)]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="cnf, wcnf, maxcut, qubo, knapsack, mknap, subset-sum, tsplib, qaplib or "
        "flowshop, if the extension does not tell.",
    ),
]
Number = Annotated[
    int | None, typer.Option(metavar="N", help="Which instance of a file of several, from 1.")
]
Size = Annotated[int | None, typer.Option(metavar="N", help="Place N queens, in place of a FILE.")]
Output = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH", help="Also write the tour as a TSPLIB .tour file.", readable=False
    ),
]


def solve(
    file: File = None,
    format: Format = None,
    instance: Number = None,
    queens: Size = None,
    output: Output = None,
    budget: options.Budget = None,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = None,
    algorithm: options.Algorithm = None,
    prior: options.Prior = None,
    checkpoint: options.Checkpoint = None,
    as_json: options.Json = False,
) -> None:
    """Solve the problem in a file and print the best solution found."""
    problem = _problem(file, format, instance, queens)
    if output is not None:
        if not isinstance(problem, TravellingSalesman):
            raise SettingError("--output writes tours only; for other problems, redirect --json")
        check_writable(output, file)
    if budget is None and time_limit is None:
        time_limit = options.DEFAULT_SECONDS
    result = api.solve(
        problem,
        algorithm=algorithm,
        budget=budget,
        time_limit=time_limit,
        rng=seed,
        prior=prior,
        checkpoint=checkpoint,
        progress=sys.stderr.isatty(),
    )
    if result.x is None:
        raise EstimaError(f"no point was evaluated: {result.message}")
    report = _report(problem, result)
    try:
        if output is not None:
            output.write_text(tour_text(problem, result.x), encoding="utf-8", errors="replace")
    finally:  # a full disk must not lose the result
        typer.echo(json.dumps(report, allow_nan=False) if as_json else _as_text(problem, report))
    if result.reason == "interrupted":
        raise typer.Exit(INTERRUPTED)


def _problem(
    file: Path | None, format: str | None, instance: int | None, queens: int | None
) -> Instance:
    if file is not None and queens is None:
        return read(file, format, instance)
    if queens is None or (file, format, instance) != (None, None, None):
        raise typer.BadParameter("give either a FILE, or --queens N without --format or --instance")
    return Queens(queens)


def _report(problem: Instance, result: Any) -> dict[str, Any]:
    violation = problem.violation(result.x)
    return {
        "problem": problem.name,
        "sense": "maximize" if problem.maximize else "minimize",
        # An infeasible point's value is a penalty, which must not pass for a profit or a cost.
        "fun": None if violation else _plain(result.fun),
        "feasible": not violation,
        "violation": _plain(violation),
        "x": result.x.tolist(),
        "solution": problem.describe(result.x),
        "nfev": int(result.nfev),
        "reason": str(result.reason),
        "message": result.message,
    }


def _plain(number: float) -> float:
    return int(number) if float(number).is_integer() else float(number)


def _as_text(problem: Instance, report: dict[str, Any]) -> str:
    lines = {"problem": report["problem"]}
    for name, numbers in report["solution"].items():
        lines[name] = " ".join(map(str, numbers)) or "none"
    if report["feasible"]:
        lines |= {problem.value_name: report["fun"], "feasible": "yes"}
    else:
        lines[problem.violation_name] = report["violation"]
        lines["feasible"] = "no (no feasible point was found; this one came closest)"
    lines |= {"evaluations": f"{report['nfev']:,}", "stopped": report["message"]}
    return "\n".join(f"{name}: {value}" for name, value in lines.items())
