"""The default for each kind of space."""

from estima.algorithms.base import Algorithm
from estima.algorithms.searches.composite import CompositeDefault
from estima.algorithms.searches.discrete.default import DiscreteDefault
from estima.algorithms.searches.mixed.default import MixedDefault
from estima.algorithms.searches.permutation_default import PermutationDefault
from estima.algorithms.searches.real.default import RealDefault
from estima.algorithms.searches.subsets.default import SubsetDefault
from estima.algorithms.textbook.pipe import PIPE
from estima.algorithms.textbook.random_search import RandomSearch
from estima.spaces import Space

DEFAULTS: tuple[type[Algorithm], ...] = (
    DiscreteDefault,
    RealDefault,
    MixedDefault,
    PermutationDefault,
    SubsetDefault,
    PIPE,
    RandomSearch,
)
"""The first that works on a space is its default."""


def default_for(space: Space) -> Algorithm:
    if CompositeDefault.works_on(space):
        return CompositeDefault(default_for)
    return next(kind for kind in DEFAULTS if kind.works_on(space))()
