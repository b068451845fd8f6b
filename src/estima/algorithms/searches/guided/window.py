"""Which trials of the record the guided search learns from."""

import math

import numpy as np
lazy import moocore

from estima.algorithms.searches.guided.outlook import Window
from estima.parts.layout import Layout
from estima.run.record import Known
from estima.surrogates.gaussian_process import Process

SHORTLIST = 8
"""Among numbers, the nearest trials are sought among this many times as many."""
OUTSKIRTS = 1
"""Trials up to so many ranges beyond a bound are still learned from."""


def window_of(
    known: Known, anchor: int, size: int, layout: Layout, process: Process, cell: float | None
) -> Window:
    """About `size` trials, the one at the place `anchor` first.

    Of trials whose numbers share a `cell`, only the best is kept. Without a `cell`, the values are
    noisy, and the draws at one point are merged.
    """
    wanted = size * (SHORTLIST if layout.mostly_numbers or cell is None else 1)
    places = np.arange(len(known.order))
    if len(places) > wanted:  # the best third, and the latest
        priority = places.copy()
        priority[ranked(known)[: wanted // 3]] = priority[anchor] = len(places)
        places = np.sort(np.argpartition(-priority, wanted)[:wanted])
    places = np.append(anchor, places[places != anchor])
    samples = layout.samples(known.rows[places])
    if layout.numbers and np.isinf(known.violations[places]).any():
        near = (np.abs(layout.numbers.cells(samples) - 0.5) <= 0.5 + OUTSKIRTS).all(axis=1)
        places, samples = places[near], samples[near]
    window = Window(
        samples,
        known.costs[places],
        known.violations[places],
        known.constraints[places],
        known.order[places],
        np.ones(len(places)),
    )
    if layout.numbers or cell is None:
        window = _merged(window, layout, cell)
    if len(window.order) > size:
        distances = process.distances(window.samples, window.samples[:1])[:, 0]
        distances[0] = -1
        window = window.only(distances.argsort(kind="stable")[:size])
    return window


def ranked(trials: Known | Window) -> np.ndarray:
    """Best first. With several objectives, by Pareto rank."""
    valued = np.isfinite(trials.costs).all(axis=1)
    keys = trials.costs[:, 0]
    if trials.costs.shape[1] > 1 and valued.any():
        keys = np.zeros(len(valued))
        for group in (valued & (trials.violations == 0), valued & (trials.violations > 0)):
            if group.any():
                keys[group] = moocore.pareto_rank(trials.costs[group])
    return np.lexsort((keys, trials.violations, ~valued))


def _merged(window: Window, layout: Layout, cell: float | None) -> Window:
    """Near twins, such as a descent's differences, would crowd out all that shows the shape."""
    coarse = window.samples.copy()
    if layout.numbers and cell:
        columns = layout.numbers.columns
        coarse[:, columns] = np.rint((coarse[:, columns] - coarse[0, columns]) / cell)
    # Irrational weights give different cells different sums, so one sort finds the twins.
    hashes = (coarse * np.sqrt(np.arange(np.pi, np.pi + coarse.shape[1] - 0.5))).sum(axis=1)
    hashes += np.where(np.isfinite(window.costs[:, 0]), window.violations > 0, 2) * math.e
    order = np.append(0, 1 + ranked(window.only(np.arange(1, len(hashes)))))
    _, first, groups, draws = np.unique(
        hashes[order], return_index=True, return_inverse=True, return_counts=True
    )
    merged = window.only(order[first])
    if cell is None:
        totals = np.zeros(merged.costs.shape)
        np.add.at(totals, groups, window.costs[order] / draws[groups, None])
        merged = merged._replace(costs=totals, draws=draws.astype(float))
    return merged.only(first.argsort())
