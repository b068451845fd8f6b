"""Large seeded instances for the solvers of known structure."""

import numpy as np


def maxcut(n=10_000, degree=6, seed=0):
    """Distinct random edges, each of weight 1."""
    rng = np.random.default_rng([seed, n])
    pairs = np.sort(rng.integers(n, size=(n * degree, 2)), axis=1)
    distinct = np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0)
    return rng.permutation(distinct)[: n * degree // 2]


def qubo(n=1_000, seed=0):
    """An upper triangle Q of whole numbers from -100 to 100. Minimise x @ Q @ x."""
    return np.triu(np.random.default_rng([seed, n]).integers(-100, 101, (n, n)))


def maxsat(n=2_000, seed=0):
    """Clauses, weights and hard flags.

    A hidden point meets the 3n hard clauses of 3 literals. The 4n soft ones have 1 or 2 literals,
    and weights from 1 to 100.
    """
    rng = np.random.default_rng([seed, n])
    hard_count, count = 3 * n, 7 * n
    hidden, clauses = rng.choice([-1, 1], n), []
    while len(clauses) < count:
        hard = len(clauses) < hard_count
        variables = rng.choice(n, 3 if hard else rng.integers(1, 3), replace=False)
        signs = rng.choice([-1, 1], len(variables))
        if not hard or (signs == hidden[variables]).any():
            clauses.append((signs * (variables + 1)).tolist())
    return clauses, rng.integers(1, 101, count), np.arange(count) < hard_count
