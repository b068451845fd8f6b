"""`fit_formula` as a scikit-learn regressor."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from estima.api.formula import fit_formula


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """Fits a short formula. The settings are those of `estima.fit_formula`.

    After `fit`, `formula_` is the chosen formula, written with the names of a data frame's
    columns; `front_` holds the best formula of each size, and `result_` is the whole result.
    """

    # `fit` takes no weights. This makes a router refuse them, where it would pass them by.
    __metadata_request__fit: ClassVar = {"sample_weight": None}

    def __init__(
        self,
        *,
        functions: Sequence[Any] | None = None,
        max_size: int = 30,
        budget: float | None = None,
        time_limit: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.functions = functions
        self.max_size = max_size
        self.budget = budget
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        names = getattr(self, "feature_names_in_", None)
        seed = self.random_state
        self.result_ = fit_formula(
            X,
            y,
            names=None if names is None else list(names),
            functions=self.functions,
            max_size=self.max_size,
            budget=self.budget,
            time_limit=self.time_limit,
            rng=seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed,
        )
        self.formula_, self.front_ = self.result_.formula, self.result_.front
        if self.result_.reason == "interrupted":  # or Ctrl-C would only skip one fold of many
            raise KeyboardInterrupt
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.result_.predict(validate_data(self, X, dtype=np.float64, reset=False))
