"""The inclusion model, and the defaults for subsets and for dicts with arrangements."""

import itertools

import numpy as np
import pytest
from cases import maximize, minimize

import estima as es
from estima.models import Inclusion

pytestmark = pytest.mark.usefixtures("few_fits")

TRIPLES = np.array([row for row in itertools.product((0, 1), repeat=6) if sum(row) == 3])


@pytest.mark.parametrize("chances", [[0.9, 0.7, 0.6, 0.4, 0.3, 0.1], [1, 0, 0.98, 0.5, 0.5, 0.02]])
def test_frequencies_and_inclusions_match_the_exact_probabilities(chances):
    model = Inclusion(6, 3)
    model.probabilities = np.array(chances)
    exact = model.probability(TRIPLES)
    assert exact.sum() == pytest.approx(1)
    assert exact @ TRIPLES == pytest.approx(chances)
    counts = (model.sample(40_000, rng=0)[:, None] == TRIPLES).all(axis=2).sum(axis=0)
    assert counts.sum() == 40_000
    assert (np.abs(counts - 40_000 * exact) <= 4 * np.sqrt(40_000 * exact)).all()


def test_the_model_starts_uniform_and_learns_the_shares():
    assert Inclusion(6, 3).probability(TRIPLES) == pytest.approx(1 / 20)
    rows = [[1, 1, 0, 0], [1, 0, 1, 0]]
    assert Inclusion(4, 2, margin=0).fit(rows).summary() == pytest.approx([1, 0.5, 0.5, 0])
    assert Inclusion(4, 2, 0.5, 0).fit(rows).summary() == pytest.approx([0.75, 0.5, 0.5, 0.25])
    assert Inclusion(4, 2, margin=0.1).fit(rows).summary() == pytest.approx([0.9, 0.5, 0.5, 0.1])
    sure = Inclusion(4, 2, margin=0).fit(rows[:1])
    assert sure.converged
    assert sure.sample(2, rng=0).tolist() == [rows[0]] * 2


def test_the_model_refuses_what_is_no_subset():
    model = Inclusion(4, 2)
    with pytest.raises(es.SettingError, match="outside"):
        model.fit([[1, 1, 1, 0]])
    model.probabilities = np.ones(4)
    with pytest.raises(es.SettingError, match="sum to 2"):
        model.sample(1)


@pytest.mark.parametrize(("n", "k", "budget"), [(40, 5, 150), (40, 35, 150), (1000, 20, 12_000)])
def test_the_lightest_items_are_found_sooner_than_by_forward_selection(n, k, budget):
    weights = np.random.default_rng(0).permutation(n)
    result = minimize(lambda x: weights[x].sum(), es.Subset(n, k), budget=budget, rng=0)
    assert result.fun == sum(range(k))


def test_it_finds_a_team_that_greedy_selection_passes_over():
    def worth(x):  # items below 4 are worthless alone, but each pair of them is worth 3
        team = (x < 4).sum()
        return 3 * team * (team - 1) / 2 + (x >= 4).sum() + (x >= 36).sum()

    assert maximize(worth, es.Subset(40, 4), budget=10_000, target=18, rng=0).fun == 18


@pytest.mark.parametrize(
    ("space", "size"),
    [
        (es.Subset(11, 4), 330),
        (es.Subset(5, 0), 1),
        (es.Subset(5, 5), 1),
        ({"a": es.Subset(5, 2), "b": es.Permutation(3), "c": es.Bits(2)}, 240),
    ],
)
def test_small_spaces_end_exhausted(space, size):
    noise = np.random.default_rng(0)
    result = minimize(lambda x: noise.random(), space, rng=0)
    assert (result.nfev, result.reason) == (size, es.Stop.EXHAUSTED)


def test_a_good_start_is_built_on():
    start = [*range(29), 150]
    result = minimize(lambda x: (x >= 30).sum(), es.Subset(200, 30), x0=start, budget=60, rng=0)
    far = minimize(lambda x: (x >= 30).sum(), es.Subset(200, 30), budget=60, rng=0)
    assert result.fun <= 1 < far.fun
    assert result.model.summary()[:29].mean() > 0.7


@pytest.mark.parametrize("algorithm", [None, "UMDA"])
def test_a_dict_around_one_subset_is_searched_as_that_subset(algorithm):
    settings = {"algorithm": algorithm, "budget": 60, "rng": 0}
    plain = minimize(sum, es.Subset(30, 4), x0=[3, 9, 20, 21], **settings)
    space = es.Mapped(es.spaces.Named({"x": es.Subset(30, 4)}), lambda point: point["x"])
    named = minimize(sum, space, x0={"x": [3, 9, 20, 21]}, **settings)
    assert list(named.x) == list(plain.x)


def test_every_part_of_a_nested_dict_is_solved():
    space = {
        "order": es.Permutation(4),
        "inner": {"items": es.Subset(20, 3), "level": es.Integers(0, 50)},
        "rate": es.Reals(0, 10),
    }

    def cost(point):
        items, level = point["inner"].values()
        misplaced = (point["order"] != [2, 0, 3, 1]).sum()
        return misplaced + items.sum() - 3 + abs(level - 17) + (point["rate"] - items[-1]) ** 2 / 9

    assert minimize(cost, space, budget=5000, target=1e-6, rng=0).reason == es.Stop.TARGET


@pytest.mark.slow
def test_fresh_starts_free_parts_that_hold_each_other():
    def cost(point):  # the parts must agree, and only then does it matter on what
        a, b = point["a"][0], point["b"][0]
        return 100 * (a != b) + (a >= 3)

    space = {"a": es.Subset(12, 1), "b": es.Subset(12, 1), "idle": es.Bits(30)}
    start = {"a": [9], "b": [9], "idle": [0] * 30}
    assert minimize(cost, space, x0=start, budget=5000, target=0, rng=0).fun == 0


def test_wide_batches_pool_what_they_learn():
    result = minimize(np.sum, es.Subset(1000, 20), budget=10_000, batch_size=64, rng=0)
    assert result.fun == sum(range(20))
