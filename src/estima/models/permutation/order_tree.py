"""A linkage tree over the items of permutations (after Bosman, Luong and Thierens)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.kernel import kernel
from estima._core.random import Seed
from estima.models.discrete.linkage_tree import LinkageTree, average_linkage
from estima.models.fitting import rows_to_fit
from estima.models.permutation.orders import order_space, positions_of


class OrderTree(LinkageTree):
    """Groups of items that stay close together and in the same order.

    Two items are linked by (1 − the entropy of which comes first) · (1 − their mean squared
    distance, as a share of the row).
    """

    def __init__(self) -> None:
        super().__init__(conditional=False)

    def fit(self, rows: ArrayLike, rng: Seed = None) -> Self:
        """`rng` breaks ties between equally strong links."""
        n = np.shape(rows)[-1]
        self.rows = rows_to_fit(order_space(n), rows)
        items = np.random.default_rng(rng).permutation(n)
        links = np.zeros((n, n))
        _fill_links(np.ascontiguousarray(positions_of(self.rows).T[items]), links)
        self.arrange(items, average_linkage(links) if n > 1 else np.empty((0, 4)), None)
        # The group of all items would only clone the donor.
        self.spans, self.strengths = self.spans[:-1], self.strengths[:-1]
        return self

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        """Rows of the population, each with one group placed as in another row."""
        rng = np.random.default_rng(rng)
        rows, donors = self.rows[rng.integers(len(self.rows), size=(2, count))]
        samples, marked = rows.copy(), np.zeros(rows.shape[1], bool)
        for index in range(count) if len(self.spans) else ():
            start, stop, *_ = self.spans[rng.integers(len(self.spans))]
            group, shift = self.variables[start:stop], rng.random() < 0.5
            transplant(rows[index], donors[index], group, shift, marked, samples[index])
        return samples

    def summary(self) -> np.ndarray:
        """Each item's mean position."""
        return positions_of(self.rows).mean(axis=0)


@kernel
def _fill_links(positions: np.ndarray, links: np.ndarray) -> None:
    n, count = positions.shape
    for a in range(n):
        for b in range(a):
            before = squares = 0
            for row in range(count):
                gap = positions[a, row] - positions[b, row]
                before += gap < 0
                squares += gap * gap
            share, certainty = before / count, 1.0
            if 0 < before < count:
                certainty += share * np.log2(share) + (1 - share) * np.log2(1 - share)
            links[a, b] = links[b, a] = certainty * (1 - squares / (count * n * n))


@kernel
def transplant(
    row: np.ndarray,
    donor: np.ndarray,
    group: np.ndarray,
    shift: bool,
    marked: np.ndarray,
    child: np.ndarray,
) -> bool:
    """Write `row` with the items of `group` where `donor` has them; return whether that differs.

    With `shift`, the other items keep their order. Without, they keep their positions, but for
    the displaced, which fill the gaps. `marked` is scratch, all False before and after.
    """
    for item in group:
        marked[item] = True
    source, changed = 0, False
    for position in range(len(row)):
        if marked[donor[position]]:
            child[position] = donor[position]
        elif not shift and not marked[row[position]]:
            child[position] = row[position]
        else:
            while marked[row[source]] or not (shift or marked[donor[source]]):
                source += 1
            child[position] = row[source]
            source += 1
        changed |= child[position] != row[position]
    for item in group:
        marked[item] = False
    return changed
