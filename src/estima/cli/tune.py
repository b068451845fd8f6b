"""`estima tune SPACE.toml -- COMMAND...`."""

import contextlib
import functools
import json
import math
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
lazy import cloudpickle

from estima._core.errors import EstimaError, SettingError
from estima._core.extras import needing
from estima.cli import naming, options, program, scores
from estima.cli.errors import INTERRUPTED
from estima.cli.kept_runs import new_run_file
from estima.cli.outcome import as_lines, report, settings, shown
from estima.cli.program import Program
lazy from estima import api
lazy from estima.cli.command import check_pattern, check_placeholders, check_program, program_for
lazy from estima.cli.space_file import SpaceFile, read_space
lazy from estima.run.trial import Trial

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
Score = Annotated[
    list[str] | None,
    typer.Option(
        metavar="REGEX", help="The score is what the last match captures; may be repeated."
    ),
]
ScoreTime = Annotated[
    bool, typer.Option("--score-time", help="The score is the program's seconds.")
]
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


def tune(
    file: File,
    command: Command,
    budget: options.Budget = None,
    time_limit: TimeLimit = None,
    target: Target = None,
    maximize: Maximize = False,
    score: Score = None,
    score_time: ScoreTime = False,
    seed: options.Seed = None,
    algorithm: options.Algorithm = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    batch_size: BatchSize = None,
    timeout: Timeout = None,
    on_error: Errors = OnError.RAISE,
    noisy: options.Noisy = None,
    checkpoint: options.Checkpoint = None,
    prior: options.Prior = None,
    as_json: options.Json = False,
) -> None:
    """Find the arguments for which a program prints the lowest score on its last line."""
    if workers is not None and scheduler is not None:
        raise typer.BadParameter("give either --workers or --scheduler")
    described = read_space(file)
    check_placeholders(command, described)
    for pattern in (patterns := score or []):
        check_pattern(pattern)
    objective = program_for(command, described, patterns, score_time)
    objective.run_facts = {"space_file": described.text, "command": command}
    for module in (naming, program, scores):
        cloudpickle.register_pickle_by_value(module)
    if timeout is None:
        timeout = math.inf  # even one worker is then a process, which ends what a program leaves
    with contextlib.nullcontext() if scheduler is None else _connect(scheduler) as client:
        check_program(command[0], described.variables, client)
        if checkpoint is None:
            checkpoint = new_run_file()
            _note(f"run file: {checkpoint}")
            _note(f"to resume, add --checkpoint {shlex.quote(str(checkpoint))} before the --")
        _note_start(described)
        show = functools.partial(_print, described, objective, checkpoint, as_json)
        terminal = sys.stderr.isatty()
        try:
            result = (api.maximize if maximize else api.minimize)(
                objective,
                described.spaces,
                algorithm=algorithm,
                budget=DEFAULT_BUDGET if budget is None and time_limit is None else budget,
                time_limit=time_limit,
                target=target,
                rng=seed,
                x0=described.start,
                constraints=described.constraints or None,
                noisy=noisy,
                workers=client or (1 if workers is None else workers),
                batch_size=batch_size,
                timeout=timeout,
                on_error=on_error.value,
                checkpoint=checkpoint,
                prior=prior,
                progress=terminal,
                on_trial=None if terminal else functools.partial(_log, described),
            )
        except (OSError, EstimaError) as error:
            if (so_far := getattr(error, "result", None)) and so_far.x is not None:
                show(so_far)
            if (point := getattr(error, "x", None)) is None:
                raise
            hint = " (--on-error continue goes on after failures)" * (on_error is OnError.RAISE)
            failed = shlex.join(objective.arguments(point))
            raise EstimaError(f"{error}; the command was: {failed}{hint}") from None
    if result.x is not None:
        show(result)
    if result.reason == "interrupted":
        raise typer.Exit(INTERRUPTED)
    if result.x is None or not result.feasible:
        raise EstimaError(f"no point has a score. {result.message}")


def _connect(address: str) -> Any:
    with needing("distributed", "--scheduler needs Dask"):
        from distributed import Client
    if not address.strip():
        raise SettingError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise SettingError(f"no Dask scheduler answers at {address}: {error}") from None


def _note(line: str) -> None:
    with contextlib.suppress(OSError):  # a log that is full or closed must not end the run
        typer.echo(" ".join(line.splitlines()), err=True)


def _note_start(described: SpaceFile) -> None:
    if described.start is None:
        return
    values = described.values(described.start)
    if assumed := {name: values[name] for name in described.assumed}:
        _note(f"for want of a default, the start has {settings(assumed)}")
    for constraint in described.constraints:
        if any(amount > 0 for amount in constraint(described.start)):
            _note(f"the start is not run, since it breaks {constraint.text!r}")


def _log(described: SpaceFile, trial: Trial) -> None:
    said = "failed" if trial.error else shown(np.ravel(trial.value).tolist())
    took = f" in {trial.seconds:.2f} s" if trial.seconds and trial.seconds > 0 else ""
    cause = f" ({trial.error})" if trial.error else ""
    _note(f"trial {trial.number}: {said}{took} at {settings(described.values(trial.x))}{cause}")


def _print(
    described: SpaceFile, objective: Program, run_file: Path, as_json: bool, result: Any
) -> None:
    found = report(result, described.values)
    found |= {"command": objective.arguments(result.x), "run_file": str(run_file)}
    typer.echo(json.dumps(found) if as_json else as_lines(found))
