"""The default on bits and categories, its parts, GOMEA and P3."""

import itertools
import math

import numpy as np
import pytest
from cases import maximize, minimize
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import estima as es
from estima.algorithms.searches.discrete.additivity import Additivity, judge
from estima.algorithms.searches.discrete.probing import Prober
from estima.models import LinkageTree
from estima.models.discrete import linkage_tree
from estima.problems import HIFF, LeadingOnes, Trap
from estima.surrogates.polynomial import Polynomial
from estima.sweeps.lockstep import lockstep


def black_box(problem, transform=float, **settings):
    """Hides the problem's structure from the optimiser."""
    settings = {"rng": 0, "target": transform(problem.bound)} | settings
    return maximize(
        lambda x: transform(problem.function(x, *problem.args)), problem.space, **settings
    )


def random_sum(counts, rng, terms=5):
    scopes = [rng.choice(len(counts), rng.integers(1, 4), replace=False) for _ in range(terms)]
    tables = [rng.normal(size=counts[scope]) for scope in scopes]
    return lambda x: sum(t[tuple(x[s])] for s, t in zip(scopes, tables, strict=True))


@given(st.lists(st.integers(2, 3), min_size=4, max_size=6), st.integers(0, 999), st.integers(1, 3))
def test_probing_recovers_any_small_sum(counts, seed, lanes):
    counts, rng = np.array(counts), np.random.default_rng(seed)
    function, reference = random_sum(counts, rng), rng.integers(counts).astype(np.uint8)
    polynomial = Polynomial(reference, counts, function(reference))
    prober = Prober(polynomial, Additivity(np.asarray, 1e-12), rng)

    def probe():
        yield from prober.measure([(variable,) for variable in range(len(counts))])
        for _ in range(150):
            yield from prober.step()

    for batch in lockstep(probe() for _ in range(lanes)):
        batch.cost[:] = [function(row) for row in batch.trial]
    assert (prober.finished, prober.failed) == (True, False)
    for row in np.array(list(itertools.product(*map(range, counts))), np.uint8)[::7]:
        assert polynomial.predict(row)[0] == pytest.approx(function(row), abs=1e-9)


def cubes_of(transform):
    effects = np.random.default_rng(0).uniform(1, 2, (10, 3))
    corners = np.array(list(itertools.product((0, 1), repeat=3)))
    return transform(40 + effects @ corners.T).reshape(10, 2, 2, 2)


@pytest.mark.parametrize(
    "transform", [np.sqrt, np.log, np.square, lambda y: np.exp(y / 9), lambda y: -1 / y]
)
def test_a_curved_scale_is_straightened(transform):
    straight = judge(cubes_of(transform)).scale(transform(np.array([20.0, 40, 60])))
    assert straight[2] - straight[1] == pytest.approx(straight[1] - straight[0], rel=1e-6)
    assert straight[2] > straight[1]


@pytest.mark.parametrize(
    "spoil",
    [lambda y: y + np.random.default_rng(1).normal(0, 0.1, y.shape), np.sin, lambda y: y * np.inf],
)
def test_what_is_no_sum_is_found_out_at_once(spoil):
    assert judge(cubes_of(spoil)) is None


@pytest.mark.parametrize("batch_size", [1, 8])
def test_a_separable_problem_takes_little_more_than_one_pass(batch_size):
    weights = np.random.default_rng(1).normal(size=300)
    best = weights[weights > 0].sum() - 1e-9
    result = maximize(
        lambda x: x @ weights, es.Bits(300), target=best, batch_size=batch_size, rng=0
    )
    assert result.success
    assert result.nfev <= 1.5 * 300


@pytest.mark.parametrize(
    "transform", [float, math.sqrt, lambda v: np.float32(v / 7), lambda v: round(v / 7, 6)]
)
@pytest.mark.usefixtures("few_fits")
def test_shuffled_traps_are_solved_and_their_blocks_shown(transform):
    problem = Trap(60, 6, shuffle=1)
    result = black_box(problem, transform, budget=3_000, target=None)
    assert (result.x == 1).all()
    assert result.model.exact
    found = {link.variables for link in result.model.structure()}
    assert found == set(map(tuple, problem.blocks.tolist()))


def test_traps_are_solved_from_ranks_alone():
    assert black_box(Trap(60, shuffle=2), lambda v: v + math.sin(v) / 2, budget=30_000).success


def test_a_hierarchy_is_solved():
    assert black_box(HIFF(64, shuffle=3), budget=12_000).success


def test_a_plateau_takes_fewer_evaluations_than_a_one_plus_one_ea():
    assert black_box(LeadingOnes(100), budget=int(0.86 * 100**2)).success  # the EA's mean


def test_noise_does_not_stop_progress():
    rng = np.random.default_rng(0)
    result = maximize(lambda x: x.sum() + rng.normal(0, 2), es.Bits(60), budget=6_000, rng=0)
    assert result.x.sum() >= 54
    assert result.model.terms is None


def test_a_categorical_sum_is_solved():
    rng = np.random.default_rng(4)
    tables = rng.normal(size=(19, 4, 4))
    best = np.zeros(4)
    for table in tables:  # dynamic programming along the chain
        best = (best[:, None] + table).min(axis=0)
    result = minimize(
        lambda x: tables[np.arange(19), x[:-1], x[1:]].sum(),
        es.Categories(range(4), n=20),
        budget=1_200,
        rng=0,
    )
    assert result.fun == pytest.approx(best.min())


def test_a_small_space_is_searched_to_the_last_point():
    needle = np.random.default_rng(0).integers(2, size=11)
    result = maximize(lambda x: (x == needle).all(), es.Bits(11), budget=10**6, rng=0)
    assert (result.fun, result.nfev, result.reason) == (1, 2048, es.Stop.EXHAUSTED)


@pytest.mark.parametrize("conditional", [True, False])
@pytest.mark.parametrize("kind", [es.GOMEA, es.P3])
def test_linkage_methods_solve_shuffled_traps(kind, conditional):
    problem = Trap(40, shuffle=5)
    result = black_box(problem, algorithm=kind(conditional=conditional), budget=80_000)
    assert result.success


def test_similarity_is_mutual_information_over_joint_entropy():
    rows = np.random.default_rng(0).integers([2, 3, 5], size=(150, 3)).astype(np.uint8)
    rows[:100, 1] = rows[:100, 0]

    def entropy(*columns):
        return stats.entropy(np.unique(rows[:, columns], axis=0, return_counts=True)[1])

    table = linkage_tree.similarities(rows)
    for a, b in itertools.permutations(range(3), 2):
        assert table[a, b] == pytest.approx((entropy(a) + entropy(b)) / entropy(a, b) - 1, abs=1e-6)


@pytest.mark.parametrize("most_dense", [2_000, 5])
def test_the_tree_finds_planted_groups_by_either_means(most_dense, monkeypatch):
    monkeypatch.setattr(linkage_tree, "MOST_DENSE_VARIABLES", most_dense)
    rng = np.random.default_rng(0)
    owner = rng.permutation(np.arange(40) % 10)
    rows = rng.integers(2, size=(200, 10))[:, owner] ^ (rng.random((200, 40)) < 0.03)
    links = LinkageTree().fit(rows.astype(np.uint8), rng).structure()
    groups = {link.variables for link in links if link.strength > 0.2 and len(link.variables) >= 4}
    assert groups == {tuple(np.flatnonzero(owner == group)) for group in range(10)}
