"""What all models of dependent codes share: a table for each variable, given its parents."""

import math
from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from estima._core.errors import SettingError
from estima._core.kernel import kernel
from estima._core.random import Seed, lane_states, random_unit
from estima.models.discrete.margins import lift_to_margin, margin_for
from estima.models.discrete.probability_table import draw_code
from estima.models.fitting import refuse_empty
from estima.models.structure import Link, strongest_first
from estima.spaces.discrete import Bits, Codes

MOST_ENTRIES = 2**24
"""The most probabilities in all the tables of one model."""


class Network(ABC):
    """P(row) is the product, over the variables, of P(variable | its parents).

    `cardinalities` is each variable's number of values, or a number of bits. The model starts
    uniform. Whatever the parents' values, those of a variable other than its favourite keep
    `margin` in all: by default 1/n, and 0 is the textbook rule. Given parents' values that no
    fitted row had, a variable follows its own shares.
    """

    def __init__(self, cardinalities: ArrayLike, margin: float | None = None) -> None:
        bits = np.ndim(cardinalities) == 0
        self._space = Bits(cardinalities) if bits else Codes(cardinalities)  # type: ignore[arg-type]
        self.cardinalities = np.array(self._space.cardinalities, np.int64)
        self._width, self._choices = self._space.width, int(self.cardinalities.max())
        self.margin = margin_for(margin, self._width)
        self._check_entries(self._width * self._choices)
        self._order = np.arange(self._width)
        # Row v of `_parents` is padded with -1. Variable v owns the rows of `_counts` and
        # `_table` from `_starts[v]` on: one for each context, a combination of parents' values.
        self._parents = np.full((self._width, 1), -1)
        self._start_uniform()

    def _start_uniform(self) -> None:
        sizes, contexts = self.cardinalities[:, None], self._contexts()
        self._starts = np.append(0, contexts.cumsum())
        self._shares = (np.arange(self._choices) < sizes) / sizes
        self._table = self._counts = self._shares.repeat(contexts, axis=0)

    def _contexts(self) -> np.ndarray:
        return np.append(self.cardinalities, 1)[self._parents].prod(axis=1)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._width} variables, {(self._parents >= 0).sum()} edges)"

    @abstractmethod
    def _learn(self, columns: np.ndarray) -> None:
        """Set `_parents`, and an `_order` that has parents first. `columns[v]` is variable v."""

    def _pooled(self) -> np.ndarray:
        """The counts behind each context's probabilities."""
        return self._counts

    def _check_entries(self, entries: int) -> None:
        if entries > MOST_ENTRIES:
            raise SettingError(
                f"the tables of {type(self).__name__} would hold {entries:,} probabilities, and "
                f"the limit is {MOST_ENTRIES:,}; use fewer variables or choices, or UMDA"
            )

    @property
    def converged(self) -> bool:
        return self.margin == 0 and bool((self._shares.max(axis=1) == 1).all())

    def parents(self, variable: int) -> list[int]:
        return [parent for parent in self._parents[variable].tolist() if parent >= 0]

    def fit(self, rows: ArrayLike) -> Self:
        columns = self._columns(rows, "the rows to fit")
        refuse_empty(columns.T)
        count = columns.shape[1]
        self._learn(columns)
        contexts = self._contexts()
        self._starts = np.append(0, contexts.cumsum())
        self._counts = np.zeros((self._starts[-1], self._choices))
        _count(self._layout(), columns, np.empty(count, np.uint32), self._counts)
        self._shares = np.add.reduceat(self._counts, self._starts[:-1]) / count
        counts = self._pooled()
        totals = (counts @ np.ones(self._choices))[:, None]
        table = np.divide(counts, totals, self._shares.repeat(contexts, axis=0), where=totals > 0)
        self._table = lift_to_margin(table, self.cardinalities.repeat(contexts), self.margin)
        return self

    def sample(self, count: int, rng: Seed = None) -> np.ndarray:
        columns = np.empty((self._width, count), self._space.dtype)
        cumulative = self._table.cumsum(axis=1)
        cumulative /= cumulative[:, -1:]
        seed, contexts = lane_states(np.random.default_rng(rng), 1), np.empty(count, np.uint32)
        _sample(self._layout(), self._order, cumulative, seed, contexts, columns)
        return np.ascontiguousarray(columns.T)

    def log_probability(self, rows: ArrayLike) -> np.ndarray:
        """The exact natural logarithm of the probability of one row, or of each of several."""
        columns = self._columns(np.atleast_2d(rows), "the rows")
        contexts, total = np.empty(columns.shape[1], np.uint32), np.zeros(columns.shape[1])
        for variable, codes in enumerate(columns):
            _find_contexts(self._layout(), columns, variable, contexts)
            with np.errstate(divide="ignore"):
                total += np.log(self._table[contexts, codes])
        return total if np.ndim(rows) == 2 else total[0]

    def probability(self, rows: ArrayLike) -> np.ndarray:
        return np.exp(self.log_probability(rows))

    def summary(self) -> np.ndarray:
        """The marginals of the fitted rows, within the margin: P(bit = 1), or a row a variable."""
        shares = lift_to_margin(self._shares, self.cardinalities, self.margin)
        return shares[:, 1] if (self.cardinalities == 2).all() else shares

    def structure(self) -> list[Link]:
        """Edges (parent, child). A strength is the nats a row that the edge explains alone."""
        return strongest_first(
            Link((parent, child), self._information(child, (axis,)))
            for child in range(self._width)
            for axis, parent in enumerate(self.parents(child))
        )

    def _family(self, table: np.ndarray, child: int) -> np.ndarray:
        """A view of the child's part of `table`, with an axis for each parent and its own last."""
        shape = self.cardinalities[self.parents(child)]
        return table[self._starts[child] : self._starts[child + 1]].reshape(*shape, self._choices)

    def _information(self, child: int, axes: tuple[int, ...]) -> float:
        """The mutual information of the child and the parents on `axes`, given the others."""
        counts = self._family(self._counts, child)
        return max(0.0, _entropy(counts.sum(axis=axes)) - _entropy(counts))

    def _layout(self) -> tuple[np.ndarray, ...]:
        return self.cardinalities, self._parents, self._starts

    def _columns(self, rows: ArrayLike, source: str) -> np.ndarray:
        rows = np.asarray(rows)
        if (rows.dtype, rows.shape[1:]) == (self._space.dtype, (self._width,)):
            columns = np.array(rows.T, order="C")
            if (columns.max(axis=1, initial=0) < self.cardinalities).all():
                return columns
        return np.ascontiguousarray(self._space.check_rows(rows, source).T)


def padded(parents: list[list[int]]) -> np.ndarray:
    """Lists of parents as the rows of one array."""
    table = np.full((len(parents), max(1, *map(len, parents))), -1)
    for row, members in zip(table, parents, strict=True):
        row[: len(members)] = members
    return table


def _entropy(counts: np.ndarray) -> float:
    """Of the last axis, given the others, in nats."""
    cells, totals = (math.fsum(n[n > 0] * np.log(n[n > 0])) for n in (counts, counts.sum(-1)[None]))
    return (totals - cells) / float(counts.sum())


@kernel
def _find_contexts(layout: tuple, columns: np.ndarray, child: int, contexts: np.ndarray) -> None:
    """For each row, which row of the tables its parents' values select."""
    cardinalities, parents, starts = layout
    for index in range(len(contexts)):
        contexts[index] = 0
    for parent in parents[child]:
        if parent >= 0:
            codes, radix = columns[parent], np.uint32(cardinalities[parent])
            for index in range(len(contexts)):
                contexts[index] = contexts[index] * radix + codes[index]
    start = np.uint32(starts[child])
    for index in range(len(contexts)):
        contexts[index] += start


@kernel
def _count(layout: tuple, columns: np.ndarray, contexts: np.ndarray, counts: np.ndarray) -> None:
    for child in range(len(columns)):
        _find_contexts(layout, columns, child, contexts)
        codes = columns[child]
        for index in range(len(codes)):
            counts[contexts[index], codes[index]] += 1


@kernel
def _sample(
    layout: tuple,
    order: np.ndarray,
    cumulative: np.ndarray,
    seed: np.ndarray,
    contexts: np.ndarray,
    columns: np.ndarray,
) -> None:
    for child in order:
        _find_contexts(layout, columns, child, contexts)
        codes = columns[child]
        if cumulative.shape[1] == 2:
            for index in range(len(codes)):
                codes[index] = cumulative[contexts[index], 0] <= random_unit(seed, 0)
        else:
            for index in range(len(codes)):
                codes[index] = draw_code(cumulative[contexts[index]], random_unit(seed, 0))
