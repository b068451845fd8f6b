"""Heat maps of permutations. Items are listed as in the best order, which is thus a diagonal."""

import numpy as np
lazy from matplotlib.colors import PowerNorm

from estima.models import EdgeTable, PositionTable
from estima.models.permutation.orders import OrderModel
from estima.plot import canvas, record
from estima.plot.canvas import Axes
from estima.plot.suitability import require
from estima.run.result import Result

MOST_CELLS = 100
SAMPLES = 500


def positions(result: Result, ax: Axes | None = None) -> Axes:
    """The probability that each position holds each item."""
    require("positions", result)
    return _heat_map(result, ax, follows=False)


def edges(result: Result, ax: Axes | None = None) -> Axes:
    """The probability that each item follows each other; the first follows the last."""
    require("edges", result)
    return _heat_map(result, ax, follows=True)


def _heat_map(result: Result, ax: Axes | None, follows: bool) -> Axes:
    model, best = result.model, record.best_row(result).astype(int)
    n, rank = len(best), best.argsort()
    block = -(-n // MOST_CELLS)  # a single cell of 1,000 by 1,000 would be smaller than a pixel
    starts = np.arange(0, n, block)
    if isinstance(model, EdgeTable if follows else PositionTable):
        table = model.probabilities[np.ix_(best if follows else np.arange(n), best)]
        source, table = "the model", np.add.reduceat(np.add.reduceat(table, starts), starts, axis=1)
    else:
        if isinstance(model, OrderModel):
            source = f"{SAMPLES} samples of the model"
            rows = result.space.genotypes.sampled_rows(model, SAMPLES, np.random.default_rng(0))
        else:
            rows = record.elite_rows(result)
            source = f"the best {len(rows):,} evaluations"
        across = rank[rows] // block
        down = np.roll(across, 1, axis=1) if follows else np.arange(n) // block
        counts = np.bincount((down * len(starts) + across).ravel(), minlength=len(starts) ** 2)
        table = counts.reshape(len(starts), -1) / len(rows)
    table = table / np.diff(starts, append=n)[:, None]
    title, x, y = ("Edges", "Next item", "Item") if follows else ("Positions", "Item", "Position")
    ax = canvas.prepared(ax, f"{title} in {source}", f"{x}, as in the best order", y)
    end = len(starts) * block - 0.5
    image = ax.imshow(
        table,
        cmap="Blues",
        norm=PowerNorm(0.5, vmin=0),  # shows the rare alternatives too
        extent=(-0.5, end, end, -0.5),
        interpolation="nearest",
    )
    canvas.name_ticks(ax.xaxis, best.tolist())
    canvas.name_ticks(ax.yaxis, best.tolist() if follows else range(n))
    pooled = f", for blocks of {block} items" if block > 1 else ""
    ax.figure.colorbar(image, ax=ax, label=f"Probability{pooled}")
    return ax
