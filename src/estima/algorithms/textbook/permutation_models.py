"""EDAs on permutations: models of positions, of neighbours, and of what comes before what."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

from estima._core.errors import flag
from estima._core.protocols import Model, Sweep
from estima.algorithms.restarts import Patience, growing
from estima.algorithms.textbook.generational import Generational
from estima.algorithms.textbook.plain_rule import PlainRule
from estima.algorithms.textbook.replacement import ReplaceWorst
from estima.models.permutation import histograms, mallows, plackett_luce
from estima.run.context import Context
from estima.spaces import Permutation, Space
from estima.sweeps.batch import Batch

MOST_CELLS = 2**25
"""The most values in a population; sampling and fitting need about 30 bytes for each."""


@dataclass(frozen=True)
class OnPermutations(Generational, PlainRule, listed=False):
    """Samples replace the worse half. Without a `population`, restarts double it.

    They wait long, since the best row of a run can stand still while its model is learning.
    `textbook=True` is one run with `smoothing=0`, and without templates.
    """

    kinds = ("permutation",)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.new_model(Permutation(1))
        self.take_plain_rule(smoothing=0)

    def default_population(self, space: Space) -> int:
        return 200

    def default_selected(self, population: int) -> int:
        return max(1, population // 10)

    def check(self, space: Space) -> None:
        super().check(space)
        self.check_population(space, MOST_CELLS // space.width)

    def search(self, context: Context) -> Iterator[Sweep]:
        n, first = context.space.width, self.population_for(context.space)
        if self.population or self.textbook:
            return self.run(context, first, None)
        return growing(
            lambda size: self.run(context, size, Patience(self.patience(n))), first, MOST_CELLS // n
        )

    def patience(self, n: int) -> float:
        return 50 + 4 * n

    def run(self, context: Context, population: int, patience: Patience | None) -> Iterator[Sweep]:
        return self.generations(context, population, ReplaceWorst(), patience)


@dataclass(frozen=True)
class WithTemplates(OnPermutations, listed=False):
    """Each row has a part drawn again from a histogram, and keeps it unless that is worse.

    `templates=False` is the plain rule: whole rows are drawn. `smoothing=0` leaves the raw shares.
    """

    templates: bool = field(default=True, kw_only=True)
    smoothing: float = field(default=histograms.SMOOTHING, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        flag("templates", self.templates)
        self.take_plain_rule(templates=False)

    def default_population(self, space: Space) -> int:
        return 30 if self.templates else super().default_population(space)

    def default_selected(self, population: int) -> int:
        return population if self.templates else max(1, population // 2)

    def patience(self, n: int) -> float:
        return 100 + 30 * n if self.templates else super().patience(n)

    def run(self, context: Context, population: int, patience: Patience | None) -> Iterator[Sweep]:
        if not self.templates:
            yield from super().run(context, population, patience)
            return
        rng, selected = context.rng, self.selected_of(population, context.space)
        model = cast(histograms.Histogram, self.new_model(context.space))
        context.model = context.model or model
        current = Batch.of(context.space.sample(population, rng))
        yield current
        while not (patience and patience.exhausted(current.cost.min())):
            if context.inbox:
                context.inbox.append(current)
                current = context.take_inbox().best(population)
            rows, costs = current
            context.learn(model, current, self.select(costs, selected, rng))
            children = Batch.of(model.resample(rows, rng))
            yield children
            kept = children.cost <= costs
            rows[kept], costs[kept] = children.trial[kept], children.cost[kept]


@dataclass(frozen=True)
class NodeHistogram(WithTemplates):
    """Learns which item each position holds: for assignments. See `PositionTable`."""

    def new_model(self, space: Space) -> Model:
        return histograms.PositionTable(space.width, self.smoothing)


@dataclass(frozen=True)
class EdgeHistogram(WithTemplates):
    """Learns which items are neighbours: for tours. See `EdgeTable`.

    `symmetric=False` tells an edge from its reverse.
    """

    symmetric: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        flag("symmetric", self.symmetric)

    def new_model(self, space: Space) -> Model:
        return histograms.EdgeTable(space.width, self.smoothing, self.symmetric)


@dataclass(frozen=True)
class Mallows(OnPermutations):
    """Learns a central order and a spread around it. See `MallowsDistribution`."""

    smoothing: float = field(default=3.0, kw_only=True)

    def new_model(self, space: Space) -> Model:
        return mallows.MallowsDistribution(space.width, self.smoothing)


@dataclass(frozen=True)
class PlackettLuce(OnPermutations):
    """Learns how early each item should come. See `PlackettLuceDistribution`."""

    smoothing: float = field(default=plackett_luce.SMOOTHING, kw_only=True)

    def new_model(self, space: Space) -> Model:
        return plackett_luce.PlackettLuceDistribution(space.width, self.smoothing)
