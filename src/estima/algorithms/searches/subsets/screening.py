"""Make many swaps of the best subsets, and pay only for those that a surrogate likes."""

from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Record, Search
from estima.run.context import Context
from estima.spaces import Subset
from estima.surrogates.overlap_process import OverlapProcess
from estima.sweeps.batch import Batch

MOST_ITEMS = 20_000
MOST_CHOSEN = 500
"""Beyond these, a surrogate learns too little from the rows that it can afford."""
WINDOW = 256
"""The surrogate learns from so many rows: the best and the latest."""
PLENTY = 400
"""After so many evaluations the search retires, as it costs time."""
CANDIDATES = 200
CURIOSITY = 1.0


class Screening(Search):
    """Works on lists of the chosen items, or of the others where those are fewer."""

    def __init__(self, context: Context, record: Record, space: Subset, known: Batch) -> None:
        super().__init__(context, record)
        self._n, self._k = space.width, min(space.k, space.width - space.k)
        self._listed = int(self._k == space.k)
        """The bit that the items in a list have in its row."""
        self.weight = 1.0 if self._n <= MOST_ITEMS and self._k <= MOST_CHOSEN else 0.0
        self._subsets, self._costs = np.empty((0, self._k), np.int64), np.empty(0)
        self._seen: set[bytes] = set()
        self._spent = 0
        self.learn(known)

    def turn(self) -> Iterator[Sweep]:
        self.learn(self.record.elite.best(1))
        # Early rows are chosen one by one. Later, each fit of the surrogate serves several.
        count = max(self.context.lanes, 1 + self._spent // 50)
        rows = np.full((count, self._n), 1 - self._listed, np.uint8)
        np.put_along_axis(rows, self._promising(count), self._listed, axis=1)
        yield (batch := Batch.of(rows))
        self.learn(batch)
        self.record.offer(*batch)
        self._spent += count
        if self._spent > PLENTY:
            self.weight = 0.0

    def learn(self, batch: Batch) -> None:
        if not self.weight:
            return
        subsets = (batch.trial == self._listed).nonzero()[1].reshape(-1, self._k)
        new = self._unseen(subsets)
        self._seen.update(map(bytes, subsets[new]))
        costs = np.append(self._costs, batch.cost[new])
        priority = np.arange(len(costs))
        priority[costs.argsort(kind="stable")[: WINDOW // 3]] = len(costs)
        kept = np.sort(priority.argsort(kind="stable")[-WINDOW:])
        self._subsets, self._costs = np.vstack([self._subsets, subsets[new]])[kept], costs[kept]

    def _unseen(self, subsets: np.ndarray) -> np.ndarray:
        return np.array([subset.tobytes() not in self._seen for subset in subsets], bool)

    def _promising(self, count: int) -> np.ndarray:
        process = OverlapProcess(self._subsets, self._costs, self._n)
        subsets = self._candidates(max(CANDIDATES, 2 * count), process.effects)
        means, deviations = process.predict(subsets)
        hopes = np.where(self._unseen(subsets), means - CURIOSITY * deviations, np.inf)
        # Several rows come from separate shares of the candidates, or they would all be alike.
        shares = np.arange(len(subsets) // count * count).reshape(count, -1)
        return subsets[shares[np.arange(count), hopes[shares].argmin(axis=1)]]

    def _candidates(self, count: int, effects: np.ndarray) -> np.ndarray:
        """Good subsets with one swap or several, more or less guided by the items' effects."""
        rng, n, k = self.context.rng, self._n, self._k
        ranks = (min(len(self._costs), 16) ** rng.random(count) ** 2).astype(int) - 1
        parents = self._subsets[self._costs.argsort(kind="stable")[ranks]]
        guidance = 2 * rng.random((count, 1))
        appeal = rng.standard_exponential((count, k)) - guidance * effects[parents]
        parents = np.take_along_axis(parents, appeal.argsort(axis=1), axis=1)
        ranking = np.lexsort((rng.random(n), effects))
        entering = ranking[(n * rng.random((count, k)) ** (1 + guidance)).astype(int)]
        swapped = np.arange(1, k + 1) <= (k + 1) ** rng.random((count, 1)) ** 2
        # No item may enter twice, or where it already is.
        both = np.hstack([parents, entering]) + n * np.arange(count)[:, None]
        first = np.zeros(both.shape, bool)
        first.flat[np.unique(both, return_index=True)[1]] = True
        return np.sort(np.where(swapped & first[:, k:], entering, parents), axis=1)
