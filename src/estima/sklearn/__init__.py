"""Estimators for scikit-learn, one in each file."""

from estima._core.extras import needing

with needing("scikit-learn", "estima.sklearn needs scikit-learn"):
    import sklearn  # noqa: F401

from estima.sklearn.feature_selector import FeatureSelector as FeatureSelector
from estima.sklearn.symbolic_regressor import SymbolicRegressor as SymbolicRegressor
