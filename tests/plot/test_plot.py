"""Plots show the right numbers, keep names as text, and say what suits a run."""

import dataclasses
import io
import itertools
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import estima as es
from estima.plot.layout import lay_out

pytestmark = pytest.mark.usefixtures("few_fits")


def drawn(name, result, **options):
    ax = Figure().subplots()
    assert getattr(es.plot, name)(result, ax, **options) is ax
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
    return ax


def ticks(axis):
    return [text.get_text() for text in axis.get_ticklabels()]


def random_run(objective, space, budget=200):
    return es.minimize(objective, space, algorithm=es.RandomSearch(), budget=budget, rng=0)


@pytest.fixture(scope="module")
def onemax():
    return es.maximize(np.sum, es.Bits(30), algorithm=es.UMDA(40), budget=300, rng=0)


def test_convergence_steps_at_each_improvement():
    values = iter([5, 7, np.nan, 3, 4, 1, 2])
    result = random_run(lambda x: next(values), es.Bits(30), 7)
    line = drawn("convergence", result).lines[0]
    assert dict(line.get_xydata().tolist()) == {1: 5, 4: 3, 6: 1, 7: 1}


def test_convergence_of_a_long_run_reaches_its_end():
    result = random_run(np.sum, es.Bits(40), 9_000)
    assert drawn("convergence", result).lines[0].get_xydata()[-1].tolist() == [9_000, result.fun]


def test_convergence_counts_no_infeasible_point():
    options = {"algorithm": es.RandomSearch(), "budget": 50, "rng": 0}
    result = es.minimize(np.sum, es.Bits(30), constraints=lambda x: x[0], **options)
    assert drawn("convergence", result).collections[0].get_offsets()[:, 0].tolist() == [
        *range(1, 51)
    ]


def test_marginals_are_the_models_or_else_the_points(onemax):
    table = drawn("marginals", onemax).collections[0].get_array()
    assert np.allclose(table[:, -1], onemax.model.probabilities)
    space = {"a": es.Reals(1, 100, log=True), "b": es.Categories(["x", "y", "z"])}
    result = random_run(lambda p: p["a"], space, 5)
    columns = result.evaluations.columns()
    expected = np.log10(columns["a"]).mean() / 2, np.mean(np.array(columns["b"]) == result.x["b"])
    assert np.allclose(drawn("marginals", result).collections[0].get_array()[:, 0], expected)


def test_importance_and_graph_show_the_planted_effects():
    result = random_run(lambda x: 3 * x[4] + 2 * (x[1] ^ x[7]), es.Bits(12), 500)
    assert ticks(drawn("importance", result).yaxis)[0] == "4"
    ax = drawn("dependencies", result)
    assert {text.get_text() for text in ax.texts} == {"1", "7"}
    assert len(ax.collections[0].get_segments()) == 1


def test_graph_of_a_model_has_every_pair_of_its_blocks():
    trap = es.problems.Trap(10, shuffle=0)
    ax = drawn("dependencies", es.solve(trap, budget=5, rng=0), source="model")
    names = {tuple(text.xy): int(text.get_text()) for text in ax.texts}
    found = {tuple(sorted(names[tuple(p)] for p in s)) for s in ax.collections[0].get_segments()}
    assert found == {p for block in trap.blocks for p in itertools.combinations(block, 2)}


def test_layout_straightens_a_chain_and_keeps_components_apart():
    places, components = lay_out(8, np.array([[0, 1], [1, 2], [2, 3], [3, 4], [5, 6], [6, 7]]))
    assert components.tolist() == [0] * 5 + [1] * 3
    assert np.linalg.norm(places[0] - places[4]) == pytest.approx(4, abs=0.1)
    assert np.linalg.norm(places[:5, None] - places[5:], axis=2).min() > 0.5


def test_linkage_tree_joins_copies_first(onemax):
    rows = np.random.default_rng(0).integers(2, size=(200, 2), dtype=np.uint8)[:, [0, 1, 0, 1]]
    tree = es.models.LinkageTree().fit(rows, 0)
    ax = drawn("linkage_tree", dataclasses.replace(onemax, model=tree))
    order = ticks(ax.xaxis)
    assert sorted(map(sorted, (order[:2], order[2:]))) == [["0", "2"], ["1", "3"]]
    bars = [(a[0], b[0]) for a, b in ax.collections[0].get_segments() if a[1] == b[1] > 0.99]
    assert sorted(bars) == [(0, 1), (2, 3)]


def test_normal_is_in_the_users_units():
    space = {"a": es.Reals(0, 1), "rate": es.Reals(1e-4, 1, log=True), "n": es.Integers(1, 10)}
    model = es.models.Normal([0.1, 0.5, 0.5], [0.3, 0.25, 0.1])
    result = dataclasses.replace(random_run(lambda p: p["a"], space), model=model)
    ax = drawn("normal", result, variables=("n", "rate"))
    contour = ax.patches[0].get_xy()
    assert np.allclose([contour.min(axis=0), contour.max(axis=0)], [[4.5, 1e-3], [6.5, 1e-1]])
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_yscale()) == ("n", "rate", "log")
    for wrong in (("n", "n"), ("n", "nope"), "a", 3):
        with pytest.raises(es.SettingError, match="two of"):
            es.plot.normal(result, variables=wrong)


@pytest.mark.parametrize("fitted", [False, True])
@pytest.mark.parametrize("n", [6, 300])
def test_one_order_is_a_diagonal(n, fitted):
    result = random_run(lambda x: x[0], es.Permutation(n), 1)
    block, same = -(-n // 100), np.eye(min(n, 100))
    following = (same * (block - 1) + np.roll(same, 1, axis=1)) / block
    for name, model, expected in [
        ("positions", es.models.PositionTable(n, 0), same),
        ("edges", es.models.EdgeTable(n, 0, symmetric=False), following),
    ]:
        shown = dataclasses.replace(result, model=model.fit([result.x]) if fitted else None)
        assert np.allclose(drawn(name, shown).images[0].get_array(), expected)


def test_prototype_tree_starts_with_the_roots_likeliest():
    space = es.Programs(["+", "*"], ["x", "y"], constants=(0, 1))
    result = random_run(lambda program: 0, space, 3)
    tree = es.models.PrototypeTree(space, terminal_probability=0.1, rng=0)
    tree.grow(50)
    ax = drawn("prototype_tree", dataclasses.replace(result, model=tree))
    assert ax.texts[0].get_text() == "45% +\n45% *"
    assert len({text.get_position() for text in ax.texts}) == len(ax.texts) == 15


def test_pareto_front():
    result = es.minimize(lambda x: (x[0], 1 - x[0] + x[1]), [(0, 1)] * 2, budget=100, rng=0)
    assert np.allclose(drawn("pareto_front", result).collections[1].get_offsets(), result.front.fun)
    result = es.minimize(lambda x: (*x, -x.sum()), [(0, 1)] * 2, budget=50, rng=0)
    assert len(drawn("pareto_front", result).lines) == len(result.front) + 1


def test_one_of_several_objectives():
    result = es.minimize(lambda x: (x[0], x[2] - x[0] / 9), [(0, 1)] * 3, budget=200, rng=0)
    assert [ticks(drawn("importance", result, which=i).yaxis)[0] for i in (0, 1)] == ["0", "2"]
    assert es.plot.suitable(es.minimize(lambda x: (1, np.nan), [(0, 1)] * 2, budget=9, rng=0)) == []


def test_names_stay_text():
    names = ["<b>", r"$\nonsense{$", "=1+1"]  # as mathematics, the second cannot be drawn
    result = random_run(lambda p: np.prod([*p.values()]), dict.fromkeys(names, es.Reals(0, 1)))
    axes = {name: drawn(name, result) for name in es.plot.suitable(result)}
    assert ticks(axes["marginals"].yaxis) == names
    assert {text.get_text() for text in axes["dependencies"].texts} == set(names)


def test_an_unsuited_plot_says_which_would_suit(onemax):
    with pytest.raises(es.SettingError, match=r"a permutation; this run suits convergence, marg"):
        es.plot.edges(onemax)
    with pytest.raises(es.SettingError, match="source='explanation'"):
        es.plot.dependencies(onemax, source="model")
    with pytest.raises(es.SettingError, match="take a result"):
        es.plot.convergence(onemax.model)


def test_matplotlib_is_optional(onemax, monkeypatch):
    code = "import sys, estima; estima.plot.normal; assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(es.EstimaError, match="pip install matplotlib"):
        es.plot.convergence(onemax)


@pytest.mark.parametrize("space", [es.Reals(0, 1, 2), es.Permutation(3)])
@pytest.mark.parametrize("value", [1, (1, 2)])
def test_with_no_feasible_trial_only_plots_that_need_none_suit(space, value):
    result = es.minimize(lambda x: es.Outcome(value, [1 + x[0]]), space, budget=3, rng=0)
    assert not {"normal", "positions", "edges", "pareto_front"} & {*es.plot.suitable(result)}
    with pytest.raises(es.SettingError, match="feasible trial"):
        es.plot.normal(result)
