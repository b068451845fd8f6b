"""What holds for every algorithm on every space."""

import math
import pickle
import random

import numpy as np
import pytest
from cases import CASES, Log, weighted

import estima as es

pytestmark = [pytest.mark.parametrize("case", CASES), pytest.mark.usefixtures("few_fits")]


@pytest.mark.parametrize("budget", [1, 7, 20, 333])
def test_the_budget_is_used_exactly_and_the_best_is_reported(case, budget):
    log = Log()
    result = case.minimize(log, budget=budget)
    assert result.nfev == len(log.values) == budget
    assert result.fun == min(log.values) == weighted(result.x)
    assert (result.reason, result.success) == (es.Stop.BUDGET, True)
    assert len(set(log.points)) == budget
    for point in log.points[::20]:
        case.space.encode(point)


def test_a_seed_fixes_the_run_and_global_generators_are_left_alone(case):
    before = pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002
    logs = [Log(), Log(), Log()]
    for log, seed in zip(logs, (0, 0, 1), strict=True):
        case.minimize(log, budget=160, rng=seed)
    assert logs[0].points == logs[1].points != logs[2].points
    assert before == pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def test_it_beats_random_search(case):
    if isinstance(case.algorithm, es.RandomSearch):
        pytest.skip("this is the floor itself")
    budget = 300 if isinstance(case.algorithm, es.Guided) else 4000
    floor = case.minimize(algorithm=es.RandomSearch(), budget=budget).fun
    assert case.minimize(budget=budget, target=np.nextafter(floor, 0)).fun < floor


def test_a_default_run_is_silent_and_makes_no_file(case, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case.minimize(budget=100)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_a_space_of_two_points_is_used_up(case):
    if case.tiny is None:
        pytest.skip("spaces of this kind are never that small")
    log = Log()
    result = es.minimize(log, case.tiny, algorithm=case.algorithm, budget=100, rng=0)
    # Two repeats rule out noise.
    assert (result.nfev, len(set(log.points)), result.reason) == (4, 2, es.Stop.EXHAUSTED)


@pytest.mark.parametrize("value", [3.0, math.nan])
def test_a_constant_objective_ends_by_itself(case, value):
    result = case.minimize(lambda x: value)
    assert result.reason in (es.Stop.STALLED, es.Stop.CONVERGED)
    assert result.success == (value == 3.0)
    assert (result.x is None) == math.isnan(value)
    assert result.failures == (0 if value == 3.0 else result.nfev)


def test_failed_points_rank_last_and_are_counted(case):
    log = Log(lambda x: {0: math.nan, 1: math.inf}.get(hash(tuple(x.tolist())) % 6, weighted(x)))
    result = case.minimize(log, budget=200)
    assert result.nfev == 200
    assert result.fun == np.nanmin(log.values)
    assert result.failures == np.sum(~np.isfinite(log.values)) > 0


def test_known_points_are_evaluated_first(case):
    points, log = case.points(5), Log()
    result = case.minimize(log, x0=points, budget=100)
    assert log.points[:5] == [tuple(point) for point in points]
    assert result.nfev == 100
    assert case.minimize(x0=points[0], budget=1).fun == weighted(points[0])


def test_trials_can_be_told_in_any_order(case):
    optimizer, log, shuffler = case.optimizer(budget=200), Log(), random.Random(0)
    assert optimizer.result.x is None
    assert math.isnan(optimizer.result.fun)
    while not optimizer.done:
        wanted = min(7, 200 - len(log.values) - len(optimizer.pending))
        assert len(optimizer.ask(7)) == wanted
        for trial in shuffler.sample(optimizer.pending, min(5, len(optimizer.pending))):
            optimizer.tell(trial, log(trial.x))
        assert optimizer.result.fun == min(log.values)
    assert optimizer.result.nfev == len(set(log.points)) == 200


def test_a_lost_trial_holds_nothing_up(case):
    optimizer = case.optimizer(budget=200)
    for number in range(200):
        (trial,) = optimizer.ask()
        if number != 5:
            optimizer.tell(trial, weighted(trial.x))
    assert optimizer.result.nit >= case.minimize(budget=200).nit // 3
    assert [trial.number for trial in optimizer.pending] == [5]


def test_the_model_can_be_sampled_and_saved_and_the_history_ends_at_the_result(case):
    result = pickle.loads(pickle.dumps(case.minimize(budget=200)))
    assert len(result.sample(3, rng=0)) == 3
    assert (result.history[-1].nfev, result.history[-1].fun) == (200, result.fun)
    assert (np.diff(result.history.nfev) >= 0).all()
    assert not (np.diff(result.history.fun) > 0).any()


def test_a_resumed_run_equals_the_unbroken_one(case, tmp_path):
    unbroken, path = Log(), tmp_path / "run.db"
    expected = case.minimize(unbroken, budget=120, noisy=None)
    for stop in (10, 80, None):

        def interrupt(trial, stop=stop):
            if trial.number == stop:
                raise KeyboardInterrupt

        result = case.minimize(budget=120, noisy=None, checkpoint=path, on_trial=interrupt)
    assert [tuple(x.tolist()) for x in result.evaluations.points] == unbroken.points
    assert (result.fun, result.nfev, es.load(path).fun) == (expected.fun, 120, expected.fun)
    assert "did not repeat" not in case.minimize(budget=125, noisy=None, checkpoint=path).message
