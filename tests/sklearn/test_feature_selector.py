"""`estima.sklearn.FeatureSelector`."""

import itertools

import numpy as np
import pytest

pytest.importorskip("sklearn")

import pandas as pd
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from estima import SettingError
from estima.sklearn import FeatureSelector

pytestmark = pytest.mark.usefixtures("few_fits")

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


# Most rows follow "a", but nearly all the weight is on those that follow "c".
WEIGHTS = np.where(np.arange(80) % 4 == 0, 100.0, 0.1)
SPLIT_TARGET = TABLE["c"].where(WEIGHTS > 1, TABLE["a"])
GROUPS = np.arange(80) // 10


def weighted_model(fit=True, score=True):
    model = LinearRegression().set_fit_request(sample_weight=fit)
    return model.set_score_request(sample_weight=score)


@pytest.mark.parametrize(
    "model", [LinearRegression(), make_pipeline(StandardScaler(), LinearRegression())]
)
def test_without_routing_weights_reach_the_fit_and_the_scorer(model):
    selector = FeatureSelector(model, 1, GroupKFold(2))
    assert selector.fit(TABLE, SPLIT_TARGET, GROUPS).get_feature_names_out() == ["a"]
    selector.fit(TABLE, SPLIT_TARGET, GROUPS, sample_weight=list(WEIGHTS))
    with config_context(enable_metadata_routing=True):
        params = {"sample_weight": WEIGHTS, "groups": GROUPS}
        right = cross_val_score(
            weighted_model(), TABLE[["c"]], SPLIT_TARGET, cv=GroupKFold(2), params=params
        )
    assert selector.get_feature_names_out() == ["c"]
    assert selector.best_score_ == pytest.approx(right.mean(), rel=1e-12)


@pytest.mark.parametrize(("fit", "score"), [(True, True), (True, False), (False, True), ("w", "w")])
@config_context(enable_metadata_routing=True)
def test_routing_through_a_pipeline_follows_the_requests(fit, score):
    model, params = weighted_model(fit, score), {"groups": GROUPS}
    params["w" if fit == "w" else "sample_weight"] = WEIGHTS
    selector = FeatureSelector(model, 1, GroupKFold(2))
    make_pipeline(selector, weighted_model(False)).fit(TABLE, SPLIT_TARGET, **params)
    scores = [
        cross_val_score(model, TABLE[[name]], SPLIT_TARGET, cv=GroupKFold(2), params=params).mean()
        for name in TABLE
    ]
    assert selector.best_score_ == pytest.approx(max(scores), rel=1e-12)


@config_context(enable_metadata_routing=True)
def test_weights_are_routed_by_scikit_learns_own_requests():
    automatic, explicit = (
        FeatureSelector(model, 1).fit(TABLE, SPLIT_TARGET, sample_weight=WEIGHTS).best_score_
        for model in (LinearRegression(), weighted_model())
    )
    unweighted = FeatureSelector(LinearRegression(), 1).fit(TABLE, SPLIT_TARGET).best_score_
    assert automatic == explicit != unweighted


@config_context(enable_metadata_routing=True, enable_metadata_auto_requests=False)
def test_weights_that_nobody_has_decided_on_are_refused():
    pipeline = make_pipeline(FeatureSelector(LinearRegression()), weighted_model())
    with pytest.raises(UnsetMetadataPassedError, match="LinearRegression"):
        pipeline.fit(TABLE, TARGET, sample_weight=WEIGHTS)


@pytest.mark.parametrize(
    ("model", "scoring", "given", "message"),
    [
        (KNeighborsRegressor(), None, {}, "KNeighborsRegressor.fit has no sample_weight"),
        (make_pipeline(StandardScaler(), KNeighborsRegressor()), None, {}, "KNeighborsRegressor"),
        (LinearRegression(), "neg_max_error", {}, "scorer .* takes no sample_weight"),
        (LinearRegression(), lambda model, X, y: 0, {}, "scorer .* takes no sample_weight"),
        (LinearRegression(), None, {"sample_weight": [1, 2]}, "80 rows"),
        (LinearRegression(), None, {"offset": 1}, "offset only after"),
    ],
)
def test_what_cannot_be_used_is_refused(model, scoring, given, message):
    with pytest.raises(SettingError, match=message):
        FeatureSelector(model, scoring=scoring).fit(
            TABLE, TARGET, **{"sample_weight": WEIGHTS} | given
        )


COLOURS = np.random.default_rng(2).choice(["red", "green"], 80)
MIXED = pd.DataFrame(
    {
        "id": [f"r{row}" for row in range(80)],
        "noise": TABLE["a"],
        "colour": COLOURS,
        "size": TABLE["b"],
    }
)
PRICE = 3 * (MIXED["colour"] == "green") + MIXED["size"]


def test_categories_reach_the_estimator_and_the_next_step():
    table = MIXED.drop(columns="id").astype({"colour": "category"})
    model = HistGradientBoostingRegressor(max_iter=10, min_samples_leaf=5)
    pipeline = make_pipeline(FeatureSelector(model, 2, cv=2), model).fit(table, PRICE)
    pd.testing.assert_frame_equal(pipeline[0].transform(table), table[["colour", "size"]])
    assert pipeline[-1].is_categorical_.tolist() == [True, False]
    with pytest.raises(ValueError, match="same order"):
        pipeline[0].transform(table.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("encoder", "words", "numbers"),
    [
        (
            OneHotEncoder(),
            make_column_selector("colour"),
            make_column_selector(dtype_include="number"),
        ),
        (OneHotEncoder(), ["colour"], ["noise", "size"]),
        (OneHotEncoder(), slice("colour", "colour"), [1, -1]),
        (CountVectorizer(), "colour", [False, True, False, True]),
    ],
)
def test_a_column_transformer_reads_its_own_columns_among_those_kept(encoder, words, numbers):
    reader = make_column_transformer((encoder, words), (StandardScaler(), numbers))
    model = make_pipeline(reader, LinearRegression())
    for k, best in enumerate([["colour"], ["colour", "size"]], 1):  # "id" alone is read by nobody
        selector = FeatureSelector(model, k, cv=2).fit(MIXED, PRICE)
        assert selector.get_feature_names_out().tolist() == best
    assert selector.best_score_ == pytest.approx(1)


def test_gaps_are_left_to_a_pipeline():
    table = TABLE.mask(np.eye(80, 7, dtype=bool))
    selector = FeatureSelector(make_pipeline(SimpleImputer(), LinearRegression()), 1, cv=2)
    np.testing.assert_array_equal(selector.fit_transform(table, TARGET), table[["b"]])


def test_a_set_that_cannot_be_fitted_fails_alone_unless_it_is_the_first():
    model = make_pipeline(PCA(2), LinearRegression())
    selector = FeatureSelector(model, cv=2, random_state=0).fit(TABLE[["a", "b", "e"]], TARGET)
    assert selector.get_feature_names_out().tolist() == ["b", "e"]
    assert selector.result_.failures == sum(selector.result_.errors.values()) == 3
    with pytest.raises(ValueError, match="n_components=2") as caught:
        FeatureSelector(model, 1, cv=2).fit(TABLE, TARGET)
    assert caught.value.result.nfev == 1
