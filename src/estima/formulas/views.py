"""Transforms of the target. Many laws are a short sum only in one of them.

The logarithm turns a product of powers into a sum, whose exponents least squares finds at once.
The reciprocal does the same for saturation curves, and the square for distances.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from estima.formulas.algebra import Algebra, Sum, add, columns_of, number, scaled
from estima.formulas.bench import INTERCEPT, WEIGHT, Bench
from estima.formulas.scoring import extend, is_factor, solve
from estima.formulas.table import Table
from estima.spaces.programs import functions as op
from estima.spaces.programs.program import Program

SEARCH_ROWS = 2_048
"""The most rows that the search sees. More would tell close formulas apart, in more time."""
NEARLY_PLAIN = 0.06
"""A column is separated if its exponent is this near to a multiple of a half."""
SMALL = 0.3
"""A transform weighs errors relative to the target, down to this share of its usual size."""
LARGEST_POWER = 40
"""Greater powers of a factor only imitate an exponential."""
ZERO = 1e-100
"""Rows with a smaller target are left out of a transform, which could overflow there."""

Powers = tuple[tuple[int, float], ...]
Terms = tuple[np.ndarray, np.ndarray]
"""Operations and values, a term after another."""


@dataclass(eq=False)
class View:
    """The target to a `power`, where 0 stands for its logarithm.

    It is first divided by the `known` factors: pairs of a column and its exponent.
    """

    table: Table
    power: int
    counts: np.ndarray
    nodes: int
    known: Powers = ()

    def __post_init__(self) -> None:
        table, rows = self.table, self.table.sample[:SEARCH_ROWS]
        values, roots = table.target[rows] / table.unit, np.sqrt(table.weights[rows])
        self.columns = table.columns[:, :SEARCH_ROWS]
        self._factor = number(table.unit)
        if self.known:
            columns, exponents = zip(*self.known, strict=True)
            factor = np.exp(np.array(exponents) @ np.log(self.columns[[*columns]]))
            usual = float(np.median(np.abs(values / factor)))
            roots = (
                roots
                * factor
                / (np.abs(values) + SMALL)
                * (np.abs(values / factor / usual) + SMALL)
            )
            values = values / factor / usual
            atoms = tuple(((op.VARIABLE, at), power) for at, power in self.known)
            self._factor = ((atoms, table.unit * usual),)
        if self.power != 1:
            kept = np.abs(values) > ZERO if table.around.signed else values > ZERO
            self.columns, values = self.columns[:, kept], np.abs(values[kept])
            slopes = values ** (1 - self.power) if self.power < 1 else 1 / (values + SMALL)
            roots = roots[kept] * slopes / (values + SMALL)
            values = values**self.power if self.power else np.log(values)
        self._target, self._roots = values, roots
        self.around = table.around._replace(largest=np.zeros(self.nodes))
        self.usable = (
            len(values) > 2 and 0 < np.ptp(values * roots) < math.inf and np.ptp(values) > 0
        )
        if self.usable:
            self.whole = self.bench(np.arange(len(values)))

    def bench(self, rows: np.ndarray) -> Bench:
        data = self.columns[:, rows], self._target[rows], self._roots[rows]
        return Bench.of(*data, self.table.prices(len(rows)), self.counts, self.nodes)

    @functools.cached_property
    def factors(self) -> np.ndarray:
        """The columns whose powers could be factors of the target."""
        if self.power:
            return np.empty(0, int)
        signs = np.sign(self.columns)
        steady = signs.all(axis=1) if self.around.signed else np.abs(signs.mean(axis=1)) == 1
        return np.intersect1d(np.flatnonzero(steady), self.table.varying)

    def law(self, terms: Terms, algebra: Algebra) -> Sum | None:
        """What the terms say about the target itself, if that is defined."""
        bench, (operations, values) = self.whole, terms
        if (fit := extend(bench, INTERCEPT, operations, values)).price == math.inf:
            return None
        solve(bench, fit.rank)
        intercept, *weights = bench.fitted[WEIGHT, : fit.rank].tolist()
        total, product, root = number(intercept), self._factor, 0
        for weight in weights:
            factor, end = not self.power and is_factor(operations, root), bench.ends[root]
            start = root + 2 * factor
            term = algebra.read(Program(operations[start:end], values[start:end], self.table.names))
            if factor and abs(weight) > LARGEST_POWER:
                return None
            if not factor:
                total = add(total, scaled(term, weight))
            elif abs(steady := np.sign(bench.tape[start]).mean()) == 1:
                product = algebra.times(product, algebra.power(scaled(term, steady), weight))
            else:
                product = algebra.times(product, algebra.power(term, round(weight)))
            root = end
        if self.power:
            return algebra.times(product, algebra.power(total, 1 / self.power))
        return algebra.times(product, algebra.call(op.EXP, total))


def views_of(table: Table, counts: np.ndarray, nodes: int, known: Powers = ()) -> list[View]:
    """The target itself first, and then the transforms that the allowed functions can undo."""
    allowed, steady = set(table.operations), not table.around.signed
    powers = [1] + [0] * ({op.EXP, op.POWER} <= allowed and not known)
    powers += [-1] * (steady and op.DIVIDE in allowed) + [2] * (steady and op.SQRT in allowed)
    return [view for power in powers if (view := View(table, power, counts, nodes, known)).usable]


def separable_powers(law: Sum, positive: np.ndarray) -> Powers:
    """The columns that a product holds only as plain powers, if it also holds something else."""
    if len(law) != 1:
        return ()
    product = law[0][0]
    entangled = {
        column for atom, _ in product if atom[0] != op.VARIABLE for column in columns_of(atom)
    }
    plain = [
        (atom[1], round(2 * exponent) / 2)
        for atom, exponent in product
        if atom[0] == op.VARIABLE and atom[1] not in entangled and positive[atom[1]]
        if abs(exponent - round(2 * exponent) / 2) < NEARLY_PLAIN < abs(exponent)
    ]
    return tuple(plain) if entangled else ()
