"""Choose the columns on which an estimator scores best."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import UNUSED, MetadataRouter, MethodMapping
from sklearn.utils.validation import check_is_fitted, validate_data

from estima._core.errors import SettingError, whole_number
from estima.api import maximize
from estima.explain.explanation import Explanation
from estima.run.limits import Stop
from estima.run.outcome import Outcome
from estima.sklearn.columns import narrowed
from estima.sklearn.folds import mean_score
from estima.sklearn.metadata import share_out
from estima.spaces import Bits, Subset

TIE_BREAK = 1e-9
"""What each column costs, as a share of the score, so that of equal sets the smaller wins."""
BUDGET_A_FEATURE, LEAST_BUDGET, MOST_BUDGET = 10, 100, 1_000
"""The default budget. It is capped, since each evaluation is a whole cross-validation."""


class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    """Searches for the columns with the best cross-validated score: exactly `k`, or any number.

    `budget` is the most sets of columns to score; by default ten for each column, from 100 to
    1,000. `scoring`, `cv` and `n_jobs` are as in `cross_val_score`, and all sets share the same
    splits. After `fit`, see `support_`, `best_score_`, `result_` and `explain()`.
    """

    # It passes these on, and requests nothing for itself.
    __metadata_request__fit: ClassVar = {"groups": UNUSED, "sample_weight": UNUSED}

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

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, *, sample_weight: Any = None, **params: Any
    ) -> Self:
        """`groups` go to the splitter, and `sample_weight` to the estimator and the scorer.

        With scikit-learn's metadata routing, these and any `params` go to whoever requests them.
        """
        X = validate_data(
            self,
            X,
            skip_check_array=_is_frame(X),  # the estimator gets its types, and judges them
            dtype=None if isinstance(self.estimator, Pipeline) else "numeric",  # it may encode
            accept_sparse="csc",
            ensure_all_finite=not get_tags(self).input_tags.allow_nan,
            ensure_min_samples=2,
        )
        X, y = indexable(X, y)
        (rows, n), scorer = X.shape, check_scoring(self.estimator, self.scoring)
        if self.k is not None and whole_number("k", self.k, 1) > n:
            raise SettingError(f"k is {self.k}, but X has only n_features={n} columns")
        metadata = share_out(
            self, rows, params | {"groups": groups, "sample_weight": sample_weight}
        )
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(splitter.split(X, y, **metadata.split))

        fitted, first_error = False, None

        def score(columns: np.ndarray, tie_break: float = 0.0) -> float | Outcome:
            nonlocal fitted, first_error
            if (estimator := narrowed(self.estimator, X, columns)) is None:
                return np.nan
            part = _safe_indexing(X, columns, axis=1)
            try:
                value = mean_score(estimator, part, y, scorer, splits, metadata, self.n_jobs)
            except Exception as error:
                if not fitted:  # then the estimator is the likelier cause, not these columns
                    raise
                first_error = first_error or error
                return Outcome.failure(error)
            fitted = True
            return value - tie_break * abs(value) if tie_break else value

        def score_mask(mask: np.ndarray) -> float | Outcome:
            return score(np.flatnonzero(mask), TIE_BREAK * mask.mean())

        settings: dict[str, Any] = {
            "budget": min(max(BUDGET_A_FEATURE * n, LEAST_BUDGET), MOST_BUDGET)
            if self.budget is None
            else self.budget,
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
            raise first_error or SettingError(
                "every set of columns scored NaN; check scoring and cv"
            )
        if result.reason is Stop.INTERRUPTED:
            raise KeyboardInterrupt  # the best so far is kept, but a pipeline must not go on
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns. A frame that holds more than numbers stays a frame."""
        if not _is_frame(X) or all(map(_is_number, X.dtypes)):
            return super().transform(X)
        support = self.get_support()
        validate_data(self, X, skip_check_array=True, reset=False)
        return _safe_indexing(X, support, axis=1)

    def get_metadata_routing(self) -> MetadataRouter:
        def calling(callee: str) -> MethodMapping:
            mapping = MethodMapping().add(caller="fit", callee=callee)
            return mapping.add(caller="fit_transform", callee=callee)  # as a pipeline calls it

        # `check_cv` would use up a generator of splits, and only a splitter can request anything.
        splitter = self.cv if hasattr(self.cv, "split") else check_cv()
        scorer = check_scoring(self.estimator, self.scoring)
        return (
            MetadataRouter(owner=type(self).__name__)
            .add(estimator=self.estimator, method_mapping=calling("fit"))
            .add(scorer=scorer, method_mapping=calling("score"))
            .add(splitter=splitter, method_mapping=calling("split"))
        )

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
        # A pipeline's tags do not tell whether one of its steps fills the gaps.
        tags.input_tags.allow_nan = inner.input_tags.allow_nan or isinstance(
            self.estimator, Pipeline
        )
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "dtypes")


def _is_number(dtype: Any) -> bool:
    """For the type of a column in pandas or in Polars."""
    return dtype.kind in "biuf" if hasattr(dtype, "kind") else dtype.is_numeric()
