"""Several objectives: fronts against brute force and arithmetic, on every kind of space."""

import itertools

import moocore
import numpy as np
import pytest

import estima as es
from estima.algorithms.searches.pareto.ranking import Ranked
from estima.spaces import as_space


def true_front(vectors):
    vectors, front = np.unique(np.array(vectors, float), axis=0), []
    for vector in vectors:  # in this order, only an earlier one can dominate
        if not any((other <= vector).all() for other in front):
            front.append(vector)
    return set(map(tuple, front))


def found(result):
    return set(map(tuple, result.front.fun))


def two_bowls(x):
    """The front is the segment between the centres, where the square roots sum to √n · 0.4."""
    return np.sum((x - 0.3) ** 2), np.sum((x - 0.7) ** 2)


def test_rows_are_ordered_by_rank_then_ends_then_gaps():
    vectors = np.array([[9, 9], [1, 9], [5, 5], [np.inf] * 2, [10, 0], [2e100] * 2, [0, 10]])
    vectors = np.vstack([vectors, [1e100] * 2])
    for scales in ([1, 1], [1e-30, 1e30]):
        scaled = np.where(vectors < 1e100, vectors * scales, vectors)
        ranked = Ranked.of(np.arange(8)[:, None], scaled, 8)
        assert ranked.origins.tolist() == [6, 4, 2, 1, 0, 7, 5, 3]
        assert ranked.ranks.tolist() == [0, 0, 0, 0, 1, 2, 3, 4]


TABLE = np.random.default_rng(0).integers(0, 30, (3, 24, 24))
ORDERS = [np.array(order) for order in itertools.permutations(range(4))]


def assignment(x, objectives=2):
    return TABLE[:objectives, np.arange(len(x)), x].sum(axis=1)


def grid(values, n):
    return map(np.array, itertools.product(values, repeat=n))


COUNTABLE = {
    "bits": (es.Bits(14), assignment, lambda: grid(range(2), 14)),
    "three objectives": (es.Bits(14), lambda x: assignment(x, 3), lambda: grid(range(2), 14)),
    "categories": (es.Categories(range(5), n=6), assignment, lambda: grid(range(5), 6)),
    "integers": (
        es.Integers(0, 24, n=3),
        lambda x: (np.sum((x - 5) ** 2), np.sum((x - [9, 2, 12]) ** 2)),
        lambda: grid(range(25), 3),
    ),
    "permutation": (
        es.Permutation(8),
        assignment,
        lambda: map(np.array, itertools.permutations(range(8))),
    ),
    "subset": (
        es.Subset(20, 5),
        lambda x: TABLE[:2, 0, x].sum(axis=1),
        lambda: map(np.array, itertools.combinations(range(20), 5)),
    ),
    "composite": (
        {"order": es.Permutation(4), "pair": es.Subset(8, 2), "level": es.Integers(0, 23)},
        lambda x: (
            assignment(x["order"]) + TABLE[:2, 5, x["pair"]].sum(1) + TABLE[:2, 6, x["level"]]
        ),
        lambda: (
            {"order": order, "pair": list(pair), "level": level}
            for order in ORDERS
            for pair in itertools.combinations(range(8), 2)
            for level in range(24)
        ),
    ),
}


@pytest.mark.parametrize("name", COUNTABLE)
@pytest.mark.usefixtures("few_fits")
@pytest.mark.slow
def test_most_of_the_true_front_is_found_in_a_fraction_of_the_space(name):
    space, function, points = COUNTABLE[name]
    truth = true_front([function(point) for point in points()])
    result = es.minimize(function, space, budget=2500, rng=0)
    assert len(found(result) & truth) >= 0.9 * len(truth)
    assert np.array_equal([function(x) for x in result.front.x], result.front.fun)
    assert len(result.sample(3, rng=0)) > 0


@pytest.mark.parametrize("space", [es.Bits(1), es.Bits(6), es.Permutation(1), es.Permutation(4)])
def test_a_small_space_gives_its_exact_front(space):
    points = np.unique(space.sample(2000, np.random.default_rng(0)), axis=0)
    result = es.minimize(assignment, space, budget=1000, rng=0)
    assert found(result) == true_front([assignment(point) for point in points])


def test_shuffled_traps_give_their_whole_front():
    order = np.random.default_rng(3).permutation(40)

    def traps(x):
        ones = x[order].reshape(8, 5).sum(axis=1)
        return [np.where(u == 5, 5, 4 - u).sum() for u in (ones, 5 - ones)]

    result = es.maximize(traps, es.Bits(40), budget=10_000, rng=0)
    assert found(result) == {(32 + blocks, 40 - blocks) for blocks in range(9)}


@pytest.mark.parametrize(("algorithm", "gap"), [(None, 0.01), (es.EMNA(), 0.015)])
@pytest.mark.parametrize("scales", [(1, 1), (1e-9, 1e12)])
@pytest.mark.slow
def test_reals_reach_the_known_front_at_any_scale(algorithm, gap, scales):
    def scaled(x):
        return np.multiply(two_bowls(x), scales)

    result = es.minimize(scaled, es.Reals(0, 1, n=5), algorithm=algorithm, budget=3000, rng=0)
    # The area above √f + √g = 1 in the unit square is 5/6.
    assert moocore.hypervolume(result.front.fun / scales / 0.8, ref=[1, 1]) > 5 / 6 - gap


@pytest.mark.slow
def test_a_mixed_space_needs_few_evaluations():
    space = {"x": es.Reals(0, 1, n=3), "n": es.Integers(1, 9), "c": es.Categories([0.3, 0, 0.2])}

    def costs(point):
        return np.array(two_bowls(point["x"])) / 0.48 + point["c"] + (point["n"] - 4) ** 2 / 20

    result = es.minimize(costs, space, budget=200, rng=0)
    assert moocore.hypervolume(result.front.fun, ref=[1, 1]) > 0.78


@pytest.mark.parametrize("algorithm", [es.UMDA(), es.ChowLiu()])
def test_a_named_algorithm_lends_its_model(algorithm):
    space = es.Bits(14)
    result = es.minimize(assignment, space, algorithm=algorithm, budget=1500, rng=0)
    assert {type(model) for model in result.model.models} == {type(algorithm.new_model(space))}
    truth = true_front([assignment(point) for point in grid(range(2), 14)])
    assert len(found(result) & truth) >= 0.7 * len(truth)


def test_a_stuck_run_restarts_unless_it_is_the_textbook_rule():
    def spent(algorithm):
        return es.minimize(assignment, es.Bits(14), algorithm=algorithm, budget=200, rng=0).nfev

    assert spent(es.UMDA(population=2, margin=0)) < 200 == spent(es.UMDA(population=2))


def test_the_front_keeps_to_a_constraint():
    space, rule = es.Reals(0, 1, n=2), lambda x: x[0] - 0.5
    result = es.minimize(two_bowls, space, constraints=[rule], budget=600, rng=0)
    assert max(x[0] for x in result.front.x) <= 0.5
    assert result.front.fun.min(axis=0) == pytest.approx([0, 0.04], abs=0.01)


def test_other_algorithms_are_refused_with_advice():
    with pytest.raises(es.SettingError, match=r"GOMEA takes one objective.*UMDA"):
        es.minimize(assignment, es.Bits(8), algorithm=es.GOMEA(), budget=500)


SPACES = [
    es.Bits(70),
    es.Reals(0, 1, n=2),
    es.Reals(1, 1, n=2),
    es.Subset(30, 4),
    es.Permutation(30),
    {"a": es.Categories(range(300)), "b": es.Bits(30), "c": es.Categories(["only"])},
    {"a": es.Reals(0, 1), "b": es.Permutation(1), "c": es.Subset(3, 3), "d": es.Subset(3, 0)},
]


@pytest.mark.usefixtures("few_fits")
@pytest.mark.parametrize(
    ("space", "odd"),
    [
        (space, odd)
        for at, space in enumerate(SPACES)
        for odd in (np.inf, [1e100, -np.inf, 0.0][at % 3])
    ],
    ids=str,
)
@pytest.mark.slow
def test_batches_are_valid_and_fill_the_lanes_whatever_the_costs(space, odd):
    space, rng = as_space(space), np.random.default_rng(0)
    optimizer = es.Optimizer(space, rng=0)
    for _ in range(10):
        trials = optimizer.ask(37)
        costs = rng.integers(-1, 30, len(trials))
        optimizer.tell_many(trials, [(odd, odd) if cost > 0 else (cost, -cost) for cost in costs])
        assert len(trials) == 37 or optimizer.done
    assert space.contains(optimizer.result.evaluations.rows).all()
    assert len(optimizer.result.sample(2)) == 2
