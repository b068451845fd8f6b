"""Algebra on small matrices as plain loops: it raises no error, and wakes no BLAS threads."""

import math

import numpy as np

from estima._core.kernel import kernel

SUMS = {"reassoc", "contract"}
"""The liberties that let a sum use vector instructions, while NaN and infinity keep their rules."""


@kernel(fastmath=SUMS)
def cholesky(matrix: np.ndarray, factor: np.ndarray) -> bool:
    """Factor a lower triangle, and say whether it was positive definite.

    If it was not, the variables at fault are made independent of those before them.
    """
    definite = True
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = rest / factor[j, j]
            elif rest > 1e-15 * abs(matrix[i, i]):
                factor[i, i] = math.sqrt(rest)
            else:
                for k in range(i):
                    factor[i, k] = 0.0
                factor[i, i], definite = math.sqrt(abs(matrix[i, i])), False
    return definite


@kernel(fastmath=SUMS)
def whiten(factor: np.ndarray, vector: np.ndarray) -> None:
    """Divide in place by a lower triangle, or by a diagonal given as one column."""
    full = factor.shape[1] > 1
    for i in range(len(factor)):
        rest = vector[i]
        for j in range(i if full else 0):
            rest -= factor[i, j] * vector[j]
        vector[i] = rest / factor[i, i if full else 0]


@kernel(fastmath=SUMS)
def colour(factor: np.ndarray, mean: np.ndarray, rows: np.ndarray) -> None:
    """Replace each row by `mean + factor @ row`."""
    full = factor.shape[1] > 1
    for index in range(len(rows)):
        for i in range(len(factor) - 1, -1, -1):
            total = factor[i, i if full else 0] * rows[index, i]
            for j in range(i if full else 0):
                total += factor[i, j] * rows[index, j]
            rows[index, i] = mean[i] + total


@kernel
def solve(matrix: np.ndarray, vector: np.ndarray) -> bool:
    """Divide in place by a positive definite matrix, whose lower triangle is overwritten."""
    if not cholesky(matrix, matrix):
        return False
    whiten(matrix, vector)
    for i in range(len(matrix) - 1, -1, -1):
        vector[i] /= matrix[i, i]
        for j in range(i):
            vector[j] -= matrix[i, j] * vector[i]
    return True
