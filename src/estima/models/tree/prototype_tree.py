"""The probabilistic prototype tree (Sałustowicz and Schmidhuber, 1997)."""

from typing import Any, NamedTuple

import numpy as np

from estima._core.errors import SettingError, real_number
from estima._core.random import Seed, lane_states
from estima.models.tree import prototype_steps as steps
from estima.models.tree.prototype_steps import ABSENT, ROOT, Positions
from estima.spaces import Programs

MOST_NUMBERS = 2**22
"""Beyond so many probabilities, the deepest positions are forgotten."""
LINES_TO_PRINT = 60


class Position(NamedTuple):
    probabilities: dict[str, float]
    constant: float


class PrototypeTree:
    """Each position holds a distribution over the space's instructions, and a constant.

    A new position gives the terminals `terminal_probability` in all. A random constant takes the
    stored value where its probability exceeds `constant_threshold`, and a fresh one elsewhere.
    Programs come and go as rows of the space; `rng` drives growth and mutation.
    """

    def __init__(
        self,
        space: Programs,
        terminal_probability: float = 0.8,
        constant_threshold: float = 0.3,
        rng: Seed = None,
    ) -> None:
        share = real_number("terminal_probability", terminal_probability, 0, 1, above=True)
        self.constant_threshold = real_number("constant_threshold", constant_threshold, 0, 1)
        self.space, rng = space, np.random.default_rng(rng)
        leaves = space.arities == 0
        fresh = np.where(leaves, share / leaves.sum(), (1 - share) / max((~leaves).sum(), 1))
        low, high = space.constants or (0.0, 0.0)
        self._tree = Positions(
            probabilities=np.tile(fresh / fresh.sum(), (2, 1)),
            constants=rng.uniform(low, high, 2),
            children=np.full((2, space.arities.max()), ABSENT),
            used=np.array([2]),
            arities=space.arities,
            random_code=ABSENT if space.random_code is None else space.random_code,
            low=low,
            high=high,
            random=lane_states(rng, 1),
            stack=np.empty(space.max_size, np.int64),
            path=np.empty(space.max_size, np.int64),
        )

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        """Draw rows, and leave the tree as it is."""
        rows = np.empty((count, self.space.width))
        tree = self._tree._replace(random=lane_states(np.random.default_rng(rng), 1))
        steps.fill_rows(tree, rows, self.constant_threshold, False)
        return rows

    def grow(self, count: int) -> np.ndarray:
        """Draw rows, and create the positions that they reach."""
        rows = np.empty((count, self.space.width))
        self._make_room(count)
        steps.fill_rows(self._tree, rows, self.constant_threshold, True)
        return rows

    def learn(
        self,
        row: np.ndarray,
        gain: float = 0.01,
        step: float = 0.001,
        *,
        mutation_probability: float = 0.0,
        mutation_rate: float = 0.4,
        prune_threshold: float = 0.999999,
    ) -> None:
        """Adapt towards a program, then mutate and prune its positions.

        Each of its probabilities rises by step·(1 − p), again and again, until the program's
        probability P has reached P + gain·(1 − P).
        """
        if not (0 <= gain <= 1 and 1e-12 <= step <= 1):
            raise SettingError(f"gain and step must be from 0 and 1e-12 to 1, not {gain}, {step}")
        row = self._checked(row)
        self._make_room(1)
        size = steps.locate(self._tree, row, True)
        steps.adapt(self._tree, row, size, float(gain), float(step))
        steps.mutate(self._tree, size, float(mutation_probability), float(mutation_rate))
        steps.prune(self._tree, size, float(prune_threshold))

    def log_probability(self, row: np.ndarray) -> float:
        """The logarithm of the product of the probabilities of a program's instructions."""
        row = self._checked(row)
        return steps.log_probability(self._tree, row, steps.locate(self._tree, row, False), 0.0)

    def summary(self) -> np.ndarray:
        """The distribution at the root."""
        return self._tree.probabilities[ROOT].copy()

    def at(self, *arguments: int) -> Position:
        """`at()` is the root, and `at(1, 0)` is the first argument of its second argument."""
        position = ROOT
        for argument in arguments:
            children = self._tree.children[position]
            if not 0 <= argument < len(children) or children[argument] == ABSENT:
                raise SettingError(f"the tree has no position {arguments}")
            position = children[argument]
        probabilities = self._tree.probabilities[position].tolist()
        return Position(
            dict(zip(self.space.instructions, probabilities, strict=True)),
            float(self._tree.constants[position]),
        )

    def __len__(self) -> int:
        return len(self._reachable())

    def __repr__(self) -> str:
        return f"PrototypeTree({len(self):,} positions)"

    def __str__(self) -> str:
        """The three likeliest instructions at each position that the likeliest ones lead to."""
        lines, waiting = [repr(self)], [(ROOT, 0)]
        while waiting and len(lines) <= LINES_TO_PRINT:
            position, depth = waiting.pop()
            p, labels = self._tree.probabilities[position], list(self.space.instructions)
            if self.space.constants:
                labels[-1] += f"({self._tree.constants[position]:.4g})"
            best = np.argsort(-p, kind="stable")[:3]
            lines.append("  " * depth + ", ".join(f"{labels[code]} {p[code]:.1%}" for code in best))
            children = self._tree.children[position, : self.space.arities[best[0]]]
            waiting += [(child, depth + 1) for child in children[::-1] if child != ABSENT]
        return "\n".join(lines + ["..."] * bool(waiting))

    def _checked(self, row: Any) -> np.ndarray:
        row = np.ascontiguousarray(row, np.float64)
        if row.shape != (self.space.width,) or not steps.is_program(row, self.space.arities):
            raise SettingError(f"this is not the row of a program; use encode of {self.space}")
        return row

    def _reachable(self) -> np.ndarray:
        """The tree's positions, level by level."""
        levels = [np.array([ROOT])]
        while len(levels[-1]):
            children = self._tree.children[levels[-1]]
            levels.append(children[children != ABSENT])
        return np.concatenate(levels)

    def _make_room(self, programs: int) -> None:
        """Kernels cannot allocate, so move to larger arrays in time, leaving the pruned behind."""
        tree, needed = self._tree, programs * self.space.max_size
        if tree.used[0] + needed <= len(tree.constants):
            return
        most = max(MOST_NUMBERS // len(tree.arities), 4 * self.space.max_size)
        kept = np.append(steps.FRESH, self._reachable()[:most])
        renumbered = np.full(len(tree.constants) + 1, ABSENT)  # the last is for ABSENT itself
        renumbered[kept] = np.arange(len(kept))
        spare = [(0, len(kept) + 2 * needed), (0, 0)]
        self._tree = tree._replace(
            probabilities=np.pad(tree.probabilities[kept], spare),
            constants=np.pad(tree.constants[kept], spare[0]),
            children=np.pad(renumbered[tree.children[kept]], spare, constant_values=ABSENT),
            used=np.array([len(kept)]),
        )
