"""Formulas from tables, beside gplearn, Operon and a line; and the evaluator's speed."""

import io
import itertools
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np

import estima as es
from benchmarks.held_out.laws import LAWS as HELD_OUT
from benchmarks.laws import LAWS, NOISY
from benchmarks.measure import INSTANCES, best_seconds, has_instances, peer, print_table
from benchmarks.recovery import Law
from estima.files.tables.observations import read_observations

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


def by_estima(X, y, seed, seconds):
    found = es.fit_formula(X, y, rng=seed, time_limit=seconds)
    return found.predict, found.formula.size


def by_line(X, y, seed, seconds):
    weights = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[0]
    return (lambda rows: rows @ weights[:-1] + weights[-1]), 4 * X.shape[1] + 1


def by_gplearn(X, y, seed, seconds):
    functions = ("add", "sub", "mul", "div", "sin", "cos", "log", "sqrt")
    model = peer("gplearn.genetic").SymbolicRegressor(
        function_set=functions, warm_start=True, generations=0, random_state=seed
    )
    end = time.process_time() + seconds
    while time.process_time() < end:
        model.set_params(generations=model.generations + 1).fit(X, y)
    return model.predict, model._program.length_


def by_operon(X, y, seed, seconds):
    """On scaled data, with NSGA-II and little local search; its defaults do far worse in 2 s."""
    centre, spread = X.mean(axis=0), X.std(axis=0)

    def scaled(rows):
        return np.asfortranarray((rows - centre) / spread)

    model = (
        peer("pyoperon.sklearn")
        .SymbolicRegressor(
            allowed_symbols="add,sub,mul,div,sin,cos,log,sqrt,exp,pow,square,tanh,constant,variable",
            max_length=40,
            objectives=["r2", "length"],  # two objectives select NSGA-II
            optimizer_iterations=5,
            local_search_probability=0.1,
            model_selection_criterion="mean_squared_error",  # the default picks too short a one
            max_evaluations=10**9,
            generations=10**5,
            max_time=round(seconds),
            n_threads=1,
            random_state=seed,
        )
        .fit(scaled(X), (y - y.mean()) / y.std())
    )
    return lambda rows: model.predict(scaled(rows)) * y.std() + y.mean(), model.stats_[
        "model_length"
    ]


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


def default_rows():
    for name in [*KNOWN, "Keijzer-6", "Pagie-1", "Diabetes"]:
        r2, size, seconds = scored(by_estima, name, None)
        yield [
            name,
            "exact" if r2 > 1 - 1e-14 and name in KNOWN else f"{r2:.6f}",
            size,
            seconds,
            f"{scored(by_line, name, None)[0]:.3f}",
        ]


def table_rows(fits):
    for name in TABLES:
        yield [
            name,
            *("{:.3f} / {:.0f} / {:.1f}".format(*scored(fit, name, 2)) for fit in fits.values()),
        ]


def law_rows():
    """Recovered means: right to 10 digits of R² beyond the data, and at most twice as long."""
    laws = LAWS | HELD_OUT
    sets = [("Known", LAWS, 0), ("Known", NOISY, 0.01)]
    sets += [("Held out", HELD_OUT, 0), ("Held out", HELD_OUT, 0.01)]
    for title, names, noise in sets:
        missed, seconds = [], []
        for name in names:
            law = Law(name, *laws[name])
            X, y, test, truth = law.data(noise)
            start, found = time.process_time(), es.fit_formula(X, y, rng=0)
            seconds.append(time.process_time() - start)
            if not law.is_recovered(noise, found.predict(test), truth, found.formula.size):
                missed.append(name)
        count = f"{len(names) - len(missed)} of {len(names)}"
        yield [title, f"{noise:.0%}", count, np.median(seconds), max(seconds), ", ".join(missed)]


def size_rows():
    for rows, width in itertools.product((1_000, 1_000_000), (5, 50)):
        X = np.random.default_rng(0).uniform(1, 3, (rows, width))
        y = X[:, 0] * X[:, 1] / X[:, 2] + np.random.default_rng(1).normal(0, 0.1, rows)
        start, found = time.process_time(), es.fit_formula(X, y, rng=0)
        seconds = time.process_time() - start
        tracemalloc.start()  # which slows Python, so this run is apart, and short
        es.fit_formula(X, y, budget=20_000, rng=0)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        yield [rows, width, seconds, megabytes, reading_seconds(X, y), f"`{found.formula}`"]


def reading_seconds(X, y):
    with tempfile.TemporaryDirectory() as folder:
        path, names = (
            Path(folder, "table.csv"),
            [*(f"x{place}" for place in range(X.shape[1])), "y"],
        )
        np.savetxt(text := io.StringIO(), np.c_[X, y][:1_000], "%.6g", ",")
        path.write_text(",".join(names) + "\n" + text.getvalue() * (len(y) // 1_000))
        start = time.process_time()
        read_observations(path, "y", None, [], None, [], "utf-8", True)
        return time.process_time() - start


def speed_rows():
    """gplearn's own random programs, run by both."""
    X = np.random.default_rng(0).uniform(0.5, 2, (1_000, 5))
    functions = ("add", "sub", "mul", "div", "sin", "cos", "log", "sqrt")
    model = peer("gplearn.genetic").SymbolicRegressor(
        population_size=200,
        generations=1,
        function_set=functions,
        init_depth=(4, 6),
        random_state=0,
    )
    theirs = model.fit(X, X[:, 0])._programs[0]
    from estima.spaces.programs.functions import CONSTANT, VARIABLE, as_function
    from estima.spaces.programs.program import Program

    def node(item):
        if isinstance(item, int | float):
            return (VARIABLE if isinstance(item, int) else CONSTANT), item
        return as_function(item.name).operation, 0

    ours = [Program(*zip(*map(node, each.program), strict=True), list("abcde")) for each in theirs]
    work = sum(map(len, ours)) * len(X) / 1e6
    columns = X.T.copy()
    yield [
        "Estima, columns as in a search",
        work / best_seconds(lambda: [p._run(columns) for p in ours]),
    ]
    yield [
        "Estima, `on_table`",
        work / best_seconds(lambda: [program.on_table(X) for program in ours]),
    ]
    yield [
        "gplearn, `execute`",
        work / best_seconds(lambda: [program.execute(X) for program in theirs]),
    ]
    yield ["gplearn, a whole generation", work / best_seconds(lambda: model.fit(X, X[:, 0]))]


def main():
    warnings.simplefilter("ignore")
    by_estima(*task("Nguyen-1", 9)[:2], 0, 0.1)  # compiles
    header = ["Problem", "Test R²", "Size", "CPU seconds", "A line's R²"]
    print_table("Default settings, medians of 3", header, default_rows())
    if peer("sympy"):
        header = ["Laws", "Noise", "Recovered", "Median CPU seconds", "Most", "Missed"]
        print_table("Laws from 500 rows", header, law_rows())
    header = ["Rows", "Columns", "CPU seconds", "MB beside the table", "Seconds to read as CSV"]
    print_table("Growth with the table", [*header, "Formula"], size_rows())
    fits = {"Estima": by_estima, "A line": by_line}
    if peer("gplearn"):
        fits["gplearn"] = by_gplearn
        print_table("Evaluation on 1,000 rows", ["", "Million node-rows a second"], speed_rows())
    if peer("pyoperon"):
        fits["Operon"] = by_operon
    if has_instances():
        print_table(
            "2 seconds each: test R² / size / CPU seconds", ["Table", *fits], table_rows(fits)
        )
