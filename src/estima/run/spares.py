"""Rows to hand out while every lane of the search is waiting for its trial."""

from collections.abc import Callable, Iterator

import numpy as np

from estima.run.context import Context

MOST_TRIES, TRIES_FROM_THE_SEARCH = 200, 10
"""Draws in a row that give nothing new. After the first few they are uniform."""


def spare_rows(
    context: Context, rng: np.random.Generator, count: int, is_new: Callable[[np.ndarray], bool]
) -> Iterator[np.ndarray]:
    """Up to `count` feasible rows.

    Rejected draws are counted nowhere: they say nothing of the search, so they must not stall it.
    """
    space, rules, fruitless = context.space, context.rules, 0
    while count and fruitless < MOST_TRIES:
        informed = fruitless < TRIES_FROM_THE_SEARCH
        if informed and context.spare_rows:
            rows = context.spare_rows(count)
        elif informed and (model := context.model) is not None:
            rows = space.sampled_rows(model, count, rng)
        else:
            rows = space.sample(count, rng)
        fruitless += 1
        for row in rows[:count]:
            if rules.repairs:
                rules.repair(row)
            if is_new(row) and not rules.violation(row):
                count, fruitless = count - 1, 0
                yield row
