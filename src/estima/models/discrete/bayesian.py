"""A Bayesian network with full tables, learned by adding edges greedily."""

import math

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError, whole_number
from estima._core.kernel import kernel
from estima._core.machine import copy_into
from estima.models.discrete.network import MOST_ENTRIES
from estima.models.discrete.packed import (
    LEAST_GAIN,
    LearnedNetwork,
    Packed,
    add_split_gains,
    narrow,
    pack,
)

MOST_PARENTS, K2_PARENTS = 12, 5
"""Each parent at least doubles a table. K2 charges little for one, so it stops sooner."""
MOST_CONTEXTS = 2**MOST_PARENTS
"""What the most parents give for bits. Parents with more values reach it sooner."""


class BayesianNetwork(LearnedNetwork):
    """The model of BOA. It adds the edge that raises the score most, until none does.

    `score="bic"` is the log-likelihood less ½·ln N for each free probability, for N rows.
    `score="k2"` is the log marginal likelihood under uniform priors. It charges little for an
    edge, so `max_parents` is 5 by default with it, and 12 with BIC. After `fit`, `total_score`
    is the network's score.
    """

    def __init__(
        self,
        cardinalities: ArrayLike,
        score: str = "bic",
        max_parents: int | None = None,
        margin: float | None = None,
    ) -> None:
        super().__init__(cardinalities, margin)
        if not isinstance(score, str) or score not in ("bic", "k2"):
            raise SettingError(f"score must be 'bic' or 'k2', not {score!r}")
        if max_parents is None:
            max_parents = K2_PARENTS if score == "k2" else MOST_PARENTS
        self.score, self.total_score = score, math.nan
        self.max_parents = whole_number("max_parents", max_parents, 0, MOST_PARENTS)

    def _learn(self, columns: np.ndarray) -> None:
        width, k2 = self._width, self.score == "k2"
        data = pack(columns, self.cardinalities, k2)
        price = 0.0 if k2 else math.log(columns.shape[1]) / 2
        self._parents = np.full((width, self.max_parents), -1)
        reaches, scores = np.eye(width, dtype=bool), np.empty(width)
        scratch = np.empty((width, width)), np.empty(width), data.everyone.copy()
        most = most_contexts(self.cardinalities)
        _add_edges(data, price, most, scratch, reaches, self._parents, scores)
        self._order, self.total_score = ancestors_first(reaches), float(scores.sum())


def most_contexts(cardinalities: np.ndarray) -> int:
    """How many combinations of parents' values one variable's table may have."""
    return min(MOST_CONTEXTS, MOST_ENTRIES // (len(cardinalities) * int(cardinalities.max())))


def ancestors_first(reaches: np.ndarray) -> np.ndarray:
    return reaches.sum(axis=0).argsort(kind="stable")


@kernel
def connect(reaches: np.ndarray, parent: int, child: int) -> None:
    """Add an edge to `reaches[a, b]`, which says whether a is b or an ancestor of it."""
    below = reaches[child]
    for ancestor in range(len(reaches)):
        if reaches[ancestor, parent] and not reaches[ancestor, child]:
            row = reaches[ancestor]
            for variable in range(len(row)):
                row[variable] |= below[variable]


@kernel
def _largest(values: np.ndarray) -> int:
    best, top = 0, values[0]
    for index in range(len(values)):
        if values[index] > top:
            best, top = index, values[index]
    return best


@kernel
def _score_family(
    data: Packed,
    price: float,
    most: int,
    child: int,
    parents: np.ndarray,
    members: np.ndarray,
    gains: np.ndarray,
) -> float:
    """Return the child's score, and fill `gains` with what each further parent would add."""
    cardinalities, contexts, known = data.cardinalities, 1, 0
    while known < len(parents) and parents[known] >= 0:
        contexts *= cardinalities[parents[known]]
        known += 1
    penalty = price * contexts * (cardinalities[child] - 1)
    for variable in range(len(gains)):
        fits = known < len(parents) and contexts * cardinalities[variable] <= most
        gains[variable] = -penalty * (cardinalities[variable] - 1) if fits else -np.inf
    score = -penalty
    for context in range(contexts):
        copy_into(members, data.everyone)
        rest, occupied = context, True
        for place in range(known):
            parent = parents[place]
            gains[parent] = -np.inf
            occupied = occupied and narrow(data, members, parent, rest % cardinalities[parent])
            rest //= cardinalities[parent]
        if occupied:
            score += add_split_gains(data, members, child, gains)
    return score


@kernel
def _add_edges(
    data: Packed,
    price: float,
    most: int,
    scratch: tuple,
    reaches: np.ndarray,
    parents: np.ndarray,
    scores: np.ndarray,
) -> None:
    """An edge changes only its child's gains. `bounds[child]` is at least the best legal one."""
    gains, bounds, members = scratch
    for child in range(len(scores)):
        row = gains[child]
        scores[child] = _score_family(data, price, most, child, parents[child], members, row)
        bounds[child] = np.inf
    while True:
        child = _largest(bounds)
        if bounds[child] <= LEAST_GAIN:
            return
        row, family = gains[child], parents[child]
        for variable in range(len(row)):
            if reaches[child, variable]:  # it would close a cycle
                row[variable] = -np.inf
        parent = _largest(row)
        if row[parent] < bounds[child]:
            bounds[child] = row[parent]
            continue
        family[_first_free(family)] = parent
        connect(reaches, parent, child)
        scores[child] = _score_family(data, price, most, child, family, members, row)
        bounds[child] = np.inf


@kernel(forceinline=True)
def _first_free(family: np.ndarray) -> int:
    place = 0
    while family[place] >= 0:
        place += 1
    return place
