"""Small changes to samples of a mixed space, in model coordinates."""

import numpy as np

from estima.spaces import Box


def step(sample: np.ndarray, columns: np.ndarray, space: Box, rng: np.random.Generator) -> None:
    """In one of these columns, change the category or move the integer by one."""
    column = columns[rng.integers(len(columns))]
    if space.coded[column]:
        count = space.cardinalities[column]
        sample[column] = (sample[column] + rng.integers(1, max(count, 2))) % count
    else:
        sample[column] += space.steps(sample)[column] * (2 * rng.integers(2) - 1)


def vary(samples: np.ndarray, space: Box, rng: np.random.Generator) -> np.ndarray:
    """Change a few variables of each sample: redraw a category, or move a number at any scale."""
    shape, rows = samples.shape, np.arange(len(samples))
    changed = rng.random(shape) < rng.random((len(samples), 1)) ** 3
    changed[:, space.coded] = rng.random((len(samples), space.coded.sum())) < 0.5 / space.width
    changed[rows, rng.integers(space.width, size=len(samples))] = True
    scales = np.maximum(0.4 * 0.03 ** rng.random((len(samples), 1)), space.steps(samples[0]))
    moved = (samples + scales * rng.standard_normal(shape)).clip(0, 1)
    shifts = 1 + np.floor(rng.random(shape) * (space.cardinalities - 1))
    redrawn = (samples + shifts) % np.maximum(space.cardinalities, 1)
    return np.where(changed, np.where(space.coded, redrawn, moved), samples)
