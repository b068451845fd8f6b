"""Covariance adaptation, the parts of the real default, and the default as a whole."""

import math

import numpy as np
import pytest
from cases import Log, minimize

import estima as es
from estima.algorithms.searches.real.descent import fold, unfold
from estima.models import CovarianceAdaptation, Normal
from estima.surrogates.quadratic import Quadratic

BOTH = pytest.mark.parametrize("algorithm", [None, es.CMAES()], ids=["default", "CMAES"])


def hessian(width, condition):
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(width, width)))[0]
    return rotation * np.geomspace(1, condition, width) @ rotation.T


def bowl(width, condition=100, centre=0.7):
    matrix = hessian(width, condition)
    return lambda x: (x - centre) @ matrix @ (x - centre)


def reaches(objective, space, budget, target=1e-8, **settings):
    return minimize(objective, space, budget=budget, target=target, rng=0, **settings).success


def test_the_mean_moves_to_the_weighted_better_half():
    model = CovarianceAdaptation([0.5, 0.5], 0.2, population=4)
    samples = np.array([[0.4, 0.5], [0.6, 0.7], [0.5, 0.3], [0.3, 0.6]])
    model.update(samples, np.array([2, 1, math.inf, 3]))
    weights = [math.log(2.5), math.log(1.25)]
    assert np.allclose(model.mean, np.average(samples[[1, 0]], axis=0, weights=weights))


def test_the_covariance_becomes_the_inverse_hessian_and_the_run_converges():
    model, rng = CovarianceAdaptation(np.full(5, 0.5), 0.2), np.random.default_rng(0)
    objective = bowl(5, 1e6)
    while not model.converged:
        samples = model.sample(model.population, rng)
        model.update(samples, np.array([1 + objective(x) for x in samples.clip(0, 1)]))
    ratios = np.linalg.eigvals(model.covariance @ hessian(5, 1e6)).real
    assert ratios.max() / ratios.min() < 30
    assert np.allclose(model.mean, 0.7, atol=1e-5)


def test_the_surrogate_recovers_a_quadratic():
    normal, objective = Normal(np.full(4, 0.5), np.linalg.cholesky(hessian(4, 5)) / 10), bowl(4)
    surrogate, points = Quadratic(normal, 8), normal.sample(40, 0)
    costs = np.array([3 + objective(x) for x in points])
    surrogate.add(points[:30], costs[:30])
    assert surrogate.fit(checked=15) == 1
    assert np.allclose(surrogate.predict(points[30:]), costs[30:])
    assert np.allclose(surrogate.minimum(), 0.7)


def test_folding_stays_in_the_cube_and_can_be_undone():
    assert np.ptp(fold(np.linspace(-5, 5, 10_001))) == 1
    points = np.linspace(0.001, 0.999, 200)
    assert np.allclose(fold(unfold(points)), points)


def test_cmaes_solves_a_rotated_ellipsoid_and_a_wide_sphere():
    assert reaches(bowl(10, 1e6), es.Reals(-5, 5, 10), 6_000, algorithm="CMAES")
    assert reaches(lambda x: (x - 1) @ (x - 1), es.Reals(-5, 5, 300), 45_000, algorithm="CMAES")


def test_cmaes_copes_with_many_variables_on_a_bound():
    centre = np.tile([1.2, 0.3], 20)
    space, target = es.Reals(0, 1, 40), 20 * 0.04 + 1e-8
    assert reaches(lambda x: ((x - centre) ** 2).sum(), space, 15_000, target, algorithm="CMAES")


def test_cmaes_doubles_its_population():
    sizes = []
    minimize(
        lambda xs: sizes.append(len(xs)) or np.zeros(len(xs)),
        es.Reals(0, 1, 9),
        algorithm=es.CMAES(population=5),
        vectorized=True,
        budget=350,
        rng=0,
    )
    assert sizes == [5] * 10 + [10] * 10 + [20] * 10


@pytest.mark.parametrize("settings", [{"population": 1}, {"step_size": 0}, {"step_size": 2}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(es.SettingError, match=next(iter(settings))):
        es.CMAES(**settings)


def test_line_searches_solve_a_separable_rastrigin():
    def rastrigin(x):
        return ((x - 1.3) ** 2 + 10 - 10 * np.cos(2 * np.pi * (x - 1.3))).sum()

    assert reaches(rastrigin, es.Reals(-5, 5, 10), 1_500)


def test_descent_solves_a_rotated_ellipsoid():
    assert reaches(bowl(10, 1e6), es.Reals(-5, 5, 10), 500)


def test_the_surrogate_saves_evaluations_where_differences_are_useless():
    smooth, noise = bowl(5), np.random.default_rng(0)

    def noisy(x):
        return smooth(x) * (1 + 0.001 * noise.normal())

    assert reaches(noisy, es.Reals(-5, 5, 5), 250)
    assert not reaches(noisy, es.Reals(-5, 5, 5), 500, algorithm="CMAES")


@pytest.mark.parametrize("rough", [False, True])
def test_an_optimum_on_a_bound_is_reached_exactly(rough):
    def objective(x):
        value = x[0] - x[1] + (x[2] - x[0] * x[1]) ** 2
        return value * (1 + 1e-3 * math.sin(1e9 * x[2])) if rough else value

    result = minimize(objective, es.Reals([0.1, 0, -1], [3, 0.7, 1]), budget=1_000, rng=0)
    assert list(result.x[:2]) == [0.1, 0.7]


@BOTH
def test_fixed_variables_and_a_single_variable(algorithm):
    space = es.Reals([0, 0.7, 0], [1, 0.7, 1])
    result = minimize(bowl(3), space, algorithm=algorithm, budget=800, rng=0)
    assert result.fun < 1e-8
    assert result.sample(2, rng=0)[0][1] == 0.7
    assert reaches(lambda x: abs(x - 2), es.Reals(-9, 9), 600, algorithm=algorithm)
    assert minimize(sum, es.Reals(2, 2, 3), algorithm=algorithm).nfev == 1


@BOTH
@pytest.mark.parametrize("scale", [1e-300, 1e140, 1e305])
@pytest.mark.usefixtures("few_fits")
def test_extreme_values_and_a_failing_centre(algorithm, scale):
    smooth = bowl(3, centre=2)
    for edge in (-3, 1):

        def objective(x, edge=edge):
            return scale * float(smooth(x)) if x[0] > edge else math.nan

        result = minimize(objective, es.Reals(-5, 5, 3), algorithm=algorithm, budget=2500, rng=0)
        assert np.allclose(result.x, 2, atol=1e-3)


def test_the_search_starts_from_x0():
    def well(x):
        return -math.exp(-1e3 * bowl(4, centre=4)(x))

    assert reaches(well, es.Reals(-5, 5, 4), 300, target=-1 + 1e-8, x0=np.full(4, 4.005))


@pytest.mark.usefixtures("few_fits")
def test_every_batch_fills_the_lanes():
    log = Log(lambda xs: [bowl(3)(x) for x in xs])
    minimize(
        log, es.Reals(-5, 5, 3), vectorized=True, batch_size=16, cache=False, budget=2000, rng=0
    )
    assert min(map(len, log.points[:-1])) >= 16


def test_the_objective_keeps_its_own_floating_point_settings():
    log = Log(lambda x: bowl(2)(x) if np.geterr()["divide"] == "warn" else math.nan)
    assert minimize(log, es.Reals(-5, 5, 2), budget=300, rng=0).failures == 0


def test_a_turned_narrow_valley_is_followed_on_six_digits():
    valley = es.problems.Ellipsoid(6, rotate=1, shift=2)
    result = minimize(lambda x: float(f"{valley(x):.6g}"), valley.space, budget=900, rng=0)
    assert result.fun < 1e-6


def test_a_model_stepped_by_hand_checks_shapes_and_ranks_nan_last():
    ends = []
    for failed in (math.nan, math.inf):
        model, rng = CovarianceAdaptation([0.5, 0.5], 0.2), np.random.default_rng(0)
        for _ in range(15):
            samples = model.sample(model.population, rng)
            model.update(samples, [failed, *samples[1:].var(axis=1)])
        ends.append((model.converged, model.mean.tolist()))
    assert ends[0] == ends[1]
    assert not model.converged
    with pytest.raises(es.SettingError, match="one cost for each"):
        model.update(samples, np.zeros(len(samples) - 1))
