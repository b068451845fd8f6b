"""A Bayesian network whose tables are decision graphs: contexts that act alike share a leaf."""

import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima.models.discrete.bayesian import ancestors_first, connect, most_contexts
from estima.models.discrete.network import padded
from estima.models.discrete.packed import LEAST_GAIN, LearnedNetwork, add_split_gains, narrow, pack


class Leaf(NamedTuple):
    child: int
    path: dict[int, int]
    """The parents' codes that lead here."""
    members: np.ndarray
    counts: np.ndarray


class DecisionGraphs(LearnedNetwork):
    """The model of hBOA. The score is K2, less ½·ln N for each free probability, for N rows.

    It splits the leaf that gains most until none does, and then merges each variable's leaves
    in the same way. After `fit`, `leaves[v]` is how many distributions variable v has.
    """

    leaves: tuple[int, ...] = ()

    def _learn(self, columns: np.ndarray) -> None:
        self._price = math.log(columns.shape[1]) / 2 * (self.cardinalities - 1)
        data = pack(columns, self.cardinalities, k2=True)
        sizes, most = self.cardinalities, most_contexts(self.cardinalities)
        parents: list[list[int]] = [[] for _ in sizes]
        contexts, reaches = [1] * self._width, np.eye(self._width, dtype=bool)
        finished: list[list[Leaf]] = [[] for _ in sizes]
        queue: list[tuple[float, int, int, Leaf]] = []
        tickets, added_leaves = itertools.count(), sizes - 1.0

        def allowed(child: int, parent: int) -> bool:
            fits = parent in parents[child] or contexts[child] * sizes[parent] <= most
            return fits and not reaches[child, parent]

        def consider(child: int, path: dict[int, int], members: np.ndarray) -> None:
            gains = added_leaves * -self._price[child]
            add_split_gains(data, members, child, gains)
            leaf = Leaf(child, path, members, data.counts[: sizes[child], -1].copy())
            gains[reaches[child]] = -np.inf
            while gains[parent := int(gains.argmax())] > LEAST_GAIN:
                if allowed(child, parent):
                    heapq.heappush(queue, (-gains[parent], next(tickets), parent, leaf))
                    return
                gains[parent] = -np.inf
            finished[child].append(leaf)

        for child in range(self._width):
            consider(child, {}, data.everyone)
        while queue:
            _, _, parent, (child, path, members, _) = heapq.heappop(queue)
            if not allowed(child, parent):  # since it was queued
                consider(child, path, members)
                continue
            if parent not in parents[child]:
                parents[child].append(parent)
                contexts[child] *= sizes[parent]
                connect(reaches, parent, child)
            for code in range(sizes[parent]):
                narrow(data, part := members.copy(), parent, code)
                consider(child, path | {parent: code}, part)
        self._parents, self._order = padded(parents), ancestors_first(reaches)
        self._merge_leaves(finished, data.terms)

    def _merge_leaves(self, trees: list[list[Leaf]], terms: np.ndarray) -> None:
        self._graphs, distinct = [], []
        for child, leaves in enumerate(trees):
            counts, owners = np.array([leaf.counts for leaf in leaves]), np.arange(len(leaves))
            distinct.append(_merge(counts, terms, self._price[child], owners))
            self._graphs.append(([leaf.path for leaf in leaves], counts[owners]))
        self.leaves = tuple(distinct)

    def _pooled(self) -> np.ndarray:
        pooled = np.zeros_like(self._counts)
        for child, (paths, counts) in enumerate(self._graphs):
            parents, table = self.parents(child), self._family(pooled, child)
            own = slice(counts.shape[1])
            for path, shared in zip(paths, counts, strict=True):
                table[(*(path.get(parent, slice(None)) for parent in parents), own)] = shared
        return pooled


@kernel
def _merge(counts: np.ndarray, terms: np.ndarray, price: float, owners: np.ndarray) -> int:
    """Pool the best pair of leaves while that gains. Returns how many leaves are left."""
    leaves, choices = counts.shape
    shift = np.uint64(choices - 1)
    for left in range(leaves, 0, -1):
        best, keeper, merged = LEAST_GAIN, 0, 0
        for first in range(leaves):
            for second in range(first):
                if owners[first] != first or owners[second] != second:
                    continue
                gain, one, two = price - terms[shift], shift, shift
                for code in range(choices):
                    a, b = counts[first, code], counts[second, code]
                    gain += terms[a + b] - terms[a] - terms[b]
                    one, two = one + a, two + b
                gain += terms[one] + terms[two] - terms[one + two - shift]
                if gain > best:
                    best, keeper, merged = gain, second, first
        if keeper == merged:
            return left
        for code in range(choices):
            counts[keeper, code] += counts[merged, code]
        for leaf in range(leaves):
            if owners[leaf] == merged:
                owners[leaf] = keeper
    return 0
