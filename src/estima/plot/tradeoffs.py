"""The front of a run with several objectives."""

import numpy as np

from estima.plot import canvas, record
from estima.plot.canvas import Axes
from estima.plot.suitability import require
from estima.run.result import Result

MOST_LINES = 300


def pareto_front(result: Result, ax: Axes | None = None) -> Axes:
    """Points for two objectives; for more, a line for each point across an axis for each."""
    require("pareto_front", result)
    assert result.front is not None
    front, title = result.front.fun, f"Pareto front of {len(result.front):,} points"
    low, high = front.min(axis=0), front.max(axis=0)
    spans = np.where(high > low, high - low, 1)
    if front.shape[1] == 2:
        ax = canvas.prepared(ax, title, "Objective 0", "Objective 1")
        values = record.table_of(result).feasible_values
        near = values[((low - spans / 2 <= values) & (values <= high + spans / 2)).all(axis=1)]
        canvas.dots(ax, near[:, 0], near[:, 1], "Evaluations nearby")
        shown = front[:: len(front) // canvas.MOST_DOTS + 1]
        ax.scatter(
            shown[:, 0], shown[:, 1], 16, canvas.BLUE, label="Front", rasterized=len(shown) > 500
        )
        canvas.star(ax, result.fun[0], result.fun[1], "Compromise")
        ax.legend(loc="lower left" if result.maximize else "upper right")
        return ax
    ax = canvas.prepared(
        ax, f"{title}, and the compromise", "Objective", "Within the front's range"
    )
    shown = front[:: len(front) // MOST_LINES + 1]
    ax.plot(((shown - low) / spans).T, color=canvas.BLUE, alpha=max(0.15, len(shown) ** -0.4), lw=1)
    ax.plot((result.fun - low) / spans, color=canvas.ORANGE, lw=3)
    for index, ends in enumerate(zip(low, high, strict=True)):
        ax.vlines(index, 0, 1, color="black", lw=0.8)
        for height, value in zip((-0.05, 1.05), ends, strict=True):
            ax.text(index, height, f"{value:.4g}", ha="center", va="center", fontsize=8)
    ax.set(xticks=range(len(low)), yticks=[], ylim=(-0.1, 1.1))
    ax.spines[:].set_visible(False)
    return ax
