"""Constraints, repair, failures, noise and vectors, apart from any one algorithm."""

import math

import numpy as np
import pytest
from cases import Log

import estima as es

pytestmark = pytest.mark.usefixtures("few_fits")


def test_the_unconstrained_best_of_three_bits_is_forbidden():
    log = Log(lambda x: x @ [1, 2, 4])
    result = es.maximize(log, es.Bits(3), constraints=lambda x: x.sum() - 2, budget=19)
    assert (result.x.tolist(), result.fun, result.feasible) == ([0, 1, 1], 6, True)
    assert (result.nfev, len(log.points), result.reason) == (7, 7, es.Stop.EXHAUSTED)


@pytest.mark.parametrize(
    ("space", "algorithm"),
    [(es.Bits(3), None), (es.Bits(3), "guided"), (es.Bits(50), None), (es.Reals(0, 1, n=3), None)],
)
def test_the_result_says_when_nothing_was_feasible(space, algorithm):
    settings = {"algorithm": algorithm, "budget": 20, "rng": 0}
    result = es.minimize(lambda x: 1 / 0, space, constraints=[lambda x: x.sum() + 1], **settings)
    assert (result.success, result.feasible, result.nfev, result.x.sum()) == (False, False, 0, 0)
    assert math.isnan(result.fun)
    assert "No feasible point" in result.message
    assert "Give a budget" not in result.message


@pytest.mark.slow
def test_a_tiny_feasible_region_is_found_and_its_edge_reached():
    inside = [lambda x: ((x - 0.7) ** 2).sum() - 0.01, lambda x: -x]
    result = es.minimize(np.sum, es.Reals(-5, 5, n=4), constraints=inside, budget=2_000, rng=0)
    assert result.fun == pytest.approx(4 * 0.7 - 0.1 * 2, abs=1e-3)


def test_a_knapsack_by_constraint_is_nearly_optimal():
    profits, weights = np.random.default_rng(0).integers(1, 100, (2, 30))
    best = np.zeros(501)
    for profit, weight in zip(profits, weights, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)
    result = es.maximize(
        lambda x: x @ profits,
        es.Bits(30),
        constraints=lambda x: x @ weights - 500,
        budget=3_000,
        rng=0,
    )
    assert 0.98 * best[-1] <= result.fun <= best[-1]


def test_a_constraint_that_returns_a_bool_is_refused():
    with pytest.raises(es.ObjectiveError, match="at most 0 where it holds"):
        es.minimize(np.sum, es.Bits(3), constraints=lambda x: x.sum() < 2)


def test_the_repaired_point_is_the_one_learned_from():
    def repair(x):
        x[:10] = 1
        return x

    result = es.minimize(np.sum, es.Bits(30), repair=repair, algorithm=es.UMDA(), budget=500, rng=0)
    assert (result.model.probabilities[:10] > 0.9).all()
    with pytest.raises(es.SettingError, match="repair returned a point outside the space"):
        es.minimize(np.sum, es.Bits(3), repair=lambda x: x + 2)


@pytest.mark.parametrize(
    "space", [es.Reals(0, 1, n=3), es.Integers(0, 99, n=3), es.Categories(range(3), n=30)]
)
@pytest.mark.slow
def test_the_search_learns_to_avoid_a_region_that_crashes(space):
    top, crashed = space.sample(300, np.random.default_rng(0)).max(), []

    def objective(x):
        crashed.append(x[0] > 0.67 * top)
        if crashed[-1]:
            raise RuntimeError("out of memory")
        return (np.abs(x / top - 0.4) ** 1.5).sum()

    result = es.minimize(objective, space, on_error="continue", budget=1_000, rng=0)
    assert result.errors.get("RuntimeError: out of memory", 0) == result.failures == sum(crashed)
    assert np.mean(crashed[100:]) < 0.2


@pytest.mark.slow
def test_noisy_onemax_gives_an_honest_estimate():
    errors, truths = [], []
    for seed in range(12):
        noise = np.random.default_rng(seed + 100)
        result = es.maximize(
            lambda x, noise=noise: x.sum() + noise.normal(0, 3),
            es.Bits(30),
            noisy=True,
            budget=3_000,
            rng=seed,
        )
        assert result.nfev == 3_000
        errors.append((result.fun - result.x.sum()) / result.standard_error)
        truths.append(result.x.sum())
    assert abs(np.mean(errors)) < 1
    assert 0.5 < np.std(errors) < 1.8
    assert np.median(truths) == 30


@pytest.mark.parametrize(
    ("space", "objective", "good"),
    [
        (es.Reals(-5, 5, n=5), lambda x: ((x - 2) ** 2).sum(), 0.3),
        (es.Integers(-9, 9, n=4), lambda x: ((x - 2) ** 2).sum(), 1),
        (es.Permutation(10), lambda x: np.abs(x - np.arange(10)).sum(), 2),
    ],
)
def test_noise_on_other_spaces(space, objective, good):
    noise = np.random.default_rng(0)
    result = es.minimize(
        lambda x: objective(x) + noise.normal(), space, noisy=True, budget=2_000, rng=0
    )
    assert objective(result.x) <= good
    assert result.fun == pytest.approx(objective(result.x), abs=4 * result.standard_error)


def two_counts(x):
    return x[:6].sum(), (1 - x[:6]).sum() + x[6:].sum()


def test_a_vector_gives_the_front_through_every_interface(tmp_path):
    settings, log = {"budget": 600, "rng": 0}, Log(two_counts)
    optimizer = es.Optimizer(es.Bits(12), **settings)
    while trials := optimizer.ask():
        optimizer.tell(trials[0], two_counts(trials[0].x))
    results = [
        es.minimize(log, es.Bits(12), **settings),
        es.minimize(
            lambda xs: [two_counts(x) for x in xs], es.Bits(12), vectorized=True, **settings
        ),
        es.minimize(two_counts, es.Bits(12), checkpoint=tmp_path / "run.db", **settings),
        es.minimize(two_counts, es.Bits(12), checkpoint=tmp_path / "run.db", **settings),
        es.load(tmp_path / "run.db"),
        optimizer.result,
    ]
    for result in results:
        assert result.front.fun.tolist() == [[k, 6 - k] for k in range(7)]
        assert [list(two_counts(x)) for x in result.front.x] == result.front.fun.tolist()
        assert (result.fun.tolist(), result.nfev) == ([3, 3], len(set(log.points)))
    assert len(log.points) == len(set(log.points))


def test_a_front_respects_the_sense_and_the_constraints():
    result = es.maximize(two_counts, es.Bits(8), constraints=lambda x: x[:6].sum() - 2, rng=0)
    assert result.front.fun.tolist() == [[0, 8], [1, 7], [2, 6]]


@pytest.mark.parametrize("values", [[1, (1, 2)], [(1, 2), 1], [(1, 2), (1, 2, 3)]])
def test_the_number_of_objectives_may_not_change(values):
    answers = iter(values)
    with pytest.raises(es.ObjectiveError, match="before, and now"):
        es.minimize(lambda x: next(answers), es.Bits(20))


@pytest.mark.parametrize("count", [1, 3, 50])
def test_extra_trials_leave_the_leaders_their_share(count):
    optimizer, noise = (
        es.Optimizer(es.Bits(9), noisy=True, budget=200, rng=0),
        np.random.default_rng(0),
    )
    while trials := optimizer.ask(count):
        for trial in trials:
            optimizer.tell(trial, trial.x.sum() + noise.normal())
    assert (optimizer.result.nfev, optimizer.done) == (200, True)
    assert 0 < optimizer.result.standard_error < 1


def test_an_optimum_on_the_edge_of_failure_costs_fewer_failures_than_chance():
    space = {"t": es.Reals(20, 90), "m": es.Integers(1, 10)}
    settings = {"budget": 40, "on_error": "continue"}
    runs = [
        es.minimize(
            lambda p: (p["t"] - 50) ** 0.5 + p["m"] if p["t"] >= 50 else 1 / 0,
            space,
            rng=seed,
            **settings,
        )
        for seed in range(4)
    ]
    assert np.mean([run.failures for run in runs]) < 40 * 30 / 70
    assert np.median([run.fun for run in runs]) < 1.6
