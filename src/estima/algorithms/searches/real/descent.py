"""Quasi-Newton descent (BFGS) on differences, for objectives that prove smooth."""

import math

import numpy as np

from estima._core.floats import LARGEST_COST, TINY
from estima._core.rounding import rounding_step
from estima.algorithms.searches.real.explorer import ON_A_BOUND, RESOLUTION, Explorer, usable
from estima.sweeps.lockstep import Routine

MOST_VARIABLES = 2_000
"""It keeps a square matrix, though an evaluation costs only one row of it."""
MARGIN = 0.04
"""How far from each bound `fold` bends."""
OVERHANG = 1e-9
"""How far `fold` aims beyond a bound, so that points very near it fall exactly on it."""
FARTHEST, CLEAR = 0.003, 10
"""Central differences: the longest, and a multiple of what rounding could hide."""
FORWARD_CLEAR, FORWARD_SHORTER = 3, 3
"""Forward differences balance rounding against curvature near the root of the rounding step.
They aim at so many times that root, and stay so many times below the root of its share of the cost.
"""
SLOW, SAME_VALLEY = 0.05, 0.01
"""It ends when three steps close so little of the gap to the best, or it comes this near."""
BEND, ROUNDED_BEND = 0.05, 0.5
"""How far a second difference may go towards the first, for differences to be of use."""
BOLD = 20
"""The first direction is scaled to so many widths of the cube; the line search shortens it."""
SHORT_STEP, LONG_STEP = 0.03, 4
"""A step this far from Newton's shows that the axes do not suit rounded differences."""
MOST_PAIRED = 20
"""Up to this width, the whole curvature is then measured; beyond it, only that along each axis."""
STRIDE = 0.1
"""How far in the cube Newton's step may then go along each axis."""
SELF_SCALING, MOST_STRETCH = 0.25, 3
"""All axes stretch by this power of how much too short a step was, up to that factor."""
SETTLED = 1e-3
"""Three steps that bring this share of all its gain, and are slow, are only polishing."""
CORRECTED = 20
"""On rounded values, a difference that allows for the curvature may be so many times longer."""
SHORTEST, USUAL, LONGEST = 1e-11, 1e-7, 3e-3
"""Differences in the unit cube. They are longer than usual only where the costs are rounded."""
LEAST_STEPS, STEPS_A_NUMBER = 30, 8
"""Together they bound one descent, since BFGS learns the curvature one direction a step."""
FINEST = 8
"""The first guess at the rounding comes from so many of the lowest costs."""
DEEPEST, LAST_GAIN = 1e-17, 1000
"""A descent is finished when its next step promises less than the resolution, and its last gained
at most `LAST_GAIN` times that. Costs count as no smaller than `DEEPEST` times its whole gain, or
one that nears 0 would never finish.
"""
LEAST_LEVEL, RIDGE, LEAST_PRECISION = 1e-9, 1e-7, 100
"""For `covariance`: the least relative gain, the share of the trace that keeps it definite, and one
over its largest variance.
"""
LINE_TRIALS, LONGEST_MOVE = 12, 0.5
"""Of one line search: its evaluations, and how far in the cube any variable may go."""
LEAST_RATIO, MOST_RATIO = 0.8, 1.25
"""A step is taken if the foot of its parabola lies between these multiples of it."""
SHRINKING, GROWTH = 0.1, 8
"""Otherwise it changes by at most these factors, since the parabola may be far off."""
LEAST_COSINE = 1e-8
"""Between a step and its change of slope. BFGS needs it positive, or skips the update."""


def fold(points: np.ndarray) -> np.ndarray:
    """Map all of space smoothly onto the cube, so that an optimum on a bound is a plain minimum.

    Away from the bounds nothing changes. Very near them, points fall exactly on them.
    """
    if points.min() >= MARGIN and points.max() <= 1 - MARGIN:
        return points
    period = 2 + 4 * MARGIN
    turned = np.abs((points + MARGIN + period / 2) % period - period / 2)
    depth = np.minimum(turned, period / 2 - turned)
    bent = depth**2 / (4 * MARGIN) * (1 + OVERHANG / MARGIN) - OVERHANG
    depth = np.where(depth < 2 * MARGIN, np.maximum(bent, 0), depth - MARGIN)
    return np.where(turned < period / 4, depth, 1 - depth)


def unfold(point: np.ndarray) -> np.ndarray:
    """The inverse of `fold`, but just off the bounds, where no slope could be seen."""
    depth = np.minimum(point, 1 - point).clip(min=ON_A_BOUND)
    depth = np.where(depth < MARGIN, 2 * np.sqrt(MARGIN * depth) - MARGIN, depth)
    return np.where(point < 0.5, depth, 1 - depth)


class Descent:
    """The rows of `axes` are directions along which the curvature is thought to be 1.

    Differences are taken along them, so their accuracy does not suffer from bad conditioning.
    Products use `einsum`, which wakes no BLAS threads.
    """

    def __init__(
        self, explorer: Explorer, start: np.ndarray, axes: np.ndarray | None = None
    ) -> None:
        self.explorer, self.point, self.cost = explorer, unfold(start), math.inf
        self.axes = np.eye(explorer.width) if axes is None else axes
        self._informed, self._leads = axes is not None, start is explorer.point
        self.finished = False
        """Whether it ended at a minimum, as far as rounding lets anyone tell."""
        self.returned = False
        """Whether it ended on its way to the best point, which is known already."""
        self.gain = 0.0
        """What the last step gained."""

    def run(self, interlude: Routine[None] | None = None) -> Routine[None]:
        """The `interlude` runs once only the last digits are left to gain."""
        explorer, width = self.explorer, self.explorer.width
        trials = explorer.context.record.table.trials[: explorer.context.record.kept]
        self._measure_rounding(np.sort(trials["cost"])[:FINEST], explorer.cost)
        direction = explorer.rng.standard_normal(width) / math.sqrt(width)
        line = np.outer([0, 1, 2], self._longest * direction)
        self.cost, near, far = usable((yield fold(self.point + line))).tolist()
        bend = ROUNDED_BEND if self._longest > USUAL else BEND
        if not abs(far - 2 * near + self.cost) < bend * abs(near - self.cost):
            return  # flat, rough, or too sharply bent for the digits that it has
        slope = yield from self._forward_slope(self._informed)
        if not 1 / LARGEST_COST < (steepness := math.hypot(*slope)) < LARGEST_COST:
            return
        # BFGS corrects steps that are too long far sooner than steps that are too short.
        scale = 1.0 if self._informed else math.sqrt(BOLD / steepness)
        self.axes, slope, costs = self.axes * scale, slope * scale, [self.cost]
        record = explorer.cost
        for _ in range(LEAST_STEPS + STEPS_A_NUMBER * width):
            length = yield from self._step(slope)
            if not length:
                return
            costs.append(self.cost)
            self.gain, step = costs[-2] - self.cost, -length * slope
            lately = costs[-4] - self.cost if len(costs) > 4 else math.inf
            if interlude and lately < min(SETTLED * (costs[0] - self.cost), SLOW * abs(self.cost)):
                before = explorer.cost
                yield from interlude
                interlude = None
                if explorer.cost < before - lately:
                    return
            near = np.abs(fold(self.point) - explorer.point).max() < SAME_VALLEY
            if near and not self._leads and self.cost > record:
                self.returned = True
                return
            if explorer.cost < self.cost - self.gain and self._leads:  # another search is ahead
                self.point = unfold(explorer.point)
                self.cost = usable((yield fold(self.point)[None])).item()
                slope = yield from self._forward_slope(self._informed or len(costs) > width)
                continue
            if self._longest > USUAL and not SHORT_STEP < length < LONG_STEP:
                slope = yield from self._measure_curvature()
                continue
            new_slope = yield from self._forward_slope(self._informed or len(costs) > width)
            if not (promise := math.hypot(*new_slope)) < LARGEST_COST**0.5:
                return
            slope = self._learn(step, new_slope - slope, new_slope)
            resolution = max(
                RESOLUTION * max(abs(self.cost), DEEPEST * (costs[0] - self.cost)), self._rounding
            )
            self.finished = max(promise * promise, self.gain / LAST_GAIN) <= resolution
            behind = self.cost - explorer.cost
            if self.finished or lately < SLOW * behind:
                return

    def covariance(self) -> np.ndarray:
        """Of points whose costs differ by about what the last step gained."""
        level = max(self.gain, LEAST_LEVEL * abs(self.cost))
        covariance = np.einsum("ki,kj->ij", self.axes, self.axes) * level
        covariance += np.eye(len(covariance)) * covariance.trace() * RIDGE
        return covariance / max(1, LEAST_PRECISION * covariance.diagonal().max())

    def _measure_rounding(self, costs: np.ndarray, size: float) -> None:
        self._rounding = rounding_step(costs)
        share = self._rounding / abs(size) if size else 0
        self._longest = min(max(USUAL, math.sqrt(share) / FORWARD_SHORTER), LONGEST)

    def _forward_slope(self, curvature: float) -> Routine[np.ndarray]:
        """Differences along the axes, less the error that the curvature causes."""
        lengths = np.linalg.norm(self.axes, axis=1)
        longest = self._longest * (CORRECTED if curvature and self._longest > USUAL else 1)
        steps = (
            np.clip(FORWARD_CLEAR * math.sqrt(self._rounding) * lengths, SHORTEST, longest)
            / lengths
        )
        costs = yield fold(self.point + steps[:, None] * self.axes)
        self._measure_rounding(np.append(costs, self.cost), self.cost)
        return (usable(costs) - self.cost) / steps - curvature * steps / 2

    def _measure_curvature(self) -> Routine[np.ndarray]:
        """New axes and the slope along them, by central differences, which hold over long steps."""
        lengths, width = np.linalg.norm(self.axes, axis=1), len(self.axes)
        steps = np.clip(CLEAR * math.sqrt(self._rounding) * lengths, SHORTEST, FARTHEST) / lengths
        moves, paired = steps[:, None] * self.axes, width <= MOST_PAIRED
        first, second = np.triu_indices(width * paired, 1)
        costs = yield fold(self.point + np.vstack([moves, -moves, moves[first] + moves[second]]))
        self._measure_rounding(np.append(costs, self.cost), self.cost)
        ahead, behind, both = np.split(np.nan_to_num(usable(costs) - self.cost), [width, 2 * width])
        bends, slope = ahead + behind, (ahead - behind) / 2
        if paired:
            matrix = np.diag(bends)
            matrix[second, first] = both - ahead[first] - ahead[second]
            bends, turn = np.linalg.eigh(matrix)
            moves, slope = turn.T @ moves, slope @ turn
        least = np.linalg.norm(moves, axis=1) * np.abs(slope) / STRIDE
        scales = np.maximum(np.maximum(np.abs(bends), least), 2 * self._rounding + TINY) ** -0.5
        self.axes = moves * scales[:, None]
        return slope * scales

    def _step(self, slope: np.ndarray) -> Routine[float]:
        """Search downhill, move, and return the multiple of the Newton step that was taken."""
        direction = -np.einsum("i,ij->j", slope, self.axes)
        fall, reach = float((slope**2).sum()), float(np.abs(direction).max())
        if not (fall > 0 and reach > 0):
            return 0.0
        longest = LONGEST_MOVE / reach
        length, best, best_cost = min(1.0, longest), 0.0, self.cost
        for trial in range(LINE_TRIALS):
            cost = (yield fold(self.point + length * direction)[None]).item()
            if -LARGEST_COST < cost < best_cost:
                best, best_cost = length, cost
            elif best:
                break
            # The foot of the parabola through the start, its slope and this trial.
            shortfall = cost - self.cost + fall * length
            ratio = fall * length / (2 * shortfall) if shortfall > 0 else math.inf
            if best and (LEAST_RATIO < ratio < MOST_RATIO or (ratio > 1 and length == longest)):
                break
            length = min(
                longest, length * min(max(ratio, SHRINKING), GROWTH if best else 0.5 / (1 + trial))
            )
        self.point, before, self.cost = self.point + best * direction, self.cost, best_cost
        # Most rounding is to significant digits. If not, the next differences will show it.
        self._rounding *= min(abs(best_cost / before), 1) if before else 1
        return best

    def _learn(self, step: np.ndarray, change: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """The BFGS update in product form. Returns the slope along the new axes."""
        length = math.hypot(*step)
        unit = step / length
        bend = float((unit * change).sum())
        if not bend > LEAST_COSINE * math.hypot(*change):
            return slope
        # Al-Baali's self-scaling: where one axis proves too short, the others likely are too.
        stretch = min(max(length / bend, 1) ** SELF_SCALING, MOST_STRETCH)
        self.axes, slope, change = self.axes * stretch, slope * stretch, change * stretch
        length, bend = length / stretch, bend * stretch
        turn = unit * math.sqrt(length / bend) - change / bend
        self.axes += np.outer(turn, np.einsum("i,ij->j", unit, self.axes))
        return slope + turn * (unit * slope).sum()
