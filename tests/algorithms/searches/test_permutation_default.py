"""The default for permutations, and its models of a move's effect."""

import itertools
from collections import Counter

import numpy as np
import pytest
from cases import minimize
from hypothesis import given
from hypothesis import strategies as st

import estima as es
from estima.models.permutation import move_effects
from estima.models.permutation.move_effects import BLOCK, FAMILIES, INSERTION, REVERSAL, SWAP

SUMS = {
    "position": lambda w, x: w[x, np.arange(len(x))].sum(),
    "adjacency": lambda w, x: (
        np.triu(w)[x, np.roll(x, 1)].sum() + np.triu(w)[np.roll(x, 1), x].sum()
    ),
    "succession": lambda w, x: w[np.roll(x, 1), x].sum(),
    "order": lambda w, x: sum(w[a, b] for a, b in itertools.combinations(x, 2)),
}


@given(st.integers(4, 8), st.integers(0, 9999))
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", [SWAP, INSERTION, REVERSAL, BLOCK])
def test_a_prediction_is_the_true_difference(kind, family, n, seed):
    rng = np.random.default_rng(seed)
    row, moved = rng.permutation(n).astype(np.uint16), np.empty(n, np.uint16)
    move = move_effects.draw_move(kind, n, np.array([seed], np.uint64), 0)
    move_effects.apply_move(move, row, moved)
    assert sorted(moved) == list(range(n))
    assert (moved != row).any()
    weights, pairs = rng.normal(size=64), np.empty((2, 2 * n + 4), np.int64)
    count = move_effects.list_pairs(FAMILIES.index(family), move, row, pairs)
    if family == "order" and kind in (REVERSAL, BLOCK):
        assert count == 0
    elif move[2] - move[1] < n - 1 or family in ("position", "order"):  # else an edge counts twice
        table = weights[: n * n].reshape(n, n)
        difference = SUMS[family](table, moved) - SUMS[family](table, row)
        assert move_effects.predict(weights, pairs, count) == pytest.approx(difference, abs=1e-9)


@pytest.mark.parametrize("kind", [SWAP, INSERTION, REVERSAL, BLOCK])
def test_every_span_that_is_long_enough_is_equally_likely(kind):
    n, grid = 7, (np.arange(420) + 0.5) / 420  # every count up to 7 divides it
    one, other = (side.ravel() for side in np.meshgrid(grid, grid))
    _, first, last, _ = move_effects.move_at.py_func(kind, n, one, other, 0.5)
    counts = Counter(zip(first.tolist(), last.tolist(), strict=True))
    spans = itertools.combinations(range(n), 2)
    assert counts.keys() == {(a, b) for a, b in spans if b - a >= (1, 2, 3, 3)[kind]}
    assert len(set(counts.values())) == 1


@pytest.mark.parametrize(
    ("move", "moved"),
    [
        ((SWAP, 1, 4, 1), "aecdbf"),
        ((INSERTION, 1, 4, 1), "acdebf"),
        ((INSERTION, 1, 4, 3), "aebcdf"),
        ((REVERSAL, 1, 4, 1), "aedcbf"),
        ((BLOCK, 1, 4, 2), "adebcf"),
    ],
)
def test_moves_by_hand(move, moved):
    row = np.empty(6, np.uint16)
    move_effects.apply_move(move, np.arange(6, dtype=np.uint16), row)
    assert "".join("abcdef"[item] for item in row) == moved


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.usefixtures("few_fits")
def test_it_learns_what_matters(family):
    table = np.random.default_rng(1).normal(size=(14, 14))
    result = minimize(lambda x: SUMS[family](table, x), es.Permutation(14), budget=3_000, rng=0)
    assert result.model.matters == family


def test_an_assignment_is_solved_as_by_the_hungarian_method():
    from scipy.optimize import linear_sum_assignment

    table = np.random.default_rng(2).integers(100, size=(20, 20))
    best = table[linear_sum_assignment(table)].sum()
    result = minimize(
        lambda x: SUMS["position"](table, x), es.Permutation(20), budget=30_000, target=best, rng=0
    )
    assert result.success
    assert max(result.model.moves, key=result.model.moves.get) == "swap"


@pytest.mark.slow
def test_fifty_queens_as_a_black_box():
    queens = es.problems.Queens(50)
    result = minimize(
        queens.function, queens.space, args=queens.args, budget=30_000, target=0, rng=0
    )
    assert len({*(result.x + range(50))}) == len({*(result.x - range(50))}) == 50


@pytest.mark.parametrize(("n", "count"), [(1, 1), (3, 6), (6, 720)])
def test_small_spaces_are_used_up(n, count):
    result = minimize(lambda x: x @ np.arange(n), es.Permutation(n), budget=10_000, rng=0)
    assert (result.nfev, result.x.tolist()) == (count, list(range(n))[::-1])
