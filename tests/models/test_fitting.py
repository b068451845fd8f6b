"""Models check the rows that they are fitted to."""

import numpy as np
import pytest

import estima as es
from estima import models

ROWS = np.random.default_rng(0).integers(2, size=(60, 3), dtype=np.uint8)[:, [0, 0, 1, 2]]


@pytest.mark.parametrize("rows", [ROWS.tolist(), ROWS.astype(float), ROWS.astype(bool)])
def test_a_linkage_tree_takes_codes_of_any_type(rows):
    expected = models.LinkageTree().fit(ROWS, 0).structure()
    assert models.LinkageTree().fit(rows, 0).structure() == expected


@pytest.mark.parametrize("rows", [2.0 * ROWS - 1, ROWS / 2, ROWS * np.nan, ROWS[0], [["a"]]])
def test_a_linkage_tree_refuses_what_are_no_codes(rows):
    with pytest.raises(es.SettingError, match="the rows to fit must"):
        models.LinkageTree().fit(rows)


@pytest.mark.parametrize(
    "model",
    [
        models.ProbabilityVector(4),
        models.ProbabilityTable([2] * 4),
        models.Inclusion(4, 2),
        models.BayesianNetwork(4),
        models.LinkageTree(),
        models.PlackettLuceDistribution(4),
    ],
)
def test_no_rows(model):
    with pytest.raises(es.SettingError, match="at least one row"):
        model.fit(ROWS[:0])
