"""`estima fit TABLE --target COLUMN`."""

import functools
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from estima._core.errors import SettingError
from estima.api.formula import fit_formula
from estima.cli import options
from estima.cli.errors import INTERRUPTED
from estima.cli.nulls import finite_or_none
from estima.cli.options import MARKS
from estima.cli.output import check_table
from estima.files.tables import write_with_column
from estima.files.tables.observations import TARGET, WEIGHT, read_inputs, read_observations
from estima.run.status import MESSAGES

FEWEST_ROWS = 3

File = Annotated[
    Path, typer.Argument(metavar="TABLE", help="CSV, xlsx, Parquet or the like.", readable=False)
]
Target = Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")]
Ignore = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out; may be repeated.")
]
Skip = Annotated[
    bool,
    typer.Option(
        "--skip-incomplete/--refuse-incomplete", help="What to do about rows with an empty cell."
    ),
]
Missing = Annotated[
    list[str] | None,
    typer.Option(metavar="VALUE", help="Marks a gap, as -999 may; may be repeated."),
]
Weights = Annotated[str | None, typer.Option(metavar="COLUMN", help="How much each row counts.")]
Holdout = Annotated[
    float, typer.Option(metavar="SHARE", help="The share of rows kept back to measure R2.")
]
Functions = Annotated[
    str | None, typer.Option(metavar="NAMES", help="What formulas may use, as in add,mul,sin.")
]
MaxSize = Annotated[int, typer.Option(metavar="N", help="The most symbols in a formula.")]
Predict = Annotated[
    Path | None, typer.Option(metavar="TABLE", help="Predict for these rows.", readable=False)
]
Output = Annotated[
    Path | None, typer.Option(metavar="PATH", help="Where --predict writes.", readable=False)
]


def fit(
    file: File,
    target: Target,
    ignore: Ignore = None,
    weights: Weights = None,
    missing: Missing = None,
    skip_incomplete: Skip = True,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8-sig",
    holdout: Holdout = 0.25,
    functions: Functions = None,
    max_size: MaxSize = 40,
    predict: Predict = None,
    output: Output = None,
    budget: options.Budget = None,
    time_limit: options.TimeLimit = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Find a short formula for one column of a table, in terms of the others."""
    if (predict is None) != (output is None):
        raise typer.BadParameter("--predict TABLE and --output PATH go together")
    mark, gaps = MARKS[decimal], missing or []
    data = read_observations(
        file, target, weights, ignore or [], mark, gaps, encoding, skip_incomplete
    )
    rng = np.random.default_rng(seed)
    fitted, held = _split(data.values, holdout, rng)
    if predict is not None and output is not None:
        inputs = read_inputs(predict, data, mark, gaps, encoding)
        data.notes.extend(inputs.notes)
        check_table(output, file, predict)
    if budget is None and time_limit is None:
        time_limit = options.DEFAULT_SECONDS
    result = fit_formula(
        fitted[:, :TARGET],
        fitted[:, TARGET],
        names=data.names,
        sample_weight=fitted[:, WEIGHT],
        functions=None if functions is None else functions.replace(",", " ").split(),
        max_size=max_size,
        budget=budget,
        time_limit=time_limit,
        rng=rng,
        progress=sys.stderr.isatty(),
    )
    report = _report(result, fitted, held)
    report.update(target=data.target, columns=data.names, notes=data.notes)
    report["rows"]["incomplete"] = data.incomplete
    try:
        if output is not None:
            column = _predictions(result, inputs.values, f"rows of {predict}")
            write_with_column(output, inputs.table, f"predicted {data.target}", column, inputs.mark)
    finally:  # a full disk must not lose the result
        typer.echo(json.dumps(report, allow_nan=False) if as_json else _as_text(report))
    if result.reason == "interrupted":
        raise typer.Exit(INTERRUPTED)


def _split(values: np.ndarray, share: float, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows to fit, and those held out: none, or the two or more that R² needs."""
    if not 0 <= share < 1:
        raise SettingError(f"--holdout must be at least 0 and below 1, as in 0.25, not {share:g}")
    held = max(2, round(share * len(values))) if share else 0
    if len(values) - held < FEWEST_ROWS:
        advice = "add rows, or lower --holdout, even to 0" if held else "add rows"
        raise SettingError(
            f"a fit needs {FEWEST_ROWS} rows besides the {held} held out, "
            f"and the table has {len(values)} complete ones; {advice}"
        )
    return np.split(rng.permutation(values), [len(values) - held])


def _predictions(result: Any, inputs: np.ndarray, what: str) -> np.ndarray:
    predictions = result.predict(inputs)
    if undefined := np.count_nonzero(~np.isfinite(predictions)):
        typer.echo(f"warning: the formula has no value for {undefined:,} {what}", err=True)
    return predictions


def _r2(result: Any, rows: np.ndarray, what: str) -> float | None:
    if not len(rows):
        return None
    truth, predictions = rows[:, TARGET], _predictions(result, rows[:, :TARGET], what)
    mean = functools.partial(np.average, weights=rows[:, WEIGHT])
    with np.errstate(all="ignore"):
        scale = np.ptp(truth)  # so that squares neither overflow nor vanish
        spread = mean((truth / scale - mean(truth / scale)) ** 2)
        r2 = 1 - mean(((truth - predictions) / scale) ** 2) / spread
    return finite_or_none(r2)


def _report(result: Any, fitted: np.ndarray, held: np.ndarray) -> dict[str, Any]:
    return {
        "formula": str(result.formula),
        "latex": result.formula.to_latex(),
        "constants": [
            {"value": value, "standard_error": finite_or_none(error)}
            for value, error in result.constants
        ],
        "r2": _r2(result, held, "held-out rows"),
        "r2_fitted": _r2(result, fitted, "fitted rows"),
        "front": [
            {"size": int(entry.size), "error": float(entry.error), "formula": str(entry.formula)}
            for entry in result.front
        ],
        "rows": {"fitted": len(fitted), "held_out": len(held)},
        "nfev": int(result.nfev),
        "reason": str(result.reason),
        "message": MESSAGES[result.reason],
    }


def _as_text(report: dict[str, Any]) -> str:
    front = ["  size      error  formula"]
    for entry in report["front"]:
        chosen = "*" if entry["formula"] == report["formula"] else " "
        front.append(f"{chosen} {entry['size']:4} {entry['error']:10.4g}  {entry['formula']}")
    counts = report["rows"].items()
    lines = {
        "formula": f"{report['target']} = {report['formula']}",
        "constants": ", ".join(_with_error(**each) for each in report["constants"]) or "none",
        "LaTeX": report["latex"],
        "held-out R2": _figure(report["r2"]) if report["rows"]["held_out"] else "not measured",
        "fitted R2": _figure(report["r2_fitted"]),
        "columns": ", ".join(report["columns"]),
        "rows": ", ".join(f"{n:,} {kind.replace('_', ' ')}" for kind, n in counts if n),
        "evaluations": f"{report['nfev']:,}",
        "stopped": report["message"],
    }
    said = [*lines.items(), *(("note", note) for note in report["notes"])]
    return "\n".join([*front, "", *(f"{name}: {value}" for name, value in said)])


def _with_error(value: float, standard_error: float | None) -> str:
    if standard_error is None:
        return f"{value:.12g} (the data do not fix it)"
    return f"{value:.12g}" + f" +/- {standard_error:.2g}" * (standard_error > 0)


def _figure(r2: float | None) -> str:
    return "undefined" if r2 is None else f"{r2:.6f}"
