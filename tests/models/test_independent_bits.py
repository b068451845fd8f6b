"""`ProbabilityVector` against the binomial distribution and plain arithmetic."""

import numpy as np
import pytest

from estima.models import ProbabilityVector


def sampled(probabilities, count, seed=0):
    model = ProbabilityVector(len(probabilities))
    model.probabilities = np.array(probabilities, float)
    return model.sample(count, seed)


@pytest.mark.parametrize("chance", [1e-5, 0.0002, 0.3, 0.5])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_counts_of_one_call_are_binomial(chance, mirrored):
    count, width = 200_000, 201
    ones = sampled([1 - chance if mirrored else chance] * width, count).sum(axis=0, dtype=int)
    rare = count - ones if mirrored else ones
    scores = (rare - count * chance) / np.sqrt(count * chance * (1 - chance))
    assert abs(scores.mean()) < 4 / np.sqrt(width)
    assert 0.8 < scores.std() < 1.2


def test_certain_bits_never_vary_and_the_others_are_uncorrelated():
    rows = sampled([0, 1] + [0.5] * 40, 100_000)
    assert (rows[:, :2] == [0, 1]).all()
    neighbours = np.hstack([rows[1:, 2:], rows[:-1, 2:]])
    assert np.abs(np.corrcoef(neighbours.T) - np.eye(80)).max() < 5 / np.sqrt(len(rows))


@pytest.mark.parametrize(("count", "width"), [(1, 1), (255, 7), (256, 300), (1000, 256)])
def test_fitting_counts_every_row(count, width):
    rows = (np.random.default_rng(0).random((count, width)) < 0.999).astype(np.uint8)
    assert ProbabilityVector(width, margin=0).fit(rows).probabilities == pytest.approx(rows.mean(0))
