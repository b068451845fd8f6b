"""Gathers what the page shows, and fills its template."""

import os
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from estima import plot
from estima.api import load
from estima.explain.explanation import Explanation
from estima.explain.variables import Variables
from estima.plot.canvas import label, optional
from estima.report import pictures
from estima.report.wording import Wording
from estima.run.result import Result
from estima.run.storage.runfile import RunReader

MOST_NAMES = 200
MOST_LETTERS = 100_000
MOST_FRONT_POINTS = 20
MOST_DRAWN_OBJECTIVES = 4
MOST_RANKED, BEST_TRIALS, TRIAL_COLUMNS = 12, 10, 6
"""Variables in the list of what matters; and the rows and variables of the table of trials."""
CELL_LETTERS, NAME_LETTERS, LONG_TEXT = 30, 60, 200
"""What fits a cell of the table of trials, half a line, and two lines."""


def render(path: str | os.PathLike) -> str:
    """The page for a run file, finished or in progress. The file is only read."""
    jinja2 = optional("jinja2")
    optional("matplotlib")  # say so before a long load
    result = load(path)
    with RunReader(path) as reader:
        facts = reader.facts
    suited, wording = plot.suitable(result), Wording(result.space, facts)
    assert result.evaluations is not None
    explained = "importance" in suited and not np.isnan(result.evaluations.feasible_values).all()
    explanations = [
        result.explain(which=which).renamed(wording.names) if explained else None
        for which in range(np.size(result.fun) if suited else 0)
    ]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = resources.files("estima.report").joinpath("page.html").read_text("utf-8")
    return environment.from_string(template).render(
        name=label(Path(path).name, LONG_TEXT),
        result=result,
        value=_value(result),
        gain=_gain(result),
        command=result.x is not None and wording.command(result.x),
        answer=_answer(result, wording),
        sections=[_section(result, *pair) for pair in enumerate(explanations) if pair[1]],
        constraints=_constraints(result),
        front=_front(result, wording),
        front_picture=list(pictures.front(result)),
        search=list(pictures.search(result, explanations[:MOST_DRAWN_OBJECTIVES])),
        run=_run(result, facts),
    )


def _value(result: Result) -> tuple[str, str]:
    """The value, and what it is."""
    value = ", ".join(f"{number:.10g}" for number in np.atleast_1d(result.fun))
    if not result.feasible:
        return "none", "no feasible point was found; the point shown is the nearest to feasible"
    if result.front is not None:
        return value, f"a compromise among the {len(result.front):,} points of the front"
    if result.standard_error is not None:
        value = f"{result.fun:.6g} ± {result.standard_error:.2g}"
        return value, "the mean of fresh evaluations, and its standard error"
    if result.noisy:
        return value, "the luckiest draw of a noisy objective; it has not been tested again"
    return value, f"the {'highest' if result.maximize else 'lowest'} value found"


def _gain(result: Result) -> str:
    table = result.evaluations
    if table is None or not len(table) or result.front is not None or not np.isfinite(result.fun):
        return ""
    before = table.feasible_values[table.numbers.argmin()]
    start = "the start" if result.started else "the first trial"
    if not np.isfinite(before):
        return f"{start.capitalize()} had no usable value."
    if not (gain := (result.fun - before) * (1 if result.maximize else -1)):
        return f"That is no better than {start}."
    share = f" ({abs(gain / before):.1%})" if min(before, result.fun) > 0 else ""
    verdict = "better" if gain > 0 else "worse"
    return f"That is {abs(gain):.6g}{share} {verdict} than {start}, {before:.6g}."


def _answer(result: Result, wording: Wording) -> list[tuple[str, str]]:
    texts = {} if result.x is None else wording.texts(result.x)
    shown = list(texts.items())[:MOST_NAMES]
    rows = [
        (label(name, NAME_LETTERS), label(text, MOST_LETTERS // len(shown))) for name, text in shown
    ]
    rest = len(texts) - len(shown)
    return rows + [("…", f"and {rest:,} more, which estima.load gives")] * bool(rest)


def _section(result: Result, which: int, explanation: Any) -> dict[str, Any]:
    strongest = [name for name, share in explanation.importance.items() if share]
    findings = explanation.sections()
    del findings["Matter"]
    drawn = which < MOST_DRAWN_OBJECTIVES
    return {
        "suffix": "" if result.front is None else f": objective {which}",
        "ranked": [
            (label(name, NAME_LETTERS), explanation.importance[name])
            for name in strongest[:MOST_RANKED]
        ],
        "more": max(0, len(strongest) - MOST_RANKED),
        "findings": {
            key: text for key, text in findings.items() if text not in ("none", "nothing found")
        },
        "graph": list(pictures.interactions(result, explanation)) if drawn else [],
        "trials": _best_trials(result, which, explanation),
        "slices": list(pictures.slices(result, which, explanation, strongest)) if drawn else [],
    }


def _best_trials(result: Result, which: int, explanation: Explanation) -> list[list[str]]:
    """A header, and a row for each. Where they differ, the variables that matter most."""
    table, variables = result.evaluations, Variables(result.space)
    assert table is not None
    values = table.feasible_values.reshape(len(table), -1)[:, which]
    order = table.ranking(which=which)[:BEST_TRIALS]
    places = {name: at for at, name in enumerate(explanation.names)}
    free, varied = set(explanation.free), np.ptp(variables.samples(table.rows[order]), axis=0) > 0
    names = [name for name in explanation.importance if name not in free]
    if len(names) > TRIAL_COLUMNS:
        names = [name for name in names if varied[places[name]]][:TRIAL_COLUMNS]
    lines = [["Trial", "Value", *(label(name, CELL_LETTERS) for name in names)]]
    for place in order:
        cells = variables.values(table.rows[place])
        active = variables.space.active(table.rows[place])
        own = [_cell(cells[places[name]]) if active[places[name]] else "" for name in names]
        lines.append([str(table.numbers[place]), f"{values[place]:.8g}", *own])
    return lines


def _cell(value: Any) -> str:
    return f"{value:.5g}" if isinstance(value, float) else label(value, CELL_LETTERS)


def _constraints(result: Result) -> list[tuple[str, str]]:
    table = result.evaluations
    assert table is not None
    rows = [("Before a call", "Points that broke these were not evaluated.")] * result.restricted
    at_best = np.flatnonzero((table.rows == result.row).all(axis=1))
    for index, amounts in enumerate(table.constraints.T[:MOST_NAMES]):
        text = f"Broken in {np.count_nonzero(amounts > 0):,} of {len(amounts):,} trials"
        answer = f"; {amounts[at_best].mean():.4g} at the answer" if len(at_best) else ""
        rows.append((f"Constraint {index}", f"{text}{answer}."))
    if count := np.count_nonzero(~table.feasible):
        rows.append(("Infeasible", f"{count:,} of the trials cannot be the answer."))
    return rows


def _front(result: Result, wording: Wording) -> list[tuple[list[str], str]]:
    """Evenly spaced points, with both ends."""
    if not (front := result.front):
        return []
    rows = []
    for place in np.linspace(0, len(front) - 1, min(len(front), MOST_FRONT_POINTS)).astype(int):
        point = "; ".join(
            f"{name} = {text}" for name, text in wording.texts(front.x[place]).items()
        )
        rows.append(([f"{value:.6g}" for value in front.fun[place]], label(point, LONG_TEXT)))
    return rows


def _run(result: Result, facts: dict[str, Any]) -> dict[str, str]:
    rows = {
        "Evaluations": f"{result.nfev:,}",
        "Without a usable value": f"{result.failures:,}",
        "Sense": "Maximise" if result.maximize else "Minimise",
        "Variables": f"{result.space.width:,}",
        "Algorithm": label(facts.get("algorithm") or "The default", 2 * LONG_TEXT),
    }
    if (state := facts.get("state", {})).get("workers", 0) > 1:
        rows["Workers"] = (
            f"{state['workers']:,}, busy {state['busy']:.0%} of the time since the last start"
        )
    return rows
