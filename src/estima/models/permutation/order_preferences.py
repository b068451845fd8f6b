"""What the default for permutations has learned."""

from dataclasses import dataclass

import numpy as np

from estima._core.random import Seed, early_places, lane_states
from estima.models.permutation.move_effects import MOVES, apply_move, draw_move

LAST_MOVE = 0.7
"""The chance that a move is a sample's last."""


@dataclass(frozen=True, eq=False)
class OrderPreferences:
    """The best rows, best first; which moves pay; and what best predicts their effect."""

    rows: np.ndarray
    moves: dict[str, float]
    """The share of trials that each kind of move gets."""
    matters: str | None = None
    """"position", "adjacency", "succession" or "order"."""

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        """The best rows, the better ones more often, each after a move or a few."""
        rng = np.random.default_rng(rng)
        samples = self.rows[early_places(len(self.rows), count, rng)]
        random, n = lane_states(rng, 1), self.rows.shape[1]
        for sample in samples if n > 1 else ():
            for kind in rng.choice(len(MOVES), rng.geometric(LAST_MOVE), p=[*self.moves.values()]):
                apply_move(draw_move(int(kind), n, random, 0), sample.copy(), sample)
        return samples

    def summary(self) -> np.ndarray:
        """Each item's mean position among the best rows."""
        return self.rows.argsort(axis=1).mean(axis=0)
