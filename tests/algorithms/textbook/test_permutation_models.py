"""The models of permutations, against hand arithmetic and brute force."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, stats

import estima as es
from estima.models import (
    EdgeTable,
    MallowsDistribution,
    OrderTree,
    PlackettLuceDistribution,
    PositionTable,
)
from estima.models.permutation.order_tree import transplant

MODELS = [PositionTable, EdgeTable, MallowsDistribution, PlackettLuceDistribution]
ALGORITHMS = [es.NodeHistogram, es.EdgeHistogram, es.Mallows, es.PlackettLuce]
ROWS = [[2, 0, 1, 3, 4], [2, 1, 0, 4, 3], [0, 2, 3, 1, 4], [2, 0, 1, 3, 4], [1, 2, 0, 3, 4]]
ORDERS = list(itertools.permutations(range(5)))


def assert_frequencies(samples, orders, probabilities):
    counts = np.array([(samples == order).all(axis=1).sum() for order in orders])
    assert counts.sum() == len(samples)
    assert sum(probabilities) == pytest.approx(1)
    law = stats.binom(len(samples), probabilities)
    assert (np.minimum(law.cdf(counts), law.sf(counts - 1)) > 1e-6).all()


@pytest.mark.parametrize("smoothing", [0, 0.3])
@pytest.mark.parametrize("kind", [*MODELS, lambda n, smoothing: EdgeTable(n, smoothing, False)])
def test_frequencies_match_the_exact_probabilities(kind, smoothing):
    model = kind(5, smoothing)
    assert model.probability(ROWS[0]) == pytest.approx(1 / 120)
    model.fit(ROWS)
    assert_frequencies(model.sample(40_000, rng=0), ORDERS, [*map(model.probability, ORDERS)])


@pytest.mark.parametrize(
    ("kind", "positions"), [(PositionTable, [3, 0, 2]), (EdgeTable, [4, 0, 1])]
)
def test_a_template_keeps_the_rest_and_its_part_follows_the_table(kind, positions):
    model, template = kind(5, 0.3).fit(ROWS), np.array([4, 3, 0, 1, 2])
    orders = [o for o in ORDERS if not np.delete(template - o, positions).any()]
    samples = model.resample([template] * 20_000, 0, positions)
    assert_frequencies(samples, orders, [model.probability(o, positions) for o in orders])


def test_position_table_by_hand():
    rows = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [0, 1, 2]]
    shares = np.array([[3, 1, 0], [1, 2, 1], [0, 1, 3]]) / 4
    model = PositionTable(3, smoothing=0).fit(rows)
    assert model.summary() == pytest.approx(shares)
    assert model.probability([0, 2, 1]) == pytest.approx(3 / 4 * 1 / 3)
    assert model.probability([2, 0, 1]) == 0
    assert PositionTable(3, 1).fit(rows).summary() == pytest.approx(shares / 2 + 1 / 6)


def test_edge_table_by_hand():
    rows = [[0, 1, 2, 3], [0, 2, 1, 3]]
    shares = np.array([[0, 1, 1, 0], [0, 0, 1, 1], [0, 1, 0, 1], [2, 0, 0, 0]]) / 2
    assert EdgeTable(4, 0, symmetric=False).fit(rows).summary() == pytest.approx(shares)
    model = EdgeTable(4, 0).fit(rows)
    assert model.summary() == pytest.approx((shares + shares.T) / 2)
    assert model.probability([0, 1, 2, 3]) == pytest.approx(1 / 4 * 1 / 4 * 2 / 3)


def test_mallows_by_hand():
    # At dispersion 1/2 the distances 0, 1, 1, 2, 2, 3 have the weights 8, 4, 4, 2, 2, 1.
    weights = {(2, 0, 1): 8, (0, 2, 1): 4, (2, 1, 0): 4, (0, 1, 2): 2, (1, 2, 0): 2, (1, 0, 2): 1}
    rows = [order for order, weight in weights.items() for _ in range(weight)]
    model = MallowsDistribution(3, smoothing=0).fit(rows)
    assert model.summary() == pytest.approx([2, 0, 1, 0.5])
    assert [21 * model.probability(order) for order in weights] == pytest.approx(
        [*weights.values()]
    )
    assert MallowsDistribution(3, 19 / 21).fit(rows[:1]).dispersion == pytest.approx(0.5)


def test_plackett_luce_by_hand_and_against_a_general_optimiser():
    rows = [[1, 0]] * 3 + [[0, 1]]
    assert PlackettLuceDistribution(2, 0).fit(rows).weights == pytest.approx([1 / 4, 3 / 4])
    assert PlackettLuceDistribution(2, 0.25).fit(rows).weights == pytest.approx([2 / 6, 4 / 6])

    def surprise(logs):
        return sum(np.log(np.exp(logs[r[i:]]).sum()) - logs[r[i]] for r in ROWS for i in range(5))

    best = np.exp(optimize.minimize(surprise, np.zeros(5)).x)
    fitted = PlackettLuceDistribution(5, 0).fit(ROWS).weights
    assert fitted == pytest.approx(best / best.sum(), rel=1e-3)


@pytest.mark.parametrize("n", [1, 2, 300])
@pytest.mark.parametrize("kind", MODELS)
def test_one_row_without_smoothing_still_gives_permutations(kind, n):
    model = kind(n, 0).fit([np.random.default_rng(0).permutation(n)])
    samples = model.sample(20, rng=0)
    assert es.Permutation(n).contains(samples).all()
    assert math.isfinite(model.log_probability(samples[0]))


@pytest.mark.parametrize("shift", [True, False])
def test_a_group_goes_where_the_donor_has_it(shift):
    row, donor = np.arange(5, dtype=np.uint16), np.array([4, 3, 2, 1, 0], np.uint16)
    child, marked = np.empty_like(row), np.zeros(5, bool)
    assert transplant(row, donor, np.array([4, 1]), shift, marked, child)
    assert child.tolist() == [4, 0, 2, 1, 3]
    assert transplant(row, donor, np.array([4]), shift, marked, child)
    assert child.tolist() == ([4, 0, 1, 2, 3] if shift else [4, 1, 2, 3, 0])
    assert not transplant(row, donor, np.array([2]), shift, marked, child)


def test_the_order_tree_finds_blocks_that_travel_together():
    blocks = np.array([[7, 0, 3], [1, 8, 5], [2, 6, 4]])
    tree = OrderTree().fit([blocks[[*o]].ravel() for o in itertools.permutations(range(3))], 0)
    assert {(0, 3, 7), (1, 5, 8), (2, 4, 6)} <= {link.variables for link in tree.structure()}
    assert tree.structure()[0].strength == pytest.approx(1 - 1 / 81)
    assert es.Permutation(9).contains(tree.sample(200, rng=0)).all()


def attacks(columns):
    """Pairs of queens on one column or diagonal."""
    rows = np.arange(len(columns))
    lines = (columns, columns + rows, columns - rows + len(rows))
    return sum(int(counts @ (counts - 1)) // 2 for counts in map(np.bincount, lines))


def test_queens_renormalised_sampling_gives_only_permutations():
    def checked(columns):
        assert sorted(columns) == list(range(8))
        return attacks(columns)

    plain = es.NodeHistogram(templates=False, smoothing=0)
    assert es.minimize(checked, es.Permutation(8), algorithm=plain, budget=3000, rng=0).fun == 0


def test_queens_independent_positions_do_worse_than_a_dependency_model():
    def solved(space, algorithm):
        settings = {"algorithm": algorithm, "budget": 4000, "target": 0}
        return sum(es.minimize(attacks, space, rng=seed, **settings).success for seed in range(7))

    assert solved(es.Categories(range(12), n=12), es.UMDA(margin=0)) <= 1
    # Here each queen's column depends on that of the queen before.
    assert solved(es.Permutation(12), es.EdgeHistogram(symmetric=False)) >= 5


def test_edges_suit_a_tour_and_positions_an_assignment():
    corners = np.exp(2j * np.pi * np.arange(20) / 20)
    wanted = np.random.default_rng(0).permutation(20)

    def detour(order):
        return np.abs(np.diff(corners[order], append=corners[order[0]])).sum() - 40 * np.sin(
            np.pi / 20
        )

    def misplaced(order):
        return int((order != wanted).sum())

    def best(objective, algorithm):
        settings = {"algorithm": algorithm, "budget": 4000, "target": 1e-9, "rng": 0}
        return es.minimize(objective, es.Permutation(20), **settings).fun

    assert best(detour, es.EdgeHistogram()) < 1e-9 < best(detour, es.NodeHistogram())
    assert best(misplaced, es.NodeHistogram()) == 0 < best(misplaced, es.EdgeHistogram())


@pytest.mark.parametrize("algorithm", [es.Mallows(), es.PlackettLuce(), es.GOMEA()], ids=repr)
def test_models_of_order_learn_to_sort(algorithm):
    wanted = np.random.default_rng(0).permutation(15)

    def inversions(order):
        return np.triu(wanted[order][:, None] > wanted[order]).sum()

    result = es.minimize(
        inversions, es.Permutation(15), algorithm=algorithm, budget=5000, target=0, rng=0
    )
    assert result.fun == 0


@pytest.mark.parametrize("kind", [*ALGORITHMS, es.GOMEA])
def test_too_many_items_are_refused_before_any_evaluation(kind):
    with pytest.raises(es.SettingError, match="from 1 to 2,000"):
        es.minimize(pytest.fail, es.Permutation(2001), algorithm=kind())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: es.Mallows(smoothing=-1), "smoothing"),
        (lambda: es.PlackettLuce(smoothing=math.inf), "smoothing"),
        (lambda: es.NodeHistogram(templates="no"), "True or False"),
        (lambda: es.EdgeHistogram(10**6).check(es.Permutation(100)), "population"),
        (lambda: PositionTable(3).fit([[0, 0, 1]]), "outside"),
        (lambda: MallowsDistribution(3).fit(np.empty((0, 3))), "at least one row"),
        (lambda: PlackettLuceDistribution(3).probability([0, 1, 1]), "not a permutation"),
        (lambda: PositionTable(3).resample([[0, 1, 2]], 0, [1, 1]), "distinct"),
        (lambda: PositionTable(3).resample([[0, 1, 2]], 0, [1, 3]), "from 0 to 2"),
        (lambda: EdgeTable(4).resample([[0, 1, 2, 3]], 0, [0, 2]), "consecutive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(es.SettingError, match=message):
        call()
