"""Annealing on bits whose terms join at most two: QUBO, Max-Cut and spin glasses."""

from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel
from estima._core.machine import copy_into
from estima._core.random import lane_states
from estima.solvers.term_merging import offsets_of
from estima.solvers.term_walk import MOST_TAKEN, STATE
from estima.solvers.terms import Terms

DENSE_SHARE = 0.1
"""With more of all pairs coupled, adding a whole row is faster than picking from it."""
LEVELS = 12
ALLOWANCES = -np.log(np.minimum((np.arange(2**LEVELS) + 0.5) / 2**LEVELS / MOST_TAKEN, 1))
"""Quantiles of the rise that Metropolis's rule takes, in temperatures. They spare an `exp`."""
MULTIPLIER = np.uint64(6364136223846793005)
"""Knuth's, for a linear congruential generator. Only its top bits are used."""


class PairWalk(NamedTuple):
    """`fields[v]` is what v = 1 costs more than v = 0. Without `neighbours`, rows are dense."""

    starts: np.ndarray
    neighbours: np.ndarray
    couplings: np.ndarray
    linear: np.ndarray
    fields: np.ndarray
    row: np.ndarray
    best_row: np.ndarray
    allowances: np.ndarray
    seed: np.ndarray
    state: np.ndarray

    @staticmethod
    def suits(terms: Terms) -> bool:
        short = np.diff(terms.factors.offsets).max(initial=0) <= 2
        return bool(short and (terms.cardinalities == 2).all() and not terms.hard)

    @classmethod
    def on(cls, terms: Terms, rng: np.random.Generator) -> PairWalk:
        (first, second), couplings, linear = terms.as_pairs()
        n, ends, others = len(linear), np.append(first, second), np.append(second, first)
        if len(ends) > DENSE_SHARE * n * n:
            starts, neighbours = np.arange(n + 1) * n, np.empty(0, np.uint32)
            couplings = np.bincount(ends * n + others, np.tile(couplings, 2), n * n)
        else:
            order, starts = ends.argsort(kind="stable"), offsets_of(np.bincount(ends, minlength=n))
            neighbours, couplings = others[order].astype(np.uint32), np.tile(couplings, 2)[order]
        row = np.zeros(n, np.int8)
        return cls(
            starts.astype(np.uint64), neighbours, couplings, linear, np.zeros(n),
            row, row.copy(), ALLOWANCES, lane_states(rng, 1), np.zeros(1, STATE),
        )  # fmt: skip

    def begin(self, terms: Terms, row: np.ndarray, sweeps: int, hot: float, cold: float) -> None:
        """Start at `row`, to cool from `hot` to `cold`."""
        self.row[:], self.best_row[:], self.fields[:] = row, row, self.linear
        self.state[0] = (0, 0, hot, (hot - cold) / sweeps, sweeps, -1, 0, 0, 0, 0, 0)

    def rises(self, movable: np.ndarray) -> np.ndarray:
        return (self.fields * (1 - 2 * self.row))[movable]

    def advance(self, movable: np.ndarray, quota: int) -> int:
        return _advance(self, movable.view(np.uint64), quota)


@kernel(forceinline=True)
def _spread(walk: PairWalk, variable: int, sign: float) -> int:
    """Update the fields for a bit that was set, or with -1 cleared. Returns the work."""
    start, stop, fields = walk.starts[variable], walk.starts[variable + np.uint64(1)], walk.fields
    if len(walk.neighbours) == 0:
        couplings = walk.couplings[start:stop]
        for other in range(len(couplings)):
            fields[other] += sign * couplings[other]
        return 20 + len(couplings) // 6
    for link in range(start, stop):
        fields[walk.neighbours[link]] += sign * walk.couplings[link]
    return 20 + np.int64(stop - start)  # type: ignore[return-value]


@kernel
def _advance(walk: PairWalk, movable: np.ndarray, quota: int) -> int:
    """Whole sweeps, until the run ends or about `quota` work is done. Returns the work."""
    state, row, work, random = walk.state[0], walk.row, 0, walk.seed[0]
    for variable in range(len(row) if state.next < 0 else 0):
        work += _spread(walk, np.uint64(variable), 1.0) if row[variable] else 1
    state.next = 0
    while state.sweeps > 0 and work < quota:
        cost, temperature = state.cost, state.temperature
        for variable in movable:
            random = random * MULTIPLIER + np.uint64(1)
            sign = 1.0 - 2 * row[variable]
            rise = sign * walk.fields[variable]
            if rise < temperature * walk.allowances[random >> np.uint64(64 - LEVELS)]:
                row[variable] ^= 1
                cost += rise
                work += _spread(walk, variable, sign)
        if cost < state.best:
            copy_into(walk.best_row, row)
            state.best = cost
        state.cost, state.temperature = cost, temperature - state.cooling
        state.sweeps -= 1
        work += 2 * len(movable) + 10
    walk.seed[0] = random
    return work
