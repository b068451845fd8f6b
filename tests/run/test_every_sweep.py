"""What the engine does alike for all algorithms, checked for each kind of sweep and point."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from cases import ENGINE_CASES, Log, weighted, weighted_cells

import estima as es

pytestmark = [pytest.mark.parametrize("case", ENGINE_CASES), pytest.mark.usefixtures("few_fits")]

compiled_weighted = numba.njit(weighted_cells)


@numba.njit
def logged(x, log, count):
    log[count[0]] = x
    count[0] += 1
    return compiled_weighted(x)


@pytest.mark.parametrize(("cache", "batch_size"), [(True, 1), (False, 1), (True, 4)])
def test_every_interface_visits_the_same_points(case, cache, batch_size):
    settings = {"budget": 500, "cache": cache, "batch_size": batch_size, "noisy": None}
    plain, vectorised, by_hand = Log(), Log(), Log()
    result = case.minimize(plain, **settings)
    case.minimize(lambda xs: [vectorised(x) for x in xs], vectorized=True, **settings)
    optimizer = case.optimizer(**settings)
    while trials := optimizer.ask():
        optimizer.tell(trials[0], by_hand(trials[0].x))
    rows, count = np.zeros((500, len(result.x))), np.zeros(1, int)
    compiled = case.minimize(logged, args=(rows, count), **settings)
    assert plain.points == vectorised.points == by_hand.points
    assert plain.points == [tuple(row) for row in rows[: count[0]].tolist()]
    for other in (compiled, optimizer.result):
        assert (other.fun, other.nfev, other.reason) == (result.fun, result.nfev, result.reason)


def test_an_objective_that_is_always_infinite_ends_by_itself(case):
    result = case.minimize(lambda x: np.inf)
    assert result.reason in (es.Stop.STALLED, es.Stop.CONVERGED)
    assert (result.success, result.failures, result.x is None) == (False, result.nfev, False)


def test_maximizing_mirrors_minimizing(case):
    low = case.minimize(budget=300, noisy=None)
    high = es.maximize(
        lambda x: -weighted(x), case.space, algorithm=case.algorithm, budget=300, rng=0
    )
    assert (high.fun, list(high.x)) == (-low.fun, list(low.x))


def test_it_stops_at_the_first_value_that_meets_the_target(case):
    log = Log()
    target = case.minimize(budget=150).fun
    result = case.minimize(log, budget=150, target=target)
    assert (result.reason, result.fun) == (es.Stop.TARGET, target)
    assert log.values.index(target) == len(log.values) - 1 == result.nfev - 1
    assert not case.minimize(budget=20, target=-1).success


def test_the_objective_may_change_or_keep_its_argument(case):
    kept, clean = [], Log()

    def vandal(x):
        value = weighted(x)
        x[:] = 0
        return value

    expected = case.minimize(clean, budget=300)
    assert list(case.minimize(vandal, budget=300).x) == list(expected.x)
    case.minimize(lambda x: kept.append(x) or weighted(x), budget=300)
    assert [tuple(x.tolist()) for x in kept] == clean.points


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_at_call_500_keeps_the_best(case, error):
    def fragile(x):
        if len(log.points) == 500:
            raise error
        return weighted(x)

    log = Log(fragile)
    if error is KeyboardInterrupt:
        result = case.minimize(log, budget=1000)
        assert result.reason == es.Stop.INTERRUPTED
    else:
        with pytest.raises(error) as caught:
            case.minimize(log, budget=1000)
        result = caught.value.result
        assert tuple(caught.value.x) == log.points[-1]
        assert caught.traceback[-1].name == "fragile"
    assert (result.nfev, result.fun, result.success) == (500, min(log.values), False)


def test_a_callback_sees_the_best_so_far_and_can_stop_the_run(case):
    log = Log()

    def callback(result):
        assert (result.nfev, result.fun) == (len(log.values), min(log.values))
        return result.nit == 2

    result = case.minimize(log, budget=100_000, callback=callback)
    assert (result.reason, result.nit) == (es.Stop.CALLBACK, 2)


def test_workers_visit_the_points_of_a_serial_run(case):
    serial, parallel = Log(), []

    def uneven(x):
        time.sleep(hash(tuple(x.tolist())) % 3 * 1e-4)
        parallel.append(tuple(x.tolist()))
        return weighted(x)

    expected = case.minimize(serial, budget=300, batch_size=4)
    with ThreadPoolExecutor(3) as threads:
        result = case.minimize(uneven, budget=300, batch_size=4, workers=threads)
    assert sorted(parallel) == sorted(serial.points)
    assert (result.fun, list(result.x), result.nfev) == (expected.fun, list(expected.x), 300)


def test_only_feasible_points_are_paid_for(case):
    floor, log = np.median([weighted(x) for x in case.points(21)]), Log()
    result = case.minimize(log, constraints=lambda x: floor - weighted(x), budget=20)
    assert (result.nfev, result.fun) == (len(log.values), min(log.values))
    assert result.nfev <= 20
    assert result.fun >= floor


def test_the_repaired_point_is_scored_once_and_reported(case):
    allowed, log = case.points(6), Log()
    result = case.minimize(log, repair=lambda x: allowed[hash(tuple(x.tolist())) % 6], budget=4)
    assert len(set(log.points)) == len(log.points) == result.nfev
    assert set(log.points) <= {tuple(point.tolist()) for point in allowed}
    assert weighted(result.x) == result.fun


def test_a_noisy_result_is_a_fresh_mean(case):
    noise = np.random.default_rng(0)
    log = Log(lambda x: weighted(x) + noise.normal())
    result = case.minimize(log, noisy=True, budget=200)
    assert result.nfev == len(log.values) == 200
    draws = int(re.search(r"mean of (\d+)", result.message)[1])
    assert set(log.points[-draws:]) == {tuple(result.x.tolist())}
    assert result.fun == pytest.approx(np.mean(log.values[-draws:]))


def test_a_run_can_be_explained(case):
    if case.space.kind == "programs":
        pytest.skip("a program has no variables to explain")
    explanation = case.minimize(budget=120).explain()
    assert set(explanation.importance) == set(case.space.names)
    assert not set(explanation.settled) & set(explanation.free)
