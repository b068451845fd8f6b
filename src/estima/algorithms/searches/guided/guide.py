"""Proposes rows from the record alone: fit, draw many candidates, and pay for the best."""

import math

import numpy as np

from estima._core.floats import TINY
from estima.algorithms.searches.guided.outlook import Outlook, Window
from estima.algorithms.searches.guided.polishing import polished
from estima.algorithms.searches.guided.region import FIRST_RADIUS, Region, is_outside
from estima.algorithms.searches.guided.sieve import Sieve
from estima.algorithms.searches.guided.walls import Walls
from estima.algorithms.searches.guided.window import ranked, window_of
from estima.parts.layout import Layout
from estima.run.context import Context
from estima.run.record import Known

WINDOW, NUMERIC_WINDOW, NOISY_WINDOW, WIDEST_WINDOW = 150, 100, 200, 400
"""The most trials in a fit, whose time grows with their cube."""
POOL, NUMERIC_POOL, RECALLED = 128, 200, 8
"""Candidates in one round of the climb; and how many more a prior gives."""
CURIOSITY, FRONT_CURIOSITY = 3.5, 0.6
"""The standard deviations by which a prediction is lowered, as in a lower confidence bound. With
one objective, it falls to half by the end of the budget.
"""
CELLS_IN_A_RADIUS = 100
"""Trials that are nearer than the trust region's radius over this are merged for a fit."""
WALK_STEPS, WALK_POOL = 10, POOL // 4
"""Where no candidate is feasible: the rounds of random moves towards it, and the moves in each."""
UNUSED_REACH = 0.25
"""How far the numbers of another branch may move: the trust region says nothing of them."""
EVEN_POOL = 30
"""Random trials are picked from so many more samples, to cover all choices evenly."""
SCATTERED, SCATTERED_SHARE, DISCRETE_SCATTERED = 10, 0.2, 5
"""Random trials before a descent: among numbers, but at most this share of the budget; and on a
discrete space.
"""
SPREAD = 0.5
"""The first random trials keep to this middle part of each range."""
FEWEST_TRIALS = 3
"""Fewer values than this are too few for a model."""
BEST_PART = 10
"""A favourite is judged by the mean cost of the best tenth of its window."""
BATCHES_IN_A_WINDOW = 4
"""For wide batches, the window grows to hold so many."""
IDEAL_MARGIN = 0.01
"""Chebyshev distances are from so far beyond the best of each objective, so that none is 0."""
CANDIDATES_A_ROW, ROWS_A_LEADER, ROUND_BASE = 3, 16, 8
"""A wide batch gets so many candidates for each row, one more leader for so many rows, and one more
round for each such factor in its size. More of each takes more time.
"""
SPARE_SAMPLES = 4
"""Drawn besides, since some random samples are known or infeasible."""


class Guide:
    def __init__(self, context: Context, layout: Layout, rng: np.random.Generator) -> None:
        self.context, self.layout, self.rng = context, layout, rng
        numeric = layout.mostly_numbers
        scattered = (
            max(FEWEST_TRIALS, int(min(SCATTERED, context.budget * SCATTERED_SHARE + 1)))
            if numeric
            else DISCRETE_SCATTERED
        )
        self.region = Region(layout, scattered)
        self.outlook, self.sieve = Outlook(layout, context.noisy), Sieve(context)
        self.walls = Walls(layout, context.rules) if context.rules.constraints else None
        self._slack: dict[int, np.ndarray] = {}
        """The amounts of the constraints at the window's trials, by their order."""

    def propose(self, count: int) -> np.ndarray:
        """Up to `count` new rows. Where it finds none that is feasible, the nearest to that."""
        context, region = self.context, self.region
        known = context.record.known(outside=True)
        region.follow(known, context.lanes)
        self.sieve.update(known)
        coming = min(len(context.record.pending), len(region.trail)) + is_outside(known).sum()
        samples = np.empty((0, context.space.width))
        with np.errstate(all="ignore"):
            informed = region.is_informed(coming) or known.costs.shape[1] > 1
            if informed and (window := self._window(known)):
                samples = self._promising(window, count)
            if len(samples) < count:
                samples = np.vstack([samples, self._scattered(count - len(samples), len(samples))])
        return self.sieve.hand_out(self.layout.rows(samples))

    def overlook_others(self) -> None:
        """The new trials that it did not propose were another search's, so none is its failure."""
        known = self.context.record.known(outside=True)
        new = known.rows[np.searchsorted(known.order, self.region.seen) :]
        self.region.follow(known, self.context.lanes, self.sieve.handed_out(new))

    def favourites(self) -> np.ndarray:
        """The trials that the model takes for the best, once their noise is smoothed away."""
        known = self.context.record.known()
        feasible = np.flatnonzero(np.isfinite(known.costs[:, 0]) & (known.violations == 0))
        if len(feasible) < FEWEST_TRIALS:
            return known.rows[:0]
        # Luck gives the best draw, so a second look is centred on the first look's favourite.
        recent = feasible[-max(NOISY_WINDOW, len(feasible) // 2) :]
        found: dict[int, float] = {}
        for anchor in {
            feasible[known.costs[feasible, 0].argmin()],
            recent[known.costs[recent, 0].argmin()],
        }:
            process = self.outlook.objective
            trials = self.outlook.fit(
                window_of(known, anchor, WIDEST_WINDOW, self.layout, process, None)
            )
            means = np.where(trials.violations == 0, process.fitted[:, 0], np.inf)
            nearby = means.argsort()[: max(FEWEST_TRIALS, len(means) // BEST_PART)]
            shares = trials.costs[nearby, 0] / len(nearby)  # their sum could overflow
            found[int(trials.order[means.argmin()])] = float(shares.sum())
        return known.rows[np.searchsorted(known.order, sorted(found, key=found.__getitem__))]

    def _window(self, known: Known) -> Window | None:
        """None while there is nothing to learn from."""
        context, layout, region = self.context, self.layout, self.region
        if known.costs.shape[1] > 1:
            anchor = self._on_the_front(known)
        elif region.best:
            anchor = min(int(known.order.searchsorted(-region.best.recency)), len(known.order) - 1)
        else:
            return None
        size = (
            NOISY_WINDOW if context.noisy else NUMERIC_WINDOW if layout.mostly_numbers else WINDOW
        )
        size = max(size, min(BATCHES_IN_A_WINDOW * context.wanted, WIDEST_WINDOW))
        cell = None if context.noisy else region.radius / CELLS_IN_A_RADIUS
        window = window_of(known, anchor, size, layout, self.outlook.objective, cell)
        valued = np.isfinite(window.costs).all(axis=1)
        if not valued[0] or valued.sum() < 2:
            return None
        varied = np.ptp(window.costs[valued]) > 0 or (window.violations > 0).any()
        return window if varied else None

    def _on_the_front(self, known: Known) -> int:
        """The place of the best trial under a random weighting of the objectives."""
        best = ranked(known)[:WINDOW]
        costs = known.costs[best]
        rivals = np.isfinite(costs).all(axis=1) & (
            known.violations[best] <= known.violations[best[0]]
        )
        if not rivals.any():
            return int(best[0])
        best, costs = best[rivals], costs[rivals] / 2
        gaps = costs - costs.min(axis=0)
        gaps /= np.maximum(gaps[gaps.argmin(axis=0)].max(axis=0), TINY)
        weights = self.rng.dirichlet(np.ones(costs.shape[1]))
        return int(best[((gaps + IDEAL_MARGIN) * weights).max(axis=1).argmin()])

    def _promising(self, window: Window, count: int) -> np.ndarray:
        context, layout, outlook, rng = self.context, self.layout, self.outlook, self.rng
        trials = outlook.fit(window)
        centre = self._centre(trials)
        if pending := [entry.row for entry in context.record.pending.values()][-WIDEST_WINDOW:]:
            outlook.expect(layout.samples(np.array(pending)))
        pool = trials.samples[:0]
        if context.prior:  # they cost nothing unless the model favours them
            pool = layout.samples(context.prior.draw(RECALLED, rng))
        smooth = layout.numbers and trials.costs.shape[1] == 1
        size = max(NUMERIC_POOL if layout.mostly_numbers else POOL, CANDIDATES_A_ROW * count)
        rounds = 1 if smooth and layout.mostly_numbers else 2 + int(math.log(count, ROUND_BASE))
        leaders = centre[None]
        for turn in range(rounds):
            moved = [
                layout.moved(
                    leader, self._slopes(leader, trials, turn > 0), size // len(leaders), rng
                )
                for leader in leaders
            ]
            pool = np.vstack([pool, *moved])
            if niche := self.region.niche:
                pool[:, niche.column] = niche.code
            pool = layout.settled(pool)
            chosen = pool[outlook.choose(pool, count, self.sieve.test(layout.rows(pool)))]
            if turn < rounds - 1:
                pool = chosen
                leaders = chosen[: 1 + count // ROWS_A_LEADER] if len(chosen) else leaders
        return self._polished(chosen, centre, count) if smooth else chosen

    def _centre(self, trials: Window) -> np.ndarray:
        """Also sets what a candidate has to beat, and how far its numbers may go."""
        context, layout, outlook, region = self.context, self.layout, self.outlook, self.region
        fitted, place = outlook.objective.fitted, 0
        feasible = trials.violations == 0
        if fitted.shape[1] > 1:
            outlook.curiosity, outlook.to_beat = FRONT_CURIOSITY, fitted[feasible]
        else:
            rivals = np.isin(-trials.order, [visit.recency for visit in region.trail])
            rivals &= trials.violations <= trials.violations[0]
            if (layout.mostly_numbers or context.noisy) and rivals.any():
                place = int(np.where(rivals, fitted[:, 0], np.inf).argmin())
            outlook.to_beat = fitted[[place]][feasible[[place]]]
            done = min(context.record.counts.issued / context.budget, 1)
            outlook.curiosity = 0 if layout.mostly_numbers else CURIOSITY * (1 - done / 2)
        centre, unused = self._with_other_branches(trials, place)
        if numbers := layout.numbers:
            # Noise hides short steps. A variable reaches by the root of its length scale.
            blur = math.sqrt(outlook.objective.noise) * outlook.objective.sizes[0]
            radius = max(region.radius, min(blur, FIRST_RADIUS) / 2)
            radius = FIRST_RADIUS if fitted.shape[1] > 1 else radius
            logs = np.log(outlook.objective.weights[0])
            reach = radius * np.exp((logs.mean() - logs) / 4)
            reach[unused[numbers.columns]] = UNUSED_REACH
            numbers.confine(centre[numbers.columns], reach)
        return centre

    def _with_other_branches(self, trials: Window, place: int) -> tuple[np.ndarray, np.ndarray]:
        """A sample whose unused variables are as in the best trial that used each; and which."""
        centre, space = trials.samples[place], self.layout.space
        if not space.tied:
            return centre, np.zeros(len(centre), bool)
        samples = np.vstack([centre, trials.samples[ranked(trials)]])
        active = space.active(self.layout.rows(samples))
        return samples[active.argmax(axis=0), np.arange(len(centre))], ~active[0]

    def _slopes(self, sample: np.ndarray, trials: Window, sliding: bool) -> list[np.ndarray]:
        """Of the costs. `sliding` takes out what leads into the constraints that are near."""
        process = self.outlook.objective
        blend = self.rng.dirichlet(np.ones(trials.costs.shape[1]))
        slopes = process.slopes(sample, process.pulls @ blend)
        if sliding and (amounts := self._amounts(trials)).size:
            spreads = amounts.std(axis=0)
            near = (spreads > 0) & (amounts[0] > -spreads)
            wall = process.slopes(sample, process.pulls_for(amounts[:, near] @ (1 / spreads[near])))
            into = sum(map(np.vdot, slopes, wall, strict=True)) / (
                sum(map(np.vdot, wall, wall, strict=True)) + TINY
            )
            slopes = [slope - min(into, 0) * part for slope, part in zip(slopes, wall, strict=True)]
        return slopes

    def _amounts(self, trials: Window) -> np.ndarray:
        amounts = np.nan_to_num(trials.constraints, posinf=0, neginf=0)
        if self.walls:
            self._slack = {
                order: self._slack[order]
                if order in self._slack
                else self.walls.amounts(sample[None])[0]
                for order, sample in zip(trials.order.tolist(), trials.samples, strict=True)
            }
            if len(set(map(len, self._slack.values()))) == 1:
                amounts = np.hstack([amounts, list(self._slack.values())])
        return amounts

    def _polished(self, chosen: np.ndarray, centre: np.ndarray, count: int) -> np.ndarray:
        """Each in turn, given the earlier ones. Missing ones start from the centre."""
        layout, outlook, rng = self.layout, self.outlook, self.rng
        assert layout.numbers
        plane = self.walls.plane(centre, rng) if self.walls else None
        kept: list[np.ndarray] = []
        self.sieve.reserve(layout.rows(chosen))
        # Where one fit serves many rows to save time, only as many as were wanted are polished.
        for index in range(min(count, max(self.context.wanted, 2))):
            options = chosen[index : index + 1]
            start = options[0] if len(options) else layout.settled(centre)
            better = polished(start, layout, outlook, self.walls, plane, rng)[None]
            if self.sieve.test(layout.rows(better))(0):
                options = np.vstack([better, options])
            elif self.walls and not len(options):
                moved = layout.moved(centre, layout.flat_slopes, 1, rng)[0]
                better = self.walls.projected(moved, rng)[None]
                options = better if self.sieve.test(layout.rows(better))(0) else options
            if len(options):
                kept.append(options[outlook.merits(options).argmax() if len(options) > 1 else 0])
                self.sieve.reserve(layout.rows(kept[-1][None]))
                if index < count - 1:
                    outlook.expect(kept[-1][None])
        return np.vstack([chosen[:0], *kept, chosen[index + 1 :]])

    def _scattered(self, count: int, found: int) -> np.ndarray:
        """Random samples, moved to where the constraints hold."""
        context, layout, rng = self.context, self.layout, self.rng
        evenly = layout.choices and layout.mostly_numbers
        samples = layout.uniform(2 * count + (EVEN_POOL if evenly else SPARE_SAMPLES), rng)
        samples = self._evenly(samples, count) if evenly else samples
        issued = context.record.counts.issued
        if layout.numbers and issued < self.region.scattered and not context.record.counts.failures:
            # The first points are drawn towards the middle, which is nearest to any optimum.
            columns = layout.numbers.columns
            spreads = np.where(issued + np.arange(len(samples)) < self.region.scattered, SPREAD, 1)
            spreads[0] *= issued > 0 or bool(context.record.counts.infeasible)
            samples[:, columns] = 0.5 + (samples[:, columns] - 0.5) * spreads[:, None]
        if self.walls and layout.numbers:
            samples[:count] = [self.walls.projected(sample, rng) for sample in samples[:count]]
        allowed = self.sieve.test(layout.rows(samples))
        chosen = [
            index
            for index, _ in zip(filter(allowed, range(len(samples))), range(count), strict=False)
        ]
        if chosen or found or not self.walls:
            return samples[chosen]
        return self._nearer_to_feasible(samples)[None]

    def _evenly(self, samples: np.ndarray, count: int) -> np.ndarray:
        """Those with the choices that have been tried least come first, so that none is missed."""
        assert self.layout.choices
        record, columns = self.context.record, self.layout.choices.columns
        pending = [entry.row for entry in record.pending.values()]
        tried = np.vstack([record.table.rows[: record.kept][-WINDOW:], *pending])[:, columns]
        cells, active = samples[:, columns], self.layout.space.active(samples)[:, columns]
        shares = active / active.sum(axis=1, keepdims=True).clip(min=1)
        shares *= self.layout.choices.space.cardinalities
        seen = sum((cells == row for row in tried), np.zeros(cells.shape))
        order = np.arange(len(samples))
        for turn in range(count):
            best = turn + (seen * shares)[order[turn:]].sum(axis=1).argmin()
            order[[turn, best]] = order[[best, turn]]
            seen += cells == cells[order[turn]]
        return samples[order]

    def _nearer_to_feasible(self, samples: np.ndarray) -> np.ndarray:
        """Walk down the violation: from the nearest so far, while no trial has been feasible."""
        layout, walls, record = self.layout, self.walls, self.context.record
        assert walls
        if record.nearest and not record.counts.improved_at:
            samples = np.vstack([samples, layout.samples(record.nearest[1][None])])
        for _ in range(WALK_STEPS):
            violations = walls.amounts(samples).clip(min=0).sum(axis=1)
            best = samples[violations.argmin()]
            if not violations.min():
                break
            if layout.numbers:
                layout.numbers.confine(
                    best[layout.numbers.columns], np.full(len(layout.numbers.columns), FIRST_RADIUS)
                )
            samples = np.vstack([layout.moved(best, layout.flat_slopes, WALK_POOL, self.rng), best])
        return best
