"""Node and edge histograms (Tsutsui): draw an item, strike it out, renormalise, and go on."""

import math
from abc import abstractmethod
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError, whole_number
from estima._core.kernel import kernel
from estima._core.random import Seed, lane_states, random_below, random_unit
from estima.models.fitting import rows_to_fit
from estima.models.permutation.orders import OrderModel

SMOOTHING = 0.01


class Histogram(OrderModel):
    """A table of `probabilities`, of which each position in turn draws from one row.

    A row is (the shares among the fitted + smoothing · uniform) / (1 + smoothing). Where all the
    items still free have probability 0, they are equally likely.
    """

    _follows: ClassVar[bool]
    """Whether the table's row is that of the item before, rather than that of the position."""

    def __init__(self, n: int, smoothing: float = SMOOTHING) -> None:
        super().__init__(n, smoothing)
        self.probabilities = self._uniform()

    def _uniform(self) -> np.ndarray:
        return np.full((self.n, self.n), 1 / self.n)

    @abstractmethod
    def _shares(self, rows: np.ndarray) -> np.ndarray:
        """The table before smoothing."""

    @abstractmethod
    def _visits(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """For each template, all positions in the order in which they would be drawn again."""

    def _pair_shares(self, first: np.ndarray, rows: np.ndarray) -> np.ndarray:
        cells = (first.astype(np.int64) * self.n + rows).ravel()
        return np.bincount(cells, minlength=self.n**2).reshape(self.n, self.n) / len(rows)

    def fit(self, rows: ArrayLike) -> Self:
        shares = self._shares(rows_to_fit(self._space, rows))
        self.probabilities = (shares + self.smoothing * self._uniform()) / (1 + self.smoothing)
        return self

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        everything = np.arange(self.n)
        return self.resample(np.tile(everything, (count, 1)), rng, everything)

    def resample(
        self, templates: ArrayLike, rng: Seed = None, positions: ArrayLike | None = None
    ) -> np.ndarray:
        """Copies of `templates` in which the items at `positions` are drawn again, in that order.

        By default each copy gets random positions, from 2 to n of them on a logarithmic scale.
        """
        rng, rows = np.random.default_rng(rng), self._space.check_rows(templates, "the templates")
        if positions is None:
            visits = self._visits(len(rows), rng)
            lengths = 2 * ((self.n + 1) / 2) ** rng.random(len(rows))
        else:
            visits = np.tile(self._positions(positions), (len(rows), 1))
            lengths = np.full(len(rows), visits.shape[1])
        lengths = np.minimum(lengths.astype(np.int64), self.n)
        _redraw(self.probabilities, self._follows, visits, lengths, lane_states(rng, 1), rows)
        return rows

    def probability(self, order: ArrayLike, positions: ArrayLike | None = None) -> float:
        """With `positions`, for `resample` from a template that agrees with `order` elsewhere."""
        return math.exp(self.log_probability(order, positions))

    def log_probability(self, order: ArrayLike, positions: ArrayLike | None = None) -> float:
        row = self._space.encode(order)
        visits = np.arange(self.n) if positions is None else self._positions(positions)
        total = 0.0
        for step, position in enumerate(visits):
            source = row[position - 1] if self._follows else position
            weights = self.probabilities[source, row[visits[step:]]]
            if not weights.any() or (self._follows and len(weights) == self.n):
                weights = np.ones(len(weights))
            total += math.log(weights[0] / weights.sum()) if weights[0] else -math.inf
        return total

    def summary(self) -> np.ndarray:
        return self.probabilities

    def _positions(self, positions: ArrayLike) -> np.ndarray:
        listed = np.ravel(positions).tolist()
        visits = np.array([whole_number("a position", at, 0, self.n - 1) for at in listed], int)
        if len(set(listed)) < len(listed):
            raise SettingError(f"positions must be distinct, not {listed}")
        if self._follows and (np.diff(visits) % self.n != 1).any():
            raise SettingError(f"positions must be consecutive for an EdgeTable, not {listed}")
        return visits


class PositionTable(Histogram):
    """`probabilities[i, j]` is P(position i holds item j). `sample` fills from left to right."""

    _follows = False

    def _shares(self, rows: np.ndarray) -> np.ndarray:
        return self._pair_shares(np.arange(self.n), rows)

    def _visits(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.permuted(np.tile(np.arange(self.n), (count, 1)), axis=1)


class EdgeTable(Histogram):
    """`probabilities[i, j]` is P(item j follows item i), where the first follows the last.

    `sample` starts at a uniform item. With `symmetric`, an edge counts half in each direction.
    """

    _follows = True

    def __init__(self, n: int, smoothing: float = SMOOTHING, symmetric: bool = True) -> None:
        super().__init__(n, smoothing)
        self.symmetric = symmetric

    def _uniform(self) -> np.ndarray:
        return (1 - np.eye(self.n)) / max(self.n - 1, 1)

    def _shares(self, rows: np.ndarray) -> np.ndarray:
        shares = self._pair_shares(np.roll(rows, 1, axis=1), rows)
        return (shares + shares.T) / 2 if self.symmetric else shares

    def _visits(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return (rng.integers(self.n, size=(count, 1)) + np.arange(self.n)) % self.n


@kernel
def _redraw(
    table: np.ndarray,
    follows: bool,
    visits: np.ndarray,
    lengths: np.ndarray,
    seed: np.ndarray,
    rows: np.ndarray,
) -> None:
    """The free items wait at the positions still to visit, so a row is always a permutation."""
    for index in range(len(rows)):
        row, visit, length = rows[index], visits[index], lengths[index]
        for step in range(length - 1):
            position, total = visit[step], 0.0
            weights = table[np.int64(row[position - 1]) if follows else position]
            if not (follows and length - step == len(row)):  # else no item comes before
                for later in range(step, length):
                    total += weights[row[visit[later]]]
            if total > 0:
                chosen, draw = step, random_unit(seed, 0) * total
                running = weights[row[position]]
                while running <= draw and chosen < length - 1:
                    chosen += 1
                    running += weights[row[visit[chosen]]]
            else:
                chosen = step + random_below(seed, 0, length - step)
            row[position], row[visit[chosen]] = row[visit[chosen]], row[position]
