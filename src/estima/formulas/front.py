"""From the archives to finished formulas, and the choice among them."""

import math
from dataclasses import dataclass

from estima.formulas.algebra import number
from estima.formulas.constants import Constant, Fitted, Fitter, free_places
from estima.formulas.search import FormulaSearch
from estima.formulas.table import MOST_FITTED_ROWS, Table
from estima.formulas.tidying import Tidier
from estima.formulas.writing import written
from estima.spaces.programs.program import Program

CONTENDERS = 4
"""So many of the best formulas are tried in every other form."""
SLACK = 4
"""Tidying can save this many nodes and more, so a formula stays in the race while it is that near."""


@dataclass(frozen=True)
class FrontEntry:
    """A formula that no smaller one matches. `error` is its mean squared error on the table."""

    formula: Program
    size: int
    error: float
    constants: list[Constant]
    """The numbers in the formula, from left to right, with their standard errors."""


def only_the_mean(table: Table) -> FrontEntry:
    rows, variance = len(table.target), table.spread * table.spread
    error = table.spread / math.sqrt(rows - 1) if rows > 1 else math.inf
    return FrontEntry(
        written(number(table.mean), table.names), 1, variance, [Constant(table.mean, error)]
    )


def finish(search: FormulaSearch) -> tuple[list[FrontEntry], FrontEntry]:
    """The front, smallest first, and its formula that describes the table in the fewest nats."""
    table, tidier = search.table, search.tidier
    laws = [
        view.law(elite.terms, search.algebra)
        for view, archive in search.archives.items()
        for elite in archive.front()
    ]
    drafts = [tidier.fit(law) for law in [number(table.mean), *laws] if law is not None]
    drafts = [tidier.snapped(each) for each in _unbeaten(drafts, SLACK)]
    drafts += [tidier.shortest(each) for each in sorted(drafts, key=_cost)[:CONTENDERS]]
    drafts = _unbeaten([each for each in drafts if each.formula.size <= search.max_size], 0)
    if len(table.sample) > tidier.fitter.rows:
        tidier = Tidier(Fitter(table, MOST_FITTED_ROWS, search.max_size), search.algebra)
        drafts = _unbeaten([tidier.fitter.fit(each.formula) for each in drafts], 0)
    drafts = drafts or [Fitted(0, 1, only_the_mean(table).formula)]
    entries = [_entry(tidier.fitter, each.formula) for each in reversed(drafts)]
    front: list[FrontEntry] = []
    for entry in entries:
        if entry.error < (front[-1].error if front else math.inf):
            front.append(entry)
    front = front or [only_the_mean(table)]
    return front, front[-1]


def _cost(fitted: Fitted) -> float:
    return fitted.cost


def _unbeaten(drafts: list[Fitted], slack: int) -> list[Fitted]:
    """Best first, each smaller than all better ones, give or take the slack."""
    kept: list[Fitted] = []
    least = math.inf
    for draft in sorted(drafts, key=_cost):
        new = not kept or draft.cost > kept[-1].cost + 1e-3
        if draft.cost < math.inf and draft.formula.size < least + slack and new:
            kept.append(draft)
            least = min(least, draft.formula.size)
    return kept


def _entry(fitter: Fitter, draft: Program) -> FrontEntry:
    formula, table = fitter.rounded(draft), fitter.table
    error = table.error_of(formula) * table.spread * table.spread
    return FrontEntry(formula, formula.size, error, fitter.constants(formula, free_places(draft)))
