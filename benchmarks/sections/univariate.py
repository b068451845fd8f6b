"""The cost of one evaluation in the univariate algorithms, beside the peers."""

import numba
import numpy as np

import estima as es
from benchmarks.measure import best_seconds, print_table

POPULATION = 200


@numba.njit
def onemax(x):
    return x.sum()


@numba.njit
def weighted_sum(x, weights):
    total = 0.0
    for index in range(len(x)):
        total += weights[index] * x[index]
    return total


# Adding in order takes longer than UMDA itself. This one may reorder, as NumPy's `@` does.
reordered_sum = numba.njit(fastmath=True)(weighted_sum.py_func)


@numba.njit
def only_calls(point, weights, count):
    total = 0.0
    for call in range(count):
        point[0] = call & 1  # or the calls would be merged
        total += weighted_sum(point, weights)
    return total


def free(x):
    return 1.0


def numpy_loop(n, budget, objective=lambda rows: rows.sum(axis=1)):
    rng, probabilities = np.random.default_rng(0), np.full(n, 0.5)
    for _ in range(budget // POPULATION):
        rows = rng.random((POPULATION, n)) < probabilities
        selected = rows[np.argsort(-objective(rows))[: POPULATION // 2]]
        probabilities = selected.mean(axis=0).clip(1 / n, 1 - 1 / n)


def ask_and_tell(space, **settings):
    optimizer = es.Optimizer(space, **settings)
    while trials := optimizer.ask(POPULATION):
        for trial in trials:
            optimizer.tell(trial, 1.0)


def budget_for(n):
    return min(100_000, 10**8 // n)


def interfaces(n):
    budget = budget_for(n)
    settings = {"algorithm": es.UMDA(POPULATION, POPULATION // 2), "budget": budget, "rng": 0}
    bits, narrow = es.Bits(n), es.Bits(n, np.uint8)
    runs = {
        "Plain NumPy loop, OneMax": lambda: numpy_loop(n, budget),
        "Compiled OneMax": lambda: es.maximize(onemax, bits, **settings),
        "Compiled OneMax, `Bits(n, np.uint8)`": lambda: es.maximize(onemax, narrow, **settings),
        "Python objective": lambda: es.maximize(free, bits, **settings),
        "Vectorised": lambda: es.maximize(lambda x: x[:, 0], bits, vectorized=True, **settings),
        "Ask and tell": lambda: ask_and_tell(bits, **settings),
    }
    return {name: best_seconds(run) / budget * 1e6 for name, run in runs.items()}


def compiled(n):
    budget, weights = budget_for(n), np.random.default_rng(0).uniform(1, 2, n)

    def microseconds(algorithm, objective=weighted_sum):
        def run():
            settings = {"algorithm": algorithm, "budget": budget, "rng": 0}
            return es.maximize(objective, es.Bits(n), args=(weights,), **settings)

        return best_seconds(run) / run().nfev * 1e6

    loop = best_seconds(lambda: numpy_loop(n, budget, lambda rows: rows @ weights)) / budget * 1e6
    algorithm = es.UMDA(POPULATION, POPULATION // 2)
    umda, reordered = microseconds(algorithm), microseconds(algorithm, reordered_sum)
    alone = best_seconds(lambda: only_calls(np.ones(n, int), weights, budget)) / budget * 1e6
    return {
        "Plain NumPy loop of UMDA": loop,
        "UMDA": umda,
        "UMDA, the sum with `fastmath=True`": reordered,
        "The plain sum alone, with no search": alone,
        "PBIL": microseconds(es.PBIL(POPULATION)),
        "Compact GA": microseconds(es.CompactGA()),
        "The loop's time over UMDA's": loop / umda,
        "The same with `fastmath=True`": loop / reordered,
    }


def print_by_size(title, measure, sizes):
    columns = [measure(n) for n in sizes]
    print_table(
        title,
        ["", *(f"{n:,} bits" for n in sizes)],
        ([name, *(column[name] for column in columns)] for name in columns[0]),
    )


def main():
    print_by_size("UMDA, population 200: µs per evaluation", interfaces, (100, 1_000, 10_000))
    print_by_size("A compiled weighted sum: µs per evaluation", compiled, (100, 700, 10_000))
