"""The default for dicts that hold a permutation or a subset beside something else."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.base import Algorithm
from estima.algorithms.portfolio import Record
from estima.algorithms.searches.enumeration import every_row
from estima.models.part_by_part import PartByPart
from estima.run.context import Context
from estima.spaces import Named, Space
from estima.sweeps.batch import Batch
from estima.sweeps.embedded import Embedded

GROWTH = 1.5
FIRST_EPISODE = 20
"""Evaluations, and one more for each column of the part."""


@dataclass(frozen=True)
class CompositeDefault(Algorithm, listed=False):
    """Each part in turn is searched by its own default, while the rest is held."""

    kinds = ("composite",)
    default_for: Callable[[Space], Algorithm]

    def search(self, context: Context) -> Iterator[Sweep]:
        space = context.space
        assert isinstance(space, Named)
        if not context.inbox:
            yield (first := Batch.of(space.sample(max(context.lanes, 5), context.rng)))
            context.inbox.append(first)
        record, groups = Record(context.take_inbox()), space.groups()
        parts = [Part(context, self.default_for(part), part, columns) for part, columns in groups]
        for sweep in _descents(context, record, parts):
            context.model = PartByPart(space, record.row, groups, [part.model for part in parts])
            if context.proposals >= space.size and not context.noisy:
                yield from every_row(space)
                return
            yield sweep


class Part:
    """One part's search. It goes on where it stopped, unless the rest of the row has changed."""

    def __init__(
        self, context: Context, algorithm: Algorithm, space: Space, columns: np.ndarray
    ) -> None:
        self.context, self.algorithm, self.space, self.columns = context, algorithm, space, columns
        self.model = None
        self._left_at = np.empty(0)

    def episode(self, point: Batch, scale: float) -> Iterator[Sweep]:
        """Improve `point`, an evaluated batch of one row, in place."""
        context, row = self.context, point.trial[0]
        if not np.array_equal(row, self._left_at):
            start = np.ascontiguousarray(point.trial[:, self.columns], self.space.dtype)
            self._inner = replace(
                context, space=self.space, inbox=[], describe=lambda: None, prior=None
            )
            self._inner.inbox.append(Batch(start, point.cost.copy()))
            self._sweeps: Any = self.algorithm.search(self._inner)
        inner = self._inner
        end = context.proposals + scale * max(FIRST_EPISODE + self.space.width, 3 * context.lanes)
        while context.proposals < end and (sweep := next(self._sweeps, None)) is not None:
            inner.lanes = context.lanes
            if isinstance(sweep, np.ndarray):
                sweep = Batch.of(sweep)
            self.model = inner.model
            yield (outer := Embedded.of(sweep, self.columns, row, point.cost[0]))
            if outer.cost.min(initial=np.inf) < point.cost[0]:
                row[:], point.cost[0] = outer.best[outer.cost.argmin()], outer.cost.min()
        self._left_at = row.copy()


def _descents(context: Context, record: Record, parts: list[Part]) -> Iterator[Sweep]:
    """Ever longer rounds on the record. Where one gains little, a fresh start gets as long."""
    rng, scale, gained = context.rng, 1.0, 0.0
    for number in itertools.count():
        point, before, start = record.elite.best(1), record.cost, context.proposals
        yield from _round(context, record, parts, point, scale)
        gain = before - record.cost if record.cost < before < np.inf else 0.0
        gained += gain
        end = 2 * context.proposals - start
        while gain <= 1e-3 * gained and number >= 2:
            # Parts may suit each other so well that none can move alone: force one, or all.
            rows, first = context.space.sample(1, rng), rng.integers(len(parts))
            if rng.random() < 0.5:
                held = np.delete(np.arange(rows.size), parts[first].columns)
                rows[0, held] = record.row[held]
            yield (point := Batch.of(rows))
            record.offer(*point)
            turns, short = parts[first + 1 :] + parts[: first + 1], max(1, scale / 8)
            while context.proposals < end or short == max(1, scale / 8):
                cost = point.cost[0]
                yield from _round(context, record, turns, point, short)
                short *= GROWTH
                if point.cost[0] == cost:
                    break
            if context.proposals >= end:
                break
        scale = min(scale * GROWTH, 1 + context.proposals / FIRST_EPISODE)


def _round(
    context: Context, record: Record, parts: list[Part], point: Batch, scale: float
) -> Iterator[Sweep]:
    for part in parts:
        for sweep in part.episode(point, scale) if part.space.size > 1 else ():
            yield sweep
            if context.inbox:
                record.offer(*context.take_inbox())
        record.offer(*point)
