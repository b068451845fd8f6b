"""Optimal mixing of a formula's terms: each change is kept unless it makes the formula worse."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.random import random_below, random_unit
from estima.formulas.prototype import EMPTY, INNER, NODES, copy_term, express, graft
from estima.formulas.scoring import (
    Bench,
    cost_of,
    extend,
    fit_constants,
    intercept_only,
    spent,
)
from estima.spaces.programs.functions import ADD, VARIABLE

GRAFTS = 30
"""Changes to a term that move subtrees between places, which mixing alone cannot do."""
TUNING_CHANCE = 0.15


class Pool(NamedTuple):
    """What a generation mixes with, and the best formula of each size."""

    donors: np.ndarray
    """Terms of the population, followed by as many random ones."""
    groups: np.ndarray
    """Linked places of the prototype tree, as bit masks."""
    operations: np.ndarray
    random: np.ndarray
    scratch: np.ndarray
    places: np.ndarray
    best: np.ndarray
    best_costs: np.ndarray
    best_errors: np.ndarray


@kernel
def improve(
    bench: Bench, pool: Pool, formulas: np.ndarray, most_nodes: np.ndarray, costs: np.ndarray
) -> None:
    """Mix each term of each formula, try one more term, and then fit all constants together."""
    for index in range(len(formulas)):
        terms, first, grown = formulas[index], random_below(pool.random, 0, 1 << 20), False
        for turn in range(len(terms)):
            slot = (first + turn) % len(terms)
            empty = terms[slot, 0, 0] == EMPTY
            if not (empty and grown):
                _mix_term(bench, pool, terms, slot, most_nodes[index])
            grown |= empty
        fit = extend(bench, intercept_only(), terms, most_nodes[index], math.inf)
        fit = fit_constants(bench, intercept_only(), terms, fit, np.int64(6))
        cost = costs[index] = cost_of(bench, fit)
        if cost < math.inf and cost < pool.best_costs[fit.size]:
            pool.best_costs[fit.size] = cost
            pool.best_errors[fit.size] = bench.squares[fit.rank - 1] / bench.basis.shape[1]
            for slot in range(len(terms)):
                copy_term(pool.best[fit.size, slot], terms[slot])


@kernel
def _mix_term(bench: Bench, pool: Pool, terms: np.ndarray, slot: int, most_nodes: int) -> None:
    """Improve one term beside the others, and drop it unless it earns its price."""
    held, trial = pool.scratch[:1], pool.scratch[1:]
    term, empty = held[0], terms[slot, 0, 0] == EMPTY
    copy_term(term, pool.donors[_any_donor(pool)] if empty else terms[slot])
    terms[slot, 0, 0] = EMPTY
    others = extend(bench, intercept_only(), terms, most_nodes, math.inf)
    if others.price == math.inf or others.size + 4 > most_nodes:
        return
    cost = cost_of(bench, extend(bench, others, held, most_nodes, math.inf))
    size = express(term, bench.operations, bench.values, pool.places)
    first = random_below(pool.random, 0, 1 << 20)
    for turn in range(len(pool.groups) + GRAFTS):
        if spent(bench):
            break
        copy_term(trial[0], term)
        if turn < GRAFTS // 2 or turn >= GRAFTS // 2 + len(pool.groups):
            _graft_at_random(pool, trial[0], term, size, cost == math.inf)
        else:
            group, donor = (
                pool.groups[(first + turn) % len(pool.groups)],
                pool.donors[_any_donor(pool)],
            )
            for place in range(NODES):
                if group >> place & 1:
                    trial[0, 0, place], trial[0, 1, place] = donor[0, place], donor[1, place]
        changed = False
        for place in pool.places[:size]:
            changed |= trial[0, 0, place] != term[0, place] or trial[0, 1, place] != term[1, place]
        if changed:
            bench.evaluations[0] += 1
            fit = extend(bench, others, trial, most_nodes, cost)
            tunable = fit.parameters > others.parameters + 1
            if tunable and random_unit(pool.random, 0) < TUNING_CHANCE:
                fit = fit_constants(bench, others, trial, fit, np.int64(2))
            if not cost_of(bench, fit) <= cost:
                continue
            cost = cost_of(bench, fit)
        copy_term(term, trial[0])
        size = express(term, bench.operations, bench.values, pool.places)
    if cost < cost_of(bench, others):
        copy_term(terms[slot], term)


@kernel
def _any_donor(pool: Pool) -> int:
    return random_below(pool.random, 0, len(pool.donors))


@kernel
def _graft_at_random(
    pool: Pool, trial: np.ndarray, term: np.ndarray, size: int, afresh: bool
) -> None:
    """Replace a subtree, put a new function above it, or lift its child into its place."""
    place = 0 if afresh else pool.places[random_below(pool.random, 0, size)]
    choice, side = random_unit(pool.random, 0), random_below(pool.random, 0, 2)
    donor, source = pool.donors[_any_donor(pool)], random_below(pool.random, 0, 3)
    if random_unit(pool.random, 0) < 0.5:
        source = INNER + random_below(pool.random, 0, INNER)
    if afresh or choice < 0.35 or place >= INNER:
        graft(trial, place, donor, source)
    elif choice < 0.5 and term[0, place] > VARIABLE:
        graft(trial, place, term, 2 * place + 1 + side * (term[0, place] >= ADD))
    else:
        operation = pool.operations[random_below(pool.random, 0, len(pool.operations))]
        side *= operation >= ADD
        trial[0, place], trial[1, place] = operation, 0.0
        graft(trial, 2 * place + 1 + side, term, place)
        if choice > 0.92:
            donor, source = term, place
        graft(trial, 2 * place + 2 - side, donor, source)
