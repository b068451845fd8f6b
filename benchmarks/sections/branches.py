"""Tuning with branches, beside Optuna's TPE: through `minimize`, and through the sampler."""

import statistics

import numpy as np

import estima as es
from benchmarks.measure import peer, print_table, quietly
from benchmarks.scoring.gains import LEVEL, factor, gains_of
from estima.spaces import Named, as_space

SEEDS, BUDGETS = range(10), (30, 100)


def logarithmic(low, high):
    return es.Reals(low, high, log=True)


def held_out_loss(load, loss, steps, seed, train, test):
    """A function that fits the pipeline that a point names, and scores it on other rows."""
    from sklearn.pipeline import make_pipeline

    X, y = load(return_X_y=True)
    fit, held = np.split(np.random.default_rng(seed).permutation(len(y))[: train + test], [train])

    def built(name, settings):
        flat = {}
        for key, value in settings.items():  # an inner branch names a value, and brings settings
            flat |= {key: value[0], **value[1]} if isinstance(value, tuple) else {key: value}
        return steps[name](**flat)

    def cost(point):
        model = make_pipeline(*(built(*step) for step in point.values())).fit(X[fit], y[fit])
        return loss(model, X[held], y[held])

    return cost


NEIGHBOURS = {
    "n_neighbors": es.Integers(1, 50, log=True),
    "weights": es.Categories(["uniform", "distance"]),
}
TREE = {"max_depth": es.Integers(1, 15), "min_samples_leaf": es.Integers(1, 30, log=True)}


def digits(seed):
    from sklearn import datasets, decomposition, linear_model, neighbors, preprocessing, svm, tree

    steps = {
        "minmax": preprocessing.MinMaxScaler,
        "standard": preprocessing.StandardScaler,
        "pca": decomposition.PCA,
        "svm": lambda **given: svm.SVC(max_iter=500, **given),
        "knn": neighbors.KNeighborsClassifier,
        "ridge": linear_model.RidgeClassifier,
        "tree": lambda **given: tree.DecisionTreeClassifier(random_state=0, **given),
    }
    gamma = logarithmic(1e-6, 1)
    kernels = {"linear": {}, "rbf": {"gamma": gamma}}
    kernels["poly"] = {"gamma": gamma, "degree": es.Integers(2, 5), "coef0": es.Reals(0, 2)}
    pca = {"n_components": es.Integers(4, 50), "whiten": es.Categories([False, True])}
    models = {"svm": {"C": logarithmic(1e-2, 1e4), "kernel": es.Choice(kernels)}}
    models |= {"knn": NEIGHBOURS, "ridge": {"alpha": logarithmic(1e-3, 1e4)}, "tree": TREE}
    space = {"prepare": es.Choice({"minmax": {}, "standard": {}, "pca": pca})}
    space["model"] = es.Choice(models)
    error = lambda model, X, y: 1 - model.score(X, y)  # noqa: E731
    return held_out_loss(datasets.load_digits, error, steps, seed, 150, 500), space


def diabetes(seed):
    from sklearn import datasets, kernel_ridge, linear_model, neighbors, preprocessing, svm, tree

    steps = {
        "standard": preprocessing.StandardScaler,
        "splines": preprocessing.SplineTransformer,
        "kernel": kernel_ridge.KernelRidge,
        "net": lambda **given: linear_model.ElasticNet(max_iter=100, **given),
        "svr": lambda **given: svm.SVR(max_iter=1_000, **given),
        "knn": neighbors.KNeighborsRegressor,
        "tree": lambda **given: tree.DecisionTreeRegressor(random_state=0, **given),
    }
    gamma, alpha = logarithmic(1e-4, 10), logarithmic(1e-4, 1e2)
    kernels = {"laplacian": {"gamma": gamma}, "poly": {"gamma": gamma, "degree": es.Integers(1, 4)}}
    models = {"kernel": {"alpha": alpha, "kernel": es.Choice(kernels)}}
    models["net"] = {"alpha": alpha, "l1_ratio": es.Reals(0, 1, step=0.05)}
    models["svr"] = {"C": logarithmic(0.1, 1e4), "gamma": gamma, "epsilon": logarithmic(0.1, 100)}
    splines = {"n_knots": es.Integers(2, 6), "degree": es.Integers(1, 3)}
    space = {"prepare": es.Choice({"standard": {}, "splines": splines})}
    space["model"] = es.Choice(models | {"knn": NEIGHBOURS, "tree": TREE})
    unexplained = lambda model, X, y: min(1 - model.score(X, y), 10)  # noqa: E731
    return held_out_loss(datasets.load_diabetes, unexplained, steps, seed, 140, 300), space


def cancer(seed):
    from sklearn import (
        datasets,
        decomposition,
        discriminant_analysis,
        feature_selection,
        linear_model,
        naive_bayes,
        neighbors,
        preprocessing,
    )

    steps = {
        "standard": preprocessing.StandardScaler,
        "robust": preprocessing.RobustScaler,
        "all": preprocessing.FunctionTransformer,
        "best": feature_selection.SelectKBest,
        "pca": decomposition.PCA,
        "logistic": lambda **given: linear_model.LogisticRegression(solver="liblinear", **given),
        "lda": lambda **given: discriminant_analysis.LinearDiscriminantAnalysis("lsqr", **given),
        "bayes": naive_bayes.GaussianNB,
        "knn": neighbors.KNeighborsClassifier,
    }
    count = es.Integers(1, 30)
    models = {"logistic": {"alpha": logarithmic(1e-4, 1e3)}, "lda": {"shrinkage": es.Reals(0, 1)}}
    models |= {"bayes": {"var_smoothing": logarithmic(1e-9, 10)}, "knn": NEIGHBOURS}
    space = {
        "scale": es.Choice({"standard": {}, "robust": {}}),
        "reduce": es.Choice({"all": {}, "best": {"k": count}, "pca": {"n_components": count}}),
        "model": es.Choice(models),
    }
    brier = lambda model, X, y: np.mean((model.predict_proba(X)[:, 1] - y) ** 2)  # noqa: E731
    return held_out_loss(datasets.load_breast_cancer, brier, steps, seed, 150, 400), space


def network(seed, steps=40):
    """The held-out cross-entropy of a network with one hidden layer, after a short training."""
    from scipy.special import log_softmax
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(seed).permutation(len(y))
    X, y = X[order] / 8 - 0.6, np.eye(10)[y[order]]

    def cost(point):
        rng, (method, own), (schedule, given) = np.random.default_rng(0), *[*point.values()][:2]
        shapes = (64, point["width"]), (point["width"], 10)
        weights = [rng.normal(0, shape[0] ** -0.5, shape) for shape in shapes]
        speeds, sizes = ([0 * each for each in weights] for _ in range(2))
        for step in range(steps):
            rows = rng.integers(1_000, size=32)
            hidden = np.maximum(X[rows] @ weights[0], 0)
            error = (np.exp(log_softmax(hidden @ weights[1], 1)) - y[rows]) / 32
            slopes = X[rows].T @ (error @ weights[1].T * (hidden > 0)), hidden.T @ error
            rate = own["rate"] * given.get("end", 1) ** (step / steps)
            rate *= min(1, (step + 1) / given["steps"]) if schedule == "warm" else 1
            for weight, slope, speed, size in zip(weights, slopes, speeds, sizes, strict=True):
                speed += (slope - speed) * (1 - own.get("momentum", 0))
                size += (slope**2 - size) * own.get("forgetting", 0)
                scale = 1 if method == "sgd" else np.sqrt(size) + 1e-8
                weight -= rate * (speed / scale + point["decay"] * weight)
        logs = log_softmax(np.maximum(X[-400:] @ weights[0], 0) @ weights[1], 1)
        return float(np.fmin(-(logs * y[-400:]).sum(axis=1).mean(), 10))

    momentum, forgetting, rate = es.Reals(0, 0.99), logarithmic(1e-3, 0.5), logarithmic(1e-5, 1)
    methods = {"sgd": {"rate": logarithmic(1e-3, 10), "momentum": momentum}}
    methods["rmsprop"] = {"rate": rate, "forgetting": forgetting}
    methods["adam"] = methods["rmsprop"] | {"momentum": momentum}
    schedules = {"flat": {}, "falling": {"end": logarithmic(1e-3, 1)}}
    schedules["warm"] = {"steps": es.Integers(1, 30)}
    space = {"method": es.Choice(methods), "schedule": es.Choice(schedules)}
    return cost, space | {"width": es.Ordered([8, 16, 32, 64]), "decay": logarithmic(1e-6, 1)}


TASKS = {task.__name__: task for task in (digits, diabetes, cancer, network)}


def suggested(trial, space, name=""):
    """The same space, defined by run, as Optuna's users write it."""
    if isinstance(space, es.Choice):
        branch = trial.suggest_categorical(name, space.selector.choices)
        part, _ = space.branches[space.selector.choices.index(branch)]
        return branch, suggested(trial, part, f"{name}.{branch}") if part else {}
    if isinstance(space, Named):
        return {k: suggested(trial, part, f"{name}.{k}") for k, (part, _) in space.parts.items()}
    if isinstance(space, es.Categories):
        return trial.suggest_categorical(name, space.choices)
    if isinstance(space, es.Ordered):
        return space.choices[trial.suggest_int(name, 0, len(space.choices) - 1)]
    (low,), (high,) = space.bounds
    if isinstance(space, es.Integers):
        return trial.suggest_int(name, int(low), int(high), log=space.log[0])
    step = space.grid and space.grid.step.item()
    return trial.suggest_float(name, low, high, log=space.log[0], step=step)


def by_study(sampler):
    def run(cost, space, budget, seed):
        study, space = peer("optuna").create_study(sampler=sampler(seed=seed)), as_space(space)
        study.optimize(lambda trial: cost(suggested(trial, space)), budget)
        return [trial.value for trial in study.trials]

    return run


def by_minimize(cost, space, budget, seed):
    return es.minimize(cost, space, budget=budget, rng=seed).evaluations.values


def peers(optuna):
    tpe = optuna.samplers.TPESampler
    return {
        "TPE": by_study(tpe),
        "TPE by groups": by_study(lambda seed: tpe(seed=seed, multivariate=True, group=True)),
    }


def scored(ours, theirs, budget):
    """The field score against the best of the peers, each of which gave costs for every seed."""
    ends = {name: [min(costs[:budget]) for costs in runs] for name, runs in theirs.items()}
    best = min(ends, key=lambda name: (np.median(ends[name]), np.mean(ends[name])))
    early = [min(costs[: budget // 8]) for costs in theirs[best]]  # TPE begins at random
    level = LEVEL * np.median(early - np.min([*ends.values()], axis=0))
    factors = [
        factor(*(gains_of(np.array(costs[:budget])) for costs in pair), budget, level)
        for pair in zip(ours, theirs[best], strict=True)
    ]
    return statistics.geometric_mean(factors)


def rows(optuna):
    from estima.optuna import Sampler

    table = []
    for name, task in TASKS.items():

        def runs(method, budget, task=task):
            return [method(*task(seed), budget, seed) for seed in SEEDS]

        theirs = {label: runs(method, BUDGETS[-1]) for label, method in peers(optuna).items()}
        sampled = runs(by_study(Sampler), BUDGETS[-1])
        for budget in BUDGETS:
            both = runs(by_minimize, budget), sampled
            table.append([scored(ours, theirs, budget) for ours in both])
            yield [name, budget, *table[-1]]
    yield ["all", "", *map(statistics.geometric_mean, zip(*table, strict=True))]


def main():
    if peer("sklearn") and (optuna := peer("optuna")):
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        header = ["Task", "Budget", "`minimize`", "`Sampler`"]
        with quietly():
            print_table("Tuning with branches: score against TPE", header, rows(optuna))
