"""Estimators for scikit-learn, one in each file."""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError("estima.sklearn needs scikit-learn: pip install scikit-learn") from error

from estima.sklearn.feature_selector import FeatureSelector as FeatureSelector
from estima.sklearn.symbolic_regressor import SymbolicRegressor as SymbolicRegressor
