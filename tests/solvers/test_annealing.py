"""The annealers, on problems that elimination cannot take."""

import itertools

import numpy as np
import pytest
from scipy.sparse import csr_array

import estima as es
from estima.solvers import term_solver
from estima.solvers.pair_walk import PairWalk


@pytest.fixture(autouse=True)
def _no_elimination(monkeypatch):
    monkeypatch.setattr(term_solver, "MOST_FACTORS_TO_ELIMINATE", 0)


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("form", [np.array, csr_array])
def test_a_qubo_without_symmetry_is_solved_as_by_brute_force(form, maximize):
    matrix = np.random.default_rng(0).integers(-20, 21, (12, 12)) / 4
    rows = np.array(list(itertools.product((0, 1), repeat=12)))
    values = np.einsum("ri,ij,rj->r", rows, matrix, rows)
    result = es.solve(es.problems.QUBO(form(matrix), maximize=maximize), budget=4, rng=0)
    assert result.fun == result.x @ matrix @ result.x == (max if maximize else min)(values)


@pytest.mark.parametrize("density", [0.03, 0.6], ids=["sparse", "dense"])
def test_the_pair_walk_keeps_its_cost_and_fields_exact(density):
    rng = np.random.default_rng(0)
    matrix = rng.integers(-9, 10, (60, 60)) * (rng.random((60, 60)) < density)
    terms, start = es.problems.QUBO(matrix).structure, rng.integers(2, size=60)
    walk, everything = PairWalk.on(terms, rng), np.arange(60)
    walk.begin(terms, start, 30, 10.0, 3.0)
    walk.advance(everything, 10**9)
    row = walk.row.astype(int)
    assert (row != start).any()
    assert walk.state[0]["cost"] == row @ matrix @ row - start @ matrix @ start
    flipped = row ^ np.eye(60, dtype=int)
    rises = [other @ matrix @ other - row @ matrix @ row for other in flipped]
    assert walk.rises(everything).tolist() == rises


@pytest.mark.parametrize("budget", [2, 12])
def test_hard_clauses_hold_though_the_soft_ones_pull_against_them(budget):
    rng, n = np.random.default_rng(0), 600
    literals = np.array([rng.choice(n, 3, replace=False) + 1 for _ in range(3 * n)])
    literals[:, 1:] *= rng.choice([-1, 1], (3 * n, 2))  # setting every bit meets them all
    clauses = literals.tolist() + [[-variable] for variable in range(1, n + 1)]
    weights = rng.integers(1, 100, len(clauses))
    problem = es.problems.MaxSat(n, clauses, weights, np.arange(len(clauses)) < 3 * n)
    result = es.solve(problem, budget=budget, rng=0)
    assert ((result.x[abs(literals) - 1] == 1) == (literals > 0)).any(axis=1).all()
    assert result.fun == weights[3 * n :] @ result.x < weights[3 * n :].sum() / 2


def test_a_matrix_must_be_square():
    for form in (np.array, csr_array):
        with pytest.raises(es.SettingError, match="square"):
            es.problems.QUBO(form(np.ones((2, 3))))
