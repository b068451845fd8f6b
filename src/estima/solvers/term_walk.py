"""Local search on a sum of terms by differences: annealing, or descent with factor weighting."""

import math
from typing import NamedTuple

import numpy as np

from estima._core.kernel import kernel, record_dtype
from estima._core.random import lane_states, random_below, random_unit
from estima.solvers.term_merging import offsets_of
from estima.solvers.terms import Terms

SIDEWAYS = 0.15
"""How often a descent takes a move that changes nothing."""
RAISES_PER_DECAY = 10
MOST_TAKEN, HOPELESS_RISE = 0.9, 12
"""Always taking a level move would make a sweep go round in circles. A rise of so many
temperatures would be taken six times in a million."""
FIRST_PENALTY, TIGHTENING, EASING, SWEEPS_PER_EASING = 1.5, 1.05, 0.98, 20
"""In an anneal, a hard constraint first weighs so many times an average other term. It grows in
each sweep that ends with it broken, and now and then shrinks if it holds."""

STATE = record_dtype(
    [
        ("cost", np.float64),  # without the weights, and relative to the start
        ("best", np.float64),
        ("temperature", np.float64),  # 0 asks for weighting
        ("cooling", np.float64),  # what each sweep takes off it
        ("sweeps", np.int64),  # still to do
        ("next", np.int64),  # where in the sweep to go on; −1 before the fields are made
        ("descended", np.int64),  # in this sweep
        ("raises", np.int64),
        ("broken", np.int64),  # hard constraints, after the last sweep of an anneal
        ("tightening", np.float64),  # the factor by which their weights then grow
        ("easing", np.float64),  # and by which the weights of the others shrink
    ]
)


class Walk(NamedTuple):
    """`fields[slots[v] + c]` is the weighted sum of v's factors if v alone changed to code c."""

    offsets: np.ndarray
    variables: np.ndarray
    strides: np.ndarray
    wanted: np.ndarray
    entries: np.ndarray
    lowest: np.ndarray
    lists: np.ndarray
    members: np.ndarray
    owners: np.ndarray
    slots: np.ndarray
    fields: np.ndarray
    positions: np.ndarray
    weights: np.ndarray
    row: np.ndarray
    best_row: np.ndarray
    seed: np.ndarray
    state: np.ndarray
    softening: tuple[float, int]
    """The first weight of the hard factors in an anneal, and their number."""

    @classmethod
    def on(cls, terms: Terms, rng: np.random.Generator) -> Walk:
        offsets, variables, strides, wanted, _, entries = terms.factors
        slots, row = offsets_of(terms.cardinalities), np.zeros(len(terms.cardinalities), np.int64)
        # Unsigned indices spare each look-up the test for a negative one.
        offsets, variables, lists, members, owners = (
            array.astype(np.uint32) for array in (offsets, variables, *terms.memberships())
        )
        return cls(
            offsets, variables, strides, wanted, entries, terms.extremes()[0],
            lists, members, owners, slots, np.zeros(slots[-1]),
            np.zeros(len(terms), np.int64), np.ones(len(terms)),
            row, row.copy(), lane_states(rng, 1), np.zeros(1, STATE),
            (_softening(terms), terms.hard),
        )  # fmt: skip

    def begin(self, terms: Terms, row: np.ndarray, sweeps: int, hot: float, cold: float) -> None:
        """Start at `row`, to cool from `hot` to `cold`; or with both 0, to use weighting."""
        self.row[:], self.best_row[:], self.positions[:] = row, row, terms.positions(row)
        self.fields[:], self.weights[:] = 0, 1
        if hot:  # felt at their full weight, constraints would wall the walk in
            self.weights[len(self.weights) - terms.hard :] = self.softening[0]
        self.state[0] = (0, 0, hot, (hot - cold) / sweeps, sweeps, -1, 0, 0, 0, TIGHTENING, EASING)

    def advance(self, movable: np.ndarray, quota: int) -> int:
        return _advance(self, movable, quota)

    def rises(self, movable: np.ndarray) -> np.ndarray:
        """What each change of one movable variable would add to the weighted cost."""
        counts, chosen = np.diff(self.slots), np.zeros(len(self.row), bool)
        chosen[movable] = True
        rises = self.fields - np.repeat(self.fields[self.slots[:-1] + self.row], counts)
        return rises[np.repeat(chosen, counts)]


def _softening(terms: Terms) -> float:
    lowest, highest = terms.extremes()
    soft, hard = np.split(highest - lowest, [len(terms) - terms.hard])
    if not (len(soft) and hard.any()):
        return 1.0
    return float(FIRST_PENALTY * soft.mean() / hard.mean())


@kernel(forceinline=True)
def _tighten(walk: Walk) -> int:
    """Weigh broken constraints more, and the others a little less. Returns the work."""
    least, count = walk.softening
    state = walk.state[0]
    work, easing, state.broken = count, state.sweeps % SWEEPS_PER_EASING == 0, 0
    for factor in range(len(walk.weights) - count, len(walk.weights)):
        position, before = walk.positions[factor], walk.weights[factor]
        after = before
        if walk.entries[np.uint64(position)] > walk.lowest[factor]:
            after = min(before * state.tightening, 1.0)
            state.broken += 1
        elif easing:
            after = max(before * state.easing, least)
        if after != before:
            walk.weights[factor] = after
            work += _spread(walk, factor, position, before, after, np.int64(-1))
    return work


@kernel(forceinline=True)
def _shift(stride: int, wanted: int, code: int) -> int:
    return stride * code if wanted < 0 else np.int64(code != wanted)  # type: ignore[return-value]


@kernel(forceinline=True)
def _spread(walk: Walk, factor: int, old: int, before: float, after: float, mover: int) -> int:
    """Update the fields for a factor that was at `old` and weighed `before`. Returns the work."""
    step, work = walk.positions[factor] - old, 4
    for member in range(walk.offsets[factor], walk.offsets[factor + 1]):
        variable = walk.variables[member]
        if variable != mover:
            stride, wanted, slot = walk.strides[member], walk.wanted[member], walk.slots[variable]
            corner = old - _shift(stride, wanted, walk.row[variable])
            for code in range(walk.slots[variable + 1] - slot):
                place = corner + _shift(stride, wanted, code)
                walk.fields[np.uint64(slot + code)] += (
                    after * walk.entries[np.uint64(place + step)]
                    - before * walk.entries[np.uint64(place)]
                )
                work += 4
    return work


@kernel
def _advance(walk: Walk, movable: np.ndarray, quota: int) -> int:
    """Sweep over `movable` until the run ends or about `quota` work is done. Returns the work."""
    state, row, work = walk.state[0], walk.row, 0
    while state.sweeps > 0 and work < quota:
        if state.next < 0:
            # Make the fields; later, raise the factors that a local minimum leaves unmet.
            fresh = state.raises == 0
            decay = state.raises % RAISES_PER_DECAY == 0
            state.raises += 1
            for factor in range(len(walk.weights)):
                position, before = walk.positions[factor], walk.weights[factor]
                after = before
                if fresh:
                    before = 0.0
                elif walk.entries[np.uint64(position)] > walk.lowest[factor]:
                    after += 1
                elif decay and before > 1:
                    after -= 1
                if after != before:
                    walk.weights[factor] = after
                    work += _spread(walk, factor, position, before, after, np.int64(-1))
            work += 2 * len(walk.weights)
            state.next = 0
        variable = movable[state.next]
        slot, now = walk.slots[variable], row[variable]
        count, code = walk.slots[variable + 1] - slot, 1 - now
        if count > 2:
            code = (now + 1 + random_below(walk.seed, 0, count - 1)) % count
            if state.temperature == 0:
                for other in range(count):
                    if other != now and walk.fields[slot + other] < walk.fields[slot + code]:
                        code = other
            work += 10 + count * (state.temperature == 0)
        rise = walk.fields[np.uint64(slot + code)] - walk.fields[np.uint64(slot + now)]
        accepted = rise < 0
        if rise < 0:
            state.descended = 1
        elif rise <= HOPELESS_RISE * state.temperature:
            chance = SIDEWAYS
            if state.temperature:
                chance = MOST_TAKEN * math.exp(-rise / state.temperature)
            accepted = random_unit(walk.seed, 0) < chance
            work += 15
        if accepted:
            change, row[variable] = 0.0, code
            for link in range(walk.lists[variable], walk.lists[variable + 1]):
                member, owner = walk.members[link], np.int64(walk.owners[link])
                stride, wanted = walk.strides[member], walk.wanted[member]
                old, weight = walk.positions[owner], walk.weights[owner]
                new = old + _shift(stride, wanted, code) - _shift(stride, wanted, now)
                walk.positions[owner] = new
                change += walk.entries[np.uint64(new)] - walk.entries[np.uint64(old)]
                work += _spread(walk, owner, old, weight, weight, variable)
            # The best row is copied only on leaving it, not at each step of a descent.
            if change > 0 and state.cost < state.best:
                for index in range(len(row)):
                    walk.best_row[index] = row[index]
                walk.best_row[variable], state.best = now, state.cost
                work += len(row) >> 1
            state.cost += change
        work += 5
        state.next += 1
        if state.next == len(movable):
            state.next = -1 if state.temperature == 0 and not state.descended else 0
            work += _tighten(walk) if state.temperature else 0
            state.temperature -= state.cooling
            state.sweeps -= 1
            state.descended = 0
    return work
