"""A Gaussian network: each variable is linear in a few parents, plus normal noise."""

import math

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import whole_number
from estima.models.real.fitted_normals import FittedNormal
from estima.models.structure import Link, strongest_first

RIDGE = 1e-10
"""Added to the correlations' diagonal, so that every regression has a solution."""
ROUNDING = 1e-9
"""A smaller change of the score is none."""
CHANGES_AN_EDGE = 4
"""Bounds the climb, which rounding could make circle."""


class GaussianNetwork(FittedNormal):
    """The model of EGNA. Each fit adds, removes and reverses edges while the BIC score rises."""

    most_variables = 200

    def __init__(
        self, n: int, widen: bool = False, noise: ArrayLike = 0.0, max_parents: int = 10
    ) -> None:
        super().__init__(n, widen, noise)
        self.max_parents = whole_number("max_parents", max_parents, 0)
        self._links: list[Link] = []

    def structure(self) -> list[Link]:
        """Edges (parent, child). A strength is the nats a row that the edge explains alone."""
        return strongest_first(self._links)

    def _factor(self, spread: np.ndarray) -> np.ndarray:
        count, n = spread.shape
        scales = np.hypot(np.linalg.norm(spread, axis=0), self.noise)
        standard = spread / scales
        correlations = standard.T @ standard
        np.fill_diagonal(correlations, 1 + RIDGE)
        penalty = math.log(max(count, 2)) / (2 * count)
        edges, gains = _search(correlations, penalty, min(self.max_parents, n - 1))
        self._links = [Link((p, c), float(-gains[p, c])) for p, c in np.argwhere(edges).tolist()]
        # Row c of `equations` turns a sample into the noise of variable c.
        equations, residuals = np.eye(n), np.empty(n)
        for child in range(n):
            parents = np.flatnonzero(edges[:, child])
            shared = correlations[parents, child]
            weights = np.linalg.solve(correlations[np.ix_(parents, parents)], shared)
            equations[child, parents] = -weights
            residuals[child] = max(1 - weights @ shared, RIDGE)
        factor = np.diag(np.sqrt(residuals))
        for child in _paths(edges).sum(axis=0).argsort():  # parents have fewer ancestors
            parents = np.flatnonzero(edges[:, child])
            factor[child] -= equations[child, parents] @ factor[parents]
        return scales[:, None] * factor


def _search(
    correlations: np.ndarray, penalty: float, max_parents: int
) -> tuple[np.ndarray, np.ndarray]:
    """`edges[parent, child]`, and the gain in nats a row of toggling each edge."""
    n = len(correlations)
    edges, paths = np.zeros((n, n), bool), np.eye(n, dtype=bool)
    gains = np.column_stack([_gains(correlations, edges, child) for child in range(n)])
    turned = np.zeros((n, n), bool)
    for _ in range(CHANGES_AN_EDGE * n * max_parents):
        room = edges.sum(axis=0) < max_parents
        toggles = np.where(edges, gains + penalty, np.where(room & ~paths.T, gains - penalty, 0))
        parents, children = np.nonzero(edges)
        only_path = (edges[parents] & paths.T[children]).sum(axis=1) == 1
        reversals = np.full((n, n), -np.inf)
        reversals[edges] = np.where(only_path & room[parents], (gains + gains.T)[edges], -np.inf)
        reverse = reversals.max() > toggles.max()
        scores = reversals if reverse else toggles
        parent, child = divmod(int(scores.argmax()), n)
        if scores[parent, child] < ROUNDING:
            # Reversals that keep the score can lead to where an edge proves needless.
            level = np.argwhere((reversals > -ROUNDING) & ~turned)
            if not len(level):
                break
            (parent, child), reverse = level[0], True
            turned[child, parent] = True
        elif edges[parent, child]:
            turned[:] = False
        edges[parent, child] ^= True
        if reverse:
            edges[child, parent] = True
            gains[:, parent] = _gains(correlations, edges, parent)
        gains[:, child] = _gains(correlations, edges, child)
        if edges[parent, child]:
            paths |= np.outer(paths[:, parent], paths[child])
        else:
            paths = _paths(edges)
    return edges, gains


def _gains(correlations: np.ndarray, edges: np.ndarray, child: int) -> np.ndarray:
    """How the child's log-likelihood changes as each variable joins or leaves its parents."""
    parents = np.flatnonzero(edges[:, child])
    known = correlations[parents]
    solved = np.linalg.solve(known[:, parents], np.hstack([known, np.eye(len(parents))]))
    weights, inverse = solved[:, : len(edges)], solved[:, len(edges) :]
    variances = np.maximum(correlations.diagonal() - (known * weights).sum(axis=0), RIDGE)
    shared = correlations[child] - known[:, child] @ weights
    left = np.maximum(variances[child] - shared**2 / variances, RIDGE)
    # The diagonal is 1 or more, but for rounding.
    left[parents] = variances[child] + weights[:, child] ** 2 / np.maximum(inverse.diagonal(), 0.5)
    return np.log(variances[child] / left) / 2


def _paths(edges: np.ndarray) -> np.ndarray:
    """`paths[a, b]`: b is a, or one of its descendants."""
    paths = edges | np.eye(len(edges), dtype=bool)
    for middle in range(len(edges)):
        paths[paths[:, middle]] |= paths[middle]
    return paths
