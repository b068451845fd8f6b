"""The gate and the interfaces, apart from any one algorithm."""

import _thread
import itertools
import pickle
import threading
from fractions import Fraction

import numba
import numpy as np
import pytest
from cases import Log

import estima as es
from estima.run import cache
from estima.run.history import MOST_SNAPSHOTS


def never(x):
    raise AssertionError("a bad setting must be refused before the first evaluation")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"budget": 0}, "budget must be a whole number of at least 1"),
        ({"budget": 2.5}, "budget must be"),
        ({"time_limit": -1}, "time_limit must be a number above 0"),
        ({"target": "low"}, "target must be a number"),
        ({"target": float("nan")}, "target must be a number"),
        ({"rng": -1}, "rng must be"),
        ({"cache": "yes"}, "cache must be"),
        ({"callback": 3}, "callback must be"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"seed": 0}, "unknown setting 'seed'.*rng"),
        ({"worker": 2}, "'worker'.*workers, timeout, on_error, progress, args, vectorized"),
        ({"algorithm": "umdo"}, "not an algorithm.*UMDA"),
        ({"x0": [0, 1]}, "x0: expected 3 bits"),
        ({"x0": [[0, 1, 1], [0, 2, 1]]}, r"x0\[1\]: bit 1 must be 0 or 1, not 2"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(es.SettingError, match=message):
        es.minimize(never, es.Bits(3), **settings)


def test_a_wrong_space_or_algorithm_says_what_would_work():
    with pytest.raises(es.SettingError, match=r"Bits\(20\)"):
        es.minimize(never, 20)
    with pytest.raises(es.SettingError, match=r"CompactGA does not work on Categories.*UMDA"):
        es.minimize(never, es.Categories([1, 2, 3], n=4), algorithm=es.CompactGA())
    with pytest.raises(es.SettingError, match="call maximize or solve"):
        es.minimize(es.problems.OneMax(5))
    with pytest.raises(es.SettingError, match="the population for Bits"):
        es.minimize(never, es.Bits(10**6), algorithm=es.UMDA(10**6))


@pytest.mark.parametrize(
    "value",
    [np.array([1.0]), np.array([[1]]), np.float32(1), np.uint8(1), True, np.True_, Fraction(1)],
)
def test_number_like_values_count_as_numbers(value):
    assert es.minimize(lambda x: value, es.Bits(9), budget=3).fun == 1.0


@pytest.mark.parametrize(
    "value", [None, "1.5", np.str_("2"), 1j, 2**53 + 1, np.int64(2**60 + 1), 10**400]
)
def test_other_values_are_named_and_the_best_is_kept(value):
    values = iter([5, 2, value])
    with pytest.raises(es.ObjectiveError, match=r"not None|'1\.5'|'2'|1j|2\*\*53") as caught:
        es.minimize(lambda x: next(values), es.Bits(9), budget=9)
    assert (caught.value.result.fun, caught.value.result.nfev) == (2, 3)


def test_large_integers_are_exact_or_refused_on_every_path():
    assert es.minimize(lambda x: 2**70, es.Bits(9), budget=3).fun == 2**70
    with pytest.raises(es.ObjectiveError, match=r"2\*\*53"):
        es.minimize(numba.njit(lambda x: 2**53 + x.sum()), es.Bits(30), budget=500, rng=0)
    with pytest.raises(es.ObjectiveError, match=r"2\*\*53"):
        es.minimize(lambda xs: 2**53 + 1 + 0 * xs[:, 0], es.Bits(30), budget=50, vectorized=True)


def test_a_vectorised_objective_must_answer_every_point():
    with pytest.raises(es.ObjectiveError, match="one number for each of its 10 points"):
        es.minimize(np.sum, es.Bits(20), algorithm=es.UMDA(10), vectorized=True)


def test_plain_arithmetic_on_bits_does_not_wrap_around():
    ones = np.ones(300, np.uint8)
    assert es.minimize(lambda x: -x.sum() - sum(x), es.Bits(300), x0=ones, budget=1).fun == -600


@numba.njit
def fails_at(x, calls, last):
    calls[0] += 1
    if calls[0] == last:
        raise ValueError("compiled failure")
    return x.sum()


def test_a_compiled_objective_can_raise():
    with pytest.raises(ValueError, match="compiled failure") as caught:
        es.maximize(fails_at, es.Bits(200), args=(np.zeros(1, int), 500), budget=900)
    result = caught.value.result
    assert (result.nfev, result.fun, len(caught.value.x)) == (500, result.x.sum(), 200)


@pytest.mark.parametrize("stop", ["interrupted", "time_limit"])
def test_an_endless_compiled_run_can_be_stopped(stop):
    calls = np.zeros(1, int)

    def interrupt_once_running():
        while calls[0] < 1000:
            threading.Event().wait(0.01)
        _thread.interrupt_main()

    if stop == "interrupted":
        threading.Thread(target=interrupt_once_running, daemon=True).start()
    settings = {"time_limit": 0.05} if stop == "time_limit" else {"budget": 10**15}
    result = es.maximize(fails_at, es.Bits(200), args=(calls, -1), algorithm="umda", **settings)
    assert (result.reason, result.nfev, result.fun) == (stop, calls[0], result.x.sum())


@pytest.mark.parametrize(
    "objective",
    [
        numba.njit(lambda x: x.sum() == 12),
        numba.njit(lambda x, scale=1: np.float32(x.sum() // 12 * scale)),
        numba.njit("int32(int64[:])")(lambda x: x.sum() // 12),
    ],
)
def test_compiled_objectives_of_other_signatures(objective):
    assert es.maximize(objective, es.Bits(12), algorithm=es.RandomSearch()).fun == 1


def test_extra_arguments_reach_the_objective():
    assert (
        es.maximize(lambda x, a, b: a * x.sum() + b["k"], es.Bits(4), args=(2, {"k": 1})).fun == 9
    )


def test_random_search_uses_up_a_space_without_paying_twice():
    log = Log(sum)
    result = es.minimize(
        log, es.Bits(11), algorithm=es.RandomSearch(), budget=10**6, rng=0, noisy=False
    )
    assert sorted(log.points) == list(itertools.product((0, 1), repeat=11))
    assert result.reason == es.Stop.EXHAUSTED


def test_a_full_cache_starts_afresh(monkeypatch):
    monkeypatch.setattr(cache, "CAPACITY", 16)
    log = Log(sum)
    result = es.minimize(log, es.Bits(21), algorithm=es.UMDA(50), budget=3000, rng=0)
    assert result.nfev == len(log.points) == 3000 > len(set(log.points))
    assert result.fun == 0


def test_history_is_bounded_and_starts_with_the_first_model():
    history = es.maximize(
        np.sum, es.Bits(30), algorithm=es.UMDA(4), budget=20_000, cache=False
    ).history
    assert MOST_SNAPSHOTS // 2 <= len(history) <= MOST_SNAPSHOTS
    assert (history[0].summary == 0.5).all()


def test_a_callback_keeps_the_models_that_it_saw():
    seen = []
    es.maximize(np.sum, es.Bits(30), algorithm=es.UMDA(), budget=300, callback=seen.append, rng=0)
    assert seen[0].model.probabilities.mean() < seen[-1].model.probabilities.mean()


def test_progress_goes_to_standard_error(capfd):
    es.maximize(np.sum, es.Bits(30), budget=1234, progress=True)
    output, errors = capfd.readouterr()
    assert output == ""
    assert "1,234 evaluations" in errors


def test_a_trial_is_told_once_and_only_to_its_own_optimiser():
    optimizer, other = es.Optimizer(es.Bits(20)), es.Optimizer(es.Bits(20))
    (trial,), _ = optimizer.ask(), other.ask()
    with pytest.raises(es.SettingError, match="another optimiser's"):
        other.tell(trial, 1)
    with pytest.raises(es.ObjectiveError):
        optimizer.tell(trial, None)
    optimizer.tell(pickle.loads(pickle.dumps(trial)), 1)
    with pytest.raises(es.SettingError, match="told before"):
        optimizer.tell(trial, 1)
    assert optimizer.result.nfev == 1


def test_blas_has_one_thread_for_the_algorithm_and_its_own_number_for_the_objective():
    import scipy.linalg  # noqa: F401
    from threadpoolctl import threadpool_info, threadpool_limits

    def threads():
        return max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")

    def selection(costs, count, rng):
        seen.add(threads())
        return costs.argsort()[:count]

    seen, algorithm = set(), es.EDA(Still(), 4, 2, selection)
    with threadpool_limits(2, "blas"):
        result = es.minimize(lambda x: threads(), es.Reals(0, 1), algorithm=algorithm, budget=12)
        assert (seen, result.fun, threads()) == ({1}, 2, 2)


class Still:
    def fit(self, rows):
        pass

    def sample(self, count, rng):
        return rng.random((count, 1))


@pytest.mark.parametrize("wrap", [es.Batch.of, np.asarray])
def test_a_users_algorithm_cannot_leave_the_space(wrap):
    class Straying(es.Algorithm):
        def search(self, context):
            yield wrap(context.space.sample(5, context.rng) - 10)

    with pytest.raises(es.SettingError, match=r"Straying\.search: the row .* is outside"):
        es.minimize(pytest.fail, es.Reals(2, 5, n=2), algorithm=Straying())
