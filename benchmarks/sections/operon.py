"""Operon on the tables of `formulas`.

pyoperon has no build for Python 3.15. This section imports no Estima, so that 3.14 can run it.
"""

import numpy as np

from benchmarks.measure import peer
from benchmarks.regression import print_tables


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
    size = model.stats_["model_length"]
    return lambda rows: model.predict(scaled(rows)) * y.std() + y.mean(), size


def main():
    if peer("pyoperon"):
        print_tables({"Operon": by_operon})
