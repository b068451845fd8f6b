"""The default search for a front, on any space."""

import zlib
from collections.abc import Generator, Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.base import MOST_CELLS
from estima.algorithms.searches.pareto.mixtures import FrontMixture
from estima.algorithms.searches.pareto.ranking import Ranked, bounded, spans
from estima.run.context import Context
from estima.sweeps.batch import Batch

FIRST_POPULATION, LARGEST_POPULATION = 16, 300
"""The population grows from one to the other as evaluations are spent."""
MOST_REMEMBERED = 200_000
"""Hashes of rows, kept to avoid proposing one twice."""
SMALLEST_POPULATION = 4
"""However wide the rows are."""
GROWTH = 0.8
"""The population gains so many times the root of the evaluations spent."""
CONCENTRATION = 0.5
"""Of the Dirichlet distribution of blends. Below 1, it favours the ends of the front."""
MOST_PASSES = 4
"""Of a climb over all variables. Each pass tries one other value of each."""
STILL_FACTOR, STILL_SCALES = 1.5, 10
"""A front stands still after this multiple of the evaluations up to its last change, and so many
times the run's scale more. Less would restart sooner, and cut slow progress short.
"""


def evaluated(
    rows: np.ndarray, context: Context
) -> Generator[Sweep, None, tuple[np.ndarray, np.ndarray]]:
    """These rows and then those told from outside, with their vectors."""
    yield (batch := Batch.of(rows, context.record.objectives))
    context.inbox.insert(0, batch)
    new = context.take_inbox()
    return new.trial, new.cost


def mixing(context: Context) -> Iterator[Sweep]:
    """Whenever the front stands still, a larger run starts afresh, and then the two are mixed."""
    space, seen = context.space, set[int]()
    most = max(SMALLEST_POPULATION, min(LARGEST_POPULATION, MOST_CELLS // space.width))
    size = min(FIRST_POPULATION, most)
    first = yield from evaluated(space.sample(max(context.lanes, size), context.rng), context)
    seen.update(zlib.crc32(row.tobytes()) for row in first[0][:MOST_REMEMBERED])
    kept = yield from _run(context, Ranked.of(*first, size), most, seen)
    while True:
        size = min(most, 2 * size)
        rows = space.sample(max(context.lanes, size), context.rng)
        fresh = Ranked.of(*(yield from evaluated(rows, context)), len(rows))
        if space.kind in ("bits", "categories"):
            fresh = yield from _climbed(context, fresh)
        else:
            fresh = yield from _run(context, fresh, most, seen)
        kept = yield from _run(context, kept.joined(fresh.rows, fresh.vectors, most), most, seen)


def _climbed(context: Context, start: Ranked) -> Generator[Sweep, None, Ranked]:
    """Each row climbs alone on its own blend of the objectives.

    Unlike the rows of one population, these local optima are independent: they show which
    variables belong together, and hold the values that a population has lost.
    """
    rng, counts = context.rng, context.space.cardinalities
    rows, vectors, lanes = start.rows.copy(), start.vectors.copy(), np.arange(len(start.rows))
    weights = rng.dirichlet(np.full(vectors.shape[1], CONCENTRATION), len(rows)) / spans(vectors)
    weights /= weights.sum(axis=1, keepdims=True)
    orders = rng.permuted(np.tile(np.arange(len(counts)), (len(rows), 1)), axis=1)
    front = start
    for _ in range(min(counts.max(), MOST_PASSES)):
        for columns in orders.T:
            trials, shifts = rows.copy(), rng.integers(1, np.maximum(counts[columns], 2))
            trials[lanes, columns] = (rows[lanes, columns] + shifts) % counts[columns]
            yield (batch := Batch.of(trials, context.record.objectives))
            new = batch.cost
            better = (weights * (bounded(new) - bounded(vectors))).sum(axis=1) <= 0
            rows[better], vectors[better] = trials[better], new[better]
            if context.inbox:
                told = context.take_inbox()
                front = front.joined(*told, len(rows))
    best = front.ranks == 0
    rows, vectors = np.vstack([rows, front.rows[best]]), np.vstack([vectors, front.vectors[best]])
    return Ranked.of(rows, vectors, len(rows))


def _run(
    context: Context, population: Ranked, most: int, seen: set[int]
) -> Generator[Sweep, None, Ranked]:
    """Evolve a population, growing it slowly, until its front stands still."""
    space, rng, least = context.space, context.rng, len(population.rows)
    model, spent, advanced = FrontMixture(space), 0, 0
    while not stands_still(spent, advanced, space.width + least):
        size = min(most, max(least, FIRST_POPULATION + int(GROWTH * spent**0.5)))
        model.fit(population, rng)
        context.model = model
        count = max(context.lanes, size // 2)
        rows, used = model.draw(2 * count, rng)
        chosen = _unseen(rows, seen, count)
        rows, vectors = yield from evaluated(rows[chosen], context)
        before, population = population, population.joined(rows, vectors, size)
        new, spent = population.novel(before) & (population.origins < count), spent + count
        advanced = spent if (new & (population.ranks == 0)).any() else advanced
        gains = np.zeros(count)
        gains[population.origins[new]] = (1 - np.flatnonzero(new) / size) ** 2
        model.reward(used[chosen], gains)
    return population


def stands_still(spent: int, advanced: int, scale: int) -> bool:
    """Whether a run has gone on for long after the evaluation that last changed its front."""
    return spent >= STILL_FACTOR * advanced + STILL_SCALES * scale


def _unseen(rows: np.ndarray, seen: set[int], count: int) -> np.ndarray:
    """The indices of `count` rows: new ones, as far as there are any."""
    if len(seen) > MOST_REMEMBERED:
        seen.clear()
    new: list[int] = []
    repeats: list[int] = []
    for index, row in enumerate(rows):
        (repeats if (key := zlib.crc32(row.tobytes())) in seen else new).append(index)
        seen.add(key)
        if len(new) == count:
            break
    return np.array((new + repeats)[:count])
