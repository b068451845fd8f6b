"""`FeatureSelector` beside forward selection, at equal evaluations."""

import warnings

import numpy as np

from benchmarks.measure import peer, print_table

SEEDS, FOLDS = range(20), 3


def tasks():
    from sklearn import datasets, linear_model, naive_bayes, neighbors, preprocessing

    def with_products(X, y):
        products = preprocessing.PolynomialFeatures(include_bias=False)
        return preprocessing.scale(products.fit_transform(preprocessing.scale(X))), y

    bayes = naive_bayes.GaussianNB(var_smoothing=1e-6)
    yield "Digits, naive Bayes, 12 of 64", *datasets.load_digits(return_X_y=True), bayes, 12
    wine = with_products(*datasets.load_wine(return_X_y=True))
    yield "Wine with products, naive Bayes, 4 of 104", *wine, bayes, 4
    friedman = datasets.make_friedman1(400, 40, noise=1, random_state=0)
    yield "Friedman 1, neighbours, 6 of 40", *friedman, neighbors.KNeighborsRegressor(), 6
    diabetes = with_products(*datasets.load_diabetes(return_X_y=True))
    yield "Diabetes with products, ridge, 9 of 65", *diabetes, linear_model.Ridge(), 9


def one_split(X, y, model, k, budget, seed):
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.model_selection import cross_val_score, train_test_split

    from estima.sklearn import FeatureSelector

    X, held, y, held_y = train_test_split(X, y, test_size=0.3, random_state=seed)

    def score(columns):
        return cross_val_score(model, X[:, columns], y, cv=FOLDS).mean()

    ours = FeatureSelector(model, k, FOLDS, budget=budget, random_state=seed)
    forward = SequentialFeatureSelector(model, n_features_to_select=k, cv=FOLDS)
    chosen = [selector.fit(X, y).get_support(indices=True) for selector in (ours, forward)]
    return [(score(c), model.fit(X[:, c], y).score(held[:, c], held_y)) for c in chosen]


def rows():
    for name, X, y, model, k in tasks():
        budget = sum(X.shape[1] - taken for taken in range(k))  # what forward selection makes
        means = np.mean([one_split(X, y, model, k, budget, seed) for seed in SEEDS], axis=0)
        yield [name, budget, *(f"{searched:.3f} / {held:.3f}" for searched, held in means)]


def main():
    warnings.simplefilter("ignore")  # forward selection tries constant columns on their own
    if peer("sklearn"):
        header = ["Task", "Evaluations", "Estima", "`SequentialFeatureSelector`"]
        title = f"Accuracy or R², cross-validated / held out: means of {len(SEEDS)} splits"
        print_table(title, header, rows())
