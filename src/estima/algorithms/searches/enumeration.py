"""Once a search has cost as much as the space has points, trying them all is the sure way."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from estima.run.context import Context
from estima.spaces import Box, Choice, Named, Permutation, Space, Subset

BATCH_ROWS, BATCH_CELLS = 4_096, 2**24
"""The most rows, and values, that are built at once; they bound only the memory."""


def until_enumerated(context: Context, sweeps: Iterator[Any]) -> Iterator[Any]:
    """The sweeps, and then every row; again, if a trial is dropped meanwhile."""
    record = context.record
    for sweep in sweeps:
        if context.proposals >= context.space.size and not context.noisy:
            break
        yield sweep
    else:
        return
    dropped = None
    while dropped != len(record.dropped):
        dropped = len(record.dropped)
        yield from every_row(context.space)


def every_row(space: Space) -> Iterator[np.ndarray]:
    size, count = int(space.size), max(1, min(BATCH_ROWS, BATCH_CELLS // space.width))
    for start in range(0, size, count):
        rows = _numbered(space, np.arange(start, min(start + count, size)))
        yield rows.astype(space.dtype)


def _numbered(space: Space, numbers: np.ndarray) -> np.ndarray:
    """A different row for each number below the size of the space."""
    if isinstance(space, Permutation):
        rows = _digits(numbers, np.arange(space.width, 0, -1))
        for place in reversed(range(space.width)):  # a digit picks among the items still free
            rows[:, place + 1 :] += rows[:, place + 1 :] >= rows[:, [place]]
        return rows
    if isinstance(space, Subset):
        return _subsets(space, numbers)
    if isinstance(space, Choice):
        rows, start = np.zeros((len(numbers), space.width)), 0
        for code, (part, span) in enumerate(space.branches):
            own = (start <= numbers) & (numbers < (end := start + int(part.size if part else 1)))
            rows[own, 0] = code
            if part:
                rows[own, span] = _numbered(part.genotypes, numbers[own] - start)
            start = end
        space.settle(rows)
        return rows
    if isinstance(space, Named):
        parts = [part.genotypes for part, _ in space.parts.values()]
        digits = _digits(numbers, np.array([int(part.size) for part in parts]))
        return np.hstack(list(map(_numbered, parts, digits.T, strict=True)))
    return (space.low if isinstance(space, Box) else 0) + _digits(numbers, space.cardinalities)


def _digits(numbers: np.ndarray, bases: np.ndarray) -> np.ndarray:
    return numbers[:, None] // (np.cumprod(bases) // bases) % bases


def _subsets(space: Subset, numbers: np.ndarray) -> np.ndarray:
    """The combinatorial number system, on the chosen items or the others, whichever are fewer."""
    fewer = min(space.k, space.width - space.k)
    binomials = [np.ones(space.width, np.int64)]
    for _ in range(fewer):
        binomials.append(np.cumsum(binomials[-1]) - binomials[-1])
    rows = np.zeros((len(numbers), space.width), np.uint8)
    for counts in binomials[:0:-1]:
        items = np.searchsorted(counts, numbers, "right") - 1
        rows[np.arange(len(rows)), items] = 1
        numbers = numbers - counts[items]
    return rows if fewer == space.k else 1 - rows
