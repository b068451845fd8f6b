"""The compact genetic algorithm (Harik, Lobo and Goldberg)."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from estima._core.protocols import Sweep
from estima._core.random import lane_states
from estima.algorithms.base import Algorithm
from estima.algorithms.textbook.plain_rule import PlainRule
from estima.models.discrete.compact import CompactVector, move_towards
from estima.run.context import Context
from estima.sweeps.batch import Batch
from estima.sweeps.duel import Duels

DUELS_A_SWEEP = 16


@dataclass(frozen=True)
class CompactGA(Algorithm, PlainRule):
    """Sample two rows; where they differ, move p by 1/`population` towards the winner's bit.

    The population is only simulated, so memory does not depend on it. It defaults to √n·log n, at
    least 20. `margin` is as in `UMDA`; with `textbook=True` the run ends when every p is 0 or 1.
    """

    kinds = ("bits",)
    has_generations = True
    population: int | None = None
    margin: float | None = None

    def __post_init__(self) -> None:
        CompactVector(1, 2 if self.population is None else self.population, self.margin)
        self.take_plain_rule(margin=0)

    def search(self, context: Context) -> Iterator[Sweep]:
        n = context.space.width
        population = self.population or max(20, math.ceil(math.sqrt(n) * math.log(n)))
        context.model = model = CompactVector(n, population, self.margin)
        duels = Duels(
            trial=np.empty((1, n), np.uint8),
            first=np.empty(n, np.uint8),
            costs=np.empty(2),
            left=np.empty(1, np.int64),
            random=lane_states(context.rng, 1),
            steps=model.steps,
            population=model.population,
            limit=model.limit,
            margin=model.margin,
        )
        while not model.converged:
            if context.inbox:  # known rows duel too: the best against the worst, and so inwards
                rows, costs = context.take_inbox()
                order = np.argsort(costs, kind="stable")
                for winner, loser in zip(order[: len(order) // 2], order[::-1], strict=False):
                    move_towards(model.steps, rows[winner], rows[loser], model.limit)
            if context.watcher:
                yield from _watched(duels, model, context)
            else:
                duels.left[0] = 2 * DUELS_A_SWEEP
                yield duels


def _watched(duels: Duels, model: CompactVector, context: Context) -> Iterator[Sweep]:
    """One duel as a generation of two."""
    assert context.watcher
    before, duels.left[0] = copy.deepcopy(model), 2
    yield duels
    pair = Batch(np.vstack([duels.first, duels.trial]), duels.costs.copy())
    context.watcher(pair, np.array([pair.cost.argmin()]), before, copy.deepcopy(model))
