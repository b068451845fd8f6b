"""While evaluations are few, Gaussian processes choose among many samples."""

import numpy as np

from estima.algorithms.searches.mixed.surrogate import CURIOSITY, Surrogate
from estima.algorithms.searches.pareto.ranking import Ranked
from estima.spaces import Box, Space

MOST_SCREENED, MOST_VARIABLES, MOST_OBJECTIVES = 200, 20, 8
CANDIDATES, BATCH = 150, 4


class Predictor(Surrogate):
    def hopes(self, samples: np.ndarray) -> np.ndarray:
        """A low estimate of each sample's cost, on the scale of `values`."""
        means, deviations = self.process.predict(self._points(samples))
        return means - CURIOSITY * deviations


class Screen:
    """One surrogate for each objective, until it has been told more rows than they should hold."""

    def __init__(self, space: Space, rows: np.ndarray, vectors: np.ndarray) -> None:
        self._space, self._rows, self._vectors = space, rows, vectors
        small = space.width <= MOST_VARIABLES and vectors.shape[1] <= MOST_OBJECTIVES
        self._surrogates = []
        if small and isinstance(space, Box) and space.kind in ("reals", "integers", "mixed"):
            self._surrogates = [Predictor(space) for _ in vectors.T]

    @property
    def active(self) -> bool:
        return bool(self._surrogates) and len(self._rows) < MOST_SCREENED

    def tell(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        if self.active:
            self._rows = np.vstack([self._rows, rows])
            self._vectors = np.vstack([self._vectors, vectors])

    def order(self, rows: np.ndarray) -> np.ndarray:
        """The indices of `rows`, by what they would add to the front on a hopeful prediction."""
        told, samples = self._space.to_model(self._rows), self._space.to_model(rows)
        values = np.zeros((len(told) + len(rows), len(self._surrogates)))
        for column, costs, surrogate in zip(
            values.T, self._vectors.T, self._surrogates, strict=True
        ):
            if surrogate.fit(told, costs):
                column[:] = np.append(surrogate.values, surrogate.hopes(samples))
        origins = Ranked.of(values, values, len(values)).origins
        return origins[origins >= len(told)] - len(told)
