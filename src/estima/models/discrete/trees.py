"""Networks in which a variable has at most one parent."""

import numpy as np

from estima.models.discrete.packed import LearnedNetwork, pack, pair_gains


class Chain(LearnedNetwork):
    """The model of MIMIC: a greedy chain.

    It starts at the variable of least entropy, and goes on to the one of least entropy given the
    last.
    """

    def _learn(self, columns: np.ndarray) -> None:
        alone, gains = pair_gains(pack(columns, self.cardinalities))
        order = [alone.argmax()]
        for _ in range(self._width - 1):
            alone[order[-1]] = -np.inf
            order.append((alone + gains[order[-1]]).argmax())
        self._order = np.array(order)
        self._parents[self._order, 0] = [-1, *order[:-1]]


class Tree(LearnedNetwork):
    """The Chow-Liu tree: the spanning tree of most mutual information, and so the likeliest."""

    def _learn(self, columns: np.ndarray) -> None:
        _, gains = pair_gains(pack(columns, self.cardinalities))
        # Prim's algorithm; `best` is each outside variable's strongest link into the tree.
        best, outside = np.full(self._width, -1.0), np.ones(self._width, bool)
        self._parents[0] = -1
        for place in range(self._width):
            self._order[place] = newest = best.argmax()
            best[newest], outside[newest] = -np.inf, False
            closer = outside & (gains[newest] > best)
            best[closer], self._parents[closer, 0] = gains[newest, closer], newest
