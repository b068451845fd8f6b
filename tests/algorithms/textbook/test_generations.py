"""`on_generation` and `textbook=True`, on every textbook algorithm."""

import numpy as np
import pytest
from cases import CASES, Log, weighted

import estima as es
from estima.algorithms.base import ALGORITHMS

WATCHABLE = [case for case in CASES if getattr(case.values[0].algorithm, "has_generations", False)]
PUBLISHED = [kind for kind in ALGORITHMS.values() if kind not in (es.Guided, es.RandomSearch)]


@pytest.mark.parametrize("case", WATCHABLE)
def test_a_generation_has_true_values_and_watching_changes_nothing(case):
    generations, watched, plain = [], Log(), Log()
    case.minimize(watched, budget=750, on_generation=generations.append)
    case.minimize(plain, budget=750)
    assert watched.points == plain.points
    assert [each.number for each in generations] == list(range(1, len(generations) + 1))
    for generation in (generations[0], generations[-1]):
        assert generation.values.tolist() == list(map(weighted, generation.points))
        assert generation.values[generation.selected].mean() <= generation.values.mean() + 1e-9
        assert generation.before is not generation.after


@pytest.mark.parametrize(
    ("algorithm", "space"),
    [
        (es.UMDA(), es.Bits(300)),
        (es.UMDA(), es.Subset(9, 3)),
        (es.BOA(), es.Categories(["$a$", "<b>", "c"], n=4)),
        (es.PBIL(), {"on": es.Bits(2), "kind": es.Categories(["x", "y", "z"])}),
        (es.EMNA(), es.Reals(0, 1)),
        (es.CMAES(), {"rate": es.Reals(1e-3, 1, log=True), "depth": es.Integers(1, 900)}),
        (es.GaussianMixture(), es.Reals(0, 1, n=3)),
        (es.NodeHistogram(), es.Permutation(6)),
        (es.Mallows(), es.Permutation(7)),
    ],
)
def test_a_generation_is_a_table_and_a_picture_on_any_space(algorithm, space):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    generations = []
    settings = {"algorithm": algorithm, "rng": 0, "noisy": False, "budget": 400}
    es.minimize(
        lambda x: sum(repr(x).encode()[::2]), space, on_generation=generations.append, **settings
    )
    first = generations[0]
    lines = first.table()
    assert len(set(map(len, lines))) == 1
    assert float(lines[1][-1]) == first.values.min()
    assert "<b>" not in first._repr_html_()
    figure = es.plot.generation(first)
    figure.canvas.draw()
    assert figure.axes[1].get_title() == f"{len(first.selected)} selected"
    pyplot.close(figure)


def test_an_animation_has_a_frame_for_each_generation(tmp_path):
    image, generations = pytest.importorskip("PIL.Image"), []
    es.maximize(
        sum, es.Bits(20), algorithm=es.UMDA(10), budget=35, on_generation=generations.append
    )
    animation = es.plot.animation(generations)
    animation.save(tmp_path / "run.gif")
    with image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == len(generations) == 3
    with pytest.raises(es.SettingError, match="must end in"):
        animation.save(tmp_path / "run.mp4")
    with pytest.raises(es.SettingError, match="on_generation"):
        es.plot.animation(es.maximize(sum, es.Bits(3)))


@pytest.mark.parametrize("paid", [False, True])
def test_an_infeasible_point_has_no_value(paid):
    generations = []
    es.maximize(
        lambda x: es.Outcome(x.sum(), constraints=[x[0] * paid]),
        es.Bits(30),
        constraints=lambda x: x[0] * (not paid),
        algorithm=es.UMDA(20),
        budget=100,
        rng=0,
        on_generation=generations.append,
    )
    for each in generations:
        expected = np.where(each.rows[:, 0], np.nan, each.rows.sum(axis=1))
        np.testing.assert_array_equal(each.values, expected)
    assert np.isnan(generations[0].values).any()


@pytest.mark.parametrize("algorithm", [None, "gomea"])
def test_a_search_without_generations_says_so(algorithm):
    with pytest.raises(es.SettingError, match="on_generation needs"):
        es.minimize(sum, es.Bits(9), algorithm=algorithm, on_generation=print)


@pytest.mark.parametrize("kind", PUBLISHED)
def test_every_published_algorithm_has_its_plain_rule(kind):
    algorithm = kind(textbook=True)
    for safeguard in ("margin", "smoothing", "templates", "conditional"):
        assert getattr(algorithm, safeguard, 0) == 0
    case = next(case.values[0] for case in CASES if type(case.values[0].algorithm) is kind)
    result = case.minimize(algorithm=algorithm, budget=600)
    assert result.fun == weighted(result.x) < np.median([*map(weighted, case.points(11))])
    with pytest.raises(es.SettingError, match="textbook must be True or False"):
        kind(textbook="yes")


def test_the_plain_rule_never_restarts_and_refuses_a_safeguard():
    for algorithm, space in [(es.BOA, es.Bits(30)), (es.CMAES, es.Reals(0, 1, n=2))]:
        result = es.minimize(
            weighted, space, algorithm=algorithm(textbook=True), budget=10**5, rng=0
        )
        assert result.reason == es.Stop.CONVERGED
        assert result.nfev < 5_000
    with pytest.raises(es.SettingError, match=r"means margin=0, not 0\.1"):
        es.UMDA(margin=0.1, textbook=True)


def test_a_blocks_table_holds_the_shares_of_its_values():
    rows = np.random.default_rng(0).integers(0, [2, 3, 2, 2], (200, 4))
    model = es.models.Factorization([2, 3, 2, 2], [[0, 1, 2], [2, 3]], margin=0).fit(rows)
    counts = np.zeros((2, 3, 2, 2))
    np.add.at(counts, tuple(rows.T), 1)
    assert np.allclose(model.table([2, 1, 0]), counts.sum(axis=3) / 200)
    pairs = counts.sum(axis=(0, 1))
    assert np.allclose(model.table([2, 3]), pairs / pairs.sum(axis=1, keepdims=True))
