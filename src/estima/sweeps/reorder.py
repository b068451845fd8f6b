"""Annealing on permutations, in which a learned model proposes the moves."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import record_dtype
from estima._core.machine import copy_into
from estima._core.random import random_unit
from estima.models.permutation.move_effects import (
    apply_move,
    correct,
    draw_move,
    list_pairs,
    predict,
)

LEARNING_RATE = 0.5
DOUBT = 0.5
"""A move gets the benefit of about this much of the model's usual error."""
MEMORY = 0.005
"""The weight of the latest trial in the running means."""

LANE = record_dtype(
    [
        ("cost", np.float64),
        ("best", np.float64),
        ("temperature", np.float64),
        ("allowance", np.float64),  # how much worse the current trial may be
        ("left", np.int64),
        ("considered", np.int64),
        ("move", np.int64, 4),
        ("tried", np.float64, 4),  # by kind of move
        ("gained", np.float64, 4),
        ("usual", np.float64, 4),  # the mean of the losses
        ("spread", np.float64, 4),  # the error of that mean: what a model has to beat
        ("errors", np.float64, (4, 4)),  # by kind of move and family of model
    ]
)


class Reorder(NamedTuple):
    """Each lane makes `left` trials.

    For each, it draws moves of one kind until the family of model that best predicts that kind
    expects one to be accepted. The temperature adapts so that a share `uphill` of all the moves
    considered are accepted losses.
    """

    trial: np.ndarray
    current: np.ndarray
    best: np.ndarray
    lanes: np.ndarray
    weights: np.ndarray
    pairs: np.ndarray
    shares: np.ndarray
    """The cumulative probabilities of the kinds of move."""
    random: np.ndarray
    uphill: float
    most: int
    """How many moves may be considered for one trial; with 1, the model is ignored."""

    def propose(self, lane: int) -> bool:
        state, row, pairs = self.lanes[lane], self.current[lane], self.pairs[lane]
        if state.left == 0:
            return False
        state.left -= 1
        kind, family, draw = 0, 0, random_unit(self.random, lane)
        while kind < 3 and draw >= self.shares[kind]:
            kind += 1
        for other in range(1, 4):
            if state.errors[kind, other] < state.errors[kind, family]:
                family = other
        doubt = DOUBT * state.errors[kind, family]
        temperature = state.temperature if self.uphill else 0.0
        considered = 0
        while True:
            considered += 1
            move = draw_move(kind, len(row), self.random, lane)
            loss = predict(self.weights[lane, family], pairs, list_pairs(family, move, row, pairs))
            luck = -math.log(1 - random_unit(self.random, lane))
            state.allowance = temperature * luck
            if considered == self.most or loss <= (temperature + doubt) * luck:
                break
        state.considered = considered
        for part in range(4):
            state.move[part] = move[part]
        apply_move(move, row, self.trial[lane])
        return True

    def accept(self, lane: int, cost: float) -> None:
        state, row, pairs = self.lanes[lane], self.current[lane], self.pairs[lane]
        loss = 0.0 if cost == state.cost else cost - state.cost
        kind = state.move[0]
        state.tried[kind] += 1
        if abs(loss) < 1e50:  # else a failure or a violation, which no model predicts
            move = state.move[0], state.move[1], state.move[2], state.move[3]
            for family in range(4):
                count, weights = list_pairs(family, move, row, pairs), self.weights[lane, family]
                error = loss - predict(weights, pairs, count)
                correct(weights, pairs, count, LEARNING_RATE * error)
                state.errors[kind, family] += MEMORY * (abs(error) - state.errors[kind, family])
            state.usual[kind] += MEMORY * (loss - state.usual[kind])
            state.spread[kind] += MEMORY * (abs(loss - state.usual[kind]) - state.spread[kind])
            state.gained[kind] += max(-loss, 0)
            if state.temperature == 0 and loss > 0:
                state.temperature = loss / 10
        if self.uphill:
            surplus = (0 < loss <= state.allowance) - min(self.uphill * state.considered, 0.4)
            state.temperature = min(state.temperature * (1 - 0.03 * surplus), 1e300)
        if loss <= state.allowance:
            state.cost = cost
            copy_into(row, self.trial[lane])
        if cost < state.best:
            state.best = cost
            copy_into(self.best[lane], self.trial[lane])
