"""Moves on a permutation, proposed by the linear model that best predicts their kind."""

from typing import NamedTuple

import numpy as np

from estima._core.floats import LARGEST_COST
from estima._core.kernel import kernel, record_dtype
from estima.models.permutation.move_effects import (
    FAMILIES,
    MOVES,
    apply_move,
    correct,
    draw_move,
    list_pairs,
    predict,
)
from estima.spaces import Space

MOST_WEIGHTS = 2**22
"""For each family, over all lanes."""
MOST_CONSIDERED = 30
LEARNING_RATE = 0.5
DOUBT = 0.5
"""A move gets the benefit of about this much of the model's usual error."""
MEMORY = 0.005
"""The weight of the latest trial in the running means."""
ACCURATE = 0.2
"""While it is hot, only a model with so small a share of a constant's error may propose moves.
A rough one would keep proposing harmless moves, and the search would never leave its valley."""
LEAST_SHARE = 0.02
"""Of the trials, for each kind of move, so that one that begins to pay is noticed."""

LANE = record_dtype(
    [
        ("move", np.int64, 4),
        ("learned", np.int64),
        ("typical", np.float64, len(MOVES)),  # the mean loss
        ("spread", np.float64, len(MOVES)),  # the error of that mean: what a model has to beat
        ("errors", np.float64, (len(MOVES), len(FAMILIES))),
    ]
)


class OrderMoves(NamedTuple):
    shares: np.ndarray
    least_shares: tuple[float, ...]
    lanes: np.ndarray
    weights: np.ndarray
    pairs: np.ndarray

    @classmethod
    def of(cls, space: Space, lanes: int) -> OrderMoves:
        n, kinds = space.width, len(MOVES)
        size = 1 << (min(n * n, max(MOST_WEIGHTS // lanes, 2)) - 1).bit_length()
        weights, pairs = (
            np.zeros((lanes, len(FAMILIES), size)),
            np.empty((lanes, 2, 2 * n + 4), int),
        )
        return cls(
            np.full(kinds, 1 / kinds), (LEAST_SHARE,) * kinds, np.zeros(lanes, LANE), weights, pairs
        )

    def draw(
        self, lane: int, kind: int, row: np.ndarray, random: np.ndarray
    ) -> tuple[float, float]:
        state, pairs = self.lanes[lane], self.pairs[lane]
        family, move = _least(state.errors[kind]), draw_move(kind, len(row), random, lane)
        for part in range(4):
            state.move[part] = move[part]
        loss = predict(self.weights[lane, family], pairs, list_pairs(family, move, row, pairs))
        return loss, DOUBT * state.errors[kind, family]

    def apply(
        self, lane: int, kind: int, row: np.ndarray, trial: np.ndarray, random: np.ndarray
    ) -> None:
        move = self.lanes[lane].move
        apply_move((move[0], move[1], move[2], move[3]), row, trial)

    def learn(self, lane: int, kind: int, row: np.ndarray, loss: float, accepted: bool) -> None:
        state, pairs = self.lanes[lane], self.pairs[lane]
        if abs(loss) < LARGEST_COST:
            move = state.move[0], state.move[1], state.move[2], state.move[3]
            for family in range(len(FAMILIES)):
                count, weights = list_pairs(family, move, row, pairs), self.weights[lane, family]
                error = loss - predict(weights, pairs, count)
                correct(weights, pairs, count, LEARNING_RATE * error)
                state.errors[kind, family] += MEMORY * (abs(error) - state.errors[kind, family])
            state.typical[kind] += MEMORY * (loss - state.typical[kind])
            state.spread[kind] += MEMORY * (abs(loss - state.typical[kind]) - state.spread[kind])
            state.learned += 1

    def follow(self, leader: int) -> None:
        """The models hold for any row, so each lane keeps its own."""

    def most_considered(self, cold: bool) -> int:
        error, spread = self.lanes["errors"][0].min(axis=1), self.lanes["spread"][0]
        accurate = error @ self.shares < ACCURATE * spread @ self.shares
        return MOST_CONSIDERED if cold or accurate else 1

    @property
    def experienced(self) -> bool:
        return self.lanes["learned"][0] > 2 / MEMORY

    def lessons(self) -> tuple[dict[str, float], str]:
        """The share of each kind of move, and the family that best predicts the commonest."""
        family = FAMILIES[self.lanes["errors"][0, self.shares.argmax()].argmin()]
        return dict(zip(MOVES, self.shares.tolist(), strict=True)), family


@kernel(forceinline=True)
def _least(values: np.ndarray) -> int:
    least = 0
    for index in range(1, len(values)):
        if values[index] < values[least]:
            least = index
    return least
