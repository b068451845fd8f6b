"""`fit_formula` as a scikit-learn regressor."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from estima.api.formula import fit_formula


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """Fits a short formula. The settings are those of `estima.fit_formula`.

    After `fit`, `formula_` is the chosen formula, written with the names of a data frame's
    columns; `front_` holds the best formula of each size, `constants_` the numbers in it with
    their standard errors, and `result_` is the whole result.
    """

    def __init__(
        self,
        *,
        functions: Sequence[Any] | None = None,
        max_size: int = 40,
        budget: float | None = None,
        time_limit: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.functions = functions
        self.max_size = max_size
        self.budget = budget
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        names = getattr(self, "feature_names_in_", None)
        seed = self.random_state
        self.result_ = fit_formula(
            X,
            y,
            names=None if names is None else list(names),
            sample_weight=sample_weight,
            functions=self.functions,
            max_size=self.max_size,
            budget=self.budget,
            time_limit=self.time_limit,
            rng=seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed,
        )
        self.formula_, self.front_ = self.result_.formula, self.result_.front
        self.constants_ = self.result_.constants
        if self.result_.reason == "interrupted":  # or Ctrl-C would only skip one fold of many
            raise KeyboardInterrupt
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.result_.predict(validate_data(self, X, dtype=np.float64, reset=False))
