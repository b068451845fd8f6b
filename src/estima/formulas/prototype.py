"""Terms on a prototype tree: a full binary tree in which node n's children are 2n + 1 and 2n + 2.

A term is an array of shape (2, NODES): operations and values, as in a `Program`. Nodes below a
leaf are silent, and come into play when the leaf becomes a function.
"""

import numpy as np

from estima._core.kernel import kernel
from estima.spaces.programs.evaluator import arity_of
from estima.spaces.programs.functions import ADD, CONSTANT, NEGATE, VARIABLE

NODES = 31
INNER = NODES // 2
"""The nodes from here on are always leaves."""
EMPTY = -1
"""The root operation of a place that holds no term."""


def random_terms(
    count: int, operations: np.ndarray, columns: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Mostly small trees, whose constants are 1, near 1, or on the scale of some column."""
    shape = count, NODES
    depths = np.log2(np.arange(NODES) + 1).astype(int)
    branches = rng.random(shape) < np.array([0.75, 0.45, 0.35, 0.3, 0])[depths]
    constant = rng.random(shape) < 0.2
    variables = rng.integers(len(columns), size=shape)
    cells = columns[variables, rng.integers(columns.shape[1], size=shape)]
    scales = np.where(rng.random(shape) < 0.3, cells, 1.0) * rng.normal(0, 2, shape)
    numbers = np.where(rng.random(shape) < 0.5, 1.0, scales)
    leaves = np.where(constant, CONSTANT, VARIABLE)
    values = np.where(branches, 0.0, np.where(constant, numbers, variables))
    return np.stack([np.where(branches, rng.choice(operations, shape), leaves), values], axis=1)


@kernel
def express(
    term: np.ndarray, operations: np.ndarray, values: np.ndarray, places: np.ndarray
) -> int:
    """Write the term in prefix order, with each node's place on the tree; returns its size."""
    size, waiting = 0, 1  # a stack of places plus one, a byte each
    while waiting:
        place, waiting = (waiting & 255) - 1, waiting >> 8
        operation = int(term[0, place])
        operations[size], values[size], places[size] = operation, term[1, place], place
        size += 1
        for child in range(arity_of(operation), 0, -1):
            waiting = waiting << 8 | (2 * place + child + 1)
    return size


@kernel
def graft(term: np.ndarray, place: int, donor: np.ndarray, source: int) -> None:
    """Copy the donor's subtree at `source` to `place`, as deep as it fits."""
    width = 1
    while place < NODES and source < NODES:
        for offset in range(width):
            if place < INNER or donor[0, source + offset] <= VARIABLE:
                term[0, place + offset] = donor[0, source + offset]
                term[1, place + offset] = donor[1, source + offset]
        place, source, width = 2 * place + 1, 2 * source + 1, 2 * width


@kernel
def copy_term(term: np.ndarray, donor: np.ndarray) -> None:
    for place in range(NODES):
        term[0, place], term[1, place] = donor[0, place], donor[1, place]


def symbols_of(terms: np.ndarray) -> np.ndarray:
    """Each node's operation plus one, or 0 where it is silent: what linkage is learned from."""
    symbols = terms[:, 0].astype(np.int64) + 1
    for place in range(1, NODES):
        parents = symbols[:, (place - 1) // 2] - 1
        symbols[:, place] *= parents >= (NEGATE if place % 2 else ADD)
    return symbols
