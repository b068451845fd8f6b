"""UMDA, PBIL, the compact GA and selection, against the lectures' examples and arithmetic."""

import numpy as np
import pytest
from scipy import stats

import estima as es
from estima.models import CompactVector, ProbabilityTable, ProbabilityVector
from estima.problems import OneMax, SubsetSum, Trap

LECTURE = "10001 10111 11101 10110 01000 10011 10111 11111 01110 10101"


def test_umda_fitted_to_the_lecture_rows():
    rows = [[int(bit) for bit in row] for row in LECTURE.split()]
    model = ProbabilityVector(5, margin=0).fit(rows)
    assert model.probabilities.tolist() == [0.8, 0.4, 0.7, 0.6, 0.7]


def test_the_default_margin_is_one_over_n():
    model = ProbabilityVector(10).fit([[1] * 5 + [0] * 5])
    assert model.probabilities == pytest.approx([0.9] * 5 + [0.1] * 5)
    table = ProbabilityTable([3] * 9 + [2]).fit([[0] * 10]).probabilities
    assert table[[0, 9]] == pytest.approx(np.array([[0.9, 0.05, 0.05], [0.9, 0.1, 0]]))


@pytest.mark.parametrize("rows", [[[0, 2]], np.array([[0, 2]], np.uint8), [[0, 1, 1]], [[0.5, 1]]])
def test_rows_that_are_not_bits_are_refused(rows):
    with pytest.raises(es.SettingError, match="the rows to fit"):
        ProbabilityVector(2).fit(rows)


def test_two_pbil_steps_by_hand():
    model = ProbabilityVector(3, learning_rate=0.1, margin=0)
    assert model.fit([[1, 0, 1]]).probabilities == pytest.approx([0.55, 0.45, 0.55])
    assert model.fit([[1, 1, 0], [1, 0, 0]]).probabilities == pytest.approx([0.595, 0.455, 0.495])


def test_a_pbil_generation_moves_towards_the_single_best():
    algorithm = es.PBIL(population=8, learning_rate=0.2, margin=0)
    result = es.maximize(
        lambda x: x @ 2 ** np.arange(30), es.Bits(30), algorithm=algorithm, budget=8
    )
    assert result.model.probabilities == pytest.approx(0.4 + 0.2 * result.x)


def test_compact_ga_steps_by_hand():
    model = CompactVector(4, population=4, margin=0)
    assert model.update([1, 0, 1, 0], [0, 1, 1, 0]).probabilities.tolist() == [0.75, 0.25, 0.5, 0.5]
    assert model.update([1, 0, 1, 0], [0, 1, 0, 1]).probabilities.tolist() == [1, 0, 0.75, 0.25]
    assert not model.converged
    assert model.update([1, 0, 1, 0], [1, 0, 0, 1]).converged


def test_a_compact_ga_run_is_the_same_steps():
    seen, weights = [], 2 ** np.arange(20)
    algorithm = es.CompactGA(population=100, margin=0)
    result = es.maximize(
        lambda x: seen.append(x) or x @ weights,
        es.Bits(20),
        algorithm=algorithm,
        budget=40,
        cache=False,
        noisy=False,
    )
    expected = np.full(20, 0.5)
    for pair in zip(seen[::2], seen[1::2], strict=True):
        loser, winner = sorted(pair, key=lambda x: x @ weights)
        expected += (winner - loser) / 100
    assert result.model.probabilities == pytest.approx(expected)


@pytest.mark.parametrize("algorithm", [es.UMDA(200, margin=0), es.CompactGA(200, margin=0)])
def test_textbook_probabilities_rise_to_one_on_onemax(algorithm):
    result = es.maximize(np.sum, es.Bits(50), algorithm=algorithm, rng=0)
    assert result.reason == es.Stop.CONVERGED
    assert (result.model.probabilities == 1).all()


def test_umda_is_led_to_all_zeros_by_traps():
    for seed in range(5):
        result = es.solve(Trap(50), algorithm=es.UMDA(2000), budget=100_000, rng=seed)
        assert result.fun < 50
        assert (result.model.probabilities < 0.5).all()


def test_umda_finds_the_four_subsets_that_sum_to_14():
    numbers = np.array([1, 3, 5, 6, 8, 10])
    results = [
        es.solve(SubsetSum(numbers, 14), algorithm=es.UMDA(), rng=seed) for seed in range(40)
    ]
    found = {tuple(numbers[result.x == 1]) for result in results}
    assert found == {(6, 8), (1, 3, 10), (1, 5, 8), (3, 5, 6)}


@pytest.mark.parametrize("population", [1, 2, 3, 20_000])
def test_any_population_runs_on_two_variables(population):
    assert es.solve(OneMax(2), algorithm=es.UMDA(population), rng=0).fun == 2


def test_sampled_bits_have_their_probabilities_and_are_independent():
    model, rng = ProbabilityVector(75), np.random.default_rng(0)
    model.probabilities = p = np.array([0, 1, 1e-3, 1 - 1e-3, 1e-5, *np.linspace(0.02, 0.98, 70)])
    rows = np.concatenate([model.sample(200, rng) for _ in range(1000)])
    tests = [stats.binomtest(int(k), len(rows), q) for k, q in zip(rows.sum(0), p, strict=True)]
    assert min(test.pvalue for test in tests) > 1e-4
    with_next_row = np.hstack([rows[1:, 5:], rows[:-1, 5:]])
    assert np.abs(np.corrcoef(with_next_row.T) - np.eye(140)).max() < 5 / np.sqrt(len(rows))


def test_sampled_categories_have_their_probabilities():
    model = ProbabilityTable([5, 2], margin=0).fit([[0, 1], [2, 1], [2, 1], [4, 1]])
    rows = model.sample(20_000, 0)
    counts = np.bincount(rows[:, 0])
    assert (rows[:, 1] == 1).all()
    assert counts[1] == counts[3] == 0
    assert stats.chisquare(counts[::2], [5_000, 10_000, 5_000]).pvalue > 1e-3


@pytest.mark.parametrize(
    ("selection", "weights"),
    [
        (es.Tournament(2), [3, 5, 1]),
        (es.Boltzmann(2.0), np.exp([-1, -0.5, -1.5])),
        (es.Boltzmann(), np.exp(-np.array([2, 1, 3]) / np.sqrt(2 / 3))),
    ],
)
def test_selection_frequencies(selection, weights):
    chosen = selection(np.array([2.0, 1.0, 3.0]), 20_000, np.random.default_rng(0))
    expected = 20_000 * np.array(weights) / np.sum(weights)
    assert stats.chisquare(np.bincount(chosen), expected).pvalue > 1e-3


@pytest.mark.parametrize("costs", [[np.inf, 1e300, np.inf], [np.inf, 0, np.inf], [1, -np.inf, 2]])
@pytest.mark.parametrize("selection", [es.Truncation(), es.Boltzmann(), es.Tournament(50)])
def test_selection_copes_with_extreme_costs(selection, costs):
    assert selection(np.array(costs), 1, np.random.default_rng(0)).tolist() == [1]


def test_a_table_of_known_points_shapes_the_first_model():
    table = np.array([[1] * 10 + [0] * 10] * 4)
    table[:, 0], table[:, 1] = [0, 0, 1, 1], [0, 1, 0, 1]
    result = es.maximize(np.sum, es.Bits(20), algorithm=es.UMDA(4, 1, margin=0), x0=table)
    assert result.model.probabilities.tolist() == [1] * 10 + [0] * 10


def test_a_users_model_is_checked_and_left_untouched():
    class Wrong:
        def fit(self, rows):
            pass

        def sample(self, count, rng):
            return np.full((count, 4), 2)

    with pytest.raises(es.SettingError, match=r"Wrong\.sample: the row \[2 2 2 2\] is outside"):
        es.maximize(np.sum, es.Bits(4), algorithm=es.EDA(Wrong()))
    model = ProbabilityVector(20)
    assert es.solve(OneMax(20), algorithm=es.EDA(model, population=40), rng=0).fun == 20
    assert (model.probabilities == 0.5).all()
