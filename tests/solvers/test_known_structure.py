"""Problems that carry their structure, solved by default, against brute force."""

import itertools

import numpy as np
import pytest

import estima as es
from estima.problems import (
    HIFF,
    NK,
    GraphColouring,
    Ising,
    Knapsack,
    MaxCut,
    MaxSat,
    OneMax,
    SubsetSum,
    Trap,
)
from estima.solvers import packing_solver


def all_bits(n):
    return np.arange(2**n)[:, None] >> np.arange(n) & 1


def random_knapsack(rng, n=10):
    constraints = rng.integers(1, 4)
    weights = rng.integers(0, 30, (constraints, n))
    profits = weights[0] + 5 if rng.random() < 0.3 else rng.integers(-3, 30, n)
    return Knapsack(profits / 10, weights, rng.integers(0, 15 * n, constraints))


def random_maxsat(rng):
    lengths = rng.integers(0, 10, 60)
    clauses = [rng.integers(1, 9, length) * rng.choice([-1, 1], length) for length in lengths]
    return MaxSat(8, clauses, rng.integers(0, 9, 60) / 4, rng.random(60) < 0.2)


MAKERS = {
    "knapsack": random_knapsack,
    "maxsat": random_maxsat,
    "maxcut": lambda rng: MaxCut(8, rng.integers(0, 8, (20, 2)), rng.integers(-5, 9, 20) / 10),
    "subset": lambda rng: SubsetSum(rng.integers(-300, 900, 8), rng.integers(-900, 4000)),
    "nk": lambda rng: NK(8, 3, rng, ring=rng.random() < 0.5, shuffle=rng),
    "ising": lambda rng: Ising(3, rng, periodic=rng.random() < 0.5, shuffle=rng),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_small_problems_are_solved_to_the_true_optimum(kind):
    for seed in range(25):
        problem = MAKERS[kind](np.random.default_rng(seed))
        values = [problem.function(x, *problem.args) for x in all_bits(problem.space.width)]
        result = es.solve(problem, rng=seed)
        assert result.fun == pytest.approx(max(values) if problem.maximize else min(values))
        assert result.fun == problem.bound or result.message.startswith("Proved optimal")
        assert result.nfev == 1


def test_a_large_knapsack_agrees_with_the_textbook_table():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        weights = rng.integers(1, 200, 150)
        profits = weights + rng.integers(20, 21 + 10 * seed, 150)
        table = np.zeros(4001, int)
        for profit, weight in zip(profits, weights, strict=True):
            table[weight:] = np.maximum(table[weight:], table[:-weight] + profit)
        result = es.solve(Knapsack(profits, weights, 4000), rng=0)
        assert (result.fun, result.model.proven) == (table[-1], True)


def test_the_repairing_eda_finds_the_optimum_without_the_exact_method(monkeypatch):
    monkeypatch.setattr(packing_solver, "MOST_STATE_NUMBERS", 0)
    rows = all_bits(16)
    for seed in range(8):
        problem = random_knapsack(np.random.default_rng(seed), 16)
        fits = (rows @ problem.weights.T <= problem.capacities).all(axis=1)
        best = (rows[fits] @ problem.profits).max()
        assert es.solve(problem, budget=3, rng=0).fun == pytest.approx(best)


@pytest.mark.parametrize(("n", "size"), [(30, 10**12), (200, 10**9)])
def test_a_planted_subset_sum_is_found(n, size):
    rng = np.random.default_rng(0)
    numbers = rng.integers(size, size=n)
    assert es.solve(SubsetSum(numbers, numbers @ rng.integers(2, size=n)), rng=0).fun == 0


@pytest.mark.parametrize("maximize", [False, True])
def test_functions_tables_and_dicts_on_categories(maximize):
    choices, table = ["a", "bb", "ccc"], np.arange(9).reshape(3, 3) ** 2 % 7
    terms = [
        ((2, 0), lambda p, q: len(p) - 2 * len(q)),
        ([3, 1], table),
        ((0, 1, 2), {("bb", "a", "ccc"): -20, ("a", "a", "bb"): 20}),
        (3, [0.5, 0, 1]),
        ((), lambda: 100),
    ]

    def value(x):
        a, b, c, d = map(choices.index, x)
        rare = {(1, 0, 2): -20, (0, 0, 1): 20}.get((a, b, c), 0)
        return c - 2 * a - 1 + table[d, b] + rare + [0.5, 0, 1][d] + 100

    problem = es.SumOfTerms(es.Categories(choices, 4), terms, maximize=maximize)
    points = list(itertools.product(choices, repeat=4))
    assert list(map(problem, points)) == list(map(value, points))
    result = es.solve(problem, rng=0)
    assert result.fun == value(result.x) == (max if maximize else min)(map(value, points))
    assert {link.variables for link in result.model.structure()} == {(0, 1, 2), (1, 3)}
    assert len(result.sample(3, rng=0)) == 3


def test_a_long_clause_and_a_start_that_search_would_not_find():
    terms = [(range(100), {(1,) * 100: -1000}), *((index, [0, 1]) for index in range(100))]
    problem = es.SumOfTerms(es.Bits(100), terms)
    assert es.solve(problem, budget=2, rng=0).fun == 0
    result = es.solve(problem, budget=3, x0=[1] * 100, rng=0)
    assert (result.fun, result.nfev, result.reason) == (-900, 3, "budget")
    assert result.model.row.all()


@pytest.mark.parametrize(
    ("term", "words"),
    [
        (((0, 30), np.eye(2)), "from 0 to 29"),
        (((0, 1), [1, 2]), "shape"),
        ((range(30), max), "as a dict"),
        (((0, 1), {(0, 2): 1}), "from 0 to 1"),
        (((0, 1), {(0,): 1}), "2 values"),
        ((0, lambda bit: np.nan), "finite"),
        (5, "expected"),
    ],
)
def test_bad_terms_are_refused_by_number(term, words):
    with pytest.raises(es.SettingError, match=f"term 1: .*{words}"):
        es.SumOfTerms(es.Bits(30), [(0, [0, 1]), term])


def test_a_run_without_a_proof_ends_by_itself_and_claims_none(monkeypatch):
    monkeypatch.setattr("estima.api.known_structure.PATIENCE", 3)
    result = es.solve(MaxCut(40, list(itertools.combinations(range(40), 2))), rng=0)
    assert (result.fun, result.reason, result.model.proven) == (400, "stalled", False)
    assert "time limit" in result.message


def test_a_named_algorithm_sees_a_black_box():
    assert es.solve(OneMax(60), rng=0).nfev == 1
    assert es.solve(OneMax(60), algorithm="umda", rng=0).nfev > 60
    assert HIFF(8).structure is None


def test_traps_are_solved_and_show_their_blocks():
    problem = Trap(100, 5, shuffle=1)
    result = es.solve(problem, rng=0)
    assert result.fun == 100
    assert {link.variables for link in result.model.structure()} == set(map(tuple, problem.blocks))


def test_the_new_problems_follow_their_definitions():
    def hiff(bits):
        half = len(bits) // 2
        return len(bits) * (len(set(bits)) == 1) + (half and hiff(bits[:half]) + hiff(bits[half:]))

    tree, nk, glass = HIFF(8, shuffle=1), NK(8, 2, shuffle=1), Ising(3, shuffle=1)
    for x in all_bits(9)[::3]:
        assert tree(x[:8]) == hiff(x[tree.order])
        parts = [table[tuple(x[scope])] for scope, table in zip(nk.scopes, nk.tables, strict=True)]
        assert nk(x[:8]) == pytest.approx(sum(parts))
        assert glass(x) == -glass.couplings @ (2 * x[glass.edges] - 1).prod(axis=1)
    assert tree([0] * 8) == tree.bound == 32
    assert np.bincount(glass.edges.ravel()).tolist() == [4] * 9
    assert len(Ising(3, periodic=False).edges) == 12


def test_colouring_a_clique_and_a_planted_graph():
    clique = GraphColouring(5, list(itertools.combinations(range(5), 2)), 3, shuffle=1)
    assert es.solve(clique, rng=0).fun == 2
    edges = np.random.default_rng(0).integers(120, size=(900, 2))
    planted = GraphColouring(120, edges[edges[:, 0] % 4 != edges[:, 1] % 4], 4, shuffle=1)
    colours = es.solve(planted, rng=0).x[planted.edges]
    assert (colours[:, 0] != colours[:, 1]).all()
