"""Sample many candidates from the joint model, and pay only for the most promising."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima.algorithms.portfolio import Record, Search
from estima.algorithms.searches.mixed.moves import vary
from estima.algorithms.searches.mixed.surrogate import Surrogate
from estima.models.real.conditional_normal import ConditionalNormal
from estima.run.context import Context
from estima.spaces import Box
from estima.sweeps.batch import Batch

MOST_VARIABLES = 60
"""Beyond this, a surrogate learns too little from the rows that it can afford."""
WINDOW = 160
"""The surrogate learns from so many rows: the best, the latest, and the far-flung first."""
CANDIDATES = 64
DESCENTS = 5


class Screening(Search):
    """Makes the most of the first few hundred evaluations, then steps back, as it costs time."""

    def __init__(self, context: Context, record: Record, space: Box, known: Batch) -> None:
        super().__init__(context, record)
        self.space, self.known = space, known
        self.weight = 100.0 if space.width <= MOST_VARIABLES else 0.0
        self.model = ConditionalNormal(space)
        self.surrogate = Surrogate(space)
        self._spent = self._idle = 0
        self._niche: tuple[int, int] | None = None
        """A column and a code, which all rows have while the numbers adapt to it."""
        self._niche_best = math.inf
        self._visits: Counter[tuple[int, int]] = Counter()

    def turn(self) -> Iterator[Sweep]:
        self.learn(self.record.elite.best(1))
        # Early rows are chosen one by one. Later, each fit of the surrogate serves several.
        count = max(self.context.lanes, min(1 + self._spent // 80, 8))
        yield (batch := Batch.of(self._promising(count)))
        self.learn(batch)
        self._choose_niche(best := float(batch.cost.min()), count)
        if best < self.record.cost:
            self.own_best = best
        self.record.offer(*batch)
        self._spent += count
        if self._spent > (plenty := 100 + 12 * self.space.width):
            self.weight = 0.2 * plenty / self._spent

    def _choose_niche(self, best: float, count: int) -> None:
        """Stay while the rows are closing in on the record, or beating it by something."""
        record, finite = self.record.cost, self.known.cost[np.isfinite(self.known.cost)] / 2
        negligible = 2e-3 * float(np.quantile(finite, 0.75) - finite.min()) if len(finite) else 0
        closing_in = self._niche and best - record < 0.9 * (self._niche_best - record)
        self._niche_best = min(self._niche_best, best)
        self._idle = 0 if closing_in else self._idle + count
        if best < record - negligible:
            self._niche, self._idle = None, 0
        elif self._idle >= 4 + len(self.model.numeric) // 2:
            self._niche, self._idle, self._niche_best = self._next_niche(), 0, math.inf

    def _next_niche(self) -> tuple[int, int] | None:
        """Another value of a category may win once the numbers suit it: try the likeliest."""
        if self._niche and self.context.rng.random() < 0.25:
            return None
        claims = {
            (column, code): coupling / (1 + self._visits[column, code]) ** 4
            for column, coupling in zip(
                self.model.coded.tolist(), self.surrogate.process.couplings(), strict=True
            )
            for code in self.context.rng.permutation(self.space.cardinalities[column])[:32].tolist()
            if code != self.record.row[column]
        }
        if niche := max(claims, key=claims.__getitem__, default=None):
            self._visits[niche] += 1
        return niche

    def learn(self, batch: Batch) -> None:
        new = ~self._seen(batch.trial)
        rows, costs = (
            np.concatenate([old, added[new]]) for old, added in zip(self.known, batch, strict=True)
        )
        if len(rows) > WINDOW:
            priority = np.arange(len(rows))
            priority[costs.argsort(kind="stable")[: WINDOW // 4]] = priority[-WINDOW // 2 :] = -1
            kept = np.sort(priority.argsort(kind="stable")[:WINDOW])
            rows, costs = rows[kept], costs[kept]
        self.known = Batch(rows, costs)

    def _seen(self, rows: np.ndarray) -> np.ndarray:
        seen = set(map(bytes, self.known.trial))
        return np.array([bytes(row) in seen for row in rows], bool)

    def _promising(self, count: int) -> np.ndarray:
        space, rng = self.space, self.context.rng
        samples, costs = space.to_model(self.known.trial), self.known.cost
        ranking = costs.argsort(kind="stable")
        self.model.fit(samples[ranking[: max(4, len(ranking) // 5)]])
        if not self.surrogate.fit(samples, costs):
            return space.sample(count, rng)
        values = self.surrogate.values
        centre, to_beat = samples[ranking[0]].copy(), values.min()
        if self._niche:
            column, code = self._niche
            centre[column] = code
            to_beat = values[samples[:, column] == code].min(initial=values.max())
        many = max(CANDIDATES, 2 * count)
        near = vary(np.tile(centre, (many + DESCENTS, 1)), space, rng)
        near[0] = centre
        self.surrogate.descend(near[:DESCENTS], 0.5 ** rng.integers(1, 4))
        sampled = space.from_model(np.vstack([near, self.model.sample(many, rng)]))
        rows = np.vstack([sampled, space.sample(many // 4, rng)])
        if prior := self.context.prior:  # they cost nothing unless the surrogate favours them
            rows = np.vstack([rows, prior.draw(many // 4, rng)])
        if self._niche:
            rows[:, column] = code
        gains = self.surrogate.gains(space.to_model(rows), to_beat)
        gains[self._seen(rows)] = -np.inf
        # Several rows come from separate shares of the candidates, or they would all be alike.
        shares = rng.permutation(len(rows))[: len(rows) // count * count].reshape(count, -1)
        return rows[shares[np.arange(count), gains[shares].argmax(axis=1)]]
