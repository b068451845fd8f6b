"""Constraints that cost nothing to ask: their slopes, their equalities, and the way onto them."""

from typing import NamedTuple

import numpy as np

from estima._core.floats import TINY
from estima.parts.layout import Layout
from estima.run.rules import Rules
from estima.run.values import violation_of

DIFFERENCE, PROBE = 1e-7, 1e-3
"""Steps in the unit cube: for a slope, and for looking at both sides of an equality."""
NEAR = 1e-6
"""From this distance on, a difference could straddle the kink of an equality."""
OFF_THE_KINK, ACROSS_THE_KINK = PROBE / 10, 4 * NEAR
"""Steps from a kink, far enough for a difference to see only one side."""
NEWTON_STEPS, LAST_DIGIT_STEPS = 12, 20
"""The most steps onto the constraints, and then to mend what rounding leaves broken."""
FAR_OUTSIDE = 1e100
"""The largest amount, small enough that the squares of its slopes fit a float."""
OVERSTEP = 1e-9
"""How far inside an inequality a step aims, so that rounding does not leave it outside."""
PARALLEL = 1e-6
"""Normals that differ by less count as one, since they come from differences."""


class Plane(NamedTuple):
    """The equalities around a feasible sample, written as `abs(...)` or as a narrow band."""

    which: np.ndarray
    normals: np.ndarray


class Walls:
    def __init__(self, layout: Layout, rules: Rules) -> None:
        self._layout, self._rules = layout, rules

    def amounts(self, samples: np.ndarray) -> np.ndarray:
        """A row for each sample. What is not a number counts as far outside."""
        amounts = [self._rules.amounts(row) for row in self._layout.rows(samples)]
        if len(set(map(len, amounts))) > 1:  # their number differs from point to point
            amounts = [np.array([violation_of(each)]) for each in amounts]
        return np.nan_to_num(np.array(amounts), nan=FAR_OUTSIDE).clip(-FAR_OUTSIDE, FAR_OUTSIDE)

    def linearised(self, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The amounts and their slopes by the numbers, from calls at valid points only."""
        numbers = self._layout.numbers
        assert numbers
        cells, columns = sample[numbers.columns], numbers.columns
        base = numbers.snapped(cells)
        shift = np.where(numbers.snapped(base + NEAR, 1) > base, 1, -1)
        moved = numbers.snapped(base + DIFFERENCE * shift, shift)
        probes = np.tile(sample, (len(columns) + 1, 1))
        probes[:, columns] = base
        probes[np.arange(len(columns)), columns] = moved
        amounts = self.amounts(probes)
        slopes = (amounts[:-1] - amounts[-1]).T / np.where(moved == base, 1, moved - base)
        return amounts[-1] + slopes @ (cells - base), slopes

    def plane(self, sample: np.ndarray, rng: np.random.Generator) -> Plane | None:
        """An equality is broken on both sides of a sample."""
        numbers = self._layout.numbers
        assert numbers
        inside = np.abs(sample[numbers.columns] - 0.5) < 0.5 - PROBE
        step = np.zeros(len(sample))
        step[numbers.columns] = (
            PROBE * rng.uniform(-1, 1, len(inside)) * inside * ~numbers.space.whole
        )
        which = self.amounts(sample + np.outer([1, -1], step)).min(axis=0) > 0
        if not which.any():
            return None
        slopes = self.linearised(sample + step)[1]
        return Plane(which, slopes[which]) if len(slopes) == len(which) else None

    def projected(self, sample: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A feasible sample nearby, by Newton steps of the numbers; or as near as those get."""
        numbers, sample = self._layout.numbers, sample.copy()
        if not numbers or self.amounts(sample[None]).max(initial=0) <= 0:
            return sample
        columns, whole = numbers.columns, numbers.space.whole
        offset = np.zeros(len(sample))
        offset[columns] = (
            OFF_THE_KINK * rng.uniform(0, 1, len(columns)) * np.sign(0.5 - sample[columns])
        )
        active: np.ndarray | bool = False
        for turn in range(NEWTON_STEPS):
            amounts, slopes = self.linearised(sample)
            lengths = np.linalg.norm(slopes, axis=1)
            if amounts.max() <= 0 or np.shape(active) not in ((), amounts.shape):
                return sample
            if (amounts <= NEAR * lengths).all():
                return self._last_digits(sample, self.linearised(sample + offset)[1], rng)
            active = (amounts > 0) | (active & (amounts > -PROBE * lengths))
            free = ~whole if turn >= NEWTON_STEPS // 2 and not whole.all() else np.ones_like(whole)
            step = _least_step(sample[columns], slopes[active], amounts[active], free)
            # An integer moves by whole values, so it is rounded away from where it was.
            rounding = np.sign(step) * (rng.random(len(step)) < 0.5) * (np.abs(step) > NEAR)
            moved = numbers.snapped(sample[columns] + step)
            stuck = whole & (moved == sample[columns])
            sample[columns] = numbers.snapped(moved, rounding * stuck)
        return sample

    def _last_digits(
        self, sample: np.ndarray, slopes: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """An inequality is overstepped a little, and an equality must be hit to the last bit."""
        numbers = self._layout.numbers
        assert numbers
        columns, real = numbers.columns, ~numbers.space.whole
        lengths = np.linalg.norm(slopes, axis=1) + TINY
        for turn in range(LAST_DIGIT_STEPS):
            amounts = self.amounts(sample[None])[0]
            if amounts.max() <= 0 or len(amounts) != len(slopes):
                break
            active = np.flatnonzero(amounts > -NEAR * lengths)
            free = real & (np.abs(sample[columns] - 0.5) < 0.5 - NEAR)
            # Which side of its kink is each on? Where it rises both ways, it is an equality.
            probes = np.tile(sample, (2, len(active), 1))
            probes[:, :, columns] += np.multiply.outer(
                [1, -1], slopes[active] * free / lengths[active, None] * ACROSS_THE_KINK
            )
            sides = self.amounts(probes.reshape(-1, len(sample))).reshape(2, len(active), -1)
            ahead, behind = sides[:, np.arange(len(active)), active]
            equality = np.minimum(ahead, behind) > amounts[active]
            signed = slopes[active] * np.where(ahead >= behind, 1, -1)[:, None]
            if turn > 1:  # steps that are shared among many variables round to nothing
                free &= rng.permutation(len(free)) < len(active) + rng.integers(2)
            aims = np.where(
                equality, amounts[active].clip(min=0), amounts[active] + OVERSTEP * lengths[active]
            )
            sample[columns] += _least_step(sample[columns], signed, aims, free)
        return sample


def _least_step(
    cells: np.ndarray, slopes: np.ndarray, amounts: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """The shortest step that takes away the amounts, with variables held as they meet a bound."""
    lengths = np.linalg.norm(slopes, axis=1, keepdims=True) + TINY
    slopes, amounts, step, free = slopes / lengths, amounts / lengths[:, 0], 0 * cells, free.copy()
    while free.any():
        step[free] = 0
        step[free] = np.linalg.lstsq(slopes[:, free], -amounts - slopes @ step, rcond=PARALLEL)[0]
        outside = free & (np.abs(cells + step - 0.5) > 0.5)
        step[outside], free[outside] = (cells + step)[outside].clip(0, 1) - cells[outside], False
        if not outside.any():
            break
    return step
