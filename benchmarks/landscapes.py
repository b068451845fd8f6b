"""Seeded bit-string maximisation problems with known optima.

Every instance hides its structure: `value(x)` scores `z = (x ^ mask)[permutation]`.
All values are integers below 2**24, so `value(x) == optimum` is exact, even in float32.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Bits = NDArray[np.uint8]


@njit(cache=True)
def _score(x: Bits, permutation: Ints, mask: Bits, scopes: Ints, tables: Ints) -> int:
    """Sum of table look-ups (first scope variable = lowest bit); HIFF if there are no tables."""
    n = permutation.size
    z = np.empty(n, np.uint8)
    for i in range(n):
        z[i] = x[permutation[i]] ^ mask[permutation[i]]
    total = 0
    for term in range(scopes.shape[0]):
        row = 0
        for place in range(scopes.shape[1]):
            row |= np.int64(z[scopes[term, place]]) << place
        total += tables[term, row]
    if scopes.shape[0] == 0:
        total, width = n, 1
        while n > 1:  # fold neighbouring blocks; 2 marks a mixed block
            n, width = n // 2, width * 2
            for i in range(n):
                z[i] = z[2 * i] if z[2 * i] == z[2 * i + 1] else 2
                total += width * (z[i] != 2)
    return total


@dataclass(frozen=True)
class Problem:
    name: str
    n: int
    optimum: int
    permutation: Ints
    mask: Bits
    scopes: Ints
    tables: Ints

    def value(self, x: ArrayLike) -> int:
        bits = np.ascontiguousarray(x, dtype=np.uint8)
        if bits.shape != (self.n,) or bits.max() > 1:
            raise ValueError(f"expected {self.n} bits")
        return int(_score(bits, self.permutation, self.mask, self.scopes, self.tables))


def _rng(seed: int, stream: int) -> np.random.Generator:
    # A stream of its own: a solver that calls default_rng(seed) must not redraw the mask.
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0xB175, stream)))


def _hide(name: str, n: int, best: int, scopes: ArrayLike, tables: ArrayLike, seed: int) -> Problem:
    rng = _rng(seed, 0)
    permutation, mask = rng.permutation(n), rng.integers(0, 2, n, dtype=np.uint8)
    return Problem(
        name,
        n,
        int(best),
        permutation,
        mask,
        np.array(scopes, np.int64),
        np.array(tables, np.int64),
    )


def onemax(seed: int, n: int = 1000) -> Problem:
    return _hide("onemax", n, n, np.arange(n)[:, None], [[0, 1]] * n, seed)


def trap5(seed: int, n: int = 200) -> Problem:
    table = [5 if row == 31 else 4 - row.bit_count() for row in range(32)]
    return _hide("trap5", n, n, np.arange(n).reshape(-1, 5), [table] * (n // 5), seed)


def hiff(seed: int, n: int = 256) -> Problem:
    if n < 1 or n & (n - 1):
        raise ValueError("n must be a power of two")
    return _hide("hiff", n, n * n.bit_length(), np.empty((0, 1)), np.empty((0, 2)), seed)


def nk(seed: int, n: int = 100, k: int = 4) -> Problem:
    """Ring of n tables, each over k + 1 adjacent bits, entries uniform in 0..65535."""
    tables = _rng(seed, 1).integers(0, 1 << 16, (n, 2 << k))
    scopes = (np.arange(n)[:, None] + np.arange(k + 1)) % n
    best = np.where(np.eye(1 << k, dtype=bool), 0.0, -np.inf)  # [first k bits, latest k bits]
    low = np.arange(2 << k) % (1 << k)
    for table in tables:
        best = (best[:, low] + table).reshape(1 << k, 1 << k, 2).max(axis=2)
    return _hide("nk", n, best.diagonal().max(), scopes, tables, seed)


def ising(seed: int, n: int = 100) -> Problem:
    """Square +-J spin glass with open boundaries; value = sum of J * s_i * s_j."""
    side = round(n**0.5)
    if side * side != n:
        raise ValueError("n must be a square")
    edges = [(i - 1, i) for i in range(n) if i % side] + [(i - side, i) for i in range(side, n)]
    coupling = dict(zip(edges, _rng(seed, 1).choice([-1, 1], len(edges)), strict=True))
    state = np.arange(1 << side)  # the latest spin of every column
    best = np.zeros(1 << side, np.int64)
    for i in range(n):
        column = i % side
        up = coupling.get((i - side, i), 0)
        best = np.maximum(best + up, best[state ^ (1 << column)] - up)
        if column:
            best += coupling[i - 1, i] * (
                1 - 2 * (((state >> column) ^ (state >> (column - 1))) & 1)
            )
    tables = [[sign, -sign, -sign, sign] for sign in coupling.values()]
    return _hide("ising", n, best.max(), edges, tables, seed)


def maxsat(seed: int, n: int = 100, ratio: float = 4.27) -> Problem:
    """Clauses drawn uniformly from those that z = 1...1 satisfies (plain planting)."""
    rng, count = _rng(seed, 1), round(ratio * n)
    scopes = [rng.choice(n, 3, replace=False) for _ in range(count)]
    tables = np.ones((count, 8), np.int64)
    tables[np.arange(count), rng.integers(0, 7, count)] = 0
    return _hide("maxsat", n, count, scopes, tables, seed)


PROBLEMS: dict[str, Callable[..., Problem]] = {
    make.__name__: make for make in (onemax, trap5, hiff, nk, ising, maxsat)
}
