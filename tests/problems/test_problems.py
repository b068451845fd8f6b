"""The built-in problems against arithmetic and brute force."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from estima._core.errors import SettingError
from estima.problems import (
    QUBO,
    Knapsack,
    LeadingOnes,
    MaxCut,
    MaxSat,
    OneMax,
    Problem,
    Sphere,
    SubsetSum,
    Trap,
)


def points(n):
    return list(itertools.product((0, 1), repeat=n))


def test_onemax_and_leading_ones():
    for x in points(5):
        assert OneMax(5)(x) == sum(x)
        assert LeadingOnes(5)(x) == (*x, 0).index(0)


def test_trap_means_mislead():
    means = [np.mean([Trap(5)(x) for x in points(5) if x[0] == bit]) for bit in (0, 1)]
    assert means == [2, 1.375]


def test_shuffled_trap_scores_its_blocks():
    trap = Trap(9, k=3, shuffle=0)
    assert sorted(trap.blocks.ravel()) == list(range(9))
    assert trap.blocks.tolist() != Trap(9, k=3).blocks.tolist()
    assert trap.blocks.tolist() == Trap(9, k=3, shuffle=0).blocks.tolist()
    for x in points(9):
        assert trap(x) == sum([2, 1, 0, 3][sum(x[i] for i in block)] for block in trap.blocks)


def test_subset_sum_has_exactly_four_solutions():
    numbers = [1, 3, 5, 6, 8, 10]
    problem = SubsetSum(numbers, 14)
    found = {tuple(itertools.compress(numbers, x)) for x in points(6) if problem(x) == 0}
    assert found == {(6, 8), (1, 3, 10), (1, 5, 8), (3, 5, 6)}
    assert problem([1] * 6) == 19


def test_maxcut_by_hand():
    problem = MaxCut(3, [(0, 1), (1, 2), (0, 2), (1, 1)], [0.1, 0.2, -4, 9])
    assert [problem(x) for x in [(0, 0, 0), (0, 1, 0), (1, 0, 0)]] == [0, 0.3, -3.9]
    assert problem.describe([0, 1, 0]) == {"side 0": [1, 3], "side 1": [2]}
    assert MaxCut(2, [])([0, 1]) == 0


@pytest.mark.parametrize("seed", range(5))
def test_maxsat_ranks_by_hard_clauses_then_by_weight(seed):
    rng = np.random.default_rng(seed)
    clauses = [rng.choice([-4, -3, -2, -1, 1, 2, 3, 4], rng.integers(1, 4)) for _ in range(12)]
    weights, hard = rng.integers(0, 1000, 12), np.arange(12) < 3
    problem = MaxSat(4, clauses, weights, hard)
    truth = {}
    for x in points(4):
        true = {(index + 1) * (2 * bit - 1) for index, bit in enumerate(x)}
        broken = np.array([not true & set(clause) for clause in clauses])
        truth[x] = (sum(broken & hard), weights[broken & ~hard].sum())
        assert problem.violation(x) == truth[x][0]
        assert not problem.feasible(x) or problem(x) == truth[x][1]
    assert sorted(truth, key=problem) == sorted(truth, key=truth.get)


@pytest.mark.parametrize("seed", range(5))
def test_knapsack_ranks_by_excess_then_by_profit(seed):
    rng = np.random.default_rng(seed)
    profits, tenths = rng.integers(-50, 50, 6), rng.integers(0, 6, (2, 6))
    problem = Knapsack(profits, tenths / 10, [0.7, 0.6])
    for x in points(6):
        excess = np.maximum(tenths @ x - [7, 6], 0).sum() / 10
        assert problem.violation(x) == pytest.approx(excess, abs=1e-15)
        assert problem.feasible(x) == (excess == 0)
        worst = profits[profits < 0].sum()
        assert problem(x) == (pytest.approx(worst - 1 - excess) if excess else profits @ x)


def test_decimals_add_up_exactly():
    assert Knapsack([0.1, 0.2], [0.1, 0.2], 0.3)([1, 1]) == 0.3
    assert not Knapsack([1, 1], [0.1, 0.2000000000001], 0.3).feasible([1, 1])
    assert Knapsack([1, 1, 1], [0.1, 0.2, math.pi], 0.3).feasible([1, 1, 0])
    assert Knapsack([1, 1, 1], [Fraction(2, 3)] * 3, 2).feasible([1, 1, 1])
    assert not Knapsack([1, 1], [1e-30, 2e-30], 2e-30).feasible([1, 1])
    assert SubsetSum([0.1, 0.2], 0.3)([1, 1]) == 0


def test_a_problem_takes_any_form_of_space():
    assert Problem([(0, 1), (0, 2)], sum, maximize=False)([1, 2]) == 3


def test_false_is_no_seed():
    plain = Sphere(2, shift=False, rotate=False)
    assert (plain.optimum.tolist(), plain.rotation) == ([0, 0], None)
    assert Sphere(2, shift=0).optimum.all()


def test_large_integers_are_exact():
    assert MaxSat(1, [[1], [1]], [2**52, 1])([0]) == 2**52 + 1
    assert not Knapsack([1, 1], [2**51, 1], 2**51).feasible([1, 1])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Trap(12), "multiple of k = 5"),
        (lambda: QUBO([[1]], maximize="minimize"), "maximize must be True or False"),
        (lambda: OneMax(3)([1, 0]), "expected 3 bits"),
        (lambda: SubsetSum([2**53 + 1], 1), r"2\*\*53"),
        (lambda: SubsetSum([1, math.nan], 1), "finite"),
        (lambda: MaxSat(2, [[3]]), "from -2 to 2"),
        (lambda: MaxSat(2, [[1, 0]]), "not a literal"),
        (lambda: MaxSat(2, [1, 2]), "lists of literals"),
        (lambda: MaxSat(2, [[1]], [-1]), "negative"),
        (lambda: MaxCut(2, [(1, 2)]), "from 0 to 1"),
        (lambda: MaxCut(3, [(0, 1, 2)]), "pair"),
        (lambda: Knapsack([1, 2], [1], 1), "expected 2 weights"),
        (lambda: Knapsack([1], [[1], [2]], 1), "expected 2 capacities"),
        (lambda: Knapsack([1], [1], -1), "negative"),
    ],
)
def test_bad_data_is_refused(build, message):
    with pytest.raises(SettingError, match=message):
        build()
