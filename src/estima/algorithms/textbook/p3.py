"""The parameter-less population pyramid (Goldman and Punch), with conditional mixing.

The variant follows Dushatskiy and others, "Parameterless Gene-pool Optimal Mixing Evolutionary
Algorithms", arXiv 2109.05259.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.base import Algorithm
from estima.algorithms.textbook.plain_rule import PlainRule
from estima.algorithms.textbook.random_search import Uniform
from estima.models.discrete.linkage_tree import LinkageTree
from estima.run.context import Context
from estima.sweeps.batch import Batch
from estima.sweeps.climb import Climb
from estima.sweeps.mix import Mix

MOST_LEVEL_ROWS = 4_096
MOST_LEVEL_CELLS = 2**24
"""A level past either limit forgets its oldest rows, so memory stays flat."""
FEWEST_ROWS = 16
"""A level keeps so many however wide they are, and a young one learns from so many."""
REFIT_PART = 12
"""Fitting is most of our time, so it waits until a twelfth of the level is new."""
YOUNG_ROWS = 56
CHANCE_LINK = 6
"""Among m rows, chance alone gives links of a strength up to about this over m."""


class Level:
    """A population of distinct rows, and its linkage tree.

    A wary level knows that while it is young, most links in it are chance. It learns from its
    better half, drops weak groups, and mixes small groups first and unconditionally.
    """

    def __init__(self, conditional: bool, wary: bool) -> None:
        self.conditional, self.wary = conditional, wary
        self.costs: dict[bytes, float] = {}
        self.tree: LinkageTree | None = None
        self._unlearned = 0

    def add(self, row: np.ndarray, cost: float) -> None:
        if (key := row.tobytes()) not in self.costs:
            self.costs[key] = cost
            self._unlearned += 1
            if len(self.costs) > min(
                MOST_LEVEL_ROWS, max(FEWEST_ROWS, MOST_LEVEL_CELLS // len(row))
            ):
                del self.costs[next(iter(self.costs))]

    def mix(self, rows: np.ndarray, costs: np.ndarray, rng: np.random.Generator) -> Mix:
        count = len(self.costs)
        young = self.wary and count < YOUNG_ROWS
        if self.tree is None or REFIT_PART * self._unlearned > count:
            ranked = bytearray().join(sorted(self.costs, key=self.costs.__getitem__))
            members = np.frombuffer(ranked, rows.dtype).reshape(count, -1)
            teachers = members[: max(FEWEST_ROWS, count // 2)] if young else members
            self.tree = LinkageTree(self.conditional and not young).fit(teachers, rng)
            self.tree.rows, self._unlearned = members, 0
            if young:
                self.tree.prune(CHANCE_LINK / len(teachers))
        return Mix.of(rows, costs, self.tree, rng, small_first=young)


class Pyramid:
    """A row joins the next level up whenever mixing with a level has improved it."""

    def __init__(self, context: Context, conditional: bool = True, wary: bool = False) -> None:
        self.context, self.conditional, self.wary = context, conditional, wary
        self.levels: list[Level] = []

    @property
    def tree(self) -> LinkageTree | None:
        """That of the lowest level, which has the most rows to learn from."""
        return self.levels[0].tree if self.levels else None

    def newcomers(self) -> Generator[Sweep, None, Batch]:
        """Random rows after one pass of hill climbing."""
        context = self.context
        batch = Batch.of(context.space.sample(context.lanes, context.rng))
        yield batch
        yield Climb.of(*batch, context.space, context.rng)
        return batch

    def ascend(self, rows: np.ndarray, costs: np.ndarray) -> Iterator[Sweep]:
        """Take rows up through the levels, improving them in place."""
        height = 0
        self._add(rows, costs, 0)
        while height < len(self.levels):
            before = costs.copy()
            if len(self.levels[height].costs) > 1:
                yield self.levels[height].mix(rows, costs, self.context.rng)
            height += 1
            self._add(rows[costs < before], costs[costs < before], height)

    def _add(self, rows: np.ndarray, costs: np.ndarray, height: int) -> None:
        for row, cost in zip(rows, costs.tolist(), strict=True):
            if height == len(self.levels):
                self.levels.append(Level(self.conditional, self.wary))
            self.levels[height].add(row, cost)


@dataclass(frozen=True)
class P3(Algorithm, PlainRule):
    """Climb from a random row, then mix it with each level of a growing pyramid of populations.

    `conditional=False` mixes each group without regard to the variables that it depends on,
    and so does `textbook=True`.
    """

    kinds = ("bits", "categories")
    conditional: bool = True

    def __post_init__(self) -> None:
        self.take_plain_rule(conditional=False)

    def search(self, context: Context) -> Iterator[Sweep]:
        pyramid = Pyramid(context, self.conditional)
        while True:
            context.model = pyramid.tree or Uniform(context.space)
            if context.inbox:
                yield from pyramid.ascend(*context.take_inbox().best(context.lanes))
            yield from pyramid.ascend(*(yield from pyramid.newcomers()))
