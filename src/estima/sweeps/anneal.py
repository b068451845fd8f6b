"""Simulated annealing, with moves to plug in."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from estima._core.kernel import record_dtype
from estima._core.machine import copy_into
from estima._core.random import random_unit

MOST_KINDS = 4
MOST_UPHILL = 0.4
"""Caps the wanted share of accepted losses, which grows with the moves passed over."""
FIRST_TEMPERATURE = 0.1
"""As a share of the first loss."""
HOTTEST = 1e300

LANE = record_dtype(
    [
        ("cost", np.float64),
        ("temperature", np.float64),
        ("allowance", np.float64),  # how much worse the current trial may be
        ("left", np.int64),
        ("considered", np.int64),
        ("kind", np.int64),
        ("tried", np.float64, MOST_KINDS),
        ("gained", np.float64, MOST_KINDS),
    ]
)


class Moves(Protocol):
    """Each lane has its own memory. The first three methods are compiled."""

    @property
    def shares(self) -> np.ndarray:
        """The probability of each kind of move; the search changes it in place."""

    @property
    def least_shares(self) -> tuple[float, ...]: ...

    def draw(
        self, lane: int, kind: int, row: np.ndarray, random: np.ndarray
    ) -> tuple[float, float]:
        """Pick a move. Returns its expected loss, and the doubt about that."""

    def apply(
        self, lane: int, kind: int, row: np.ndarray, trial: np.ndarray, random: np.ndarray
    ) -> None: ...

    def learn(self, lane: int, kind: int, row: np.ndarray, loss: float, accepted: bool) -> None:
        """The loss is infinite for a trial that failed or was infeasible."""

    def follow(self, leader: int) -> None:
        """All lanes go on from the leader's row."""

    def most_considered(self, cold: bool) -> int:
        """How many moves may be drawn for one trial; with 1, their expected losses are ignored."""


class Anneal(NamedTuple):
    """Each lane makes `left` trials, and passes over moves that it expects to reject.

    The temperature adapts, by `pace`, so that a share `uphill` of all the moves that are
    considered are accepted losses. So the scale of the costs does not matter.
    """

    moves: Any
    trial: np.ndarray
    current: np.ndarray
    lanes: np.ndarray
    random: np.ndarray
    uphill: float
    pace: float
    most: int
    ceiling: float
    """A cost above it is only the rank of an infeasible row."""

    def propose(self, lane: int) -> bool:
        state, row, shares = self.lanes[lane], self.current[lane], self.moves.shares
        if state.left == 0:
            return False
        state.left -= 1
        kind, rest = 0, random_unit(self.random, lane)
        while kind < len(shares) - 1 and rest >= shares[kind]:
            kind, rest = kind + 1, rest - shares[kind]
        temperature = state.temperature if self.uphill else 0.0
        state.kind, state.considered = kind, 0
        while True:
            state.considered += 1
            loss, doubt = self.moves.draw(lane, kind, row, self.random)
            luck = -math.log(1 - random_unit(self.random, lane))
            state.allowance = temperature * luck
            if state.considered == self.most or loss <= (temperature + doubt) * luck:
                break
        self.moves.apply(lane, kind, row, self.trial[lane], self.random)
        return True

    def accept(self, lane: int, cost: float) -> None:
        state = self.lanes[lane]
        loss = 0.0 if cost == state.cost else cost - state.cost
        loss = math.inf if loss > 0 and cost > self.ceiling else loss
        accepted = loss <= state.allowance
        self.moves.learn(lane, state.kind, self.current[lane], loss, accepted)
        state.tried[state.kind] += 1
        if abs(loss) < HOTTEST:
            state.gained[state.kind] += max(-loss, 0.0)
            if state.temperature == 0 and loss > 0:
                state.temperature = FIRST_TEMPERATURE * loss
            if self.uphill:
                surplus = (accepted and loss > 0) - min(self.uphill * state.considered, MOST_UPHILL)
                state.temperature = min(state.temperature * (1 - self.pace * surplus), HOTTEST)
        if accepted:
            state.cost = cost
            copy_into(self.current[lane], self.trial[lane])
