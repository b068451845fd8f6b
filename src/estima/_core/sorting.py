"""Sorting inside a kernel."""

import numpy as np

from estima._core.kernel import kernel

SHORT_RUN = 8
"""So many keys are put in order by insertion, before such runs are merged."""


@kernel(forceinline=True)
def _precedes(first: float, second: float) -> bool:
    return (first < second) | ((second != second) & (first == first))


@kernel
def stable_order(keys: np.ndarray, order: np.ndarray, spare: np.ndarray) -> None:
    """Fill `order` as `keys.argsort(kind="stable")` would. `spare` is as long as it."""
    count = len(keys)
    for index in range(count):
        place = index
        while place % SHORT_RUN and _precedes(keys[index], keys[order[place - 1]]):
            order[place] = order[place - 1]
            place -= 1
        order[place] = index
    run = SHORT_RUN
    while run < count:
        for start in range(0, count, 2 * run):
            left, middle, end = start, min(start + run, count), min(start + 2 * run, count)
            right = middle
            for place in range(start, end):
                later = left == middle or (
                    right < end and _precedes(keys[order[right]], keys[order[left]])
                )
                spare[place] = order[right if later else left]
                left, right = left + 1 - later, right + later
        for place in range(count):
            order[place] = spare[place]
        run *= 2
