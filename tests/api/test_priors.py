"""An earlier run speeds up a similar one, costs little elsewhere, and is never believed."""

import functools
import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import app
from typer.testing import CliRunner

import estima as es
from estima.api.prior import as_prior
from estima.problems import Ellipsoid, Queens, Trap
from estima.spaces import as_space
from estima.spaces.matching import Matching
from estima.surrogates.curvature import curvature

sys.path.append(str(Path(__file__).parents[2]))
priors = importlib.import_module("benchmarks.sections.priors")


@pytest.mark.parametrize(
    "family",
    [functools.partial(priors.ising, side=8), priors.traps, priors.ellipsoid],
    ids=["ising", "traps", "ellipsoid"],
)
@pytest.mark.slow
def test_a_sibling_about_halves_the_evaluations_and_a_stranger_costs_little(family):
    alone, sibling, unrelated = priors.medians(family, seeds=range(3))
    assert sibling <= 0.55 * alone
    assert unrelated <= 1.25 * alone < np.inf


def test_marginals_help_a_generational_algorithm():
    def nearly(structure, instance):
        function, space, target = priors.one_max(0, structure)
        flips = np.arange(100) // 5 == instance // 100
        return lambda x: function(x ^ flips), space, target

    alone, sibling, unrelated = priors.medians(nearly, seeds=range(5), algorithm="umda")
    assert sibling < 0.75 * alone
    assert unrelated <= 1.25 * alone < np.inf


def test_groups_pass_down_a_chain_of_runs_and_through_a_file(tmp_path):
    blocks = sorted(map(tuple, Trap(100, shuffle=1).blocks.tolist()))
    first = priors.run(priors.traps(1, 1), 0)
    second = priors.run(priors.traps(1, 2), 0, prior=first, checkpoint=tmp_path / "run.db")
    for given in (second, tmp_path / "run.db"):
        assert as_prior(given, es.Bits(100)).groups == blocks


def test_half_right_groups_are_completed():
    earlier = priors.run(priors.traps(1, 1, n=30), 0)
    blocks = Trap(30, shuffle=1).blocks
    order = np.arange(30)
    order[blocks[:2, 0]] = blocks[1::-1, 0]
    function, space, target = priors.traps(1, 2, n=30)
    assert priors.run((lambda x: function(x[order]), space, target), 0, prior=earlier).success


def test_curvature_is_that_of_the_quadratic():
    rng = np.random.default_rng(0)
    root, points = rng.standard_normal((4, 4)), rng.random((60, 4))
    costs = 7 + (((points - 0.3) @ root) ** 2).sum(axis=1)
    hessian = root @ root.T
    assert curvature(points, costs) == pytest.approx(hessian / hessian.trace(), abs=1e-8)


def test_curvature_follows_names_and_bounds():
    problem, names = Ellipsoid(6, rotate=1, shift=1), "abcdef"

    def loss(p, shift):
        return problem.function(np.array([p[name] for name in names]) - shift, *problem.args)

    old = dict.fromkeys(names, es.Reals(-5, 5))
    new = {name: es.Reals(-6, 6 + 4 * i) for i, name in enumerate(reversed(names))}
    earlier = es.minimize(loss, old, args=0, target=1e-8, rng=0)
    alone, helped = (
        es.minimize(loss, new, args=0.5, target=1e-8, rng=0, prior=p) for p in (None, earlier)
    )
    assert helped.success
    assert helped.nfev < alone.nfev / 2


def carried(old, point, new):
    old, new = as_space(old), as_space(new)
    rows = Matching(old, new).carry(old.encode(point)[None], np.random.default_rng(0))
    assert new.contains(rows).all()
    return new.decode(rows[0])


def test_values_are_matched_by_name_and_value():
    old = {"c": es.Categories([*"xyz"]), "r": es.Reals(0, 9), "n": es.Reals(0, 9)}
    new = {"n": es.Integers(0, 50), "r": es.Reals(1, 2, log=True), "c": es.Categories([*"zw"])}
    assert carried(old, {"c": "z", "r": 5, "n": 6.7}, new) == {"n": 7, "r": 2, "c": "z"}
    assert carried(old, {"c": "x", "r": 5, "n": 6.7}, new)["c"] in "zw"


def test_arrangements_are_matched_by_item():
    order = [3, 0, 4, 2, 1]
    assert carried(es.Permutation(5), order, es.Permutation(3)).tolist() == [0, 2, 1]
    assert [i for i in carried(es.Permutation(5), order, es.Permutation(8)) if i < 5] == order
    assert {1, 4} < set(carried(es.Subset(6, 2), [1, 4], es.Subset(9, 3)))
    assert set(carried(es.Subset(6, 3), [0, 1, 5], es.Subset(4, 2))) == {0, 1}


def total(point):
    parts = point.values() if isinstance(point, dict) else [point]
    return sum(float(np.ravel(part) @ np.arange(1, 1 + np.size(part))) for part in parts)


SPACES = [
    es.Bits(12),
    es.Categories([1, 2, 5], 6),
    es.Reals([0, 1, 2], [1, 1, 5]),
    es.Integers(0, 9, 4),
    es.Permutation(7),
    es.Subset(12, 4),
    {"r": es.Reals(0, 1), "c": es.Categories([1, 2, 3])},
    {"p": es.Permutation(5), "r": es.Reals(0, 1)},
]


@pytest.mark.parametrize("space", SPACES, ids=repr)
@pytest.mark.usefixtures("few_fits")
def test_the_earlier_best_is_evaluated_again_and_its_value_forgotten(space):
    earlier = es.maximize(lambda x: total(x) + 1000, space, budget=60, rng=0)
    result = es.maximize(lambda x: -total(x), space, budget=60, rng=1, prior=earlier)
    assert result.evaluations.rows[0].tolist() == earlier.row.tolist()
    assert result.fun == -total(result.x) > -total(earlier.x)
    assert "prior" not in result.message
    optimizer = es.Optimizer(space, prior=earlier, rng=0)
    assert total(optimizer.ask()[0].x) == total(earlier.x)


def test_several_objectives_on_either_side():
    def both(x):
        return x.sum(), (1 - x).prod()

    space = es.Reals(0, 1, 3)
    earlier = es.minimize(both, space, budget=80, rng=0)
    assert len(es.minimize(both, space, budget=80, rng=0, prior=earlier).front) > 1
    assert es.minimize(total, space, budget=80, rng=0, prior=earlier).fun == 0


def test_shared_variables_are_named_and_useless_priors_refused(tmp_path):
    unit = es.Reals(0, 1)
    earlier = es.minimize(total, {"a": unit, "b": unit}, budget=20, rng=0)
    result = es.minimize(total, {"c": unit, "b": unit}, budget=20, prior=earlier)
    assert result.message.endswith("The prior shares 1 of the 2 variables: b.")
    for space in ({"c": unit}, {"a": es.Categories([0, 1])}, es.Bits(2)):
        with pytest.raises(es.SettingError, match="shares no variable"):
            es.minimize(total, space, prior=earlier)
    with pytest.raises(es.SettingError, match="a result or the path"):
        es.minimize(total, unit, prior=[0.5])
    with pytest.raises(es.SettingError, match="no evaluation"):
        es.minimize(total, unit, prior=es.Optimizer(unit).result)
    with pytest.raises(es.RunFileError):
        es.minimize(total, unit, prior=tmp_path / "absent.db")


def test_a_run_file_resumes_only_with_its_prior(tmp_path):
    space, path = es.Bits(30), tmp_path / "run.db"
    for seed in (0, 1):
        es.minimize(total, space, budget=20, rng=seed, checkpoint=tmp_path / f"{seed}.db")
    run = functools.partial(es.maximize, total, space, rng=0, noisy=False)

    def interrupt(trial):
        if trial.number == 10:
            raise KeyboardInterrupt

    run(budget=25, prior=tmp_path / "0.db", checkpoint=path, on_trial=interrupt)
    for other in (None, tmp_path / "1.db"):
        with pytest.raises(es.RunFileError, match="another 'prior'"):
            run(budget=25, prior=other, checkpoint=path)
    resumed = run(budget=25, prior=tmp_path / "0.db", checkpoint=path)
    unbroken = run(budget=25, prior=tmp_path / "0.db")
    assert np.array_equal(resumed.evaluations.rows, unbroken.evaluations.rows)
    assert resumed.message == unbroken.message


def test_the_command_line_takes_a_run_file(tmp_path):
    earlier = es.solve(Queens(20), rng=0, checkpoint=tmp_path / "run.db")
    words = ["solve", "--queens", "20", "--budget", "1", "--json", "--prior", tmp_path / "run.db"]
    outcome = CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)
    assert json.loads(outcome.stdout)["x"] == earlier.x.tolist()


def test_tuning_starts_from_the_best_of_a_run_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text('k = {type = "integer", low = 0, high = 900}')
    earlier = es.minimize(total, {"k": es.Integers(700, 710)}, checkpoint="run.db", rng=0)
    words = ["tune", "space.toml", "--budget", "1", "--json", "--prior", "run.db", "--"]
    outcome = CliRunner().invoke(app, [*words, sys.executable, "-c", "print(-{k})"])
    report = json.loads(outcome.stdout)
    assert (report["x"], report["fun"]) == (earlier.x, -700)
