"""Models of dependent variables, and the algorithms built on them."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

import estima as es
from estima.algorithms.restarts import Patience, growing
from estima.models import (
    BayesianNetwork,
    Chain,
    DecisionGraphs,
    Factorization,
    MarginalProduct,
    Tree,
)

TRAP = es.problems.Trap(30, 5, shuffle=3)
BLOCKS = {tuple(block) for block in TRAP.blocks.tolist()}
MODELS = {
    "blocks": lambda sizes, **more: Factorization(sizes, [[0, 1], [2, 3], [1, 2]], **more),
    "chain": Chain,
    "tree": Tree,
    "product": MarginalProduct,
    "bic": BayesianNetwork,
    "k2": lambda sizes, **more: BayesianNetwork(sizes, "k2", **more),
    "graphs": DecisionGraphs,
}
each_model = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)


def markov_rows(sizes, count=3000):
    """Each variable usually copies the one before."""
    rng = np.random.default_rng(0)
    rows = (rng.random((count, len(sizes))) ** 1.5 * sizes).astype(int)
    for i in range(1, len(sizes)):
        rows[:, i] = np.where(rng.random(count) < 0.6, rows[:, i - 1] % sizes[i], rows[:, i])
    return rows


def all_rows(sizes):
    return np.array(list(itertools.product(*map(range, sizes))))


def edges(model):
    return {tuple(sorted(link.variables)) for link in model.structure()}


def entropy(rows):
    return stats.entropy(np.unique(rows, axis=0, return_counts=True)[1])


def test_umda_is_deceived_by_traps_and_fda_with_the_true_blocks_is_not():
    assert es.solve(TRAP, algorithm=es.UMDA(500), budget=50_000, rng=0).fun <= 26
    assert es.solve(TRAP, algorithm=es.FDA(blocks=TRAP.blocks), budget=5_000, rng=0).fun == 30


@pytest.mark.parametrize("algorithm", [es.BOA(), es.BOA(score="k2"), es.ECGA(), es.HBOA()])
def test_learning_the_blocks_solves_traps(algorithm):
    assert es.solve(TRAP, algorithm=algorithm, budget=100_000, rng=0).fun == 30


def test_boa_recovers_the_blocks():
    result = es.solve(TRAP, algorithm=es.BOA(8000, selection=es.Truncation()), rng=0)
    graph = np.zeros((30, 30))
    for link in result.model.structure()[:50]:  # the blocks have 60 pairs
        graph[link.variables] = 1
    count, labels = connected_components(graph, directed=False)
    assert result.fun == 30
    assert {tuple(np.flatnonzero(labels == label)) for label in range(count)} == BLOCKS


def test_ecga_recovers_the_blocks():
    result = es.solve(TRAP, algorithm=es.ECGA(8000, 4000), rng=0)
    assert {link.variables for link in result.model.structure()} == BLOCKS


@each_model
@pytest.mark.parametrize("sizes", [[2, 2, 2, 2, 2], [3, 2, 4, 3, 1]], ids=str)
def test_samples_follow_the_fitted_distribution(make, sizes):
    model = make(sizes, margin=0.05).fit(markov_rows(sizes))
    probabilities = model.probability(all_rows(sizes))
    drawn = np.ravel_multi_index(model.sample(100_000, rng=1).T, sizes)
    assert model.structure()
    assert probabilities.sum() == pytest.approx(1)
    counts = np.bincount(drawn, minlength=len(probabilities))
    assert stats.chisquare(counts, 100_000 * probabilities).pvalue > 0.001


@each_model
def test_a_model_starts_uniform_and_only_the_textbook_rule_collapses(make):
    sizes, row = [2, 3, 300, 2], [1, 0, 299, 1]
    assert make(sizes).probability(row) == pytest.approx(1 / 3600)
    assert make(sizes).fit([row] * 9).probability([0, 1, 5, 0]) > 0
    model = make(sizes, margin=0).fit([row] * 9)
    assert model.converged
    assert (model.sample(50, rng=0) == row).all()
    with pytest.raises(es.SettingError, match="outside"):
        model.fit(np.array([[2, 0, 0, 0]], np.uint16))


def test_overlapping_blocks_in_any_order_give_the_junction_tree():
    rows = markov_rows([2] * 4)
    model = Factorization(4, [[0, 1], [2, 3], [1, 2]], margin=0).fit(rows)
    for row in all_rows([2] * 4):
        parts = [0, 1], [1, 2], [2, 3], [1], [2]
        ab, bc, cd, b, c = ((rows[:, part] == row[part]).all(axis=1).mean() for part in parts)
        assert model.probability(row) == pytest.approx(ab * bc * cd / (b * c))
    assert model.summary() == pytest.approx(rows.mean(axis=0))


def test_scores_match_hand_arithmetic():
    rows = [[0, 0]] * 4 + [[1, 1]] * 4
    bic, k2 = (BayesianNetwork(2, score).fit(rows) for score in ("bic", "k2"))
    assert bic.total_score == pytest.approx(8 * math.log(1 / 2) - 3 * math.log(8) / 2)
    assert k2.total_score == pytest.approx(math.log(24 * 24 / 362_880 * (24 / 120) ** 2))
    assert bic.structure()[0].strength == pytest.approx(math.log(2))
    # Merging saves N·ln 2 and costs ln(N + 1).
    assert MarginalProduct(2).fit(rows).structure() == [((0, 1), pytest.approx(math.log(2)))]
    assert MarginalProduct(2).fit([[0, 0]] * 7 + [[1, 1], [1, 0]]).structure() == []


def family_score(rows, sizes, child, parents, score):
    choices, total = sizes[child], 0.0
    for context, size in Counter(map(tuple, rows[:, parents])).items():
        counts = Counter(rows[(rows[:, parents] == context).all(axis=1), child]).values()
        if score == "bic":
            total += sum(n * math.log(n / size) for n in counts)
        else:
            total += math.lgamma(choices) - math.lgamma(size + choices)
            total += sum(math.lgamma(n + 1) for n in counts)
    free = math.prod(sizes[parent] for parent in parents) * (choices - 1)
    return total - (score == "bic") * free * math.log(len(rows)) / 2


@pytest.mark.parametrize("score", ["bic", "k2"])
@pytest.mark.parametrize("sizes", [[2] * 5, [3, 2, 4, 3, 2]], ids=str)
def test_the_network_has_its_stated_score_and_no_legal_edge_would_raise_it(score, sizes):
    rows = markov_rows(sizes, 333)
    model = BayesianNetwork(sizes, score).fit(rows)
    scores = [family_score(rows, sizes, v, model.parents(v), score) for v in range(5)]
    assert model.total_score == pytest.approx(sum(scores))

    def descends(variable, ancestor):
        return variable == ancestor or any(descends(p, ancestor) for p in model.parents(variable))

    for child, parent in itertools.permutations(range(5), 2):
        if parent not in model.parents(child) and not descends(parent, child):
            wider = family_score(rows, sizes, child, [*model.parents(child), parent], score)
            assert wider <= scores[child] + 1e-6


def test_the_tree_has_the_most_mutual_information():
    sizes = [3, 2, 4, 3, 2, 5]
    rows = markov_rows(sizes, 40)
    information = np.zeros((6, 6))
    for a, b in itertools.combinations(range(6), 2):
        information[a, b] = entropy(rows[:, a]) + entropy(rows[:, b]) - entropy(rows[:, [a, b]])
    found = sum(link.strength for link in Tree(sizes).fit(rows).structure())
    assert found == pytest.approx(-minimum_spanning_tree(-information).sum())


@pytest.mark.parametrize("kind", [Chain, Tree])
def test_a_planted_chain_is_recovered(kind):
    places = np.random.default_rng(1).permutation(8)
    rows = markov_rows([3] * 8)[:, places.argsort()]
    rows[::2, places[0]] = 0  # the end has the least entropy
    planted = {tuple(sorted(pair)) for pair in itertools.pairwise(places.tolist())}
    assert edges(kind([3] * 8).fit(rows)) == planted


@pytest.mark.parametrize("kind", [BayesianNetwork, DecisionGraphs])
def test_a_planted_network_is_recovered(kind):
    rng = np.random.default_rng(0)
    noise = rng.random((6, 5000))
    a, b, free = noise[:3] < 0.5
    both = (a & b) ^ (noise[3] < 0.1)
    rows = np.stack([both, a, free, b, both ^ (noise[4] < 0.2)], axis=1)
    # Greedy search may turn an edge round, and then has to join the two parents.
    assert edges(kind(5).fit(rows)) - {(1, 3)} == {(0, 1), (0, 3), (0, 4)}


def test_a_decision_graph_shares_one_leaf_between_contexts_that_act_alike():
    counts = [44, 46, 10, 46, 44, 12, 10, 12, 76]  # symmetric, so either may be the parent
    model = DecisionGraphs([3, 3], margin=0).fit(all_rows([3, 3]).repeat(counts, axis=0))
    assert sorted(model.leaves) == [1, 2]
    assert model.probability([[0, 0], [2, 2]]) == pytest.approx([100 / 300 * 90 / 202, 76 / 300])


def test_replacements():
    old = es.Batch(np.array([[0, 0, 0], [4, 4, 4]], np.uint8), np.array([1.0, 5.0]))
    new = es.Batch(np.array([[0, 0, 1], [4, 4, 0]], np.uint8), np.array([2.0, 4.0]))
    rng = np.random.default_rng(0)
    niches = es.RestrictedTournament(50)(old, new, 2, rng)
    assert (niches.trial.tolist(), niches.cost.tolist()) == ([[0, 0, 0], [4, 4, 0]], [1, 4])
    assert sorted(es.ReplaceWorst(0.6)(old, new, 3, rng).cost) == [1, 2, 4]


def test_restarts_double_the_population_up_to_a_limit():
    sizes = growing(lambda population: iter([population]), 10, 50)
    assert list(itertools.islice(sizes, 5)) == [10, 20, 40, 50, 50]
    patience = Patience(2)
    assert [patience.exhausted(cost) for cost in (3, 3, 2, 2, 4)] == [False] * 4 + [True]


@pytest.mark.parametrize(
    ("make", "space", "message"),
    [
        (es.FDA, es.Bits(5), "lists of variables"),
        (lambda: es.FDA(blocks=[0, 1]), es.Bits(5), "lists of variables"),
        (lambda: es.FDA(blocks=[[0, -1]]), es.Bits(5), "at least 0"),
        (lambda: es.FDA(blocks=[[0, 5]]), es.Bits(5), "0 to 4"),
        (lambda: es.FDA(blocks=[range(70)]), es.Bits(70), "1,048,576"),
        (lambda: es.FDA(blocks=np.arange(400).reshape(-1, 20)), es.Bits(400), "16,777,216"),
        (es.MIMIC, es.Bits(100_000), "5,000"),
        (es.ChowLiu, es.Categories(range(5000), n=3), "16,777,216"),
        (lambda: es.BOA(score="aic"), es.Bits(5), "'bic' or 'k2'"),
        (lambda: es.HBOA(replacement="rtr"), es.Bits(5), "RestrictedTournament"),
    ],
)
def test_bad_settings_are_refused_with_the_limit(make, space, message):
    with pytest.raises(es.SettingError, match=message):
        es.minimize(pytest.fail, space, algorithm=make())
