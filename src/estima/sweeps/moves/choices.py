"""Changes of bits and categories, which remember what each cost the last time."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.machine import copy_into
from estima._core.random import random_below, random_unit
from estima.spaces import Space

SINGLE, SEVERAL, EXCHANGE = range(3)
FIRST_SHARES, LEAST_SHARES = (0.8, 0.15, 0.05), (0.3, 0.15, 0.02)
"""Of the trials, for each of these kinds of move. The least keep every kind under test."""
RECHECK = 0.3
"""The chance of trying a change again although it was too costly last time."""
MOST_CONSIDERED = math.ceil(10 / RECHECK)
"""Among so many changes that were too costly, about ten are due to be tried again."""
ONE_MORE = 0.35
"""The chance that a move of several variables changes yet another."""
MOST_REMEMBERED, MOST_ENTRANTS, MOST_PARTNERS = 2**22, 256, 64
KEPT_DISTANCES, KNOWN_DISTANCE = 32, 0.8
"""Where constraints forbid exchanges, it keeps the distances between the variables of so many
allowed ones, and tries one of those with this chance. In a table they lead along a row or a column.
"""
BEARABLE_FORBIDDEN = 10_000
"""It waits for so many forbidden exchanges. Known distances save time, not evaluations."""
CURSOR, VARIABLE, VALUE, DISTANCE, FORBIDDEN, ALLOWED = range(6)
"""A lane's state. The last two count forbidden exchanges, and allowed distances."""
STRIDE = 2_654_435_761
"""A prime, so that the cursor visits every change once, and in no order of the user's."""


class ChoiceMoves(NamedTuple):
    """Single changes come in turn, so the first pass is a hill climb."""

    shares: np.ndarray
    least_shares: tuple[float, ...]
    counts: np.ndarray
    most: int
    losses: np.ndarray
    """For each lane, by variable and new value; beyond its length, they share places."""
    latest: np.ndarray
    """For each lane and variable, the loss of its last change."""
    state: np.ndarray
    distances: np.ndarray

    @classmethod
    def of(cls, space: Space, lanes: int) -> ChoiceMoves:
        counts = np.array(space.cardinalities, np.int64)
        most, state = int(counts.max()), np.zeros((lanes, ALLOWED + 1), np.int64)
        changes = space.width * (most - 1)
        state[:, CURSOR] = np.arange(lanes) * changes // lanes * (STRIDE % changes) % changes
        losses = np.zeros((lanes, min(space.width * most, 1 + MOST_REMEMBERED // lanes)))
        latest = np.full((lanes, space.width), np.nan, np.float32)
        shares, distances = np.array(FIRST_SHARES), np.zeros((lanes, KEPT_DISTANCES), np.int64)
        return cls(shares, LEAST_SHARES, counts, most, losses, latest, state, distances)

    def draw(
        self, lane: int, kind: int, row: np.ndarray, random: np.ndarray
    ) -> tuple[float, float]:
        state = self.state[lane]
        if kind == SINGLE:
            state[CURSOR] = change = (state[CURSOR] + STRIDE) % (len(row) * (self.most - 1))
        else:
            change = random_below(random, lane, len(row) * (self.most - 1))
        state[VARIABLE] = variable = change % len(row)
        count = self.counts[variable]
        state[VALUE] = (np.int64(row[variable]) + 1 + change // len(row) % (count - 1)) % count
        if kind != SINGLE or random_unit(random, lane) < RECHECK:
            return 0.0, 0.0
        return self.losses[lane, (variable * self.most + state[VALUE]) % self.losses.shape[1]], 0.0

    def apply(
        self, lane: int, kind: int, row: np.ndarray, trial: np.ndarray, random: np.ndarray
    ) -> None:
        copy_into(trial, row)
        if kind == SEVERAL:
            _change_several(trial, self.latest[lane], self.counts, random, lane)
            return
        state, distances = self.state[lane], self.distances[lane]
        variable, value = state[VARIABLE], state[VALUE]
        trial[variable], state[DISTANCE] = value, 0
        pressed = kind == EXCHANGE and state[FORBIDDEN] > BEARABLE_FORBIDDEN
        kept = min(state[ALLOWED], KEPT_DISTANCES) if pressed else 0
        known = kept > 0 and random_unit(random, lane) < KNOWN_DISTANCE
        for _ in range(MOST_PARTNERS if kind == EXCHANGE else 0):
            partner = random_below(random, lane, kept if known else len(row))
            if known:
                partner = (variable + distances[partner]) % len(row)
            if row[partner] == value and row[variable] < self.counts[partner]:
                trial[partner], state[DISTANCE] = row[variable], (partner - variable) % len(row)
                break

    def learn(self, lane: int, kind: int, row: np.ndarray, loss: float, accepted: bool) -> None:
        state = self.state[lane]
        if kind == EXCHANGE and state[DISTANCE]:
            if loss == math.inf:
                state[FORBIDDEN] += 1
            elif state[FORBIDDEN]:
                distances, new = self.distances[lane], True
                for distance in distances:  # or one would crowd out the others
                    new &= distance != state[DISTANCE]
                if new:
                    distances[state[ALLOWED] % KEPT_DISTANCES] = state[DISTANCE]
                    state[ALLOWED] += 1
        if kind == SINGLE:
            losses, variable = self.losses[lane], state[VARIABLE]
            value = np.int64(row[variable]) if accepted else state[VALUE]
            loss = -loss if accepted else loss
            losses[(variable * self.most + value) % len(losses)] = loss
            self.latest[lane, variable] = loss

    def follow(self, leader: int) -> None:
        self.losses[:], self.latest[:] = self.losses[leader], self.latest[leader]

    def most_considered(self, cold: bool) -> int:
        return MOST_CONSIDERED


@kernel
def _change_several(
    row: np.ndarray, losses: np.ndarray, counts: np.ndarray, random: np.ndarray, lane: int
) -> None:
    """Change a few variables of small loss, and half of the time redraw all that seem free."""
    n, changes = len(row), 2
    if random_unit(random, lane) < 0.5:
        changes = random_below(random, lane, 2)
        for variable in range(n):
            if losses[variable] == 0:
                row[variable] = random_below(random, lane, counts[variable])
    while changes < n and random_unit(random, lane) < ONE_MORE:
        changes += 1
    entrants = int(min(n, MOST_ENTRANTS) ** random_unit(random, lane))
    for _ in range(changes):
        chosen = random_below(random, lane, n)
        for _ in range(entrants - 1):
            other = random_below(random, lane, n)
            if losses[other] > 0 and not 0 < losses[chosen] <= losses[other]:
                chosen = other
        shift = 1 + random_below(random, lane, counts[chosen] - 1)
        row[chosen] = (np.int64(row[chosen]) + shift) % counts[chosen]
