"""The default for integers and mixed spaces, and its joint model."""

import numpy as np
import pytest
from cases import minimize

import estima as es
from estima.models import ConditionalNormal
from estima.spaces import as_space

SPACE = {
    "x": es.Reals(-5, 5, n=2),
    "k": es.Integers(1, 9),
    "c": es.Categories(["a", "b", "c", "d"], n=2),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_category_that_moves_the_optimum_does_not_trap_the_search(seed):
    centres = {"a": (0, 0), "b": (1, -1), "c": (4, -4), "d": (-1, 1)}

    def objective(p):
        price = (p["c"][0] != "c") + (p["c"][1] != "b")
        return ((p["x"] - centres[p["c"][0]]) ** 2).sum() + (p["k"] - 7) ** 2 / 4 + price

    assert minimize(objective, SPACE, budget=300, target=1e-3, rng=seed).success


def test_a_tuning_problem_is_nearly_solved_in_fifty_evaluations():
    space = {
        "rate": es.Reals(1e-6, 1, log=True),
        "units": es.Integers(1, 4096, log=True),
        "act": es.Categories(["relu", "tanh", "gelu"]),
    }

    def loss(p):
        assert (type(p["rate"]), type(p["units"])) == (float, int)
        if p["rate"] > 0.1:
            return float("nan")
        distance = np.log10(p["rate"] / 3e-3) ** 2 + np.log2(p["units"] / 200) ** 2 / 9
        return 1 - np.exp(-distance) * (1 if p["act"] == "gelu" else 0.9)

    assert np.median([minimize(loss, space, budget=50, rng=seed).fun for seed in range(5)]) < 0.03


@pytest.mark.parametrize(
    ("space", "objective", "best"),
    [
        (es.Integers(-(10**15), 10**15), lambda k: abs(k - 123_456_789_012), 123_456_789_012),
        (es.Integers(1, 10**9, log=True), lambda k: abs(np.log(k / 77)), 77),
        (
            es.Integers(0, 50, n=12),
            lambda k: np.abs(k - 4 * np.arange(12)).sum(),
            4 * np.arange(12),
        ),
        (es.Integers([3, 5], [3, 9]), lambda k: 9 - k[1], [3, 9]),
    ],
)
def test_integers_are_solved_exactly(space, objective, best):
    assert np.array_equal(minimize(objective, space, budget=4_000, target=0, rng=0).x, best)


def test_a_small_range_is_used_up_without_repeats():
    seen = []
    result = minimize(lambda k: seen.append(k) or k % 7, es.Integers(1, 30), budget=100, rng=0)
    assert (sorted(seen), result.reason) == (list(range(1, 31)), es.Stop.EXHAUSTED)


def test_extreme_ranges_and_values_together():
    space = {
        "tiny": es.Reals(0, 1e-12),
        "huge": es.Reals(0, 1e12),
        "k": es.Integers(2, 2),
        "c": es.Categories([0, 1]),
    }
    result = minimize(
        lambda p: 1e300 * ((p["tiny"] * 1e12 - 0.3) ** 2 + p["huge"] / 1e12 + p["c"]),
        space,
        budget=500,
        rng=0,
    )
    assert result.x == {"tiny": pytest.approx(3e-13, rel=1e-3, abs=0), "huge": 0, "k": 2, "c": 0}


def test_the_joint_model_conditions_only_on_the_category_that_matters():
    rng, space = np.random.default_rng(0), as_space(SPACE)
    codes = rng.integers(4, size=(400, 2))
    x = 0.3 + 0.02 * rng.normal(size=(400, 2))
    x[:, 1] += 0.1 * codes[:, 0]
    model = ConditionalNormal(space).fit(np.column_stack([x, np.full(400, 0.5), codes]))
    assert [link.variables for link in model.structure()] == [(1, 3)]
    samples = model.sample(4_000, rng)
    means = [samples[samples[:, 3] == code, 1].mean() for code in range(4)]
    assert means == pytest.approx([0.3, 0.4, 0.5, 0.6], abs=0.01)
    assert set(space.from_model(samples)[:, 2]) >= {4, 5, 6}  # the integer has not frozen
