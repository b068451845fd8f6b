"""The guided search, alone and in the default, on problems whose optimum is known."""

import moocore
import numpy as np
import pytest
from cases import Log, maximize, minimize
from scipy.spatial.distance import pdist

import estima as es
from estima.spaces import as_space

GUIDED = {"algorithm": es.Guided(), "rng": 0}
PARTS = {
    "reals": (es.Reals(0, 1, n=4), lambda x: ((x - 0.8) ** 2).sum()),
    "integers": (es.Integers(0, 99, n=4), lambda x: ((x - 80) ** 2).sum()),
    "bits": (es.Bits(20), np.sum),
    "categories": (es.Categories(range(4), n=8), lambda x: (x != 2).sum()),
    "permutation": (es.Permutation(10), lambda x: np.abs(x - np.arange(10)).sum()),
    "subset": (es.Subset(20, 5), np.sum),
    "composite": (
        {"order": es.Permutation(5), "level": es.Reals(0, 10), "flags": es.Bits(5)},
        lambda p: np.abs(p["order"] - np.arange(5)).sum() + abs(p["level"] - 8) + p["flags"].sum(),
    ),
}


def informed(name, count=40):
    """An optimizer that was told random trials which it never asked for; and their costs."""
    space, cost = PARTS[name]
    space = as_space(space)
    optimizer = es.Optimizer(space, noisy=False, **GUIDED)
    past = [space.decode(row) for row in space.sample(count, np.random.default_rng(1))]
    for point in past:
        optimizer.tell(point, cost(point))
    return optimizer, [cost(point) for point in past]


def bowl(x):
    return ((x - 0.3) ** 2).sum()


@pytest.mark.parametrize("name", PARTS)
def test_told_results_inform_the_next_ask(name):
    optimizer, past = informed(name)
    asked = [PARTS[name][1](trial.x) for trial in optimizer.ask(8)]
    assert np.median(asked) <= np.quantile(past, 0.15)


def test_every_plate_gains():
    effects, means = np.random.default_rng(100).normal(size=(30, 20)), []
    optimizer = es.Optimizer(es.Categories(range(20), n=30), maximize=True, rng=0)
    for _ in range(4):
        trials = optimizer.ask(96)
        optimizer.tell_many(trials, values := [effects[range(30), t.x].sum() for t in trials])
        means.append(np.mean(values))
    assert np.diff(means).min() > 3
    assert optimizer.result.fun > 0.7 * effects.max(axis=1).sum()


def test_pending_trials_spread_a_batch():
    optimizer, _ = informed("reals", count=12)
    assert np.median(pdist([optimizer.ask()[0].x for _ in range(6)])) > 0.1


def test_a_failing_region_is_avoided():
    log = Log(lambda x: bowl(x) if x.sum() < 1.3 else np.nan)  # in 89% of the space
    result = minimize(log, es.Reals(0, 1, n=4), budget=100, **GUIDED)
    assert result.fun < 1e-3
    assert np.isnan(log.values[50:]).mean() < 0.6  # new descents begin at random


@pytest.mark.parametrize("width", [0, 1e-4])
def test_an_equality_and_a_narrow_band_are_followed(width):
    log = Log(bowl)
    settings = {"constraints": lambda x: abs(x.sum() - 1) - width, "budget": 60} | GUIDED
    result = minimize(log, es.Reals(0, 1, n=5), **settings)
    assert result.fun == pytest.approx(5 * 0.1**2, abs=1e-3)
    assert np.abs(np.sum(log.points, axis=1) - 1).max() <= width + 1e-12


def test_constraints_in_an_outcome_steer():
    def outcome(x):  # a ball that fills 0.8% of the space
        return es.Outcome(x.sum(), constraints=[((x - 0.7) ** 2).sum() - 0.2**2])

    result = minimize(outcome, es.Reals(0, 1, n=4), budget=80, **GUIDED)
    assert result.feasible
    assert result.fun == pytest.approx(4 * 0.6, abs=0.02)


def test_counts_on_a_roster_are_kept():
    prices = np.random.default_rng(0).integers(1, 10, (6, 5))

    def cover(x):  # two of six people on each day, as in 0.07% of the rosters
        return np.abs(x.reshape(6, 5).sum(axis=0) - 2)

    result = minimize(
        lambda x: x @ prices.ravel(), es.Bits(30), constraints=cover, budget=300, rng=0
    )
    assert result.fun == np.sort(prices, axis=0)[:2].sum()


@pytest.mark.usefixtures("few_fits")
@pytest.mark.slow
def test_exchanges_learn_to_stay_in_their_column():
    prices, calls, paid = np.random.default_rng(0).random(8 * 25), [], []

    def cover(x):
        calls.append(1)
        return np.abs(x.reshape(8, 25).sum(axis=0) - 4)

    def price(x):
        paid.append(len(calls))
        return x @ prices

    minimize(price, es.Bits(200), constraints=cover, budget=2_500, rng=0)
    # A partner from anywhere is in the same column once in 25 times.
    assert (paid[-1] - paid[-1_001]) / 1_000 < 25 / 2


def test_several_objectives_give_a_spread_front():
    def costs(x):
        return bowl(x) / 0.48, bowl(x - 0.4) / 0.48

    result = minimize(costs, es.Reals(0, 1, n=3), budget=80, **GUIDED)
    # The area above √f + √g = 1 in the unit square is 5/6.
    assert moocore.hypervolume(result.front.fun, ref=[1, 1]) > 5 / 6 - 0.05


def test_noise_is_smoothed_away():
    noise = np.random.default_rng(0)
    result = es.minimize(
        lambda x: bowl(x) + noise.normal(0, 0.1),
        es.Reals(-1, 1, n=3),
        noisy=True,
        budget=150,
        **GUIDED,
    )
    assert bowl(result.x) < 0.1 / 3


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_values_fixed_variables_and_huge_ranges(scale):
    space = {
        "x": es.Reals([0, 2], [1, 2]),
        "k": es.Integers(-(10**15), 10**15),
        "only": es.Categories(["one"]),
        "order": es.Permutation(1),
    }

    def cost(point):
        return scale * ((point["x"][0] - 0.3) ** 2 + (point["k"] / 1e15 - 0.4) ** 2)

    assert minimize(cost, space, budget=50, **GUIDED).fun / scale < 1e-4


@pytest.mark.parametrize("space", [es.Bits(20), es.Reals(0, 1, n=3)], ids=str)
def test_values_that_span_all_floats_are_survived(space):
    rng = np.random.default_rng(0)
    log = Log(lambda x: rng.choice([-1.7e308, -1.0, 0.0, 5e-324, 1.7e308, np.inf, np.nan]))
    assert minimize(log, space, budget=60, **GUIDED).nfev == 60


def test_a_space_beyond_its_reach_is_refused_with_advice():
    with pytest.raises(es.SettingError, match="leave the algorithm out"):
        minimize(np.sum, es.Permutation(1_000), budget=10, **GUIDED)


@pytest.mark.slow
def test_an_unused_real_does_not_hide_the_blocks():
    trap, space = es.problems.Trap(50, shuffle=3), {"x": es.Bits(50), "unused": es.Reals(0, 1)}
    assert maximize(lambda p: trap(p["x"]), space, budget=5_000, target=50, rng=0).success


@pytest.mark.parametrize(
    "seen",
    [float, lambda v: float(f"{v:.6g}"), np.float32, np.sqrt],
    ids=["plain", "rounded", "float32", "root"],
)
def test_a_rounded_or_rescaled_value_does_as_well(seen):
    at = np.random.default_rng(0).uniform(-4, 4, 10)

    def rastrigin(x):
        return seen(((x - at) ** 2 + 10 - 10 * np.cos(2 * np.pi * (x - at))).sum())

    # Every other minimum is above 0.99.
    assert minimize(rastrigin, es.Reals(-5, 5, 10), budget=2_000, target=seen(0.5), rng=0).success
