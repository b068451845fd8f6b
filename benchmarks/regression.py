"""Regression tasks, and the score of a method on them."""

import time

import numpy as np

from benchmarks.measure import INSTANCES, has_instances, print_table

SEEDS = range(3)
KNOWN = {
    "Nguyen-1": (lambda x: x**3 + x**2 + x, -1, 1, 1),
    "Nguyen-5": (lambda x: np.sin(x**2) * np.cos(x) - 1, -1, 1, 1),
    "Nguyen-7": (lambda x: np.log(x + 1) + np.log(x**2 + 1), 0, 2, 1),
    "Nguyen-9": (lambda x, y: np.sin(x) + np.sin(y**2), 0, 1, 2),
    "Nguyen-12": (lambda x, y: x**4 - x**3 + y**2 / 2 - y, 0, 1, 2),
}
TABLES = {"1027_ESL.tsv.gz": "\t", "airfoil_self_noise.dat": "\t", "winequality-red.csv": ";"}


def split(X, y, seed):
    test = np.random.default_rng(seed).permutation(len(y)) < len(y) // 4
    return X[~test], y[~test], X[test], y[test]


def task(name, seed):
    rng = np.random.default_rng(seed)
    if name in KNOWN:
        function, low, high, width = KNOWN[name]
        train, test = rng.uniform(low, high, (20, width)), rng.uniform(low, high, (500, width))
        return train, function(*train.T), test, function(*test.T)
    if name == "Keijzer-6":
        x = np.arange(1.0, 121)
        return x[:50, None], np.cumsum(1 / x)[:50], x[:, None], np.cumsum(1 / x)
    if name == "Pagie-1":
        train = np.stack(np.meshgrid(*[np.linspace(-5, 5, 26)] * 2), -1).reshape(-1, 2)
        test = rng.uniform(-5, 5, (1_000, 2))
        return train, (1 / (1 + train**-4)).sum(axis=1), test, (1 / (1 + test**-4)).sum(axis=1)
    if name == "Diabetes":
        from sklearn import datasets, model_selection

        data = datasets.load_diabetes(return_X_y=True)
        X, test, y, test_y = model_selection.train_test_split(*data, random_state=seed)
        return X, y, test, test_y
    table = np.loadtxt(INSTANCES / "regression" / name, delimiter=TABLES[name], skiprows=1)
    return split(table[:, :-1], table[:, -1], seed)


def scored(fit, name, seconds):
    """The median test R², size and CPU seconds."""
    runs = []
    for seed in SEEDS:
        X, y, test, truth = task(name, seed)
        start = time.process_time()
        predict, size = fit(X, y, seed, seconds)
        spent, r2 = (
            time.process_time() - start,
            1 - np.mean((predict(test) - truth) ** 2) / truth.var(),
        )
        runs.append((np.nan_to_num(r2, nan=-np.inf), size, spent))
    return np.median(runs, axis=0)


def table_rows(fits):
    for name in TABLES:
        yield [
            name,
            *("{:.3f} / {:.0f} / {:.1f}".format(*scored(fit, name, 2)) for fit in fits.values()),
        ]


def print_tables(fits):
    if has_instances():
        title = "2 seconds each: test R² / size / CPU seconds"
        print_table(title, ["Table", *fits], table_rows(fits))
