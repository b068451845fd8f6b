"""The textbook functions on bits. All are maximised, and all ones is the optimum."""

from functools import cached_property

import numpy as np

from estima._core.errors import SettingError, whole_number
from estima._core.kernel import kernel
from estima._core.random import Seed
from estima.problems.arrays import shuffled
from estima.problems.base import Problem
from estima.solvers.term_merging import offsets_of
from estima.solvers.terms import Terms
from estima.spaces import Bits


@kernel
def _ones(x: np.ndarray) -> float:
    count = 0
    for index in range(len(x)):
        count += x[index]
    return float(count)


@kernel
def _leading_ones(x: np.ndarray) -> float:
    count = 0
    while count < len(x) and x[count]:
        count += 1
    return float(count)


@kernel
def _traps(x: np.ndarray, blocks: np.ndarray) -> float:
    count, size = blocks.shape
    total = 0
    for block in range(count):
        ones = 0
        for place in range(size):
            ones += x[blocks[block, place]]
        total += size if ones == size else size - 1 - ones
    return float(total)


@kernel
def _hierarchy(x: np.ndarray, order: np.ndarray) -> float:
    # A block is uniform if it lies within the run of equal bits that ends where it does.
    total, run = 0, 0
    for end in range(len(order)):
        run = run + 1 if end and x[order[end]] == x[order[end - 1]] else 1
        size = 1
        while size <= run and (end + 1) & (size - 1) == 0:
            total += size
            size *= 2
    return float(total)


class OneMax(Problem):
    """The number of ones among `n` bits."""

    def __init__(self, n: int) -> None:
        space = Bits(n)
        super().__init__(space, _ones, maximize=True, bound=space.width)

    @cached_property
    def structure(self) -> Terms:
        ones = np.ones(self.space.width, np.int64)
        return Terms.from_conjunctions(
            2 * ones, offsets_of(ones), np.arange(len(ones)), ones, -ones
        )


class LeadingOnes(Problem):
    """The number of ones before the first zero."""

    def __init__(self, n: int) -> None:
        space = Bits(n)
        super().__init__(space, _leading_ones, maximize=True, bound=space.width)


class Trap(Problem):
    """Concatenated traps: a block of `k` bits scores k if all are ones, else k − 1 − ones.

    `blocks` has one row of variables for each block. They are neighbours unless `shuffle` gives
    a seed with which to scatter them.
    """

    def __init__(self, n: int, k: int = 5, shuffle: Seed = None) -> None:
        space = Bits(n)
        n, k = space.width, whole_number("k", k, 1)
        if n % k:
            raise SettingError(f"the number of bits must be a multiple of k = {k}, not {n}")
        self.blocks = np.sort(shuffled(n, shuffle).reshape(-1, k))
        super().__init__(space, _traps, (self.blocks,), maximize=True, bound=n)

    @cached_property
    def structure(self) -> Terms:
        """But for a constant, each one costs 1 and each full block earns k + 1."""
        (count, k), n = self.blocks.shape, self.space.width
        return Terms.from_conjunctions(
            np.full(n, 2),
            offsets_of(np.repeat([1, k], [n, count])),
            np.append(np.arange(n), self.blocks),
            np.ones(2 * n),
            np.repeat([1, -k - 1], [n, count]),
        )


class HIFF(Problem):
    """Hierarchical if-and-only-if: each aligned block of 1, 2, 4, … equal bits scores its size.

    All zeros is optimal too. The bits are read in `order`, which `shuffle` scatters.
    """

    def __init__(self, n: int, shuffle: Seed = None) -> None:
        space = Bits(n)
        n = space.width
        if n & (n - 1):
            raise SettingError(f"the number of bits must be a power of two, not {n}")
        self.order = shuffled(n, shuffle)
        super().__init__(space, _hierarchy, (self.order,), maximize=True, bound=n * n.bit_length())
