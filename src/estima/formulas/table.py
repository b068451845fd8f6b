"""The data of a regression, and the samples of it that are worked on."""

import math
from collections.abc import Sequence

import numpy as np

from estima.formulas.scoring import Bench
from estima.spaces.programs.functions import CONSTANT, OWN, VARIABLE

MOST_FITTED_ROWS = 32_768
"""Constants are fitted to a sample of this many rows; errors are measured on all."""
PROBES = 128
OPERATION_PREMIUM = 2.0
"""In nats. The search tries so many compound terms that the best owes much to luck."""
OUTREACH = 0.2
"""How far probes lie beyond a row, as a share of its distance from another."""


class Table:
    """Benches hold only the columns that vary, and a target of mean 0 and variance 1."""

    def __init__(
        self,
        inputs: np.ndarray,
        target: np.ndarray,
        names: Sequence[str],
        operations: list[int],
        rng: np.random.Generator,
    ) -> None:
        self.inputs, self.target, self.names, self.operations = inputs, target, names, operations
        low, high = inputs.min(axis=0), inputs.max(axis=0)
        self.varying = np.flatnonzero(low < high)
        self.sample = rng.choice(len(target), min(len(target), MOST_FITTED_ROWS), replace=False)
        largest = float(np.abs(target).max()) or 1.0  # squares of the target itself can overflow
        flat = target.min() == target.max()
        self.mean = float(target[0] if flat else (target / largest).mean() * largest)
        self.spread = 0.0 if flat else float((target / largest).std() * largest)
        self.floor = max(1e-22, (1e-14 * largest / (self.spread or largest)) ** 2)
        self.probes = self._probes(low, high, rng)[:, self.varying].T.copy()

    @property
    def learnable(self) -> bool:
        return len(self.varying) > 0 and self.spread > 0 and len(self.target) > 2

    def bench(self, most_rows: int, terms: int) -> Bench:
        rows = self.sample[:most_rows]
        # A node's price is the nats that it takes to name it among its alternatives.
        prices = np.full(OWN, math.log(len(self.operations) + 1) + OPERATION_PREMIUM)
        prices[VARIABLE] = math.log(len(self.varying) + 1)
        prices[CONSTANT] = 1 + 0.5 * math.log(len(rows))
        columns = self.inputs[np.ix_(rows, self.varying)].T.copy()
        target = (self.target[rows] - self.mean) / (self.spread or 1.0)
        return Bench.of(columns, target, self.probes, prices, self.floor, terms)

    def _probes(self, low: np.ndarray, high: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Rows that new data could hold. A column that keeps to one sign does so here too."""
        sample = self.inputs[self.sample]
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
            probes[-1 - probe % (PROBES // 4), column] = 0
        return probes
