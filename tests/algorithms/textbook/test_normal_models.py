"""The normal models against arithmetic, and what each algorithm can do that the others cannot."""

import numpy as np
import pytest
from scipy.optimize import rosen

import estima as es
from estima import models, problems

ALL = [es.SHCLVND, es.UMDAc, es.EMNA, es.EGNA, es.GaussianMixture, es.AMaLGaM]
ROWS = np.array([[0.1, 0.2], [0.3, 0.2], [0.5, 0.8], [0.7, 0.4]])
COVARIANCE = np.array([[0.05, 0.03], [0.03, 0.06]])  # around (0.4, 0.4), divided by 4


def first_step(algorithm, scale):
    """The model after one generation that consists of ROWS and a worse row."""
    points = [*(scale * ROWS), [scale, scale]]
    space = es.Reals(0, scale, 2)
    return es.minimize(np.sum, space, algorithm=algorithm, x0=points, budget=6, rng=0).model


def test_one_step_of_shclvnd():
    model = first_step(es.SHCLVND(5, 4, reduction=0.997), 10)
    assert model.mean == pytest.approx([0.95 * 0.5 + 0.05 * 0.4] * 2)
    assert model.deviations == pytest.approx([0.4985] * 2)
    model = models.ShrinkingNormal(2, learning_rate=0.5, reduction=0.8)
    model.fit(ROWS[:2])
    model.fit(ROWS[2:])
    assert model.summary() == pytest.approx(np.array([[0.475, 0.32], [0.475, 0.32]]))


def test_one_step_of_emna_and_umdac():
    model = first_step(es.EMNA(5, 4, textbook=True), 10)
    assert model.mean == pytest.approx([0.4, 0.4])
    assert model.covariance == pytest.approx(COVARIANCE)
    assert np.cov(model.sample(50_000, rng=0).T) == pytest.approx(COVARIANCE, abs=1e-3)
    model.fit(ROWS + 1)
    assert model.covariance == pytest.approx(COVARIANCE)
    assert first_step(es.UMDAc(5, 4), 10).covariance == pytest.approx(np.diag([0.05, 0.06]))


def test_widening_adds_the_move_of_the_mean():
    model = models.FullNormal(2, widen=True)
    model.fit(ROWS)
    model.fit(ROWS + np.array([0.1, -0.2]))
    assert model.covariance == pytest.approx(COVARIANCE + np.array([[0.01, -0.02], [-0.02, 0.04]]))


def test_the_multiplier_of_amalgam():
    model = models.ScaledNormal(2)
    model.fit(ROWS)
    model.adapt([[0.6, 0.52]])  # 0.2 / √0.05 = 0.89 deviations along the first axis
    assert model.multiplier == 1
    model.adapt([[0.7, 0.58]])
    model.fit(ROWS + 0.1)
    assert model.covariance == pytest.approx(COVARIANCE / 0.9)
    assert model.move == pytest.approx([0.1, 0.1])
    for _ in range(1 + 26):
        model.adapt([])
    assert model.multiplier == pytest.approx(1)
    model.adapt([])
    model.adapt([])
    assert 0.8 < model.multiplier < 0.91


@pytest.mark.parametrize("kind", [es.UMDAc, es.EMNA, es.EGNA])
def test_the_textbook_rule_dies_on_a_slope_that_the_default_descends(kind):
    start = np.random.default_rng(0).uniform(0.99, 1, (100, 2))
    safe, plain = (
        es.minimize(np.sum, es.Reals(0, 1, 2), algorithm=rule, x0=start, budget=10_000, rng=0)
        for rule in (kind(100, restarts=False), kind(100, textbook=True))
    )
    assert safe.fun == 0
    assert plain.fun > 1.9


@pytest.mark.parametrize("kind", ALL)
def test_only_the_default_goes_on_after_a_collapse(kind):
    def reason(**settings):
        problem, algorithm = problems.Sphere(2, shift=0), kind(**settings)
        return es.minimize(
            lambda xs: ((xs - problem.optimum) ** 2).sum(axis=1) + 1,
            problem.space,
            algorithm=algorithm,
            vectorized=True,
            budget=30_000,
            rng=0,
        ).reason

    assert (reason(), reason(restarts=False)) == (es.Stop.BUDGET, es.Stop.CONVERGED)


def test_a_full_covariance_solves_a_rotated_ellipsoid_on_which_umdac_stalls():
    def best(kind, rotate):
        problem = problems.Ellipsoid(8, shift=1, rotate=rotate)
        return es.solve(problem, algorithm=kind(), budget=25_000, rng=0).fun

    assert max(best(es.EMNA, 2), best(es.AMaLGaM, 2), best(es.UMDAc, None)) < 1e-10
    assert best(es.UMDAc, 2) > 1


@pytest.mark.parametrize("seed", range(3))
def test_the_mixture_holds_all_four_optima_of_himmelblau(seed):
    optima = [[3, 2], [-2.805118, 3.131313], [-3.779310, -3.283186], [3.584428, -1.848127]]
    result = es.minimize(
        lambda x: (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2,
        es.Reals(-5, 5, 2),
        algorithm=es.GaussianMixture(components=6),
        budget=8_000,
        rng=seed,
    )
    samples = np.array(result.sample(1_000, rng=0))
    near = np.linalg.norm(samples[:, None] - optima, axis=2) < 1e-3
    assert near.mean(axis=0).min() > 0.1


def test_a_mixture_fitted_by_hand_has_the_shares_and_moments_of_its_clusters():
    model = models.NormalMixture(2, components=2)
    model.fit(np.vstack([ROWS, ROWS + 9, ROWS + 9, ROWS + 9]))
    assert model.weights.tolist() == [0.25, 0.75]
    assert model.means == pytest.approx(np.array([[0.4, 0.4], [9.4, 9.4]]))
    assert model.components[1].covariance == pytest.approx(COVARIANCE)
    assert (model.sample(10_000, rng=0)[:, 0] > 5).mean() == pytest.approx(0.75, abs=0.02)


def test_a_planted_network_is_recovered():
    planted = {(4, 1): 0.9, (1, 6): -0.7, (0, 3): 0.6, (5, 3): 0.8, (3, 2): 0.5}
    weights = np.zeros((8, 8))
    weights[tuple(zip(*planted, strict=True))] = list(planted.values())
    mixing = np.linalg.inv(np.eye(8) - weights)
    model = models.GaussianNetwork(8)
    model.fit(np.random.default_rng(0).standard_normal((20_000, 8)) @ mixing)
    strengths = dict(model.structure())
    assert sorted(map(sorted, strengths)) == sorted(map(sorted, planted))
    # Data decide the directions only around two parents that meet.
    assert {(0, 3), (5, 3), (3, 2)} <= set(strengths)
    assert strengths[5, 3] == pytest.approx(np.log(1 + 0.8**2) / 2, abs=0.01)
    assert model.covariance == pytest.approx(mixing.T @ mixing, abs=0.06)


def test_egna_shows_the_pairs_of_the_objective():
    def pairs(x):
        return np.sum(100 * (x[:3] - x[3:]) ** 2 + (x[:3] + x[3:]) ** 2)

    result = es.minimize(pairs, es.Reals(-5, 5, 6), algorithm=es.EGNA(), budget=4_000, rng=0)
    strongest = sorted(sorted(link.variables) for link in result.model.structure()[:3])
    assert strongest == [[0, 3], [1, 4], [2, 5]]


AWKWARD = {
    "one variable": (es.Reals(-1, 2, 1), [0.3], 1),
    "fixed": (es.Reals([0, 7, 0], [1, 7, 1]), [0.3, 7, 0.6], 1),
    "on a bound": (es.Reals(0, 1, 3), [0, 1, 0.3], 1),
    "scales": (es.Reals(0, [1e-12, 1e12]), [3e-13, 6e11], np.array([1e-12, 1e12])),
    "integers": (es.Integers([0, 5, -900], [1, 5, 900]), [1, 5, 77], 1),
}


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_spaces_are_solved(kind, name):
    space, optimum, scale = AWKWARD[name]
    result = es.minimize(
        lambda xs: (((xs - optimum) / scale) ** 2).sum(axis=1),
        space,
        algorithm=kind(),
        vectorized=True,
        budget=40_000,
        target=1e-7,
        rng=0,
    )
    assert result.reason == es.Stop.TARGET


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("textbook", [False, True])
@pytest.mark.parametrize("population", [1, 6])
def test_singular_covariances_end_in_order(kind, textbook, population):
    algorithm = kind(population, textbook=textbook)
    space = es.Reals(-1e308, 1e308, 7)
    result = es.minimize(lambda x: abs(x[0]), space, algorithm=algorithm, budget=400, rng=0)
    assert result.reason in (es.Stop.BUDGET, es.Stop.CONVERGED)
    assert np.isfinite(result.model.sample(5, rng=0)).all()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: es.Optimizer(es.Reals(0, 1, 501), algorithm=es.EMNA()), "at most 500"),
        (lambda: es.Optimizer(es.Reals(0, 1, 201), algorithm=es.EGNA()), "at most 200"),
        (lambda: es.Optimizer(es.Reals(0, 1, 99), algorithm=es.UMDAc(10**6)), "population"),
        (lambda: es.Optimizer(es.Bits(3), algorithm=es.AMaLGaM()), "does not work"),
        (lambda: es.SHCLVND(reduction=1), "below 1"),
        (lambda: es.GaussianMixture(components=0), "components"),
        (lambda: es.EMNA(textbook="no"), "True or False"),
        (lambda: models.FullNormal(2).fit([[0, np.nan]]), "finite"),
        (lambda: models.FullNormal(2).fit([[0, 1e200]]), "finite"),
        (lambda: models.NormalMixture(3).fit(ROWS), "3 columns"),
        (lambda: problems.Rosenbrock(1), "at least 2"),
    ],
)
def test_what_cannot_work_is_refused(attempt, message):
    with pytest.raises(es.SettingError, match=message):
        attempt()


FORMULAS = {
    problems.Sphere: lambda z: z @ z,
    problems.Ellipsoid: lambda z: [1, 1e2, 1e4, 1e6] @ z**2,
    problems.Rosenbrock: lambda z: rosen(z + 1),
    problems.Rastrigin: lambda z: 40 + np.sum(z**2 - 10 * np.cos(2 * np.pi * z)),
    problems.Ackley: lambda z: (
        20 + np.e - 20 * np.exp(-0.1 * np.linalg.norm(z)) - np.exp(np.cos(2 * np.pi * z).mean())
    ),
}


@pytest.mark.parametrize("kind", FORMULAS)
def test_problems_match_their_formulas(kind):
    x, plain, moved = np.array([0.3, -1.2, 2.6, 4.1]), kind(4), kind(4, shift=1, rotate=2)
    assert plain(x) == pytest.approx(FORMULAS[kind](x - (kind is problems.Rosenbrock)))
    assert moved(x) == pytest.approx(FORMULAS[kind](moved.rotation @ (x - moved.optimum)))
    assert moved.rotation @ moved.rotation.T == pytest.approx(np.eye(4))
    assert moved(moved.optimum) == 0 < moved(plain.optimum)
    assert kind(4, shift=1, rotate=2)(x) == moved(x)
