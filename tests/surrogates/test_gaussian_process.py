"""The Gaussian process against the textbook, and its views and warps against brute force."""

import itertools

import numpy as np
import pytest

import estima as es
from estima.parts.layout import Layout
from estima.surrogates.gaussian_process import CONSTANT, Belief, Prior, Process
from estima.surrogates.views import Codes, Coordinates
from estima.surrogates.warps import constraint_warps, cost_warps, unwarped

# A sample is two numbers and two codes.
VIEWS = [Coordinates(lambda s: s[:, :2], 2), Codes(lambda s: s[:, 2:], 2, 3)]
RNG = np.random.default_rng(0)
KNOWN, NEW = (np.hstack([RNG.random((n, 2)), RNG.integers(3, size=(n, 2))]) for n in (20, 5))
VALUES = np.column_stack([np.sin(5 * KNOWN[:, 0]) + KNOWN[:, 2], RNG.normal(size=20)])
DRAWS = RNG.integers(1, 4, 20).astype(float)


def fitted(values=VALUES, steps=3, samples=KNOWN, draws=DRAWS):
    beliefs = [Belief(mode, 2) for mode in (-4, -1, -2, 0.5, -1)]
    process = Process(VIEWS, Prior(*beliefs[:3], beliefs[3:], [2, 2], stride=0.5))
    process.fit(samples, unwarped(values), steps, draws)
    return process


def used_logs():
    """A fit ends with a step that only the next one uses."""
    return fitted(steps=2).logs


def covariance(logs, left, right):
    _, linear, quadratic, numbers, codes, *terms = np.exp(logs)

    def distance(a, b):
        return numbers * (a - b)[:2] ** 2 @ terms[:2] + codes * (a != b)[2:] @ terms[2:]

    def entry(a, b):
        product = (distance(a, KNOWN[0]) + distance(b, KNOWN[0]) - distance(a, b)) / 2
        r = np.sqrt(distance(a, b))
        matern = (1 + 5**0.5 * r + 5 / 3 * r**2) * np.exp(-(5**0.5) * r)
        return CONSTANT + linear * (1 + product) + quadratic * product**2 + matern

    return np.array([[entry(a, b) for b in right] for a in left])


def posterior(logs, known, values, draws, new):
    """Rasmussen and Williams (2006), equations 2.23 and 2.24."""
    inverse = np.linalg.inv(covariance(logs, known, known) + np.diag(np.exp(logs[0]) / draws))
    across = covariance(logs, new, known)
    return across @ inverse @ values, covariance(logs, new, new) - across @ inverse @ across.T


def standard(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def test_predictions_agree_with_the_textbook():
    process, shifts = fitted(), VALUES.mean(axis=0) / VALUES.std(axis=0)
    means, joint = posterior(used_logs(), KNOWN, standard(VALUES), DRAWS, NEW)
    assert process.predict(NEW)[0] == pytest.approx(means + shifts, abs=1e-4)
    assert process.predict(NEW)[1] == pytest.approx(joint.diagonal(), abs=1e-5)
    assert process.predict(NEW, joint=True)[1] == pytest.approx(joint, abs=1e-5)
    assert process.fitted == pytest.approx(process.predict(KNOWN)[0])


def test_believing_equals_a_fit_to_the_predictions():
    process, shifts = fitted(), VALUES.mean(axis=0) / VALUES.std(axis=0)
    believed = np.vstack([process.believe(NEW[:2]), process.believe(NEW[2:3])]) - shifts
    known, values = np.vstack([KNOWN, NEW[:3]]), np.vstack([standard(VALUES), believed])
    means, joint = posterior(used_logs(), known, values, np.append(DRAWS, [1, 1, 1]), NEW)
    assert process.predict(NEW)[0] == pytest.approx(means + shifts, abs=1e-4)
    assert process.predict(NEW, joint=True)[1] == pytest.approx(joint, abs=1e-5)


def test_each_hyperparameter_steps_up_the_posterior():
    values = VALUES[:, :1]
    modes = np.array([-4, -1, -2, 0.5, -1, 0, 0, 0, 0])

    def evidence(logs):
        matrix = covariance(logs, KNOWN, KNOWN) + np.diag(np.exp(logs[0]) / DRAWS)
        power = standard(values)[:, 0] @ np.linalg.solve(matrix, standard(values)[:, 0])
        return -(len(KNOWN) * np.log(power) + np.linalg.slogdet(matrix)[1]) / 2

    rise = np.array([evidence(modes + h) - evidence(modes - h) for h in 1e-5 * np.eye(9)]) / 2e-5
    # The prior is flat at its mode, and a first step is 0.6 of the stride.
    assert fitted(values, 1).logs - modes == pytest.approx(0.3 * rise / (1 + abs(rise)), abs=1e-4)


def test_a_variable_without_effect_loses_its_weight():
    numbers, codes = fitted(VALUES[:, :1], steps=40).weights
    assert numbers[0] > 30 * numbers[1]
    assert codes[0] > 30 * codes[1]


def test_derivatives_agree_with_finite_differences():
    process, sample = fitted(), NEW[0]

    def moments(shift):
        means, variances = process.predict((sample + shift)[None])
        return np.array([means[0], np.sqrt(variances) * process.sizes])

    rises = np.stack([moments(h) - moments(-h) for h in 1e-5 * np.eye(4)[:2]], axis=-1) / 2e-5
    means, deviations, slopes, doubts = process.along(sample)(sample[:2])
    assert np.array([means, deviations]) == pytest.approx(moments(0))
    assert np.array([slopes, doubts]) == pytest.approx(rises, rel=1e-4)
    assert process.slopes(sample, process.pulls[:, 1])[0] == pytest.approx(rises[0, 1], rel=1e-4)


def test_twin_samples_with_different_values_are_fitted_by_their_mean():
    process = fitted(np.array([[0.0], [2], [0], [2]]), 30, np.tile(KNOWN[0], (4, 1)), np.ones(4))
    assert process.predict(KNOWN[:1])[0] == pytest.approx(1)


def kendall(a, b):
    return sum(b.index(x) > b.index(y) for x, y in itertools.combinations(a, 2))


def ring(order):
    return {frozenset(pair) for pair in zip(order, order[1:] + order[:1], strict=True)}


ORDER_DISTANCES = [
    lambda a, b: sum((a.index(item) - b.index(item)) ** 2 for item in a),
    lambda a, b: sum(x != y for x, y in zip(a, b, strict=True)),
    lambda a, b: kendall(a, b),
    lambda a, b: len(ring(a) ^ ring(b)),
]


@pytest.mark.parametrize("items", [2, 5, 70, 130])
@pytest.mark.parametrize("index", range(4), ids=["Spearman", "Hamming", "Kendall", "edges"])
def test_distances_between_orders_agree_with_brute_force(index, items):
    layout = Layout(es.Permutation(items))
    samples, view = layout.uniform(4, np.random.default_rng(0)), layout.views[index]
    orders, features = samples.astype(int).tolist(), view.describe(samples)
    expected = np.array([[ORDER_DISTANCES[index](a, b) for b in orders] for a in orders])
    weights = np.full(view.terms, 0.5)
    assert view.distances(features, features, weights) == pytest.approx(expected / 2)
    assert view.distances(features[1:], features, weights) == pytest.approx(expected[1:] / 2)


def test_slopes_of_codes_and_flags_are_the_changes_that_they_make():
    pulls, weights = np.random.default_rng(1).normal(size=20), np.array([0.3, 2])

    def total(view, at, features, weights):
        return view.distances(at[None], features, weights)[0] @ pulls

    view, features, at = VIEWS[1], KNOWN[:, 2:], NEW[0, 2:]
    table = view.slopes(features, pulls, at, weights)
    for variable, code in itertools.product(range(2), range(3)):
        moved = np.where(np.arange(2) == variable, code, at)
        change = total(view, moved, features, weights) - total(view, at, features, weights)
        assert table[variable, code] - table[variable, int(at[variable])] == pytest.approx(change)

    layout = Layout(es.Permutation(6))
    view = layout.views[2]
    features = view.describe(layout.uniform(20, np.random.default_rng(0)))
    slopes = view.slopes(features, pulls, features[3], weights)
    for bit in range(15):
        on, off = features[3].copy(), features[3].copy()
        on[0] |= np.uint64(1 << bit)
        off[0] &= ~np.uint64(1 << bit)
        change = total(view, on, features, weights) - total(view, off, features, weights)
        assert slopes[bit] == pytest.approx(change)


@pytest.mark.parametrize("warps_of", [cost_warps, constraint_warps])
@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_warps_rise_at_the_slopes_that_they_state(warps_of, scale):
    grid = np.linspace(-3, 2, 4001)
    warps = warps_of(scale * np.exp(grid)[:, None] - scale)
    for values, log_slopes in zip(warps.values[..., 0], warps.log_slopes[..., 0], strict=True):
        # All share one unit, which the first warp shows.
        slopes = np.gradient(values, warps.values[0, :, 0])
        assert slopes == pytest.approx(np.exp(log_slopes), rel=0.01)
