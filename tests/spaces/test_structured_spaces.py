"""Branches, ordered values, steps, shares and shapes, through everything that takes a space."""

import decimal
import itertools
import math
import pickle
from decimal import Decimal

import numpy as np
import pytest
from cases import minimize
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

import estima as es
from estima.spaces import as_space
from estima.spaces.description import describe, plain, rebuild

pytestmark = pytest.mark.usefixtures("few_fits")

MODEL = es.Choice(
    {
        "svm": {
            "c": es.Reals(1e-3, 1e3, log=True),
            "kernel": es.Choice({"rbf": {"gamma": es.Reals(0, 1)}, "linear": {}}),
        },
        "knn": {"k": es.Integers(1, 40)},
        "mean": {},
    }
)
SPACES = {
    "choice": MODEL,
    "discrete choice": es.Choice({"a": {"x": es.Bits(6)}, "b": {"y": es.Categories([1, 5], 5)}}),
    "arranged choice": es.Choice({0: {"o": es.Permutation(5)}, "branch": es.Subset(6, 2)}),
    "ordered": es.Ordered([16, "many", None, (1, 2)], n=3),
    "steps": es.Reals(-0.3, 0.5, n=2, step=0.05),
    "whole steps": es.Integers(5, 500, n=(2, 2), step=15),
    "shares": es.Simplex(4),
    "rows of shares": es.Simplex((2, 3)),
    "shaped bits": es.Bits((3, 4)),
    "shaped categories": es.Categories("-DLN", n=(2, 3)),
    "shaped reals": es.Reals([0, 1, 2], 5, n=(2, 3)),
    "all": {"model": MODEL, "blend": es.Simplex(3), "batch": es.Ordered([8, 16, 32])},
}
every_space = pytest.mark.parametrize("space", [*map(as_space, SPACES.values())], ids=SPACES)


def score(point):
    """A number that depends on everything in a point, and on nothing else."""
    if isinstance(point, dict):
        point = [point[name] for name in sorted(point)]
    if isinstance(point, list | tuple | np.ndarray):
        return sum((place + 1) * score(each) for place, each in enumerate(point)) + 0.0
    return len(str(point)) if isinstance(point, str | None) else math.log1p(abs(point - 0.2))


@every_space
def test_points_rows_and_descriptions_agree(space):
    rows = space.sample(50, np.random.default_rng(0))
    stored = rebuild(describe(space))
    assert space.contains(rows).all()
    assert len(set(space.names)) == space.width
    assert describe(stored) == describe(pickle.loads(pickle.dumps(space))) == describe(space)
    for row in rows:
        assert space.encode(space.decode(row)).tobytes() == row.tobytes()
        assert plain(stored.decode(row)) == plain(space.decode(row))


@every_space
def test_a_run_is_stored_resumed_reused_explained_and_drawn(space, tmp_path):
    seen, path = [], tmp_path / "run.db"
    start = space.decode(space.sample(1, np.random.default_rng(1))[0])

    def objective(point):
        seen.append(repr(plain(point)))
        return score(point)

    minimize(objective, space, x0=start, budget=20, rng=0, checkpoint=path)
    before = len(seen)
    result = minimize(objective, space, x0=start, budget=45, rng=0, checkpoint=path)
    assert seen[0] == repr(plain(start))
    assert len(set(seen)) == result.nfev == 45 >= len(seen) - 1  # its closure has changed
    assert (before, plain(es.load(path).x)) == (20, plain(result.x))
    assert minimize(score, space, prior=path, budget=1).fun == pytest.approx(result.fun)
    assert set(result.explain().importance) <= set(space.names)
    assert len(result.evaluations.to_frame()) == 45
    for point in result.sample(5, rng=0):
        space.encode(point)
    figure = pytest.importorskip("matplotlib.figure").Figure()
    for name in es.plot.suitable(result):
        assert getattr(es.plot, name)(result, figure.add_subplot()).get_title()


@every_space
@pytest.mark.slow
def test_long_vectorised_and_named_runs_never_pay_twice(space):
    named = "umda" if space.kind in ("bits", "categories") else "randomsearch"
    long = {"budget": 20_000, "callback": lambda result: result.nfev >= 250}
    for settings in (long, {"budget": 60, "algorithm": named}):
        points = minimize(score, space, rng=0, **settings).evaluations.points
        assert len({repr(plain(point)) for point in points}) == len(points) > 30
    if "model" not in getattr(space, "parts", ()):
        result = minimize(lambda xs: [*map(score, xs)], space, vectorized=True, budget=9, rng=0)
        assert result.fun == score(result.x)


@pytest.mark.parametrize("easy", [{}, {"x": es.Reals(0, 1)}], ids=["bare", "tunable"])
@pytest.mark.parametrize(
    ("narrow", "distance"),
    [
        (es.Reals(0, 1, n=3), lambda y: np.sum((y - 0.8) ** 2)),
        (es.Permutation(10), lambda y: np.abs(y[::-1] - np.arange(10)).sum()),
    ],
    ids=["reals", "order"],
)
def test_a_large_budget_searches_the_branch_that_starts_behind(easy, narrow, distance):
    def loss(p):
        name, own = p["model"]
        cost = 1e4 * distance(own["y"]) if name == "narrow" else 1 + sum(own.values())
        return cost + p["on"].sum() + 1e3 * (p["blend"][0] < 0.9) * (1 - p["blend"][0])

    model = es.Choice({"easy": easy, "narrow": {"y": narrow}})
    space = {"model": model, "on": es.Bits(2), "blend": es.Simplex(3)}
    late = {"target": 0.01, "callback": lambda result: result.nfev >= 5_000}
    assert minimize(loss, space, budget=10**9, rng=0, **late).reason == "target"


def test_steps_ignore_the_programs_decimal_precision():
    with decimal.localcontext(prec=2):
        space = es.Reals(0, 1, step=0.125)
        points = {space.decode(row) for row in space.sample(200, np.random.default_rng(0))}
    assert points == {eighths / 8 for eighths in range(9)}


def test_branches_are_enumerated_and_counted_once():
    inner = es.Choice({"p": {"k": es.Integers(1, 3)}, "q": {}})
    space = {"m": es.Choice({"a": {"x": es.Bits(2), "i": inner}, "b": {}}), "on": es.Bits(1)}
    result = minimize(score, space, rng=0)
    assert (result.nfev, result.reason) == ((4 * 4 + 1) * 2, "exhausted")


def test_inactive_variables_are_not_shown_or_explained():
    def loss(p):
        name, own = p["model"]
        return abs(own["k"] - 9) / 40 if name == "knn" else 2 + score(own) / 100

    result = minimize(loss, {"model": MODEL}, budget=80, rng=0)
    frame = result.evaluations.to_frame()
    assert result.x == {"model": ("knn", {"k": 9})}
    assert set(result.explain().importance) == {"model", "model[knn][k]"}
    assert (frame["model[knn][k]"].isna() == (frame["model"] != "knn")).all()
    assert (
        frame["model[svm][kernel][rbf][gamma]"].notna() == (frame["model[svm][kernel]"] == "rbf")
    ).all()


def test_a_new_branch_and_finer_steps_resume(tmp_path):
    def run(branches, step, budget):
        space = {"m": es.Choice(branches), "x": es.Reals(0, 1, step=step)}
        return minimize(loss, space, budget=budget, rng=0, checkpoint=tmp_path / "run.db")

    def loss(p):
        return abs(p["x"] - 0.35) + (p["m"][0] != "new")

    old = {"old": {"k": es.Integers(0, 3)}}
    before = run(old, 0.1, 12).evaluations.points
    result = run({"new": {"b": es.Bits(1)}} | old, 0.05, 50)
    assert (result.fun, result.evaluations.points[:12]) == (0, before)
    with pytest.raises(es.RunFileError, match=r"the branch 'm'\['new'\] is missing"):
        run(old, 0.05, 60)


@given(st.integers(-999, 999), st.integers(1, 999), st.integers(0, 6), st.integers(0, 40))
def test_steps_are_the_decimals_that_a_person_would_write(first, step, places, count):
    values = [float(Decimal(first + k * step).scaleb(-places)) for k in range(count + 1)]
    space = es.Reals(values[0], values[-1], step=float(Decimal(step).scaleb(-places)))
    assert [space.decode(np.array([k], float)) for k in range(space.size)] == values
    assert [space.encode(value).item() for value in values] == list(range(count + 1))


@given(st.lists(st.floats(0, 1), min_size=2, max_size=5))
def test_shares_settle_at_the_nearest_ones(cells):
    row = es.Simplex(len(cells)).from_model(np.array([cells]))[0]
    assert row.sum() == pytest.approx(1, abs=1e-11)
    # Moving mass from one share to another brings it no nearer.
    for giver, taker in itertools.permutations(np.arange(len(row)), 2):
        assert not row[giver] or row[giver] - cells[giver] <= row[taker] - cells[taker] + 1e-11
    assert es.Simplex(len(cells)).from_model(row[None]).tobytes() == row.tobytes()


def test_a_share_of_zero_is_reached_and_rounded_shares_settle_their_trial():
    best = np.array([0.5, 0.3, 0.2, 0])
    result = minimize(lambda x: ((x - best) ** 2).sum() + x[3], es.Simplex(4), budget=50, rng=0)
    assert (result.x[3], result.x) == (0, pytest.approx(best, abs=0.02))
    optimizer = es.Optimizer(es.Simplex(3), rng=0)
    for trial in optimizer.ask(4):
        optimizer.tell(trial.x.round(2), 1.0)
    assert not optimizer.pending


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: es.Categories([es.Reals(0, 1), 2]), "use Choice"),
        (lambda: es.Ordered([("svm", {"c": es.Reals(0, 1)})]), "use Choice"),
        (lambda: es.Choice(["a", "b"]), "dict of branches"),
        (lambda: es.Choice({"a": {"x": es.Reals(1, 0)}}), "'a': 'x': low must not"),
        (lambda: as_space({"r": es.Reals(1, 9, step=0)}), "'r': the step must be"),
        (lambda: as_space(es.Reals(1, 9, step=1, log=True)), "log scale takes no step"),
        (lambda: as_space(es.Integers(1, 9, step=0.5)), "must be whole"),
        (lambda: es.Bits((3, 0)), "number of bits"),
        (lambda: es.Bits((2, 2)).encode([0, 1, 0, 1]), r"shape \(2, 2\)"),
        (lambda: es.Reals(0, 1, step=0.25).encode(0.3), "0.3 is outside"),
        (lambda: es.Simplex(2).encode([0.7, 0.7]), "sum to 1.4"),
        (lambda: MODEL.encode(("knn", {"c": 1})), "'knn': 'k' is missing"),
        (lambda: MODEL.encode(("mean", {"k": 1})), "no variables"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(es.SettingError, match=cause):
        make()


def test_results_outside_the_bounds_inform_but_never_win(tmp_path):
    space = {"x": es.Reals(0, 1), "y": es.Reals(0, 1, step=0.01)}
    cost = lambda p: (p["x"] - 1.3) ** 2 + (p["y"] - 0.2) ** 2  # noqa: E731
    past = [
        {"x": x, "y": y} for x, y in np.random.default_rng(0).uniform([1.01, 0], [1.6, 1], (30, 2))
    ]
    with es.Optimizer(space, rng=0, checkpoint=tmp_path / "run.db") as optimizer:
        with pytest.raises(es.SettingError, match="is outside"):
            optimizer.tell_many(past, map(cost, past))
        optimizer.tell_many(past, map(cost, past), outside=True)
        assert optimizer.result.x is None
    with es.Optimizer(space, rng=0, checkpoint=tmp_path / "run.db") as optimizer:
        for _ in range(5):
            optimizer.tell(trial := optimizer.ask()[0], cost(trial.x))
    result = es.load(tmp_path / "run.db")
    assert (result.nfev, result.x) == (35, pytest.approx({"x": 1, "y": 0.2}, abs=0.06))


@pytest.mark.parametrize(
    ("constraint", "best"),
    [
        (optimize.LinearConstraint([[1, 1, 1], [1, 0, 0]], [1, 0.6], [1, np.inf]), [0.6, 0.2, 0.2]),
        (optimize.NonlinearConstraint(lambda x: x @ x, 0.75, 0.75), [0.5] * 3),
        ({"type": "ineq", "fun": lambda x, least: x.sum() - least, "args": (1.2,)}, [0.4] * 3),
    ],
)
def test_scipys_constraints_are_followed(constraint, best):
    result = minimize(
        lambda x: ((x - 0.1) ** 2).sum(),
        es.Reals(0, 1, 3),
        constraints=constraint,
        budget=80,
        rng=0,
    )
    assert result.x == pytest.approx(best, abs=0.01)


def test_the_variable_that_picks_a_branch_has_one_name():
    space = es.Choice({"line": {"slope": es.Reals(0, 1)}, "mean": {}})
    result = minimize(score, space, algorithm="randomsearch", budget=9, rng=0)
    assert "branch" in result.explain().importance.keys() & set(result.evaluations.to_frame())
    axes = pytest.importorskip("matplotlib.figure").Figure().add_subplot()
    assert es.plot.against(result, axes, variable="branch").get_xlabel() == "branch"
    assert es.Choice({"branch": es.Reals(0, 1)}).names == ["branch_", "branch"]


def test_programs_in_a_dict_are_refused_by_name_unless_searched_at_random():
    space = {"rate": es.Reals(0, 1), "rule": {"body": es.Programs(["+"], ["x"])}}
    for algorithm in (None, "guided", "pipe"):
        with pytest.raises(es.SettingError, match=r"'rule\[body\]' is Programs inside a dict"):
            minimize(len, space, algorithm=algorithm)
    result = minimize(len, space, algorithm="randomsearch", budget=3)
    assert (result.nfev, es.plot.suitable(result)) == (3, ["convergence"])


@pytest.mark.parametrize(
    "space",
    [
        *SPACES.values(),
        es.Reals(0, 1),
        {"penalty": es.Categories([None, "l2"]), 7: {"state": es.Bits(2, bool)}, "fun": MODEL},
        es.Choice({None: {"depth": es.Categories([None, 5])}, (1, 2): es.Integers(0, 9), 3: {}}),
    ],
)
def test_a_frame_of_trials_can_be_told(space):
    past = minimize(lambda _: 1, space, algorithm="randomsearch", budget=9, rng=0).evaluations
    frame = past.to_frame().iloc[:, ::-1]
    values = np.ones(len(frame))
    optimizer = es.Optimizer(space, algorithm="randomsearch", x0=frame)
    optimizer.tell_many(frame, values)
    optimizer.tell(frame.iloc[0], 1)
    assert np.array_equal(optimizer.result.evaluations.rows, [*past.rows, past.rows[0]])
