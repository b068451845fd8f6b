"""One generation as a picture, and a run as an animation."""

import base64
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from estima._core.errors import SettingError, real_number
from estima.plot import canvas
from estima.plot.canvas import Axes
from estima.plot.normals import components_of, draw_contours
from estima.run.generation import Generation
from estima.spaces import Box

SIZE = (10.5, 3.6)
MOST_ROWS, MOST_COLUMNS = 500, 200
MOST_FRAMES, FRAME_DPI = 60, 72


def generation(generation: Generation) -> Any:
    """A Matplotlib figure with three panels: the population, the selected points, the new model.

    Numbers are drawn over the first two variables. Other points are lines of cells, best first.
    """
    _check(generation)
    return _draw(generation, canvas.figure(SIZE))


class Animation:
    """A GIF that a notebook plays, and `save` writes."""

    def __init__(self, gif: bytes) -> None:
        self.gif = gif

    def save(self, path: str | os.PathLike) -> None:
        if Path(path).suffix.lower() != ".gif":
            raise SettingError(f"an animation is a GIF, so {path} must end in .gif")
        Path(path).write_bytes(self.gif)

    def _repr_html_(self) -> str:
        data = base64.b64encode(self.gif).decode()
        return f'<img alt="The run, a generation at a time" src="data:image/gif;base64,{data}">'


def animation(generations: Iterable[Generation], seconds: float = 0.6) -> Animation:
    """The picture of each generation for so many `seconds`; of over 60, evenly spaced ones."""
    listed = list(generations) if isinstance(generations, Iterable) else [generations]
    if not listed:
        raise SettingError("there is no generation to draw; give the run a larger budget")
    seconds = real_number("seconds", seconds, 0.02, 60)
    figure, frames = canvas.optional("matplotlib.figure").Figure(SIZE, FRAME_DPI), []
    for place in np.linspace(0, len(listed) - 1, min(len(listed), MOST_FRAMES)).round():
        _check(current := listed[int(place)])
        figure.clear()
        figure.subplots_adjust(0.08, 0.15, 0.98, 0.81, wspace=0.3)  # fixed, or frames would jitter
        _draw(current, figure).savefig(frame := io.BytesIO(), format="png")
        frames.append(canvas.optional("PIL.Image").open(frame).convert("RGB"))
    gif = io.BytesIO()
    frames[0].save(
        gif, "GIF", save_all=True, append_images=frames[1:], duration=1e3 * seconds, loop=0
    )
    return Animation(gif.getvalue())


def _check(given: Any) -> None:
    if not isinstance(given, Generation):
        raise SettingError(
            f"expected a generation, not a {type(given).__name__}; collect them by running with "
            "on_generation=generations.append"
        )
    if given.space.kind == "programs":
        raise SettingError("print a generation of programs, and draw plot.prototype_tree(result)")


def _draw(generation: Generation, figure: Any) -> Any:
    best = generation.values[generation.ranking[0]]
    figure.suptitle(f"Generation {generation.number}: the best value is {best:.6g}")
    titles = f"{len(generation.rows):,} points", f"{len(generation.selected):,} selected"
    panels = [
        canvas.prepared(ax, title)
        for ax, title in zip(figure.subplots(1, 3), (*titles, "The new model"), strict=True)
    ]
    space = generation.space.genotypes
    if isinstance(space, Box) and space.width > 1 and not space.coded[:2].any():
        _in_a_plane(generation, space, panels)
    else:
        _as_cells(generation, panels)
    return figure


def _in_a_plane(generation: Generation, space: Box, panels: list[Axes]) -> None:
    points, plane = space.numbers(generation.rows)[:, :2], canvas.plane_of(space, [0, 1])
    for ax, model in zip(panels, (generation.before, None, generation.after), strict=True):
        if parts := components_of(model, [0, 1]):
            draw_contours(ax, plane, parts)
        elif model is generation.after:
            drawn = space.numbers(_samples(generation))
            ax.scatter(drawn[:, 0], drawn[:, 1], 12, canvas.BLUE, lw=0)
        ax.set_xscale("log" if space.log[0] else "linear")
        ax.set_yscale("log" if space.log[1] else "linear")
        low, high = plane.from_model(np.array([[0.0, 0], [1, 1]]))
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        ax.set_xlabel(canvas.axis_name(generation.space.names[0]), **canvas.PLAIN)
    panels[0].set_ylabel(canvas.axis_name(generation.space.names[1]), **canvas.PLAIN)
    for ax in panels[:2]:
        canvas.dots(ax, points[:, 0], points[:, 1], "Points")
    chosen = points[generation.selected[: canvas.MOST_DOTS]]
    panels[1].scatter(chosen[:, 0], chosen[:, 1], 16, canvas.ORANGE, lw=0)


def _as_cells(generation: Generation, panels: list[Axes]) -> None:
    space, order = generation.space.genotypes, generation.ranking
    chosen = np.repeat(order, np.bincount(generation.selected, minlength=len(order))[order])
    for ax, places in zip(panels, (order, chosen), strict=False):
        _cells(ax, generation, generation.rows[places])
        shown = np.unique(np.linspace(0, len(places) - 1, 10).round().astype(int))
        ax.set_yticks(shown, [f"{value:.4g}" for value in generation.values[places[shown]]])
        ax.set_ylabel("Value")
    ax, before, after = panels[2], *map(generation.marginals, (generation.before, generation.after))
    if len(after) == 1:
        ((meaning, shares),), (earlier,) = after.items(), before.values()
        places = np.arange(min(space.width, MOST_COLUMNS))
        ax.bar(places, shares[places], color=canvas.BLUE)
        edges = np.arange(len(places) + 1) - 0.5
        ax.stairs(earlier[places], edges, baseline=None, color=canvas.ORANGE, lw=1.5)
        ax.set(ylim=(0, 1.02), title="The new model; the old in orange")
        ax.title.set_fontsize(11)
        ax.set_ylabel(canvas.label(meaning), **canvas.PLAIN)
    elif after and not isinstance(space, Box):
        table = np.array(list(after.values()))[:, :MOST_COLUMNS]
        ax.imshow(table, "Blues", aspect="auto", vmin=0, vmax=1, interpolation="nearest")
        canvas.name_ticks(ax.yaxis, list(after))
    else:
        _cells(ax, generation, _samples(generation))
        ax.set(yticks=[], ylabel="Fresh samples")
    for ax in panels:
        canvas.name_ticks(ax.xaxis, generation.space.names[:MOST_COLUMNS], most=15)
        ax.set_xlabel("Position" if space.kind == "permutation" else "Variable")


def _cells(ax: Axes, generation: Generation, rows: np.ndarray) -> None:
    """A line for each row: ones are dark, and other values have a colour each."""
    space, thinned = generation.space.genotypes, rows[:: len(rows) // MOST_ROWS + 1]
    top = 1 if isinstance(space, Box) else max(int(space.cardinalities.max()) - 1, 1)
    cells = space.to_model(thinned)[:, :MOST_COLUMNS]
    extent = -0.5, cells.shape[1] - 0.5, len(rows) - 0.5, -0.5
    colours = "Blues" if top == 1 else "viridis"
    ax.imshow(
        cells, colours, aspect="auto", vmin=0, vmax=top, extent=extent, interpolation="nearest"
    )


def _samples(generation: Generation) -> np.ndarray:
    count = min(len(generation.rows), MOST_ROWS)
    return generation.space.genotypes.sampled_rows(
        generation.after, count, np.random.default_rng(0)
    )
