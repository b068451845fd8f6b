"""The default: the guided search leads, and specialists join as the budget allows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from estima.algorithms.base import Algorithm
from estima.algorithms.findings import Findings
from estima.algorithms.portfolio import Search, share_effort
from estima.algorithms.searches.annealing import Annealing
from estima.algorithms.searches.branches import in_other_branches
from estima.algorithms.searches.discrete.averaging import Averaging
from estima.algorithms.searches.discrete.factorising import Factorising
from estima.algorithms.searches.discrete.mixing import Mixing
from estima.algorithms.searches.enumeration import until_enumerated
from estima.algorithms.searches.guided.search import Guiding, lead
from estima.algorithms.searches.pareto.mixing import mixing
from estima.algorithms.searches.real.adapting import Adapting
from estima.algorithms.searches.real.descents import Descents
from estima.algorithms.searches.real.lines import Lines
from estima.algorithms.textbook.pipe import PIPE
from estima.algorithms.textbook.random_search import RandomSearch
from estima.parts.layout import KINDS, Layout
from estima.run.context import Context
from estima.spaces import Space
from estima.sweeps.batch import Batch
from estima.sweeps.climb import MOST_CHANGES

FRONT_LEAD = 0.2
"""With several objectives, the guided search hands over after this share of its usual lead."""
FEWEST_CHOICES = 4
"""The specialists for bits and categories need a few variables to find structure among."""


@dataclass(frozen=True)
class Default(Algorithm, listed=False):
    """A run starts it anew when it finds that it is `noisy`."""

    kinds = KINDS
    noisy: bool = False

    def search(self, context: Context) -> Iterator[Any]:
        guiding = Guiding(context, Layout(context.space))
        context.describe = (findings := Findings(guiding)).model
        several = context.record.objectives > 1
        return until_enumerated(context, _front(guiding) if several else _shared(guiding, findings))


def default_for(space: Space, noisy: bool = False) -> Algorithm:
    if Default.works_on(space):
        return Default(noisy)
    return PIPE() if PIPE.works_on(space) else RandomSearch()


def specialists(guiding: Guiding, findings: Findings) -> list[Search]:
    context, layout = guiding.context, guiding.layout
    searches: list[Search] = []
    if layout.numeric_share < 1 and layout.parts:
        searches.append(annealing := Annealing(context, layout))
        findings.annealing = annealing
    # Beyond `MOST_CHANGES`, only annealing runs: it alone keeps no more than a few rows.
    if (
        layout.choices
        and len(layout.choices.columns) >= FEWEST_CHOICES
        and layout.choices.neighbours <= MOST_CHANGES
    ):
        searches.append(Averaging(context, layout))
        if not context.noisy:
            findings.factorising = Factorising(context, layout)
            findings.mixing = Mixing(context, layout, findings.factorising)
            searches += [findings.factorising, findings.mixing]
    if layout.numbers:
        searches.append(Adapting(guiding))
        if not context.noisy and not layout.numbers.space.whole.all():
            searches += [Lines(guiding), Descents(guiding)]
    return [*searches, *in_other_branches(guiding)]


def _shared(guiding: Guiding, findings: Findings) -> Iterator[Any]:
    context = guiding.context
    for search in share_effort(context, [guiding, *specialists(guiding, findings)]):
        context.inbox.clear()  # they all read the record
        yield from search.turn()


def _front(guiding: Guiding) -> Iterator[Any]:
    context = guiding.context
    while guiding.guide and guiding.spent < FRONT_LEAD * lead(context, guiding.layout):
        start = context.proposals
        yield from guiding.turn()
        guiding.spent += max(1, context.proposals - start)
    known = context.record.known()
    feasible = known.violations == 0
    context.inbox = [Batch(known.rows[feasible], known.costs[feasible])]
    yield from mixing(context)
