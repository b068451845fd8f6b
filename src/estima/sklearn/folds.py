"""Cross-validation. Without routing, `cross_val_score` cannot give weights to the scorer."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing  # public, despite its name
from sklearn.utils.parallel import Parallel, delayed

from estima._core.errors import SettingError
from estima.sklearn.metadata import ROUTING, Metadata


def mean_score(
    estimator: Any, X: Any, y: Any, scorer: Any, splits: list, metadata: Metadata, jobs: int | None
) -> float:
    fold = delayed(_score_fold)
    scores = Parallel(jobs)(fold(clone(estimator), X, y, scorer, metadata, *s) for s in splits)
    return float(np.mean(scores))


def _score_fold(
    estimator: Any, X: Any, y: Any, scorer: Any, metadata: Metadata, train: Any, test: Any
) -> float:
    def data(rows: Any) -> list[Any]:
        return [_safe_indexing(part, rows) for part in (X, y) if part is not None]

    def keywords(values: dict[str, Any], rows: Any) -> dict[str, Any]:
        return {
            name: _safe_indexing(value, rows) if _length(value) == X.shape[0] else value
            for name, value in values.items()
        }

    estimator.fit(*data(train), **keywords(metadata.fit, train))
    try:
        return scorer(estimator, *data(test), **keywords(metadata.score, test))
    except TypeError as error:
        if "unexpected keyword argument 'sample_weight'" not in str(error):
            raise
        raise SettingError(
            f"the scorer {scorer!r} takes no sample_weight; choose another scoring, "
            f"or say who gets the weights after {ROUTING}"
        ) from error


def _length(value: Any) -> int | None:
    """The rows of what may hold an entry for each sample."""
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)
