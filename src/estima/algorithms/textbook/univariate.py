"""EDAs that treat every variable on its own."""

import math
from dataclasses import dataclass

from estima._core.errors import real_number
from estima._core.protocols import Model
from estima.algorithms.textbook.generational import Generational
from estima.algorithms.textbook.plain_rule import PlainRule
from estima.models import Inclusion, ProbabilityTable, ProbabilityVector
from estima.models.discrete.margins import margin_for
from estima.spaces import Space, Subset


def independent_model(space: Space, learning_rate: float, margin: float | None) -> Model:
    if isinstance(space, Subset):
        return Inclusion(space.width, space.k, learning_rate, margin)
    if space.kind == "bits":
        return ProbabilityVector(space.width, learning_rate, margin)
    return ProbabilityTable(space.cardinalities, learning_rate, margin)


@dataclass(frozen=True)
class UMDA(Generational, PlainRule):
    """Univariate marginal distribution algorithm (Mühlenbein and Paaß).

    The new probabilities are the shares among the selected, kept in [margin, 1 - margin].
    The default margin is 1/n; `textbook=True` is `margin=0`.
    """

    kinds = ("bits", "categories", "subset")
    margin: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        margin_for(self.margin, 1)
        self.take_plain_rule(margin=0)

    def new_model(self, space: Space) -> Model:
        return independent_model(space, 1.0, self.margin)


@dataclass(frozen=True)
class PBIL(Generational, PlainRule):
    """Population-based incremental learning (Baluja).

    p ← (1 − learning_rate)·p + learning_rate·(the shares among the selected), by default of the
    single best. The default rate is 1/√n, at most 0.1; `margin` and `textbook` are as in `UMDA`.
    """

    kinds = ("bits", "categories", "subset")
    learning_rate: float | None = None
    margin: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        margin_for(self.margin, 1)
        self.take_plain_rule(margin=0)
        if self.learning_rate is not None:
            real_number("learning_rate", self.learning_rate, 0, 1, above=True)

    def default_population(self, space: Space) -> int:
        return 20

    def default_selected(self, population: int) -> int:
        return 1

    def new_model(self, space: Space) -> Model:
        rate = self.learning_rate or min(0.1, 1 / math.sqrt(space.width))
        return independent_model(space, rate, self.margin)
