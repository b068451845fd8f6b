"""From the archives to finished formulas, and the choice among them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from estima.formulas.algebra import number
from estima.formulas.constants import Constant, Fitted, Fitter, free_places
from estima.formulas.scatter import precisions_under
from estima.formulas.scoring import EXACT
from estima.formulas.search import FormulaSearch
from estima.formulas.table import MOST_FITTED_ROWS, Table
from estima.formulas.tidying import Tidier
from estima.formulas.writing import written
from estima.spaces.programs.program import Program

CONTENDERS = 4
"""So many of the best formulas are tried in every other form."""
SLACK = 4
"""Tidying often saves so many nodes, so a formula that is larger by less stays in the race."""
SAME = 1e-7
"""Two drafts whose costs or errors differ by a smaller share count as one."""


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
    found = (
        view.law(elite.terms, search.algebra)
        for view, archive in search.archives.items()
        for elite in archive.front()
    )
    laws = [number(table.mean), *(law for law in found if law is not None)]
    best = min(map(tidier.fit, laws), key=_cost)
    if (precisions := precisions_under(best, table)) is not None:
        tidier = Tidier(Fitter(table, tidier.fitter.rows, search.nodes, precisions), search.algebra)
    drafts = list(map(tidier.fit, laws))
    tidy = [tidier.snapped(each) for each in _unbeaten(drafts, _cost, SLACK)]
    tidy += [tidier.shortest(each) for each in sorted(tidy, key=_cost)[:CONTENDERS]]
    tidy, drafts = (
        [each for each in listed if each.formula.size <= search.max_size]
        for listed in (tidy, drafts)
    )
    tidy, fitter = _unbeaten(tidy, _cost), tidier.fitter
    if len(table.sample) > fitter.rows:
        fitter = Fitter(table, MOST_FITTED_ROWS, search.max_size, precisions)
        tidier = Tidier(fitter, search.algebra)
        refitted = [fitter.fit(each.formula) for each in tidy]
        tidy = _unbeaten([*refitted, *map(tidier.snapped, sorted(refitted, key=_cost)[:1])], _cost)
    if not tidy:
        return [mean := only_the_mean(table)], mean
    chosen = _entry(fitter, tidy[0].formula)
    larger = _unbeaten([each for each in drafts if each.error < tidy[0].error > EXACT], _error)
    others = [_entry(fitter, each.formula) for each in (*tidy[1:], *larger)]
    others = [
        each
        for each in others
        if (each.size < chosen.size) == (each.error > chosen.error) and each.size != chosen.size
    ]
    front: list[FrontEntry] = []
    for entry in sorted([chosen, *others], key=lambda each: each.size):
        if entry is chosen or entry.error < (front[-1].error if front else math.inf):
            front.append(entry)
    return front, chosen


_cost, _error = attrgetter("cost"), attrgetter("error")


def _unbeaten(drafts: list[Fitted], key: Callable[[Fitted], float], slack: int = 0) -> list[Fitted]:
    """Best first, each smaller than all better ones, give or take the slack."""
    kept: list[Fitted] = []
    least = math.inf
    for draft in sorted(drafts, key=key):
        new = not kept or not math.isclose(key(draft), key(kept[-1]), rel_tol=SAME)
        if draft.cost < math.inf and draft.formula.size < least + slack and new:
            kept.append(draft)
            least = min(least, draft.formula.size)
    return kept


def _entry(fitter: Fitter, draft: Program) -> FrontEntry:
    formula, table = fitter.rounded(draft), fitter.table
    error = table.error_of(formula) * table.spread * table.spread
    return FrontEntry(formula, formula.size, error, fitter.constants(formula, free_places(draft)))
