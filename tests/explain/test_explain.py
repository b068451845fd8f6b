"""Explanations find what was planted, and nothing where nothing was."""

import itertools
import pickle

import numpy as np
import pytest

import estima as es
from estima.problems import NK, Ising, Trap


def pairs_of(explanation):
    return {frozenset(pair[:2]) for pair in explanation.interactions}


def true_pairs(problem, rng):
    """By brute force: the mixed difference of every pair, at many random points."""
    n, found = problem.space.width, set()
    for x in rng.integers(2, size=(60, n)):
        flips = np.eye(n, dtype=np.int64)
        singles = [problem.function(x ^ flip, *problem.args) for flip in flips]
        here = problem.function(x, *problem.args)
        for a, b in itertools.combinations(range(n), 2):
            both = problem.function(x ^ flips[a] ^ flips[b], *problem.args)
            if abs(both - singles[a] - singles[b] + here) > 1e-9:
                found.add(frozenset((a, b)))
    return found


@pytest.mark.parametrize("stop_at_optimum", [False, True])
@pytest.mark.parametrize(
    "problem",
    [Trap(50, shuffle=1), NK(40, 3, shuffle=2), Ising(7, periodic=False, shuffle=3)],
    ids=type,
)
@pytest.mark.usefixtures("few_fits")
@pytest.mark.slow
def test_the_true_pairs_are_found_after_a_default_run(problem, stop_at_optimum, tmp_path):
    result = (es.maximize if problem.maximize else es.minimize)(
        lambda x: problem.function(x, *problem.args),
        problem.space,
        budget=3_000,
        target=es.solve(problem).fun if stop_at_optimum else None,
        checkpoint=tmp_path / "run.db",
        rng=0,
    )
    truth, found = true_pairs(problem, np.random.default_rng(0)), pairs_of(result.explain())
    assert found <= truth
    # The optimum may turn up before every pair has been measured.
    assert len(found) >= (0.8 if stop_at_optimum else 0.9) * len(truth)
    assert pairs_of(es.load(tmp_path / "run.db").explain()) == found


@pytest.mark.usefixtures("few_fits")
@pytest.mark.parametrize("algorithm", [None, "umda"])
@pytest.mark.parametrize(("signal", "noise"), [(1, 0), (0, 1), (1, 2)])
@pytest.mark.slow
def test_onemax_and_noise_show_no_interaction(signal, noise, algorithm):
    rng, wrong = np.random.default_rng(0), 0
    for seed in range(8):
        result = es.maximize(
            lambda x: signal * x.sum() + noise * rng.normal(),
            es.Bits(30),
            algorithm=algorithm,
            budget=1_000,
            rng=seed,
        )
        explanation = result.explain()
        wrong += bool(explanation.interactions) or (not signal and len(explanation.unknown) < 30)
    assert wrong <= 1


@pytest.mark.parametrize(
    "objective",
    [
        lambda x: (x**2).sum(),
        lambda x: np.abs(x - 1).sum(),
        lambda x: (x**2 - 10 * np.cos(2 * np.pi * x)).sum(),
    ],
)
@pytest.mark.usefixtures("few_fits")
def test_separable_functions_of_reals_show_no_interaction(objective):
    runs = [
        es.minimize(objective, es.Reals(-5, 4, n=5), algorithm=algorithm, budget=600, rng=seed)
        for seed in range(3)
        for algorithm in (None, "cmaes")
    ]
    assert sum(bool(run.explain().interactions) for run in runs) <= 1


@pytest.mark.parametrize(("algorithm", "noise"), [(None, 0), ("umda", 0), (None, 0.5)])
def test_a_planted_xor_pair_is_found(algorithm, noise):
    rng = np.random.default_rng(0)
    result = es.maximize(
        lambda x: 3 * (x[3] ^ x[17]) + x[20:].sum() + noise * rng.normal(),
        es.Bits(30),
        algorithm=algorithm,
        noisy=noise > 0,
        budget=1_000,
        rng=0,
    )
    explanation = result.explain()
    ((a, b, strength),) = explanation.interactions
    assert (a, b, strength) == (3, 17, pytest.approx(1.5, rel=0.1))
    assert set(explanation.unknown if noise else explanation.free) == set(range(20)) - {3, 17}
    # Under noise it is the share of changes to the best point, and else that of the variance.
    share = 9 / (2 * 9 + 10) if noise else 2.25 / (2 * 2.25 + 10 * 0.25)
    assert explanation.importance[3] == pytest.approx(share, rel=0.15)


SPACE = {
    "<b>": es.Reals(-2, 2),
    "$x$": es.Reals(-2, 2),
    "=1+1": es.Categories(["a", "b", "c"]),
    "idle": es.Integers(0, 9),
}


def linked(p):
    return (
        (p["<b>"] - {"a": -1, "b": 0, "c": 1}[p["=1+1"]]) ** 2
        + (p["$x$"] - 0.5) ** 2
        + (p["=1+1"] != "c")
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_link_between_a_category_and_a_real_is_found(seed):
    explanation = es.minimize(linked, SPACE, budget=150, rng=seed).explain()
    assert pairs_of(explanation) == {frozenset(("<b>", "=1+1"))}
    assert explanation.free == ["idle"]
    assert explanation.settled == {
        "<b>": pytest.approx(1, abs=0.02),
        "$x$": pytest.approx(0.5, abs=0.02),
        "=1+1": "c",
    }
    assert sum(explanation.importance.values()) == pytest.approx(1)
    assert "<b> with =1+1" in str(explanation)
    assert "<b>" not in explanation._repr_html_()


def test_a_budget_settles_what_few_rows_cannot():
    calls = []
    result = es.minimize(
        lambda p: calls.append(p) or linked(p), SPACE, algorithm="randomsearch", budget=14, rng=0
    )
    assert "Interact: nothing found" in str(result.explain())
    explanation = result.explain(budget=200)
    assert pairs_of(explanation) == {frozenset(("<b>", "=1+1"))}
    assert len(calls) - 14 == explanation.nfev <= 200
    with pytest.raises(es.SettingError, match="pass objective="):
        pickle.loads(pickle.dumps(result)).explain(budget=200)


def test_items_of_subsets_and_permutations_and_one_of_several_objectives():
    subset = es.maximize(
        lambda x: 5.0 * (7 in x) + (2 in x), es.Subset(20, 4), budget=200, rng=0
    ).explain()
    assert [name for name, share in subset.importance.items() if share] == [7, 2]
    # The default leaves the best place too seldom to show what the other places cost.
    order = es.minimize(
        lambda x: x.tolist().index(4),
        es.Permutation(8),
        algorithm="randomsearch",
        budget=300,
        rng=0,
    ).explain()
    assert order.importance[4] > 0.85
    assert order.settled == {4: 0}
    several = es.minimize(lambda x: (x[0], x[1:].sum() - x[0]), es.Bits(12), budget=200, rng=0)
    assert several.explain(which=0).importance[0] == 1


@pytest.mark.slow
def test_the_learned_neighbourhood_solves_the_traps_on_which_single_flips_fail():
    problem = Trap(40, shuffle=4)
    learned = es.maximize(lambda x: problem(x), problem.space, budget=1_500, rng=0).explain()

    def climb(neighbours):
        x = np.zeros(40, int)
        while problem(better := max(neighbours(x), key=problem)) > problem(x):
            x = better
        return problem(x)

    assert climb(lambda x: x ^ np.eye(40, dtype=int)) == 32
    assert climb(learned.neighbours) == 40
