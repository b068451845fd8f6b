"""A run through time: its values, and where it searched."""

import itertools

import numpy as np

from estima.explain.explanation import Explanation
from estima.explain.variables import role_of
from estima.models import OrderPreferences, OrderTree, PositionTable
from estima.plot import canvas, record
from estima.plot.canvas import Axes
from estima.plot.suitability import require
from estima.run.result import Result
from estima.spaces import Named, Space
from estima.spaces.named import leaves

MOST_VARIABLES = 1_000
STRETCHES = 100
ROWS_IN_A_STRETCH = 200
MEANINGS = {
    "bit": "Probability of 1",
    "item": "Probability of being chosen",
    "code": "Probability of the best point's choice",
    "number": "Mean, from low (0) to high (1)",
    "place": "Mean position, from first (0) to last (1)",
}


def convergence(result: Result, ax: Axes | None = None, *, which: int = 0) -> Axes:
    """The best value so far. `which` picks one of several objectives."""
    require("convergence", result)
    values, several = record.objective_of(result, which), result.front is not None
    noisy, name = result.standard_error is not None, f"Objective {which}" if several else "Value"
    places, across = record.in_order(result)
    ax = canvas.prepared(ax, "Convergence", across if several else "Evaluations", name)
    count, times = len(places), np.flatnonzero(record.usable(values[places])) + 1
    values = values[places[times - 1]]
    canvas.dots(ax, times, values, "Evaluations" if count == result.nfev else "First evaluations")
    if count < result.nfev and not several:
        history = result.history
        later = record.usable(history.fun) & (history.nfev > count)
        count, times = result.nfev, np.append(times, history.nfev[later])
        values = np.append(values, history.fun[later])
    best = (np.maximum if result.maximize else np.minimum).accumulate(values)
    if not len(best):
        return canvas.say(ax, "No finite value")
    steps = np.flatnonzero(np.diff(best, prepend=np.inf))
    steps = np.append(steps[:: len(steps) // canvas.MOST_DOTS + 1], steps[-1])
    ax.plot(
        np.append(times[steps], count),
        np.append(best[steps], best[-1]),
        drawstyle="steps-post",
        color=canvas.BLUE,
        marker="o",
        markevery=[-1],
        label="Best so far, by luck too" if noisy else "Best so far",
    )
    if result.standard_error is not None:
        ax.axhline(result.fun, color=canvas.ORANGE, label="Mean at the answer")
    if best.min() > 0 and best.max() / 50 > best.min():
        ax.set_yscale("log")
    if count >= 1_000 and times[steps[len(steps) // 2]] < count / 100:
        ax.set_xscale("log")  # or all progress would hide in the left edge
    else:
        canvas.count_ticks(ax.xaxis)
    ax.legend(loc="lower right" if result.maximize else "upper right")
    return ax


def marginals(
    result: Result, ax: Axes | None = None, *, explanation: Explanation | None = None
) -> Axes:
    """A stripe for each variable: of the model where its history has that, else of the points.

    With an `explanation`, it has that one's names, and leaves out its free variables.
    """
    require("marginals", result)
    space = result.space.genotypes
    if through_time := _of_models(result):
        title, across = "The model's marginals", "Evaluations"
    else:
        places, across = record.in_order(result)
        if not len(places):
            return canvas.say(canvas.prepared(ax, "Marginals"), "No feasible point was kept")
        title, through_time = "Marginals of the evaluated points", _of_points(result, places)
    times, table = through_time
    every, free = (
        (explanation.names, set(explanation.free)) if explanation else (result.space.names, ())
    )
    columns = [at for at in range(table.shape[1]) if every[at] not in free] or [0]
    columns = columns[:: -(-len(columns) // MOST_VARIABLES)]
    names = [every[at] for at in columns]
    shown = "" if len(names) == space.width else f" ({len(names):,} of {space.width:,})"
    ax = canvas.prepared(ax, title, across, f"Variable{shown}")
    stripes = np.arange(len(names) + 1) - 0.5
    mesh = ax.pcolormesh(
        times, stripes, table[:, columns].T, cmap="RdBu", vmin=0, vmax=1, rasterized=True
    )
    ax.set_ylim(stripes[-1], stripes[0])
    canvas.name_ticks(ax.yaxis, names)
    canvas.count_ticks(ax.xaxis)
    meanings = [MEANINGS[role] for role in dict.fromkeys(_roles(space).tolist())]
    ax.figure.colorbar(mesh, ax=ax, label=", or\n".join(meanings))
    return ax


def _roles(space: Space) -> np.ndarray:
    return np.concatenate(
        [
            np.full(leaf.width, "bit" if leaf.kind == "bits" else role_of(leaf))
            for leaf, _ in leaves(space)
        ]
    )


def _of_models(result: Result) -> tuple[np.ndarray, np.ndarray] | None:
    """The edges of stretches of time and a row for each, if most snapshots can be read."""
    read = [
        (snapshot.nfev, row)
        for snapshot in result.history
        if snapshot.summary is not None and (row := _read(result, snapshot.summary)) is not None
    ]
    read = [(nfev, row) for nfev, row in read if len(row) == len(read[-1][1])]
    if len(read) < max(3, len(result.history) / 2):
        return None
    return np.array([0, *(nfev for nfev, _ in read)]), np.array([row for _, row in read])


def _read(result: Result, summary: np.ndarray) -> np.ndarray | None:
    space, model = result.space.genotypes, result.model
    if not type(model).__module__.startswith("estima.") or space.tied:
        return None  # a user's summary may mean anything, and ours show resting variables
    if space.kind in ("bits", "subset"):
        return summary if summary.ndim == 1 else summary[:, 1]
    if space.kind in ("reals", "integers") and summary.ndim == 2:
        return summary[:, 0]
    if space.kind == "categories" and summary.ndim == 2 and result.row is not None:
        codes = np.where(_roles(space) == "bit", 1, result.row)[: len(summary)]
        return summary[np.arange(len(summary)), codes]
    last = max(space.width - 1, 1)
    if isinstance(model, PositionTable) and len(summary) == space.width:
        return np.arange(space.width) @ summary / last
    return summary / last if isinstance(model, OrderPreferences | OrderTree) else None


def _of_points(result: Result, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, best = record.table_of(result).rows, record.best_row(result)
    count = len(places)
    times = np.linspace(0, count, min(STRETCHES, -(-count // 5)) + 1).astype(int)
    stretches = (
        rows[places[start : stop : (stop - start) // ROWS_IN_A_STRETCH + 1]]
        for start, stop in itertools.pairwise(times)
    )
    return times, np.array([_means(result.space, stretch, best) for stretch in stretches])


def _means(space: Space, rows: np.ndarray, best: np.ndarray) -> np.ndarray:
    space = space.genotypes
    if isinstance(space, Named):
        active, parts = space.active(rows), space.parts.values()
        means = [_means(part, rows[active[:, at.start], at], best[at]) for part, at in parts]
        return np.concatenate(means)
    if not len(rows := rows[space.contains(rows)]):  # a branch that was not taken
        return np.full(space.width, np.nan)
    if space.kind == "permutation":
        return rows.argsort(axis=1).mean(axis=0) / max(space.width - 1, 1)
    return (rows == best if space.kind == "categories" else space.to_model(rows)).mean(axis=0)
