"""EDAs that model how bits or categories depend on each other."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from estima._core.errors import SettingError
from estima._core.protocols import Model, Selection, Sweep
from estima.algorithms.restarts import Patience, growing
from estima.algorithms.textbook.generational import MOST_CELLS, MOST_POPULATION, Generational
from estima.algorithms.textbook.plain_rule import PlainRule
from estima.algorithms.textbook.replacement import Replacement, ReplaceWorst, RestrictedTournament
from estima.algorithms.textbook.selection import Tournament
from estima.models.discrete.bayesian import BayesianNetwork
from estima.models.discrete.blocks import Factorization, MarginalProduct, as_blocks
from estima.models.discrete.decision_graphs import DecisionGraphs
from estima.models.discrete.margins import margin_for
from estima.models.discrete.trees import Chain, Tree
from estima.run.context import Context
from estima.spaces import Space

MOST_GROWN_CELLS = 2**27
"""Restarts stop growing at this population × variables."""


@dataclass(frozen=True)
class Multivariate(Generational, PlainRule, listed=False):
    """The generational loop around a network. Without a `population`, restarts double it.

    `textbook=True` is one run with `margin=0`; see `Network`.
    """

    kinds = ("bits", "categories")
    replacement: Replacement = field(default_factory=ReplaceWorst, kw_only=True)
    margin: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        margin_for(self.margin, 1)
        self.take_plain_rule(margin=0)
        if not isinstance(self.replacement, Replacement):
            raise SettingError(
                "replacement must be ReplaceWorst() or RestrictedTournament(), "
                f"not {self.replacement!r}"
            )

    def default_selected(self, population: int) -> int:
        tournaments = isinstance(self.selection, Tournament)
        return population if tournaments else super().default_selected(population)

    def check(self, space: Space) -> None:
        super().check(space)
        self.check_population(space, MOST_CELLS // _bytes_a_row(space))

    def search(self, context: Context) -> Iterator[Sweep]:
        space, first = context.space, self.population_for(context.space)
        if self.population or self.textbook:
            return self.generations(context, first, self.replacement)

        def run(population: int) -> Iterator[Sweep]:
            patience = Patience(10 + math.sqrt(space.width))
            return self.generations(context, population, self.replacement, patience)

        return growing(run, first, min(MOST_POPULATION, MOST_GROWN_CELLS // _bytes_a_row(space)))


def _bytes_a_row(space: Space) -> int:
    """Packed for counting, a row takes a bit for every choice of every variable."""
    return max(space.width, int(space.cardinalities.sum()) // 8)


@dataclass(frozen=True)
class FDA(Multivariate, listed=False):
    """Factorised distribution algorithm (Mühlenbein and Mahnig): a table for each given block.

    `blocks` lists the variables of each. Blocks may overlap, and need not cover the space.
    """

    blocks: Any = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "blocks", as_blocks(self.blocks))

    def new_model(self, space: Space) -> Model:
        return Factorization(space.cardinalities, self.blocks, self.margin)


@dataclass(frozen=True)
class MIMIC(Multivariate):
    """Mutual-information-maximising input clustering (De Bonet, Isbell and Viola): a chain."""

    def new_model(self, space: Space) -> Model:
        return Chain(space.cardinalities, self.margin)


@dataclass(frozen=True)
class ChowLiu(Multivariate):
    """The tree of most mutual information (Chow and Liu; as an EDA, Baluja and Davies)."""

    def new_model(self, space: Space) -> Model:
        return Tree(space.cardinalities, self.margin)


@dataclass(frozen=True)
class ECGA(Multivariate):
    """Extended compact GA (Harik): disjoint blocks, found by minimum description length."""

    selection: Selection = field(default=Tournament(8))

    def new_model(self, space: Space) -> Model:
        return MarginalProduct(space.cardinalities, self.margin)


@dataclass(frozen=True)
class BOA(Multivariate):
    """Bayesian optimisation algorithm (Pelikan, Goldberg and Cantú-Paz).

    `score` is "bic" or "k2"; it and `max_parents` are as in `BayesianNetwork`.
    """

    selection: Selection = field(default_factory=Tournament)
    score: str = field(default="bic", kw_only=True)
    max_parents: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        BayesianNetwork(1, self.score, self.max_parents)

    def new_model(self, space: Space) -> Model:
        return BayesianNetwork(space.cardinalities, self.score, self.max_parents, self.margin)


@dataclass(frozen=True)
class HBOA(Multivariate):
    """Hierarchical BOA (Pelikan and Goldberg): decision graphs and restricted tournaments."""

    selection: Selection = field(default_factory=Tournament)
    replacement: Replacement = field(default_factory=RestrictedTournament, kw_only=True)

    def new_model(self, space: Space) -> Model:
        return DecisionGraphs(space.cardinalities, self.margin)
