"""From the best terms of each size to finished formulas, and the choice among them."""

import math
from dataclasses import dataclass

import numpy as np

from estima.formulas.prototype import EMPTY, express
from estima.formulas.scoring import (
    Bench,
    Fit,
    description_length,
    extend,
    fit_constants,
    solve,
)
from estima.formulas.simplify import Nodes, program_of, rounded, simplified
from estima.formulas.table import MOST_FITTED_ROWS, Table
from estima.spaces.programs.functions import ADD, CONSTANT, DIVIDE, MULTIPLY, VARIABLE
from estima.spaces.programs.program import Program

ROUNDING_SHARE = 1e-4
"""Rounding a formula's constants may move its results by this share of its squared error."""
ROUNDING_ROWS = 1_024
INTERCEPT = Fit(rank=1, size=1, parameters=1, price=0.0)


@dataclass(frozen=True)
class FrontEntry:
    """A formula that no smaller one matches. `error` is its mean squared error on the table."""

    formula: Program
    size: int
    error: float


def finish(table: Table, best: np.ndarray, max_size: int) -> tuple[list[FrontEntry], Program]:
    """The front, smallest first, and its formula that describes the table in the fewest nats."""
    drafts = [(program_of([(CONSTANT, table.mean)], tuple(table.names)), INTERCEPT)]
    if len(best):
        bench = table.bench(MOST_FITTED_ROWS, best.shape[1])
        for terms in best:
            fit = extend(bench, INTERCEPT, terms, max_size, math.inf)
            fit = fit_constants(bench, INTERCEPT, terms, fit, 20)
            if fit.price < math.inf:
                drafts.append((_write_out(table, bench, terms, fit), fit))
    scored = []
    for draft, fit in drafts:
        formula = _tidy(table, draft) if table.spread else draft
        error = _mean_square(formula.on_table(table.inputs) - table.target, table)
        cost = fit.price + description_length(error, len(table.target), fit.parameters, table.floor)
        if math.isfinite(error):
            scored.append((formula.size, max(error, table.floor), cost, error, formula))
    front, costs, least = [], [], math.inf
    for size, level, cost, error, formula in sorted(scored, key=lambda each: each[:3]):
        if level < least:
            least = level
            front.append(FrontEntry(formula, size, error * table.spread * table.spread))
            costs.append(cost)
    return front, front[int(np.argmin(costs))].formula


def _write_out(table: Table, bench: Bench, terms: np.ndarray, fit: Fit) -> Program:
    """The weighted sum of the terms, in the table's own columns and units."""
    solve(bench, fit.rank)
    intercept, *weights = (bench.solution[: fit.rank] * table.spread).tolist()
    parts: list[Nodes] = []
    for term, weight in zip(terms[terms[:, 0, 0] != EMPTY], weights, strict=True):
        size = express(term, bench.operations, bench.values, bench.places)
        nodes = [
            (operation, table.varying[int(value)] if operation == VARIABLE else value)
            for operation, value in zip(bench.operations[:size], bench.values, strict=False)
        ]
        if nodes[0][0] == DIVIDE and nodes[1][0] == CONSTANT:
            parts.append([nodes[0], (CONSTANT, weight * nodes[1][1]), *nodes[2:]])
        else:
            parts.append([(MULTIPLY, 0.0), (CONSTANT, weight), *nodes])
    parts.sort(key=len, reverse=True)
    whole: Nodes = [(ADD, 0.0)] * len(parts)
    whole += [node for part in parts for node in part]
    return program_of([*whole, (CONSTANT, intercept + table.mean)], tuple(table.names))


def _tidy(table: Table, draft: Program) -> Program:
    rows = table.sample[:ROUNDING_ROWS]
    inputs, draft = table.inputs[rows], simplified(draft)
    results = draft.on_table(inputs)
    allowed = ROUNDING_SHARE * _mean_square(results - table.target[rows], table) + table.floor / 4
    return simplified(
        rounded(
            draft, lambda other: _mean_square(other.on_table(inputs) - results, table) < allowed
        )
    )


def _mean_square(differences: np.ndarray, table: Table) -> float:
    """As a share of the target's variance."""
    differences /= table.spread or 1.0
    return float(differences @ differences) / len(differences)
