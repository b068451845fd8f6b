"""Gathers what the page shows, and fills its template."""

import contextlib
import os
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from estima import plot
from estima.api import load
from estima.plot.canvas import label, optional
from estima.report import pictures
from estima.run.result import Result
from estima.run.storage.runfile import RunReader

MOST_NAMES = 200
MOST_NUMBERS = 2_000
MOST_LETTERS = 100_000
MOST_FRONT_POINTS = 20
MOST_DRAWN_OBJECTIVES = 4


def render(path: str | os.PathLike) -> str:
    """The page for a run file, finished or in progress. The file is only read."""
    jinja2 = optional("jinja2")
    optional("matplotlib")  # say so before a long load
    result = load(path)
    with contextlib.closing(RunReader(path)) as reader:
        facts = reader.facts
    suited, several = plot.suitable(result), result.front is not None
    objectives = range(np.size(result.fun) if suited else 0)
    explanations = [
        result.explain(which=which) if "importance" in suited else None for which in objectives
    ]
    sections = [
        {
            "heading": f"Objective {which}" if several else "What the run shows",
            "findings": explanation.sections() if explanation else {},
            "pictures": list(pictures.of_objective(result, which, explanation))
            if which < MOST_DRAWN_OBJECTIVES
            else [],
        }
        for which, explanation in enumerate(explanations)
    ]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = resources.files("estima.report").joinpath("page.html").read_text("utf-8")
    return environment.from_string(template).render(
        name=label(Path(path).name, 200),
        result=result,
        value=_value(result, bool(facts.get("noisy") or facts.get("state", {}).get("noisy"))),
        answer=_answer(result),
        front=_front(result),
        run=_run(result, facts),
        sections=sections,
        overview=list(pictures.overview(result, next(iter(explanations), None))),
    )


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        more = f", and {len(value) - MOST_NUMBERS:,} more" if len(value) > MOST_NUMBERS else ""
        return ", ".join(map(str, value[:MOST_NUMBERS].tolist())) + more
    return str(value)


def _value(result: Result, noisy: bool) -> tuple[str, str]:
    """The value, and what it is."""
    value = ", ".join(f"{number:.10g}" for number in np.atleast_1d(result.fun))
    if not result.feasible:
        return "none", "no feasible point was found; the point shown is the nearest to feasible"
    if result.front is not None:
        return value, f"a compromise among the {len(result.front):,} points of the front"
    if result.standard_error is not None:
        value = f"{result.fun:.6g} ± {result.standard_error:.2g}"
        return value, "the mean of fresh evaluations, and its standard error"
    if noisy:
        return value, "the luckiest draw of a noisy objective; it has not been tested again"
    return value, f"the {'highest' if result.maximize else 'lowest'} value found"


def _answer(result: Result) -> list[tuple[str, str]]:
    if not isinstance(result.x, dict):
        name = "The row of x" if result.space.kind == "rows" else "x"
        return [(name, label(_text(result.x), MOST_LETTERS))]
    shown = list(result.x.items())[:MOST_NAMES]
    rows = [(label(name, 80), label(_text(x), MOST_LETTERS // len(shown))) for name, x in shown]
    rest = len(result.x) - len(shown)
    return rows + [("…", f"and {rest:,} more, which estima.load gives")] * bool(rest)


def _front(result: Result) -> list[tuple[list[str], str]]:
    """Evenly spaced points, with both ends."""
    if not (front := result.front):
        return []
    places = np.linspace(0, len(front) - 1, min(len(front), MOST_FRONT_POINTS)).astype(int)
    return [
        ([f"{value:.6g}" for value in front.fun[place]], label(_text(front.x[place]), 160))
        for place in places
    ]


def _run(result: Result, facts: dict[str, Any]) -> dict[str, str]:
    return {
        "Evaluations": f"{result.nfev:,}",
        "Without a usable value": f"{result.failures:,}",
        "Sense": "Maximise" if result.maximize else "Minimise",
        "Space": label(result.space, 400),
        "Algorithm": label(facts.get("algorithm") or "The default", 400),
    }
