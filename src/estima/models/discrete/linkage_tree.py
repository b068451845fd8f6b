"""A hierarchy of groups of variables that vary together in a population."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.cluster.hierarchy import linkage
lazy from scipy.spatial.distance import squareform

from estima._core.errors import SettingError
from estima._core.kernel import kernel
from estima._core.machine import count_ones
from estima._core.random import Seed
from estima.models.fitting import refuse_empty
from estima.models.structure import Link, strongest_first

MOST_DENSE_VARIABLES = 2_000
"""Above this the tree is built by single linkage, which needs no table of all pairs."""
CONDITION_SHARE = 0.8
"""A group depends on the outside variables that come this close to its strongest outside link."""
CONDITIONS_A_VARIABLE = 40
"""Room for the conditions of all groups. It keeps their memory linear in the variables."""
UNLINKED, PERFECT = 1e-9, 1 - 1e-6
"""Strengths that differ from 0 and from 1 only by rounding."""
LARGEST_SHOWN = 64
"""Larger groups are unions of many others, and tell a reader nothing."""
LARGEST_CODE = np.iinfo(np.uint16).max
"""As in the spaces. Fitting passes over the rows once for each code up to the largest."""


class LinkageTree:
    """Groups from average-linkage clustering by normalised mutual information.

    Group g is `variables[spans[g, 0]:spans[g, 1]]`, and depends on the outside variables
    `conditions[spans[g, 2]:spans[g, 3]]`. The parts of a perfectly linked group are left out, and
    so are variables on which all rows agree.
    """

    def __init__(self, conditional: bool = True) -> None:
        self.conditional = conditional

    def fit(self, rows: ArrayLike, rng: Seed = None) -> Self:
        """Rows hold codes from 0, such as bits. `rng` breaks ties between equally strong links."""
        self.rows = rows = _checked(rows)
        varying = np.random.default_rng(rng).permutation(np.flatnonzero((rows != rows[0]).any(0)))
        similarity = None
        merges = np.empty((0, 4))
        if 2 <= len(varying) <= MOST_DENSE_VARIABLES:
            similarity = similarities(rows[:, varying])
            merges = average_linkage(similarity)
        elif len(varying) >= 2:
            merges = _single_linkage(rows[:, varying])
        self.arrange(varying, merges, similarity if self.conditional else None)
        return self

    def arrange(
        self, variables: np.ndarray, merges: np.ndarray, similarity: np.ndarray | None
    ) -> None:
        """Lay out the groups of a SciPy linkage matrix over `variables`."""
        count = len(variables)
        spans = np.zeros((max(2 * count - 1, 0), 4), np.int64)
        strengths = np.concatenate([np.zeros(count), 1 - merges[:, 2]])
        useful = np.ones(len(spans), bool)
        if count:
            _lay_out(merges, spans, useful)
        self.variables = np.empty(count, np.int64)
        self.variables[spans[:count, 0]] = variables
        found = np.empty(0, np.int64)
        if similarity is not None:
            sums, found = (
                np.empty((len(spans), count), np.float32),
                np.empty(CONDITIONS_A_VARIABLE * count, np.int64),
            )
            found = found[: _find_conditions(similarity, merges, sums, spans, found)]
        self.conditions = variables[found]
        self.spans, self.strengths = spans[useful], strengths[useful]

    def prune(self, weakest: float) -> None:
        """Drop the groups of several variables whose halves are linked more weakly than this."""
        kept = (self.spans[:, 1] - self.spans[:, 0] == 1) | (
            self.strengths >= min(weakest, PERFECT)
        )
        self.spans, self.strengths = self.spans[kept], self.strengths[kept]

    def structure(self) -> list[Link]:
        """The groups of 2 to 64 variables; the strength, from 0 to 1, links a group's halves."""
        return strongest_first(
            Link(tuple(sorted(self.variables[start:stop].tolist())), float(strength))
            for (start, stop, *_), strength in zip(self.spans, self.strengths, strict=True)
            if 2 <= stop - start <= LARGEST_SHOWN and strength > UNLINKED
        )

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        """Rows of the population, each with a few groups taken from other rows."""
        rng = np.random.default_rng(rng)
        samples = self.rows[rng.integers(len(self.rows), size=count)]
        for sample in samples if len(self.spans) else ():
            for start, stop, *_ in self.spans[rng.integers(len(self.spans), size=3)]:
                group = self.variables[start:stop]
                sample[group] = self.rows[rng.integers(len(self.rows)), group]
        return samples

    def summary(self) -> np.ndarray:
        """Each variable's mean code: for bits, P(1)."""
        return self.rows.mean(axis=0)


def _checked(given: ArrayLike) -> np.ndarray:
    rows = np.asarray(given)
    if rows.ndim != 2 or rows.dtype.kind not in "biuf":
        found = f"{rows.dtype} of shape {rows.shape}"
        raise SettingError(f"the rows to fit must be a table of numbers, not {found}")
    refuse_empty(rows)
    if not np.can_cast(rows.dtype, np.uint16):  # the searches' own rows need no look
        codes = (rows >= 0) & (rows <= LARGEST_CODE) & (rows == np.floor(rows))
        if not codes.all():
            raise SettingError(
                f"the rows to fit must hold whole numbers from 0 to {LARGEST_CODE:,}, "
                f"not {rows[~codes][0]}; write spins of -1 and 1 as 0 and 1"
            )
    return rows


def _pack(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bit sets of the rows with each value, where each variable's sets start, and c·ln c."""
    variables, values = np.nonzero(
        [(rows == code).any(axis=0) for code in range(int(rows.max()) + 1)]
    )[::-1]
    order = np.argsort(variables, kind="stable")
    sets = np.zeros((len(order), (len(rows) + 63) // 64 * 8), np.uint8)
    packed = np.packbits(rows.T[variables[order]] == values[order, None], axis=1)
    sets[:, : packed.shape[1]] = packed
    counts = np.arange(len(rows) + 1)
    starts = np.searchsorted(variables[order], np.arange(rows.shape[1] + 1))
    return sets.view(np.uint64), starts, counts * np.log(np.maximum(counts, 1))


def similarities(rows: np.ndarray) -> np.ndarray:
    """Mutual information over joint entropy for all pairs of columns, none of them constant."""
    table = np.empty((rows.shape[1], rows.shape[1]), np.float32)
    _fill_similarities(*_pack(rows), np.empty(rows.shape[1]), table)
    return table


def average_linkage(similarity: np.ndarray) -> np.ndarray:
    return linkage(1.0 - squareform(similarity, checks=False), "average")


def _single_linkage(rows: np.ndarray) -> np.ndarray:
    count = rows.shape[1]
    nearest, closeness = np.zeros(count, np.int64), np.full(count, -1.0)
    _grow_spanning_tree(*_pack(rows), np.empty(count), np.arange(count), nearest, closeness)
    parents, sizes, merges = list(range(2 * count)), [1] * count, []
    for variable in (1 + np.argsort(-closeness[1:], kind="stable")).tolist():
        roots = [variable, int(nearest[variable])]
        for side in (0, 1):
            while (parent := parents[roots[side]]) != roots[side]:
                parents[roots[side]] = roots[side] = parents[parent]
            parents[roots[side]] = len(sizes)
        sizes.append(sizes[roots[0]] + sizes[roots[1]])
        merges.append((*roots, 1 - closeness[variable], sizes[-1]))
    return np.array(merges)


@kernel(forceinline=True)
def _joint_entropy(sets: np.ndarray, starts: np.ndarray, logs: np.ndarray, a: int, b: int) -> float:
    """In units of nats times rows."""
    entropy = logs[len(logs) - 1]
    for first in range(starts[a], starts[a + 1]):
        for second in range(starts[b], starts[b + 1]):
            together = 0
            for word in range(sets.shape[1]):
                together += count_ones(sets[first, word] & sets[second, word])
            entropy -= logs[together]
    return entropy


@kernel
def _fill_similarities(
    sets: np.ndarray, starts: np.ndarray, logs: np.ndarray, entropies: np.ndarray, table: np.ndarray
) -> None:
    for a in range(len(table)):
        entropies[a] = _joint_entropy(sets, starts, logs, a, a)
        table[a, a] = 0
        for b in range(a):
            share = (entropies[a] + entropies[b]) / _joint_entropy(sets, starts, logs, a, b) - 1
            table[a, b] = table[b, a] = min(share, 1.0)


@kernel
def _grow_spanning_tree(
    sets: np.ndarray,
    starts: np.ndarray,
    logs: np.ndarray,
    entropies: np.ndarray,
    order: np.ndarray,
    nearest: np.ndarray,
    closeness: np.ndarray,
) -> None:
    """Prim's algorithm; `order[:joined]` is in the tree."""
    for a in range(len(order)):
        entropies[a] = _joint_entropy(sets, starts, logs, a, a)
    for joined in range(1, len(order)):
        a, best = order[joined - 1], joined
        for place in range(joined, len(order)):
            b = order[place]
            share = (entropies[a] + entropies[b]) / _joint_entropy(sets, starts, logs, a, b) - 1
            if share > closeness[b]:
                closeness[b], nearest[b] = share, a
            if closeness[b] > closeness[order[best]]:
                best = place
        order[joined], order[best] = order[best], order[joined]


@kernel
def _lay_out(merges: np.ndarray, spans: np.ndarray, useful: np.ndarray) -> None:
    """Order the leaves so that every group is one span."""
    count = len(merges) + 1
    spans[len(spans) - 1, 1] = count
    for merge in range(count - 2, -1, -1):
        start = spans[count + merge, 0]
        for side in range(2):
            child = int(merges[merge, side])
            size = 1 if child < count else int(merges[child - count, 3])
            spans[child, 0], spans[child, 1] = start, start + size
            useful[child] = 1 - merges[merge, 2] < PERFECT
            start += size


@kernel
def _find_conditions(
    similarity: np.ndarray,
    merges: np.ndarray,
    sums: np.ndarray,
    spans: np.ndarray,
    found: np.ndarray,
) -> int:
    """Small groups come first, and the search ends when `found` is full."""
    count, used = len(similarity), 0
    for group in range(len(spans)):
        links, start, stop = sums[group], spans[group, 0], spans[group, 1]
        strongest = UNLINKED
        for other in range(count):
            if group < count:
                links[other] = similarity[group, other]
            else:
                left, right = int(merges[group - count, 0]), int(merges[group - count, 1])
                links[other] = sums[left, other] + sums[right, other]
            if not start <= spans[other, 0] < stop:
                strongest = max(strongest, links[other])
        spans[group, 2] = used
        for other in range(count):
            if links[other] > CONDITION_SHARE * strongest and used < len(found):  # noqa: SIM102
                if not start <= spans[other, 0] < stop:
                    found[used] = other
                    used += 1
        spans[group, 3] = used
    return used
