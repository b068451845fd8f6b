"""`Outcome`, `on_trial`, the table of trials, and what a result may claim."""

import itertools
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cases import Log, weighted

import estima as es
from estima.run import record

pytestmark = pytest.mark.usefixtures("few_fits")

VALUES = np.arange(1, 9)


def knapsack(x):
    return es.Outcome(x @ VALUES, constraints=[x.sum() - 3], extras={"items": int(x.sum())})


def test_constraints_in_an_outcome_decide_the_answer_through_every_interface(tmp_path):
    settings = {"budget": 256, "rng": 0, "noisy": False}
    optimizer = es.Optimizer(es.Bits(8), maximize=True, **settings)
    while trials := optimizer.ask():
        optimizer.tell(trials[0], knapsack(trials[0].x))
    results = [
        es.maximize(knapsack, es.Bits(8), **settings),
        es.maximize(lambda xs: [*map(knapsack, xs)], es.Bits(8), vectorized=True, **settings),
        es.maximize(knapsack, es.Bits(8), checkpoint=tmp_path / "run.db", **settings),
        es.load(tmp_path / "run.db"),
        optimizer.result,
    ]
    for result in results:
        frame = result.evaluations.to_frame()
        assert (result.fun, result.feasible, result.nfev) == (6 + 7 + 8, True, 256)
        assert frame["fun"].max() == 36
        assert frame["feasible"].tolist() == (frame["items"] <= 3).tolist()
        assert (frame["constraints[0]"] == frame["items"] - 3).all()
        assert (result.evaluations.rows == results[0].evaluations.rows).all()


@pytest.mark.parametrize(("algorithm", "lanes"), [("umda", 1), ("p3", 4)])
def test_an_outcome_late_in_a_plain_run_changes_no_point(algorithm, lanes):
    plain, settings = Log(), {"algorithm": algorithm, "batch_size": lanes, "budget": 300, "rng": 0}
    late = Log(lambda x: weighted(x) if len(late.points) != 75 else es.Outcome(weighted(x)))
    for log in (plain, late):
        assert es.minimize(log, es.Bits(30), **settings).nfev == 300
    assert late.points == plain.points


def test_an_infeasible_value_never_meets_the_target():
    result = es.minimize(lambda x: es.Outcome(0, [x.sum() + 1]), es.Bits(9), target=1, budget=30)
    assert (result.success, result.feasible, result.reason) == (False, False, es.Stop.BUDGET)
    assert result.x.sum() == result.evaluations.rows.sum(axis=1).min()


@pytest.mark.parametrize("algorithm", [None, "umda"])
def test_huge_values_and_constraints_do_not_mix(algorithm):
    result = es.minimize(
        lambda x: 1e200 * (1 + x @ VALUES),
        es.Bits(8),
        constraints=lambda x: 7 - x.sum(),
        algorithm=algorithm,
        rng=0,
    )
    assert (result.x.tolist(), result.feasible) == ([1] * 7 + [0], True)


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([es.Outcome(1, [True])], "at most 0 where it holds"),
        ([es.Outcome(1, extras=[1])], "extras must be a dict"),
        ([es.Outcome("1")], "must return a number"),
        ([es.Outcome(1, [0]), es.Outcome(1, [0, 0])], "1 constraints before, and now 2"),
    ],
)
def test_a_bad_outcome_is_named(outcomes, message):
    with pytest.raises(es.ObjectiveError, match=message):
        es.minimize(lambda x, rest: next(rest), es.Bits(20), args=iter(outcomes))


def test_on_trial_and_the_frame_show_states_and_seconds():
    def objective(p):
        time.sleep(0.02 * (p["k"] == 3))
        return es.Outcome(1 / p["k"], extras={"k": "taken"})

    trials = []
    result = es.minimize(
        objective, {"k": es.Integers(0, 3)}, on_error="continue", on_trial=trials.append, budget=9
    )
    frame = result.evaluations.to_frame()
    assert list(frame) == ["number", "state", "k", "fun", "seconds", "error", "k_"]
    assert [(t.number, t.state, t.x["k"], t.seconds) for t in trials] == list(
        frame[["number", "state", "k", "seconds"]].itertuples(index=False, name=None)
    )
    assert frame.sort_values("k")["state"].tolist() == ["failed", "done", "done", "done"]
    assert frame.set_index("k")["seconds"][3] >= 0.02


def test_the_fast_path_times_each_call():
    result = es.minimize(lambda k: time.sleep(0.02 * k) or k, es.Integers(0, 1), budget=2)
    assert result.evaluations.to_frame().set_index("x")["seconds"][1] >= 0.02


def test_a_long_run_keeps_its_first_trials_and_its_latest_gains(monkeypatch):
    monkeypatch.setattr(record, "MOST_KEPT", 64)
    log = Log()
    result = es.minimize(log, es.Bits(40), algorithm="umda", budget=900, rng=0)
    table = result.evaluations
    assert table.numbers[:32].tolist() == list(range(32))
    assert [tuple(row) for row in table.rows.tolist()] == [log.points[n] for n in table.numbers]
    assert (len(table), table.values.min()) == (64, result.fun)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_masked_value_is_a_failure(vectorized):
    def objective(x):
        return np.ma.masked_less(x + 5, 6).mean(axis=-1)

    result = es.minimize(objective, es.Bits(4), vectorized=vectorized)
    assert (result.fun, result.failures) == (6, 1)


def test_a_masked_constraint_does_not_hold():
    result = es.minimize(sum, es.Bits(3), constraints=lambda x: np.ma.masked_equal(-x, 0))
    assert result.fun == 3


def test_the_clock_runs_while_nothing_is_feasible():
    result = es.minimize(
        sum, es.Bits(40), constraints=lambda x: time.sleep(1e-3) or 1, time_limit=0.1
    )
    assert (result.reason, result.nfev) == (es.Stop.TIME_LIMIT, 0)


@pytest.mark.parametrize("space", [es.Bits(10), es.Reals(0, 1, n=3), es.Permutation(3)])
def test_undeclared_noise_gets_an_honest_estimate(space):
    noise = np.random.default_rng(0)
    result = es.minimize(lambda x: weighted(x) + noise.normal(0, 3), space, budget=400, rng=0)
    assert (result.nfev, result.reason) == (400, es.Stop.BUDGET)
    assert result.fun == pytest.approx(weighted(result.x), abs=4 * result.standard_error)


@pytest.mark.parametrize("space", [es.Permutation(4), {"a": es.Permutation(2), "b": es.Bits(2)}])
def test_a_noisy_run_goes_on_after_it_has_seen_each_point(space):
    noise = np.random.default_rng(0)
    assert es.minimize(lambda x: noise.normal(), space, budget=200, rng=0).nfev == 200


def test_a_lucky_draw_does_not_meet_the_target():
    values = itertools.chain([0], itertools.cycle([5, 6, 7]))
    result = es.minimize(lambda x: next(values), es.Bits(20), target=1, budget=60, rng=0)
    assert (result.success, result.nfev) == (False, 60)


@pytest.mark.parametrize(("jitter", "repeats"), [(0, 2), (1e-13, 2), (1e-6, 5)])
def test_slight_noise_costs_few_repeats(jitter, repeats):
    noise = np.random.default_rng(0)
    log = Log(lambda x: weighted(x) * (1 + jitter * noise.normal()))
    es.minimize(log, es.Bits(40), algorithm="umda", budget=300, rng=0)
    assert len(log.points) - len(set(log.points)) == repeats


@pytest.mark.parametrize("settings", [{"noisy": False}, {"cache": True}, {"budget": 19}])
def test_no_point_is_repeated_where_noise_is_ruled_out_or_the_budget_is_small(settings):
    log = Log()
    es.minimize(log, es.Bits(40), **{"budget": 150} | settings)
    assert len(log.points) == len(set(log.points))


def test_points_that_failed_in_an_outage_are_tried_again():
    def cost(k):
        if 5 < len(log.points) < 60:
            raise OSError("the licence server is down")
        return k

    log = Log(lambda x: cost(x[0]))
    result = es.minimize(log, es.Integers(0, 99, n=1), on_error="continue", budget=999, rng=0)
    assert (sorted(set(log.values)), result.reason) == (list(range(100)), es.Stop.EXHAUSTED)


def test_a_run_that_ends_in_an_outage_has_not_exhausted_its_space():
    values = iter([3, 2])
    result = es.minimize(lambda k: next(values), es.Integers(0, 30), on_error="continue")
    assert result.reason == es.Stop.STALLED


def test_several_objectives_come_through_an_outage():
    calls = itertools.count()

    def costs(x):
        if 10 < next(calls) < 25:
            raise OSError("the licence server is down")
        return x.sum(), -x[:5].sum()

    result = es.minimize(costs, es.Bits(20), budget=200, on_error="continue", rng=0)
    assert (result.nfev, result.failures, result.success) == (200, 14, True)


def test_slight_noise_on_whole_numbers_changes_only_the_end():
    noise = np.random.default_rng(0)
    result = es.minimize(lambda x: x.sum() + noise.normal(0, 1e-5), es.Bits(30), budget=500, rng=0)
    assert "mean of 3 fresh" in result.message


@pytest.mark.parametrize("seed", range(5))
def test_a_constraint_that_holds_only_by_luck_is_not_feasible(seed):
    noise = np.random.default_rng(seed)

    def fill(x):
        return es.Outcome(x.sum(), [x.sum() - 15.5 + noise.normal(0, 2)])

    result = es.maximize(fill, es.Bits(30), budget=1_000, rng=seed)
    assert "fresh evaluations" in result.message
    assert result.success == result.feasible
    assert result.x.sum() <= 16 or not result.feasible


def test_a_favourite_of_the_search_must_meet_the_constraints():
    class Hopeful(es.RandomSearch):
        def search(self, context):
            context.favourites = lambda: np.ones((1, 9), context.space.dtype)
            return super().search(context)

    settings = {"algorithm": Hopeful(), "noisy": True, "budget": 100, "rng": 0}
    result = es.maximize(sum, es.Bits(9), constraints=lambda x: x.sum() - 4, **settings)
    assert result.evaluations.values.max() == result.fun == 4


@pytest.mark.parametrize("workers", [False, True])
def test_ctrl_c_waits_until_a_result_is_booked(workers, monkeypatch, tmp_path):
    append = record.append

    def interrupted(counts, *arguments):
        if counts["finished"] == 5:
            signal.raise_signal(signal.SIGINT)
        return append(counts, *arguments)

    monkeypatch.setattr(record, "append", interrupted)
    before, log = signal.signal(signal.SIGINT, signal.default_int_handler), Log()
    with ThreadPoolExecutor(1) as threads:
        settings = {"workers": threads if workers else None, "checkpoint": tmp_path / "run.db"}
        result = es.minimize(log, es.Bits(40), budget=50, **settings)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    monkeypatch.undo()
    for each in (result, es.load(tmp_path / "run.db")):
        assert (each.reason, each.evaluations.values.tolist()) == ("interrupted", log.values)


def test_an_exception_as_the_error_of_an_outcome_becomes_its_text():
    failure = es.Outcome(0, error=KeyError("size"))
    result = es.minimize(lambda x: failure if x[0] else 1, es.Bits(2), noisy=False)
    assert result.errors == {"KeyError: 'size'": 2}


def test_a_batch_that_is_paid_for_is_kept_when_on_trial_raises():
    settings = {"vectorized": True, "algorithm": es.UMDA(50), "rng": 0, "noisy": False}
    with pytest.raises(ZeroDivisionError) as caught:
        es.minimize(lambda xs: xs.sum(axis=1), es.Bits(40), on_trial=lambda _: 1 / 0, **settings)
    assert caught.value.result.nfev == 50


def test_two_columns_of_two_points_are_not_taken_for_rows():
    settings = {"vectorized": True, "algorithm": es.UMDA(2), "budget": 2}
    with pytest.raises(es.ObjectiveError, match="column_stack"):
        es.minimize(lambda xs: (xs[:, 0], xs[:, 1]), es.Bits(40), **settings)
