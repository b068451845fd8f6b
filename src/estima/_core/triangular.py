"""Triangular matrices for CMA-ES, whose update is one kernel and so cannot call LAPACK."""

import math

import numpy as np

from estima._core.kernel import kernel

LEAST_PIVOT = 1e-15
"""What is left of a variance below this share of it is rounding."""


@kernel(forceinline=True)
def _dot(first: np.ndarray, second: np.ndarray, count: int) -> float:
    """In four sums that run side by side, without leaving their order to the compiler."""
    a = b = c = d = 0.0
    for block in range(count >> 2):
        index = np.uint64(4 * block)
        a += first[index] * second[index]
        b += first[index + np.uint64(1)] * second[index + np.uint64(1)]
        c += first[index + np.uint64(2)] * second[index + np.uint64(2)]
        d += first[index + np.uint64(3)] * second[index + np.uint64(3)]
    for rest in range(count & ~3, count):
        a += first[rest] * second[rest]
    return (a + b) + (c + d)


@kernel(steps=lambda matrix, _: len(matrix) ** 3)
def cholesky(matrix: np.ndarray, factor: np.ndarray) -> bool:
    """Factor a lower triangle, and say whether it was positive definite.

    If it was not, the variables at fault are made independent of those before them.
    """
    definite = True
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j] - _dot(factor[i], factor[j], j)
            if j < i:
                factor[i, j] = rest / factor[j, j]
            elif rest > LEAST_PIVOT * abs(matrix[i, i]):
                factor[i, i] = math.sqrt(rest)
            else:
                for k in range(i):
                    factor[i, k] = 0.0
                factor[i, i], definite = math.sqrt(abs(matrix[i, i])), False
    return definite


@kernel
def whiten(factor: np.ndarray, vector: np.ndarray) -> None:
    """Divide in place by a lower triangle, or by a diagonal given as one column."""
    full = factor.shape[1] > 1
    for i in range(len(factor)):
        rest = vector[i] - _dot(factor[i], vector, i if full else 0)
        vector[i] = rest / factor[i, i if full else 0]


@kernel(steps=lambda factor, _, rows: factor.size * len(rows))
def colour(factor: np.ndarray, mean: np.ndarray, rows: np.ndarray) -> None:
    """Replace each row by `mean + factor @ row`."""
    full = factor.shape[1] > 1
    for index in range(len(rows)):
        for i in range(len(factor) - 1, -1, -1):
            total = factor[i, i if full else 0] * rows[index, i]
            total += _dot(factor[i], rows[index], i if full else 0)
            rows[index, i] = mean[i] + total
