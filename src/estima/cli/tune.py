"""`estima tune SPACE.toml -- COMMAND...`."""

import contextlib
import json
import math
import os
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from estima._core.errors import EstimaError, SettingError
from estima.cli import options, program
from estima.cli.program import Program, as_text
from estima.cli.solve import INTERRUPTED

DEFAULT_BUDGET = 100
CONNECT_SECONDS = 10


class OnError(StrEnum):
    RAISE = "raise"
    CONTINUE = "continue"


File = Annotated[Path, typer.Argument(metavar="SPACE.toml", help="The variables.", readable=False)]
Command = Annotated[
    list[str],
    typer.Argument(metavar="-- COMMAND...", help="The program, with a {name} for each variable."),
]
TimeLimit = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help=f"Stop after this time. With no budget either, the budget is {DEFAULT_BUDGET}.",
    ),
]
Maximize = Annotated[bool, typer.Option("--maximize", help="Higher scores are better.")]
Target = Annotated[float | None, typer.Option(metavar="SCORE", help="Stop at a score this good.")]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Run N programs at once; -1 for all cores.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the programs on this Dask cluster.")
]
BatchSize = Annotated[
    int | None,
    typer.Option(metavar="N", help="Trials side by side; fix it to repeat a run on other workers."),
]
Timeout = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="End a program after this time.")
]
Errors = Annotated[OnError, typer.Option(help="Stop when the program fails, or go on.")]
Noisy = Annotated[
    bool | None,
    typer.Option(
        "--noisy/--not-noisy",
        help="Whether scores vary. By default, two repeats tell.",
    ),
]


def tune(
    file: File,
    command: Command,
    budget: options.Budget = None,
    time_limit: TimeLimit = None,
    target: Target = None,
    maximize: Maximize = False,
    seed: options.Seed = None,
    algorithm: options.Algorithm = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    batch_size: BatchSize = None,
    timeout: Timeout = None,
    on_error: Errors = OnError.RAISE,
    noisy: Noisy = None,
    checkpoint: options.Checkpoint = None,
    prior: options.Prior = None,
    as_json: options.Json = False,
) -> None:
    """Find the arguments for which a program prints the lowest score on its last line."""
    import cloudpickle

    from estima import api
    from estima.cli.command import check_placeholders, check_program
    from estima.cli.space_file import read_space

    if workers is not None and scheduler is not None:
        raise typer.BadParameter("give either --workers or --scheduler")
    described = read_space(file)
    check_placeholders(command, described.spaces)
    objective = Program(command, described.items)
    cloudpickle.register_pickle_by_value(program)
    if timeout is None and os.name == "posix":
        timeout = math.inf  # even one worker is then a process, which ends what a program leaves
    with contextlib.nullcontext() if scheduler is None else _connect(scheduler) as client:
        check_program(command[0], described.spaces, client)
        try:
            result = (api.maximize if maximize else api.minimize)(
                objective,
                described.spaces,
                algorithm=algorithm,
                budget=DEFAULT_BUDGET if budget is None and time_limit is None else budget,
                time_limit=time_limit,
                target=target,
                rng=seed,
                constraints=described.constraints or None,
                noisy=noisy,
                workers=client or (1 if workers is None else workers),
                batch_size=batch_size,
                timeout=timeout,
                on_error=on_error.value,
                checkpoint=checkpoint,
                prior=prior,
                progress=sys.stderr.isatty(),
            )
        except (OSError, EstimaError) as error:
            if (so_far := getattr(error, "result", None)) and so_far.x is not None:
                _print(objective, so_far, as_json)
            if (point := getattr(error, "x", None)) is None:
                raise
            hint = " (--on-error continue goes on after failures)" * (on_error is OnError.RAISE)
            failed = shlex.join(objective.arguments(point))
            raise EstimaError(f"{error}; the command was: {failed}{hint}") from None
    if result.x is not None:
        _print(objective, result, as_json)
    if result.reason == "interrupted":
        raise typer.Exit(INTERRUPTED)
    if result.x is None or not result.feasible:
        raise EstimaError(f"no point has a score. {result.message}")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SettingError("--scheduler needs Dask: pip install distributed") from None
    if not address.strip():
        raise SettingError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise SettingError(f"no Dask scheduler answers at {address}: {error}") from None


def _print(objective: Program, result: Any, as_json: bool) -> None:
    report = {
        "fun": _plain(result.fun),
        "x": objective.values(result.x),
        "command": objective.arguments(result.x),
        "feasible": result.feasible,
        "nfev": int(result.nfev),
        "failures": int(result.failures),
        "reason": str(result.reason),
        "message": result.message,
    }
    if result.standard_error is not None:
        report["standard_error"] = _plain(result.standard_error)
    if result.front is not None:
        points = [objective.values(point) for point in result.front.x]
        report["front"] = {"x": points, "fun": _plain(result.front.fun)}
    typer.echo(json.dumps(report) if as_json else _as_lines(report))


def _plain(value: Any) -> Any:
    """For JSON, which has no NaN or infinity."""
    if getattr(value, "ndim", 0):
        return [_plain(each) for each in value]
    return float(value) if math.isfinite(value) else None


def _as_lines(report: dict[str, Any]) -> str:
    def shown(value: Any, separator: str = " ") -> str:
        values = value if isinstance(value, list) else [value]
        return separator.join("none" if each is None else as_text(each) for each in values)

    lines = [f"{name} = {shown(value)}" for name, value in report["x"].items()]
    lines.append(f"score: {shown(report['fun'])}")
    if "standard_error" in report:
        lines.append(f"standard error: {shown(report['standard_error'])}")
    lines.append(f"command: {shlex.join(report['command'])}")
    if front := report.get("front"):
        lines.append("front:")
        for point, scores in zip(front["x"], front["fun"], strict=True):
            values = " ".join(f"{name}={shown(value, ',')}" for name, value in point.items())
            lines.append(f"  {shown(scores)}  at  {values}")
    failed = f" ({report['failures']:,} failed)" if report["failures"] else ""
    lines += [f"evaluations: {report['nfev']:,}{failed}", f"stopped: {report['message']}"]
    return "\n".join(lines)
