"""Which variables matter, and which depend on each other."""

import itertools
from typing import Any, Literal

import numpy as np
lazy from matplotlib.collections import LineCollection

from estima._core.errors import SettingError
from estima.explain.explanation import Explanation
from estima.plot import canvas
from estima.plot.canvas import Axes
from estima.plot.layout import lay_out
from estima.plot.suitability import require
from estima.run.result import Result

MOST_BARS = 20
MOST_NODES = 1_200
MOST_EDGES = 5_000
MOST_NAMED = 64
LARGEST_GROUP = 64

Pair = tuple[Any, Any, float]


def importance(
    result: Result,
    ax: Axes | None = None,
    *,
    which: int = 0,
    explanation: Explanation | None = None,
) -> Axes:
    """The largest shares of the effects that `explanation`, or `result.explain()`, found."""
    require("importance", result)
    shares = (explanation or result.explain(which=which)).importance
    ax = canvas.prepared(ax, "Importance", "Share of the effects found")
    if not any(shares.values()):
        return canvas.say(ax, "No effect of any variable was found")
    names, sizes = list(shares), list(shares.values())
    bars = ax.barh(range(len(sizes[:MOST_BARS])), sizes[:MOST_BARS], color=canvas.BLUE)
    ax.bar_label(bars, fmt=lambda share: f"{100 * share:.3g}%", padding=3, fontsize=8)
    canvas.name_ticks(ax.yaxis, names[:MOST_BARS])
    ax.set_ylim(len(bars) - 0.4, -0.6)
    ax.margins(x=0.12)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    if rest := sizes[MOST_BARS:]:
        ax.set_xlabel(f"{ax.get_xlabel()}; the other {len(rest):,} hold {sum(rest):.0%}")
    return ax


def dependencies(
    result: Result,
    ax: Axes | None = None,
    *,
    source: Literal["explanation", "model"] = "explanation",
    which: int = 0,
    explanation: Explanation | None = None,
) -> Axes:
    """A graph of the explanation's interactions, or of the model's `structure()`."""
    require("dependencies", result)
    if source == "explanation":
        title, note = "Interactions", ""
        pairs = (explanation or result.explain(which=which)).interactions
    elif source == "model":
        title, (pairs, note) = "The model's dependencies", _model_pairs(result)
    else:
        raise SettingError(f"source must be 'explanation' or 'model', not {source!r}")
    nodes: dict[Any, int] = {}
    ends = []
    for a, b, _ in pairs[:MOST_EDGES]:
        if len(nodes) + (a not in nodes) + (b not in nodes) > MOST_NODES:
            break
        ends.append([nodes.setdefault(name, len(nodes)) for name in (a, b)])
    if not ends:
        return canvas.say(canvas.prepared(ax, title + note), "No pairs were found")
    count = f"{len(pairs):,} pair{'s' * (len(pairs) > 1)}"
    count = count if len(ends) == len(pairs) else f"the strongest {len(ends):,} of {count}"
    among = f"among {len(nodes):,} of {result.space.width:,} variables"
    ax = canvas.prepared(ax, f"{title}: {count} {among}{note}")
    _draw_graph(ax, list(nodes), np.array(ends), np.array([pair[2] for pair in pairs[: len(ends)]]))
    return ax


def _model_pairs(result: Result) -> tuple[list[Pair], str]:
    """Each pair with the strength of its strongest link, and a note on any links left out."""
    if not hasattr(result.model, "structure"):
        raise SettingError("this result has no model with a structure(); use source='explanation'")
    names, links = result.space.names, result.model.structure()
    strengths: dict[tuple[int, int], float] = {}
    for variables, strength in links:
        for pair in itertools.combinations(sorted(variables), 2):
            if len(variables) > LARGEST_GROUP:
                break
            strengths.setdefault(pair, strength)
    large = sum(len(variables) > LARGEST_GROUP for variables, _ in links)
    note = f"\nNot drawn: {large:,} groups of over {LARGEST_GROUP} variables" if large else ""
    return [(names[a], names[b], strength) for (a, b), strength in strengths.items()], note


def _draw_graph(ax: Axes, names: list[Any], ends: np.ndarray, strengths: np.ndarray) -> None:
    places, components = lay_out(len(names), ends)
    colours = np.array(canvas.PALETTE)[components % len(canvas.PALETTE)]
    scale = min(1.0, 6 / np.sqrt(len(names)))
    shares = strengths.clip(0) / (strengths.max() or 1)
    ax.add_collection(
        LineCollection(
            list(places[ends]),
            colors=colours[ends[:, 0]].tolist(),
            linewidths=(0.5 + 2.2 * shares) * scale,
            alpha=0.6 if len(ends) < 10 * len(names) else 0.2,
            rasterized=len(ends) > 500,
        )
    )
    texts = [canvas.label(name, 18) for name in names] if len(names) <= MOST_NAMED else []
    inside = bool(texts) and max(map(len, texts)) <= 3
    size = (330 if inside else 150) * scale**2
    ax.scatter(
        places[:, 0], places[:, 1], size, colours, edgecolors="white", linewidths=scale, zorder=2
    )
    style: dict[str, Any] = (
        {"xytext": (0, -0.5), "color": "white", "weight": "bold"}
        if inside
        else {"xytext": (0, 13 * scale), "bbox": {"fc": "white", "lw": 0, "alpha": 0.7, "pad": 1}}
    )
    style |= canvas.PLAIN | {"ha": "center", "va": "center", "fontsize": 8.5 * scale}
    for text, place in zip(texts, places, strict=False):
        ax.annotate(text, place, textcoords="offset points", **style)
    ax.margins(0.12 if texts and not inside else 0.06)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
