"""Annealing of every discrete part: greedy at first, then in cycles that fit the budget."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from estima._core.protocols import Sweep
from estima._core.random import lane_states
from estima.algorithms.base import MOST_CELLS
from estima.algorithms.portfolio import (
    Search,
    best_so_far,
    effort,
    evaluations_left,
    has_start,
    horizon,
)
from estima.algorithms.searches.guided.search import lead
from estima.models.permutation.move_effects import MOVES
from estima.parts.layout import Layout
from estima.run.context import Context
from estima.sweeps.anneal import LANE, Anneal, Moves
from estima.sweeps.batch import Batch
from estima.sweeps.embedded import embedded

LEAST_HEAT, MOST_HEAT, COLD = 0.1, 2.0, 0.4
"""The share of worsening moves to accept, among N neighbours. A cycle starts at its heat over √N,
with a heat between the first two, and cools to `COLD` over N.
"""
GOLDEN = (5**0.5 - 1) / 2
"""Steps of this size spread the cycles' heats evenly over their range, from the least."""
WARM_UP = 3
"""The range of heats widens to its full size over so many cycles."""
FIRST_CYCLE, GROWTH = 20, 1.25
"""The first cycle's evaluations for each variable, and the factor from one cycle to the next."""
GREEDY_SHARE = 0.5
"""A greedy phase follows each cycle, and ends after this share of the cycle without a gain."""
IDLE_TURNS = 3
"""A greedy phase also ends once about so many turns in a row have met few new rows."""
LAST_SHARE = 0.9
"""The share of the remaining budget over which the last cycle cools."""
PACE = 0.05
"""By how much an accepted loss lowers the temperature."""
SPARE_REPEATS, REPEATS, CALMING = 200_000, (1.5, 20), 0.8
"""A run can bear so many proposals of known rows in all, and at least and at most so many for each
evaluation. Beyond that `_unrest` doubles; otherwise it shrinks by the last factor.
"""
GAIN_POWER, MEMORY = 6, 0.9
"""Kinds of move share the trials by this power of their gains, which fade by this a turn."""
SHORTEST_TURN, LONGEST_TURN = 4, 2_000
"""In trials. Turns lengthen as it goes, since each costs a return to Python."""
PRIOR_GAIN, PRIOR_TRIALS = 0.02, 5
"""A kind of move starts with this share of the best gain, as if from so many trials."""
GROWING_CYCLES = 40
"""Later cycles keep their length, so that a long run goes on trying other heats."""
PATIENCE_A_VARIABLE = 20
"""Caps its patience where a variable has many neighbours, as in a long order."""
TURN_A_VARIABLE, USUAL_TURN, LENGTHENING = 3, 32, 50
"""A turn has so many trials a variable, or if that is more, the usual number and one more for each
so many spent. Longer turns take less time, and hold up the other searches for longer.
"""
SPARE_INFEASIBLE = 2
"""It starts early once infeasible proposals outnumber evaluations by more than this."""
FIRST_TURN = 20
"""The most trials in the first turn, before it has shown any gain."""


class Annealing(Search):
    """One row is annealed, part after part. Lanes go side by side, and rejoin after each turn."""

    def __init__(self, context: Context, layout: Layout) -> None:
        super().__init__(context)
        self.layout = layout
        self.parts = {i: part for i, part in enumerate(layout.parts) if part is not layout.numbers}
        self.neighbours = sum(part.neighbours for part in self.parts.values())
        self.variables = sum(len(part.columns) for part in self.parts.values())
        self.patience = min(self.neighbours, PATIENCE_A_VARIABLE * self.variables)
        self.first_patience = GREEDY_SHARE * FIRST_CYCLE * self.variables
        self.moves: dict[int, Moves] = {}
        self._lanes: dict[int, np.ndarray] = {}
        self.row, self.cost = np.empty(0), math.inf
        self._heats = self._schedule()
        self._unrest = 1.0
        """A factor on the accepted losses, which grows while it circles among known rows."""

    def claim(self) -> float:
        started = effort(self.context) >= lead(self.context, self.layout) / 2
        counts = self.context.record.counts
        stuck = counts.infeasible > counts.issued + SPARE_INFEASIBLE
        # Beside numbers there may be few discrete rows, so its claim falls while it repeats them.
        share = (1 - self.layout.numeric_share) / (self._unrest if self.layout.numbers else 1)
        return share * bool((started or stuck) and has_start(self.context))

    def turn(self) -> Iterator[Sweep]:
        heat = next(self._heats)
        if self.context.noisy:  # a lucky cost would block every move
            yield (again := Batch.of(self.row[None].copy()))
            self.cost = again.cost.item()
        counts = self.context.record.counts
        issued, repeats = counts.issued, counts.repeats
        for index in self.parts:
            yield from self._anneal(index, heat)
        # Known rows cost no evaluation, but time, and a large budget has little of that to spare.
        bearable = np.clip(SPARE_REPEATS / horizon(self.context), *REPEATS)
        circling = counts.repeats - repeats > bearable * (counts.issued - issued)
        self._unrest = (
            min(2 * self._unrest, self.neighbours) if circling else max(self._unrest * CALMING, 1)
        )

    def _schedule(self) -> Iterator[tuple[float, float] | None]:
        """For each turn, where its cycle starts and how far that has cooled; or None for greed."""
        counts = self.context.record.counts
        yield from self._greed(self.first_patience)
        for cycle in itertools.count():
            length = FIRST_CYCLE * self.variables * GROWTH ** min(cycle, GROWING_CYCLES)
            left = evaluations_left(self.context)
            heat = LEAST_HEAT * (MOST_HEAT / LEAST_HEAT) ** (
                cycle * GOLDEN % 1 * min(cycle / WARM_UP, 1)
            )
            spent, issued, last = self.spent, counts.issued, left < 2 * length
            # The last cycle ends with the budget, however much of that the others take.
            while (done := (counts.issued - issued) / (LAST_SHARE * left) if last else 0) < 1:
                if (done := max(done, (self.spent - spent) / (2 * left if last else length))) >= 1:
                    break
                yield heat, done
            yield None
            yield from self._greed(GREEDY_SHARE * length)

    def _greed(self, patience: float) -> Iterator[None]:
        """From the run's best, accept no loss, until that has long brought nothing."""
        start = gained_at = self.spent
        self.cost, self._unrest = math.inf, 1.0
        while self.spent - gained_at < max(patience, GREEDY_SHARE * (gained_at - start)):
            found = best_so_far(self.context)
            if found[1] < self.cost or not len(self.row):
                self.row, self.cost = found
            before = self.cost
            yield None
            gained_at = self.spent if self.cost < before else gained_at
            if self._unrest > 2**IDLE_TURNS:
                return

    def _anneal(self, index: int, heat: tuple[float, float] | None) -> Iterator[Sweep]:
        context, part = self.context, self.parts[index]
        width = len(part.columns)
        moves, lanes = self._prepared(index, max(1, min(context.lanes, MOST_CELLS // width)))
        uphill = 0.0
        if heat:
            cold = COLD / part.neighbours
            hot = max(heat[0] / math.sqrt(part.neighbours), 2 * cold)
            uphill = max(hot * (cold / hot) ** heat[1], cold * self._unrest)
        trials = min(
            max(TURN_A_VARIABLE * width, USUAL_TURN + self.spent / LENGTHENING),
            FIRST_TURN + self.spent / 2,
            LONGEST_TURN,
        )
        trials = min(trials, 2 * width) if context.noisy else trials / len(self.parts)
        lanes["left"], lanes["cost"] = max(SHORTEST_TURN, trials // len(lanes)), self.cost
        cells = self.row[part.columns].astype(part.space.dtype)
        trial, current = np.tile(cells, (2, len(lanes), 1))
        most = moves.most_considered(cold=uphill * part.neighbours < 1)
        random, gained = lane_states(context.rng, len(lanes)), lanes["gained"].sum()
        sweep = Anneal(moves, trial, current, lanes, random, uphill, PACE, most, self._ceiling())
        yield from embedded(sweep, part.columns, self.row)
        leader = int(lanes["cost"].argmin())
        self.row[part.columns], self.cost = current[leader], lanes["cost"].item(leader)
        if len(lanes) > 1:
            moves.follow(leader)
        if len(moves.shares) > 1 and lanes["gained"].sum() > gained:
            _share_kinds(moves, lanes)

    def _prepared(self, index: int, count: int) -> tuple[Moves, np.ndarray]:
        if len(self._lanes.get(index, ())) != count:
            self.moves[index] = moves = self.parts[index].annealing_moves(count)
            self._lanes[index], prior = np.zeros(count, LANE), self.context.prior
            if prior and prior.moves and prior.space.kind == "permutation":
                moves.shares[:] = [prior.moves[move] for move in MOVES]
        return self.moves[index], self._lanes[index]

    def _ceiling(self) -> float:
        """Above every feasible cost so far, and below the ranks of infeasible rows."""
        record = self.context.record
        if not record.nearest or not record.counts.best < math.inf:
            return math.inf
        trials = record.table.trials[: record.kept]
        costs = trials["cost"][(trials["violation"] == 0) & np.isfinite(trials["cost"])]
        best = record.counts.best
        worst = float(costs.max(initial=best))
        return worst + ((worst - best) or abs(worst) + 1) / 2


def _share_kinds(moves: Moves, lanes: np.ndarray) -> None:
    """By each kind's gain for a trial. Only a turn that gains fades the older ones."""
    kinds, least = len(moves.shares), np.array(moves.least_shares)
    gained, tried = (lanes[name][:, :kinds].mean(axis=0) for name in ("gained", "tried"))
    rates = ((gained / gained.max() + PRIOR_GAIN) / (tried + PRIOR_TRIALS)) ** GAIN_POWER
    moves.shares[:] = least + (1 - least.sum()) * rates / rates.sum()
    lanes["gained"] *= MEMORY
    lanes["tried"] *= MEMORY
