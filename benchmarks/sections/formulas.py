"""Formulas from tables, beside gplearn and a line; and the evaluator's speed."""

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
from benchmarks.measure import best_seconds, peer, print_table
from benchmarks.recovery import Law
from benchmarks.regression import KNOWN, print_tables, scored, task
from estima.files.tables.observations import read_observations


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
    print_tables(fits)
