"""Exact minimisation of the narrow connected components of a sum of terms.

The generators yield the work that they have done, as `Solver` counts it.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Generator, Iterator

import numpy as np

from estima.solvers.terms import Terms

MOST_ENTRIES = 2**28
"""Of all tables together. The choices kept for the way back take about a byte for two."""

Plan = list[tuple[int, list[int]]]
"""Variables in the order of elimination, each with its neighbours at that time."""


def eliminate(terms: Terms, largest: int, row: np.ndarray, solved: np.ndarray) -> Iterator[int]:
    """Solve the components that need no table above `largest`, into `row` and `solved`."""
    plan = yield from _plan(terms, largest, solved)
    counts = terms.cardinalities.tolist()
    rank = {variable: step for step, (variable, _) in enumerate(plan)}
    buckets: list[list[tuple[list[int], np.ndarray]]] = [[] for _ in plan]
    offsets, variables = terms.factors[:2]
    for factor in np.flatnonzero(np.isin(variables[offsets[:-1]], list(rank))).tolist():
        scope = terms.scope(factor)
        buckets[min(map(rank.__getitem__, scope))].append((scope, terms.table(factor)))
        yield 3_000
    choices = []
    for (variable, others), bucket in zip(plan, buckets, strict=True):
        axes = sorted([variable, *others])
        total = np.zeros([counts[axis] for axis in axes])
        while bucket:
            scope, table = bucket.pop()
            total += table.reshape([counts[axis] if axis in scope else 1 for axis in axes])
            yield 3_000 + 3 * total.size
        before = math.prod(total.shape[: axes.index(variable)])
        total = total.reshape(before, counts[variable], -1)
        lowest, choice = total[:, 0], np.zeros(total[:, 0].shape, row.dtype)
        for code in range(1, counts[variable]):  # far faster than `argmin` on a short axis
            choice[total[:, code] < lowest] = code
            lowest = np.minimum(lowest, total[:, code])
        choices.append(choice.reshape([counts[other] for other in others]))
        if others:
            buckets[min(map(rank.__getitem__, others))].append((others, lowest))
        yield 5_000 * counts[variable] + 4 * total.size
    for (variable, others), choice in zip(reversed(plan), reversed(choices), strict=True):
        row[variable] = choice[tuple(row[other] for other in others)]
        yield 2_000
    solved[list(rank)] = True


def _plan(terms: Terms, largest: int, solved: np.ndarray) -> Generator[int, None, Plan]:
    """Take the variable with the smallest table next, and keep the components that vanish."""
    counts, most = terms.cardinalities.tolist(), largest.bit_length()
    neighbours: defaultdict[int, set[int]] = defaultdict(set)
    for factor in range(len(terms)):
        scope = terms.scope(factor)
        # A part of a long scope is enough to show that it is too wide.
        part = scope[: most + 1]
        for variable in scope:
            neighbours[variable].update(part)
        yield 1_000 + 100 * len(scope) * len(part)

    def size(variable: int) -> float:
        near = neighbours[variable]
        return math.prod([counts[other] for other in near]) if len(near) <= most else math.inf

    sizes, heap = {}, list[tuple[float, int]]()
    for variable in np.flatnonzero(~solved).tolist():
        sizes[variable] = size(variable)
        heapq.heappush(heap, (sizes[variable], variable))
        yield 1_500
    plan, room = [], float(MOST_ENTRIES)
    while heap and heap[0][0] <= min(largest, room):
        entries, variable = heapq.heappop(heap)
        if sizes.get(variable) != entries:
            continue
        del sizes[variable]
        room -= entries
        others = neighbours[variable] - {variable}
        plan.append((variable, sorted(others)))
        for other in others:
            neighbours[other] |= others
            neighbours[other].discard(variable)
            sizes[other] = size(other)
            heapq.heappush(heap, (sizes[other], other))
        yield 2_000 + 3_000 * len(others)
    wide = set(sizes)
    for variable, near in reversed(plan):
        if not wide.isdisjoint(near):
            wide.add(variable)
    return [step for step in plan if step[0] not in wide]
