"""The plots that suit a run, as data URLs."""

import base64
import io
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from estima import plot
from estima.explain.explanation import Explanation
from estima.plot.canvas import SIZE, optional
from estima.run.result import Result

# Text stays text, so the browser finds a font for any script; the salt makes pages repeatable.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "estima"}
MOST_SLICES, SMALL = 6, (3.9, 2.8)


class Picture(NamedTuple):
    title: str
    url: str


def interactions(result: Result, explanation: Explanation) -> Iterator[Picture]:
    if len(explanation.interactions) > 1:
        yield _picture("dependencies", result, explanation=explanation)


def slices(
    result: Result, which: int, explanation: Explanation, strongest: list[Any]
) -> Iterator[Picture]:
    for name in strongest[:MOST_SLICES]:
        yield _picture(
            "against", result, SMALL, variable=name, which=which, explanation=explanation
        )


def front(result: Result) -> Iterator[Picture]:
    if "pareto_front" in plot.suitable(result):
        yield _picture("pareto_front", result)


def search(result: Result, explanations: list[Explanation | None]) -> Iterator[Picture]:
    for which in range(len(explanations)):
        yield _picture("convergence", result, which=which)
    suited, first = plot.suitable(result), next(iter(explanations), None)
    if first and len(first.free) < len(first.names):
        yield _picture("marginals", result, explanation=first)
    yield from (_picture(name, result) for name in ("positions", "edges") if name in suited)


def _picture(name: str, result: Result, size: Any = SIZE, **options: Any) -> Picture:
    file = io.BytesIO()
    with optional("matplotlib.style").context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = optional("matplotlib.figure").Figure(size, layout="constrained")
        ax = getattr(plot, name)(result, figure.subplots(), **options)
        figure.savefig(file, format="svg", dpi=130, metadata={"Date": None})
    data = base64.b64encode(file.getvalue()).decode()
    return Picture(ax.get_title(), f"data:image/svg+xml;base64,{data}")
