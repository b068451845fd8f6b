"""`estima.sklearn.FeatureSelector`."""

import itertools

import numpy as np
import pytest

pytest.importorskip("sklearn")

import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from estima.sklearn import FeatureSelector

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(80, 7)), columns=list("abcdefg"))
TARGET = 3 * TABLE["b"] - TABLE["e"] + 0.1 * RNG.normal(size=80)


@parametrize_with_checks(
    [FeatureSelector(LinearRegression(), k, cv=2, budget=3) for k in (None, 1)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_exactly_k_with_groups_and_a_scorer_agrees_with_brute_force():
    groups, options = (
        np.arange(80) // 10,
        {"cv": GroupKFold(2), "scoring": "neg_mean_absolute_error"},
    )
    selector = FeatureSelector(LinearRegression(), 3, **options).fit(TABLE, TARGET, groups=groups)
    scores = {
        names: cross_val_score(
            LinearRegression(), TABLE[[*names]], TARGET, groups=groups, **options
        ).mean()
        for names in itertools.combinations(TABLE, 3)
    }
    assert tuple(selector.get_feature_names_out()) == max(scores, key=scores.get)
    assert selector.best_score_ == pytest.approx(max(scores.values()))


def test_a_pipeline_keeps_names_and_explains_by_them():
    selector = FeatureSelector(LinearRegression(), cv=2, budget=60, random_state=0)
    pipeline = make_pipeline(selector, LinearRegression()).set_output(transform="pandas")
    assert pipeline.fit(TABLE, TARGET).score(TABLE, TARGET) > 0.99
    assert {"b", "e"} <= set(pipeline[-1].feature_names_in_)
    assert list(selector.explain().importance)[:2] == ["b", "e"]


def test_two_columns_that_only_work_together_are_found_and_the_rest_dropped():
    bits = np.random.default_rng(1).integers(2, size=(120, 6))
    selector = FeatureSelector(DecisionTreeClassifier(random_state=0), cv=2, random_state=0)
    assert selector.fit(bits, bits[:, 1] ^ bits[:, 4]).get_support(indices=True).tolist() == [1, 4]
