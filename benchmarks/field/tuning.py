"""Tuning on scikit-learn's bundled data. The seed draws the split; the cost is a hold-out loss."""

import numpy as np

from benchmarks.scoring.tasks import TUNING_BUDGETS, NumericTask, category, integer, real

SCALERS = ("FunctionTransformer", "StandardScaler", "MinMaxScaler", "RobustScaler")
WORST_LOSS = 10.0


def _split(load, seed, train, test, **options):
    """Training and test features under each scaler, then the training and test targets."""
    from sklearn import preprocessing

    x, y = load(return_X_y=True, **options)
    order = np.random.default_rng(seed).permutation(len(y))
    fit, held = order[:train], order[train : train + test]
    scalers = [getattr(preprocessing, name)().fit(x[fit]) for name in SCALERS]
    views = [(scaler.transform(x[fit]), scaler.transform(x[held])) for scaler in scalers]
    return views, y[fit], y[held]


def _unexplained(predicted, y):
    return float(np.mean((predicted - y) ** 2) / y.var())


def svr(seed):
    # Support vector regression on the diabetes data, with ranges as in LIBSVM's guide: 1 - R².
    from sklearn import datasets
    from sklearn.svm import SVR

    views, y, held_y = _split(datasets.load_diabetes, seed, 140, 300, scaled=False)
    kernels = ("rbf", "poly", "sigmoid")

    def cost(x):
        (fit, held), kernel = views[int(x[5])], kernels[int(x[4])]
        model = SVR(C=x[0], gamma=x[1], epsilon=x[2], coef0=x[3], kernel=kernel, max_iter=2_000)
        try:
            predicted = model.fit(fit, (y - y.mean()) / y.std()).predict(held)
        except ValueError:  # the solver overflowed
            return WORST_LOSS
        return min(_unexplained(predicted * y.std() + y.mean(), held_y), WORST_LOSS)

    variables = [real("C", 2**-5, 2**15, True), real("gamma", 2**-15, 8, True)]
    variables += [real("epsilon", 1e-3, 2, True), real("coef0", 0, 2)]
    variables += [category("kernel", kernels), category("scaler", SCALERS)]
    return NumericTask("svr", variables, cost, TUNING_BUDGETS)


def tree(seed):
    # A decision tree on the digits, with about the space of Bayesmark: error rate, in plateaus.
    from sklearn import datasets
    from sklearn.tree import DecisionTreeClassifier

    views, y, held_y = _split(datasets.load_digits, seed, 350, 1_000)
    criteria, splitters = ("gini", "entropy"), ("best", "random")

    def cost(x):
        model = DecisionTreeClassifier(
            max_depth=int(x[0]),
            min_samples_split=int(x[1]),
            min_samples_leaf=int(x[2]),
            max_features=x[3],
            ccp_alpha=x[4],
            criterion=criteria[int(x[5])],
            splitter=splitters[int(x[6])],
            random_state=0,
        )
        return float(np.mean(model.fit(views[0][0], y).predict(views[0][1]) != held_y))

    variables = [integer("depth", 1, 20), integer("split", 2, 100, True)]
    variables += [integer("leaf", 1, 50, True), real("features", 0.02, 1)]
    variables += [real("pruning", 1e-5, 0.3, True)]
    variables += [category("criterion", criteria), category("splitter", splitters)]
    return NumericTask("tree", variables, cost, TUNING_BUDGETS)


def elastic_net(seed):
    # Scaler, products, a correlation filter and a power of the target on diabetes: 1 - R².
    from sklearn import datasets, preprocessing
    from sklearn.linear_model import ElasticNet

    views, y, held_y = _split(datasets.load_diabetes, seed, 140, 300, scaled=False)
    expansions, tables = ((1, False), (2, True), (2, False)), {}
    for scaler, view in enumerate(views):
        for index, (degree, pairs_only) in enumerate(expansions):
            expand = preprocessing.PolynomialFeatures(degree, interaction_only=pairs_only)
            fit, held = (expand.fit_transform(part)[:, 1:] for part in view)
            order = np.argsort(-np.abs((y - y.mean()) @ fit) / (fit.std(axis=0) + 1e-9))
            tables[scaler, index] = fit[:, order], held[:, order]

    def cost(x):
        fit, held = tables[int(x[4]), int(x[5])]
        kept, target = int(np.ceil(x[2] * fit.shape[1])), y ** x[3]
        model = ElasticNet(alpha=x[0], l1_ratio=x[1], max_iter=200)
        model.fit(fit[:, :kept], (target - target.mean()) / target.std())
        predicted = model.predict(held[:, :kept]) * target.std() + target.mean()
        return _unexplained(predicted.clip(target.min(), target.max()) ** (1 / x[3]), held_y)

    variables = [real("alpha", 1e-5, 10, True), real("l1", 0.01, 1), real("kept", 0.05, 1)]
    variables += [real("power", 0.1, 1.5), category("scaler", SCALERS)]
    return NumericTask(
        "elastic_net", [*variables, category("products", expansions)], cost, TUNING_BUDGETS
    )


TASKS = {make.__name__: make for make in (svr, tree, elastic_net)}
