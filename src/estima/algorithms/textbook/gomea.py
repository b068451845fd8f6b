"""The gene-pool optimal mixing evolutionary algorithm (Thierens and Bosman)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.errors import whole_number
from estima._core.protocols import Sweep
from estima.algorithms.base import Algorithm
from estima.algorithms.restarts import growing
from estima.algorithms.textbook.plain_rule import PlainRule
from estima.algorithms.textbook.selection import Tournament
from estima.models.discrete.linkage_tree import LinkageTree
from estima.models.permutation.order_tree import OrderTree
from estima.models.permutation.orders import order_space
from estima.run.context import Context
from estima.spaces import Space
from estima.sweeps.batch import Batch
from estima.sweeps.mix import Mix
from estima.sweeps.order_mix import OrderMix

MOST_CELLS = 2**25
"""The most values in a population; mixing needs about 20 bytes for each."""
PATIENCE = 3
FIRST_POPULATION, TEXTBOOK_POPULATION = 16, 100
"""Restarts double the first, so it costs little where it is too small."""


@dataclass(frozen=True)
class GOMEA(Algorithm, PlainRule):
    """Each generation learns a linkage tree, and improves every row by copying groups from others.

    A row that mixing did not change is mixed with the best row instead. Without `population`, it
    starts with 16 and doubles whenever a population stops improving. `conditional` is as in `P3`.
    On permutations the groups are of items (see `OrderTree`), and `conditional` has no effect.
    `textbook=True` is one run with `conditional=False`, by default of 100 rows.
    """

    kinds = ("bits", "categories", "permutation")
    population: int | None = None
    conditional: bool = True

    def __post_init__(self) -> None:
        if self.population is not None:
            object.__setattr__(self, "population", whole_number("population", self.population, 2))
        self.take_plain_rule(conditional=False, population=self.population or TEXTBOOK_POPULATION)

    def check(self, space: Space) -> None:
        super().check(space)
        if space.kind == "permutation":
            order_space(space.width)
        whole_number(
            f"the population for {space}",
            self.population or FIRST_POPULATION,
            2,
            MOST_CELLS // space.width,
        )

    def search(self, context: Context) -> Iterator[Sweep]:
        if self.population:
            return self.evolve(context, self.population)
        return growing(
            lambda size: self.evolve(context, size),
            FIRST_POPULATION,
            MOST_CELLS // context.space.width,
        )

    def new_tree(self, space: Space) -> LinkageTree:
        return OrderTree() if space.kind == "permutation" else LinkageTree(self.conditional)

    def evolve(self, context: Context, population: int) -> Iterator[Sweep]:
        rng, stale = context.rng, 0
        mix = OrderMix.of if context.space.kind == "permutation" else Mix.of
        batch = Batch.of(context.space.sample(population, rng))
        context.model = context.model or self.new_tree(context.space).fit(batch.trial.copy(), rng)
        yield batch
        while stale < PATIENCE:
            context.inbox.append(batch)
            rows, costs = batch = context.take_inbox().best(population)
            tree = self.new_tree(context.space).fit(rows[Tournament()(costs, population, rng)], rng)
            context.model = tree
            rows_before, costs_before = rows.copy(), costs.copy()
            yield mix(rows, costs, tree, rng, donors=rows_before)
            stuck = np.flatnonzero((rows == rows_before).all(axis=1))
            if len(stuck):
                forced = mix(rows[stuck], costs[stuck], tree, rng, rows[[costs.argmin()]])
                yield forced
                rows[stuck], costs[stuck] = forced.current, forced.cost
            stale = 0 if (costs < costs_before).any() else stale + 1
