"""What the plots share: axes, colours, and labels that stay text."""

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from estima._core.extras import needing
from estima.spaces import Box, Reals
from estima.spaces.named import qualified
lazy from estima.plot.figure import ShownOnce

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any

BLUE, ORANGE, GREY = "#2563a8", "#e0701a", "#9aa3ad"
PALETTE = [BLUE, ORANGE, "#2a9d78", "#c8445c", "#8561b5", "#c29b1d", "#3aa6c4", "#8a6248"]
SIZE = (7.0, 4.4)
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""For any text with a user's name in it."""
MOST_TICKS = 30
MOST_DOTS = 3_000


def optional(module: str) -> Any:
    with needing("matplotlib jinja2", f"plots and reports need {module.partition('.')[0]}"):
        return importlib.import_module(module)


def figure(size: tuple[float, float]) -> Any:
    """For a function that returns it."""
    pyplot = optional("matplotlib.pyplot")
    return pyplot.figure(figsize=size, layout="constrained", FigureClass=ShownOnce)


def plane_of(space: Box, columns: list[int]) -> Reals:
    """Two variables as reals, so that the contours of integers are not rounded."""
    half = space.whole / 2
    start, stop = space.numbers(np.array([space.low - half, space.high + half]))[:, columns]
    return Reals(start, stop, log=space.log[columns])


def axis_name(variable: Any) -> str:
    """An index alone would not read as a name."""
    return label(variable if isinstance(variable, str) else qualified("x", variable), 40)


def prepared(ax: Axes | None, title: str, x: str = "", y: str = "") -> Axes:
    if ax is None:
        ax = optional("matplotlib.pyplot").subplots(figsize=SIZE, layout="constrained")[1]
    ax.set_title(title, fontsize=11, **PLAIN)
    ax.set_xlabel(x, **PLAIN)
    ax.set_ylabel(y, **PLAIN)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(name: Any, most: int = 24) -> str:
    """One short line. The middle is dropped, since names often differ only at their ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def name_ticks(axis: Any, names: Sequence[Any], most: int = MOST_TICKS) -> None:
    """Names at 0, 1, 2, …: all of a few, and evenly spaced ones of many."""
    step = 1 if len(names) <= most else -(-len(names) // 10)
    places = range(0, len(names), step)
    texts = [label(names[place]) for place in places]
    crowded = axis.axis_name == "x" and len(texts) * max(map(len, texts)) > 45
    size = 9 if len(texts) <= 20 else 7
    axis.set_ticks(places, texts, rotation=90 * crowded, fontsize=size, **PLAIN)


def count_ticks(axis: Any) -> None:
    axis.get_major_locator().set_params(integer=True, nbins=6)
    axis.set_major_formatter("{x:,.0f}")


def log_count_ticks(ax: Axes, last: int) -> None:
    """A log axis from 1, labelled 1, 10, 100 and so on, with 3 and 30 where there is room."""
    ax.set(xscale="log", xlim=(1, 1.1 * last))
    marks = [
        first * 10**power for power in range(12) for first in ((1, 3) if last < 1_000 else (1,))
    ]
    marks = [mark for mark in marks if mark <= 1.1 * last]
    marks = marks[:: 1 + len(marks) // 7]
    ax.set_xticks(marks, [f"{mark:,}" for mark in marks])
    ax.tick_params("x", which="minor", labelbottom=False)


def dots(ax: Axes, x: Any, y: Any, name: str) -> None:
    """Evaluations as a faint background, thinned evenly."""
    step, size = len(x) // MOST_DOTS + 1, 14 if len(x) < 300 else 5
    ax.scatter(x[::step], y[::step], size, GREY, alpha=0.5, lw=0, label=name, rasterized=True)


def star(ax: Axes, x: float, y: float, name: str) -> None:
    ax.plot(x, y, "*", color=ORANGE, markersize=14, markeredgecolor="white", label=name, zorder=5)


def say(ax: Axes, text: str) -> Axes:
    """In place of a picture of nothing."""
    ax.text(0.5, 0.5, text, ha="center", va="center", color="#57606a", transform=ax.transAxes)
    ax.set_axis_off()
    return ax
