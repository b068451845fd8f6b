"""The data of a regression, and the sample of it that is worked on."""

import math
from collections.abc import Sequence

import numpy as np

from estima.formulas.risks import Surroundings
from estima.spaces.programs import functions as op
from estima.spaces.programs.program import Program

MOST_FITTED_ROWS = 32_768
"""Constants are fitted to a sample of this many rows; errors are measured on all."""
PROBES = 96
"""Made-up rows, on which a formula is checked for poles and blow-ups."""
OUTREACH = 0.1
"""How far probes lie beyond a row, as a share of its distance from another."""
FUNCTION_PRICE, PLAIN_PRICE = 5.0, 2.0
OTHER_PRICES = {
    op.ADD: 1.5,
    op.SUBTRACT: 1.5,
    op.MULTIPLY: 2.0,
    op.DIVIDE: 2.5,
    op.SQUARE: 2.5,
    op.NEGATE: 0.0,
    op.TANH: 9.0,
}
"""In nats: about minus the logarithm of how often a node occurs in laws."""
SIGNED_SHARE = 0.002
"""A target keeps its sign, but for noise, if the other sign holds less of its squares."""
FEW_SETTINGS = 8
"""So few different rows carry no fit by themselves, so their repeats were meant."""


def _without_copies(
    inputs: np.ndarray, target: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A copied row is no new evidence, so it only adds its weight. A measurement made again is.

    Measurements were repeated if the same inputs have several targets, as with yes and no.
    """
    rows, places = np.unique(np.c_[inputs, target], axis=0, return_inverse=True)
    repeated = (rows[1:, :-1] == rows[:-1, :-1]).all(axis=1).any() or len(rows) <= FEW_SETTINGS
    if repeated and len(rows) < len(target):
        return inputs, target, weights
    return rows[:, :-1], rows[:, -1], np.bincount(places.ravel(), weights)


class Table:
    def __init__(
        self,
        inputs: np.ndarray,
        target: np.ndarray,
        weights: np.ndarray,
        names: Sequence[str],
        operations: list[int],
        rng: np.random.Generator,
    ) -> None:
        if not weights.all():
            inputs, target, weights = (each[weights > 0] for each in (inputs, target, weights))
        weights = weights / weights.max()
        if len(target) <= MOST_FITTED_ROWS:
            inputs, target, weights = _without_copies(inputs, target, weights)
        self.inputs, self.target, self.weights = inputs, target, weights / weights.sum()
        self.names, self.operations = tuple(names), operations
        self.sample = rng.choice(len(target), min(len(target), MOST_FITTED_ROWS), replace=False)
        self.columns = inputs[self.sample].T.copy()
        self.low, self.high = inputs.min(axis=0), inputs.max(axis=0)
        largest = float(np.abs(target).max()) or 1.0  # squares of the target itself can overflow
        small, flat = target / largest, target.min() == target.max()
        self.mean = float(target[0] if flat else self.weights @ small * largest)
        self.spread = (
            0.0 if flat else math.sqrt(self.weights @ (small - self.mean / largest) ** 2) * largest
        )
        self.unit = math.copysign(math.hypot(self.mean, self.spread) or 1, self.mean)
        """The target's usual size, with its usual sign."""
        contrary = self.weights @ np.minimum(target / self.unit, 0) ** 2
        distinct = np.array([len(np.unique(column)) for column in self.columns])
        self.varying = np.flatnonzero(distinct > 1)
        self.around = Surroundings(
            self._probes(rng), distinct, bool(contrary > SIGNED_SHARE), np.empty(0)
        )

    @property
    def learnable(self) -> bool:
        return len(self.varying) > 0 and self.spread > 0 and len(self.target) > 2

    def prices(self, rows: int) -> np.ndarray:
        """The nats that it takes to name a node among its alternatives; last, a plain constant."""
        prices = np.full(op.OWN + 1, FUNCTION_PRICE)
        prices[[*OTHER_PRICES, -1]] = [*OTHER_PRICES.values(), PLAIN_PRICE]
        prices[op.VARIABLE] = 0.5 + math.log(max(len(self.varying), 1))
        prices[op.CONSTANT] = 0.5 + 0.5 * math.log(rows)
        return prices

    def error_of(self, formula: Program) -> float:
        """The weighted mean of its squared errors on all rows, as a share of the variance."""
        misses = (formula.on_table(self.inputs) - self.target) / (self.spread or 1.0)
        return float(self.weights @ (misses * misses))

    def _probes(self, rng: np.random.Generator) -> np.ndarray:
        """Rows that new data could hold. A column that keeps to one sign does so here too."""
        sample, low, high = self.columns.T, self.low, self.high
        first, second = sample[rng.integers(len(sample), size=(2, PROBES))]
        extremes = rng.permutation(np.append(sample.argmin(axis=0), sample.argmax(axis=0)))
        extremes = extremes[: PROBES // 2]
        first[: len(extremes)] = sample[extremes]
        reach = rng.uniform(-0.5, OUTREACH, (PROBES, 1))
        reach[: PROBES // 2] = OUTREACH
        least, most = np.where(low >= 0, low / 2, -np.inf), np.where(high <= 0, high / 2, np.inf)
        probes = np.clip(first + reach * (first - second), least, most)
        # Poles lie at 0 more often than anywhere else, and chance would seldom hit it.
        for probe, column in enumerate(np.flatnonzero((low < 0) & (high > 0))):
            probes[PROBES // 2 + probe % (PROBES // 4), column] = 0
        return probes.T.copy()
