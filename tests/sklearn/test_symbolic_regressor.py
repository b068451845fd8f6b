"""The regressor, as scikit-learn and its users see it."""

import importlib
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from estima.sklearn import SymbolicRegressor


@parametrize_with_checks([SymbolicRegressor(budget=300, max_size=12)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_formula_keeps_the_names_of_columns():
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (50, 3)), columns=["m", "z", "top v"])
    model = SymbolicRegressor(budget=3000, random_state=np.random.RandomState(0))
    model.fit(X, X["m"] * X["top v"])
    assert model.formula_.variables == ("m", "top v")
    assert model.predict(pd.DataFrame([[10, 0, 7]], columns=X.columns)) == pytest.approx([70])
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[["z", "m", "top v"]])


def test_weights_are_used_also_when_routed():
    X, wrong = np.arange(1.0, 17)[:, None], np.arange(16) % 5 == 0
    data = {"X": X, "y": 3 * X[:, 0] + 50 * wrong, "sample_weight": 1.0 * ~wrong}
    model = SymbolicRegressor(budget=500)
    assert model.fit(**data).predict([[20]]) == pytest.approx([60])
    with config_context(enable_metadata_routing=True):
        steps = StandardScaler(), model
        pipeline = make_pipeline(*(step.set_fit_request(sample_weight=True) for step in steps))
        assert pipeline.fit(**data).predict([[20]]) == pytest.approx([60])


def test_without_scikit_learn_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.delitem(sys.modules, "estima.sklearn")
    with pytest.raises(ImportError, match="pip install"):
        importlib.import_module("estima.sklearn")
