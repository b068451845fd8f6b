"""Choose the columns on which an estimator scores best."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from estima._core.errors import SettingError, whole_number
from estima.api import maximize
from estima.explain.explanation import Explanation
from estima.run.limits import Stop
from estima.spaces import Bits, Subset

TIE_BREAK = 1e-9
"""What each column costs, as a share of the score, so that of equal sets the smaller wins."""


class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Searches for the columns with the best cross-validated score: exactly `k`, or any number.

    `budget` is the most sets of columns to score; by default ten for each column, from 100 to
    1,000. `scoring`, `cv` and `n_jobs` are as in `cross_val_score`, and all sets share the same
    splits. After `fit`, see `support_`, `best_score_`, `result_` and `explain()`.
    """

    def __init__(
        self,
        estimator: Any,
        k: int | None = None,
        cv: Any = 5,
        *,
        scoring: Any = None,
        budget: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator, self.k, self.cv, self.scoring = estimator, k, cv, scoring
        self.budget, self.n_jobs, self.random_state = budget, n_jobs, random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        finite = not get_tags(self).input_tags.allow_nan
        X = validate_data(
            self, X, accept_sparse="csc", ensure_all_finite=finite, ensure_min_samples=2
        )
        n, scorer = X.shape[1], check_scoring(self.estimator, self.scoring)
        if self.k is not None and whole_number("k", self.k, 1) > n:
            raise SettingError(f"k is {self.k}, but X has only n_features={n} columns")
        splits = list(
            check_cv(self.cv, y, classifier=is_classifier(self.estimator)).split(X, y, groups)
        )

        def score(columns: np.ndarray) -> float:
            return cross_val_score(
                self.estimator,
                X[:, columns],
                y,
                scoring=scorer,
                cv=splits,
                n_jobs=self.n_jobs,
                error_score="raise",
            ).mean()

        def score_mask(mask: np.ndarray) -> float:
            value = score(np.flatnonzero(mask))
            return value - TIE_BREAK * abs(value) * mask.mean()

        settings: dict[str, Any] = {
            "budget": min(max(10 * n, 100), 1_000) if self.budget is None else self.budget,
            "rng": check_random_state(self.random_state).randint(2**31),
        }
        if self.k is None:  # all columns are tried first, so the choice never scores worse
            settings |= {"x0": np.ones(n), "constraints": lambda mask: 1 - mask.sum()}
            result = maximize(score_mask, Bits(n), **settings)
        else:
            result = maximize(score, Subset(n, self.k), **settings)
        if result.row is not None and not np.isnan(result.fun):
            self.support_, self.best_score_ = result.row.astype(bool), result.fun
            self.result_ = replace(result, objective=None)  # it would keep X alive
        elif result.reason is not Stop.INTERRUPTED:
            raise SettingError("every set of columns scored NaN; check scoring and cv")
        if result.reason is Stop.INTERRUPTED:
            raise KeyboardInterrupt  # the best so far is kept, but a pipeline must not go on
        return self

    def explain(self) -> Explanation:
        """Which columns matter and which interact, by their names."""
        check_is_fitted(self)
        default = [f"x{index}" for index in range(self.n_features_in_)]
        return self.result_.explain().renamed(list(getattr(self, "feature_names_in_", default)))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags
