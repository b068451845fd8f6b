"""Sums of terms and their solver, against brute force."""

import itertools

import numpy as np
import pytest

from estima import SettingError
from estima.solvers import term_solver
from estima.solvers.term_solver import TermSolver
from estima.solvers.terms import Terms


def build(counts, conjunctions, weights):
    pairs = np.array([pair for term in conjunctions for pair in term], int).reshape(-1, 2)
    offsets = np.cumsum([0, *map(len, conjunctions)])
    return Terms.from_conjunctions(counts, offsets, pairs[:, 0], pairs[:, 1], weights)


def random_case(seed):
    """Terms with repeated variables, none at all, and more than a table is made for."""
    rng = np.random.default_rng(seed)
    counts = rng.choice([1, 2, 2, 2, 3, 4], rng.integers(1, 10))
    scopes = [
        rng.choice(len(counts), rng.integers(len(counts) + 1), replace=rng.random() < 0.3)
        for _ in range(rng.integers(40))
    ]
    conjunctions = [[(v, rng.integers(counts[v])) for v in scope] for scope in scopes]
    weights = rng.integers(-9, 10, len(scopes))
    rows = np.array(list(itertools.product(*map(range, counts))))
    costs = np.zeros(len(rows))
    for term, weight in zip(conjunctions, weights, strict=True):
        costs += weight * np.all([rows[:, v] == code for v, code in term], axis=0)
    return build(counts, conjunctions, weights), rows, costs, rng


def test_values_and_proven_minima_match_brute_force():
    for seed in range(150):
        terms, rows, costs, rng = random_case(seed)
        for index in rng.integers(len(rows), size=10):
            assert terms(rows[index]) == costs[index]
        solver = TermSolver(terms, rng)
        assert terms(solver.improve()) == costs.min()
        assert solver.proven


@pytest.mark.parametrize("largest", [1, 8])
def test_local_search_finds_what_elimination_may_not(monkeypatch, largest):
    monkeypatch.setattr(term_solver, "SMALL_TABLE", largest)
    for seed in range(60):
        terms, rows, costs, rng = random_case(seed)
        solver = TermSolver(terms, rng, rows[0])
        found = [costs[0]]
        for _ in range(4):
            found.append(terms(solver.improve()))
            assert not solver.proven or found[-1] == costs.min()
        assert found == sorted(found, reverse=True)
        assert found[-1] == costs.min()


def test_a_wide_component_is_not_called_proven_and_runs_repeat():
    pairs = list(itertools.combinations(range(40), 2))
    same = [[(a, code), (b, code)] for a, b in pairs for code in (0, 1)]
    terms = build([2] * 43, [*same, [(40, 1), (41, 0)]], [1] * len(same) + [-5])
    first, second = (TermSolver(terms, np.random.default_rng(1)) for _ in range(2))
    for _ in range(3):
        assert np.array_equal(first.improve(), second.improve())
    assert first.cost == 2 * (20 * 19 // 2) - 5
    assert not first.proven


def test_sub_scopes_merge_and_long_terms_need_no_table():
    long = [(variable, 1) for variable in range(3, 200)]
    terms = build([2] * 200, [[(0, 1)], [(2, 1), (0, 1), (1, 1)], [(1, 1)], long], [1, 2, 4, -9])
    assert terms.structure() == [(tuple(range(3, 200)), 9), ((0, 1, 2), 7)]
    assert len(terms.factors.entries) == 8 + 198


@pytest.mark.parametrize(("term", "weight"), [((2, 0), 1), ((0, 2), 1), ((0, 0), np.nan)])
def test_bad_terms_are_refused(term, weight):
    with pytest.raises(SettingError):
        build([2, 2], [[term]], [weight])
