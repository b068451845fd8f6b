"""One joint model of categories and numbers."""

import math
from typing import Self

import numpy as np

from estima._core.random import Seed
from estima.models.discrete.probability_table import ProbabilityTable
from estima.models.real.normal import Normal, square_root
from estima.models.structure import Link, strongest_first
from estima.spaces import Box

MARGIN = 0.3
"""However the rows agree, a sample changes about this many categories."""
INTEGER_DEVIATION = 0.3
"""And every integer keeps a standard deviation of this many steps, so none freezes."""
PRIOR_ROWS = 2
"""Few rows show correlations that are not there, so each number adds so many without any."""
MOST_CORRELATED = 100
FIRST_DEVIATION, LEAST_DEVIATION = 0.3, 1e-9
"""About that of a uniform draw; and enough to keep the covariance invertible."""
MOST_PENALTY = 50
"""A logarithm that only an exact fit overcomes. A greater one could overflow."""


class ConditionalNormal:
    """Independent categories, and a normal whose mean moves with the categories that matter.

    It works in model coordinates. `categories` is the table of the coded columns, `numbers` the
    normal of the others, and `shifts[column][code]` is what a code adds to its mean.
    """

    def __init__(self, space: Box) -> None:
        self.space = space
        self.coded, self.numeric = np.flatnonzero(space.coded), np.flatnonzero(~space.coded)
        count = len(self.coded)
        counts = space.cardinalities[self.coded]
        self.categories = ProbabilityTable(counts, margin=MARGIN / count) if count else None
        self.numbers = Normal(
            np.full(len(self.numeric), 0.5), np.full(len(self.numeric), FIRST_DEVIATION)
        )
        self.shifts: dict[int, np.ndarray] = {}

    def fit(self, samples: np.ndarray) -> Self:
        if self.categories:
            self.categories.fit(samples[:, self.coded])
        mean = samples[:, self.numeric].mean(axis=0)
        residuals = samples[:, self.numeric] - mean
        self.shifts = {}
        for column in self.coded.tolist():
            codes = samples[:, column].astype(int)
            shifts = _significant_shifts(residuals, codes, self.space.cardinalities[column])
            if shifts.any():
                self.shifts[column] = shifts
                residuals -= shifts[codes]
        variances = (residuals**2).mean(axis=0) + self._least_deviations(mean) ** 2
        if len(mean) > MOST_CORRELATED:
            self.numbers = Normal(mean, np.sqrt(variances))
            return self
        covariance = residuals.T @ residuals / (len(samples) + PRIOR_ROWS * len(mean))
        np.fill_diagonal(covariance, variances)
        self.numbers = Normal(mean, square_root(covariance))
        return self

    def _least_deviations(self, mean: np.ndarray) -> np.ndarray:
        centre = np.zeros(self.space.width)
        centre[self.numeric] = mean
        return np.maximum(
            INTEGER_DEVIATION * self.space.steps(centre)[self.numeric], LEAST_DEVIATION
        )

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        rng = np.random.default_rng(rng)
        samples = np.empty((count, self.space.width))
        numbers = self.numbers.sample(count, rng)
        if self.categories:
            samples[:, self.coded] = self.categories.sample(count, rng)
        for column, shifts in self.shifts.items():
            numbers += shifts[samples[:, column].astype(int)]
        samples[:, self.numeric] = numbers
        return samples

    def structure(self) -> list[Link]:
        """Which category moves which number, and how far in the unit cube."""
        return strongest_first(
            Link(tuple(sorted((column, int(number)))), float(distance))
            for column, shifts in self.shifts.items()
            for number, distance in zip(self.numeric, np.ptp(shifts, axis=0), strict=True)
            if distance
        )

    def summary(self) -> np.ndarray:
        """A row for each variable: mean and deviation, or the likeliest code and its share."""
        summary = np.empty((self.space.width, 2))
        summary[self.numeric] = self.numbers.summary()
        if self.categories:
            table = self.categories.probabilities
            summary[self.coded] = np.column_stack([table.argmax(axis=1), table.max(axis=1)])
        return summary


def _significant_shifts(residuals: np.ndarray, codes: np.ndarray, choices: int) -> np.ndarray:
    """The mean for each code, in those columns where that is worth its parameters.

    Each costs the penalties of both BIC and AIC, corrected for few rows.
    """
    counts, sums = np.bincount(codes, minlength=choices), np.zeros((choices, residuals.shape[1]))
    np.add.at(sums, codes, residuals)
    means = sums / np.maximum(counts, 1)[:, None]
    before, rows = (residuals**2).sum(axis=0), len(codes)
    after = before - (sums * means).sum(axis=0)
    parameters = int(np.count_nonzero(counts)) - 1
    penalty = parameters * (math.log(rows) + 2) / max(rows - parameters - 1, 1)
    return (
        means
        * (after * math.exp(min(penalty, MOST_PENALTY)) < before)
        * (0 < parameters < rows - 1)
    )
