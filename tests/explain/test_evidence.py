"""No evaluation refutes an explanation, and further ones find the changes that are needed."""

import itertools
import pickle
import time

import numpy as np
import pytest
from cases import Log, maximize, minimize
from hypothesis import given, settings
from hypothesis import strategies as st

import estima as es
from estima.explain.pairs import Pairs
from estima.spaces import as_space

pytestmark = pytest.mark.usefixtures("few_fits")

WEIGHTS, PROFITS = np.random.default_rng(0).integers(1, 50, (2, 24))


def knapsack(x):
    return x @ PROFITS * (x @ WEIGHTS <= 200)


def leading_ones(x):
    return np.cumprod(x[:18]).sum()


def flags(x):
    """Some count only beside another, and the last twelve never."""
    return 9 * x[0] + 4 * x[1] * x[2] + 2 * (x[3] | x[4]) + x[5:12].sum() % 3


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 4), unique_by=lambda t: t[:3], max_size=14))
def test_pairs_are_those_that_brute_force_finds(trials):
    table = np.array(trials, float).reshape(-1, 4)
    pairs = Pairs(table[:, :3], table[:, 3])
    for column in range(3):
        differing = [*np.eye(3, dtype=bool)[column], True]
        found = any(list(a != b) == differing for a, b in itertools.combinations(table, 2))
        assert (pairs.effect(column) is not None) == found


@pytest.mark.parametrize("objective", [knapsack, leading_ones, flags])
@pytest.mark.parametrize("budget", [40, 150, 1_500])
def test_free_bits_change_neither_the_best_value_nor_any_trial(objective, budget):
    result = maximize(log := Log(objective), es.Bits(24), budget=budget, rng=0)
    explanation, values = result.explain(), dict(zip(log.points, log.values, strict=True))
    matter = [bit for bit, share in explanation.importance.items() if share]
    assert sorted([*matter, *explanation.free, *explanation.unknown]) == list(range(24))
    for flip in np.eye(24, dtype=int)[explanation.free]:
        assert objective(result.x ^ flip) == result.fun
        assert all(values.get(tuple(flip ^ x), value) == value for x, value in values.items())
    assert "without error" not in explanation.basis or objective is flags


def test_a_budget_leaves_nothing_unknown_and_keeps_to_the_constraints():
    at_most = lambda x: x.sum() - 20  # noqa: E731
    result = maximize(log := Log(flags), es.Bits(24), constraints=at_most, budget=20, rng=0)
    assert result.explain().unknown
    explanation = result.explain(budget=30)
    changing = {bit for bit in range(24) if flags(result.x ^ (np.arange(24) == bit)) != result.fun}
    assert (explanation.unknown, len(log.points)) == ([], 20 + explanation.nfev)
    assert set(range(12, 24)) <= set(explanation.free) <= set(range(24)) - changing
    tight = maximize(
        log := Log(sum), es.Bits(12), constraints=lambda x: x.sum() - 4, budget=9, rng=0
    )
    assert not tight.explain(budget=100).free
    assert max(log.values) == 4
    with pytest.raises(es.SettingError, match="pass constraints="):
        pickle.loads(pickle.dumps(tight)).explain(budget=10, objective=sum)


@settings(max_examples=20)
@given(st.sets(st.integers(0, 59), min_size=1, max_size=4), st.integers(0, 99))
def test_the_needed_changes_are_the_planted_ones_with_their_shares(planted, seed):
    gains = {bit: 1 + rank for rank, bit in enumerate(sorted(planted))}
    start, best = np.zeros(60, int), np.random.default_rng(seed).integers(2, size=60)
    best[[*planted]] = 1
    result = maximize(
        lambda x: sum(gain * x[bit] for bit, gain in gains.items()),
        es.Bits(60),
        x0=[start, best],
        budget=2,
    )
    explanation = result.explain(budget=90)
    expected = [(bit, 0, 1, gain / sum(gains.values())) for bit, gain in reversed(gains.items())]
    assert explanation.changes == expected
    assert (set(explanation.x.nonzero()[0]), explanation.fun) == (planted, result.fun)
    assert explanation.nfev <= 90


def test_orders_and_branches_are_undone_whole_from_a_file_too(tmp_path):
    model = es.Choice({"a": {"k": es.Integers(0, 5)}, "b": {}})
    space = {"model": model, "order": es.Permutation(4), "idle": es.Reals(0, 1)}
    start = {"model": ("b", {}), "order": [0, 1, 2, 3], "idle": 0.5}
    loss = lambda p: -p["model"][1].get("k", 0)  # noqa: E731
    minimize(loss, space, x0=start, budget=40, rng=0, checkpoint=tmp_path / "run.db")
    explanation = es.load(tmp_path / "run.db").explain(budget=20, objective=loss)
    assert explanation.changes == [("model", ("b", {}), ("a", {"k": 5}), 1)]
    assert "Needed changes: model from ('b', {}) to ('a', {'k': 5}) (100%" in str(explanation)


def test_under_noise_changes_are_judged_on_means_and_nothing_is_free():
    noise = np.random.default_rng(0)
    result = es.maximize(lambda x: 5 * x[3] + noise.normal(0, 0.3), es.Bits(12), budget=60, rng=0)
    explanation = result.explain(budget=200, start=1 - result.x)
    assert ([change.name for change in explanation.changes], explanation.free) == ([3], [])


def test_a_short_run_names_the_few_numbers_that_matter():
    valley = lambda x: np.exp(3 * x[4]) * (1 + (x[11] - 0.3) ** 2) + 4 * abs(x[7] - 0.6)  # noqa: E731
    explanation = minimize(valley, es.Reals(0, 1, n=20), budget=60, rng=0).explain()
    assert list(explanation.importance)[:2] == [4, 7]
    assert not {4, 7, 11} & set(explanation.free)


@pytest.mark.parametrize("budget", [1, 8, 9, 13])
def test_a_small_budget_holds_under_noise(budget):
    log = Log(lambda x, noise=np.random.default_rng(0): x.sum() + noise.normal())  # noqa: B008
    result = es.maximize(log, es.Bits(6), x0=np.zeros(6), noisy=True, budget=20, rng=0)
    assert result.explain(budget=budget).nfev == len(log.points) - 20 == budget


def test_a_result_told_before_x0_is_not_taken_for_the_start():
    optimizer = es.Optimizer(es.Bits(4), x0=[0, 0, 0, 0])
    optimizer.tell([1, 1, 1, 1], 4)
    optimizer.tell(optimizer.ask()[0], 0)
    assert optimizer.result.explain(budget=9, objective=sum).changes is None


@pytest.mark.parametrize(
    ("inner", "start"),
    [
        (es.Choice({"a": {"k": es.Integers(1, 2)}, "b": {}}), ("b", {})),
        (as_space({"order": es.Permutation(2)}), {"order": [0, 1]}),
    ],
)
def test_a_mapped_part_is_undone_under_its_own_name(inner, start):
    space = {"part": es.Mapped(inner, lambda point: inner.encode(point)[0])}
    result = minimize(
        lambda p: p["part"] == inner.encode(start)[0], space, x0={"part": start}, budget=3, rng=0
    )
    assert [change.name for change in result.explain(20).changes] == ["part"]


def test_a_variable_that_a_constraint_pins_is_not_free(tmp_path):
    def limit(x):
        return 0.9 - 0.3 * x[0] - 3 * x[1]

    settings = {"algorithm": "randomsearch", "checkpoint": tmp_path / "run.db", "rng": 0}
    result = minimize(
        lambda x: x[1],
        es.Reals(0, 1, 3),
        constraints=limit,
        x0=[1, 0.201, 0],
        budget=60,
        **settings,
    )
    loaded = es.load(tmp_path / "run.db")
    for explanation in (result.explain(), result.explain(30), loaded.explain(constraints=limit)):
        assert (explanation.free, explanation.unknown) == ([2], [0])
    assert (loaded.explain().free, loaded.explain(constraints=[]).free) == ([], [0, 2])


def test_further_calls_fail_as_those_of_the_run():
    # Plain numbers, so that a worker spends none of its time on importing NumPy.
    space = dict.fromkeys(["idle", "fatal"], es.Integers(0, 1))
    settings = {"space": space, "x0": dict.fromkeys(space, 0), "budget": 1}
    brittle = minimize(lambda p: 1 / (1 - p["fatal"]), on_error="continue", **settings)
    assert brittle.explain(9).importance == {"fatal": 1, "idle": 0}
    with pytest.raises(ZeroDivisionError) as raised:
        brittle.explain(9, on_error="raise")
    assert (raised.value.x["fatal"], raised.value.explanation.free) == (1, ["idle"])
    hanging = minimize(lambda p: time.sleep(600 * p["fatal"]) or 0, timeout=0.3, **settings)
    assert hanging.explain(2).importance == {"fatal": 1, "idle": 0}
