"""Fits all constants of a finished formula to the target itself, and tells how sure they are."""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import leastsq

from estima._core.floats import TINY
from estima._core.kernel import kernel
from estima.formulas.bench import Bench, run
from estima.formulas.numbers import as_simple, digits_of
from estima.formulas.risks import risk_of, risk_price
from estima.formulas.scoring import EXACT, description_length
from estima.formulas.slopes import fill_slopes
from estima.formulas.table import Table
from estima.spaces.programs import functions as op
from estima.spaces.programs.program import Program

DIGIT_PRICE = math.log(10)
LUCK = 2.0
"""In nats, on each product and function: among millions of them, the best owes much to luck."""
MOST_STEPS = 30
"""Evaluations in one least-squares fit, which starts near its end."""
FAR_OFF = 1e6
"""Stands for a miss that is not finite, so that the step is undone."""
SINGULAR = 1e-13
"""Below this singular value, the data do not fix a constant."""
ROUNDING_SHARE = 0.5
"""A constant is rounded to the fewest digits that stay within this share of its standard error."""
STEP_TOLERANCE, GAIN_TOLERANCE = 1e-14, 1e-7
"""An exact fit goes on to the last digits; a noisy one ends once its error hardly falls."""
ALL_DIGITS = 17
"""So many significant digits give any double exactly."""


class Constant(NamedTuple):
    """A number in a formula. Its error is 0 where the form fixes it, as the 1 in a/(1 + b*x)."""

    value: float
    standard_error: float


class Fitted(NamedTuple):
    cost: float
    """The nats for the formula and for what it leaves unexplained."""
    error: float
    """As a share of the target's variance."""
    formula: Program


class Fitter:
    """Works on the first so many rows of the table's sample."""

    def __init__(
        self, table: Table, rows: int, nodes: int, precisions: np.ndarray | None = None
    ) -> None:
        chosen = table.sample[:rows]
        self.table, self.rows, self.nodes = table, len(chosen), nodes
        self._target = table.target[chosen] / table.spread
        roots = np.sqrt(table.weights[chosen] * (1 if precisions is None else precisions[:rows]))
        prices, counts = table.prices(self.rows), np.zeros(3, np.int64)
        self._bench = Bench.of(table.columns[:, :rows], self._target, roots, prices, counts, nodes)
        self.prices = prices + LUCK * (prices > 0)
        self.prices[[op.VARIABLE, op.ADD, op.SUBTRACT]] -= LUCK
        self._roots = self._bench.roots / (np.linalg.norm(self._bench.residuals[0]) or 1)
        self._around = table.around._replace(largest=np.zeros(nodes))

    def results(self, formula: Program) -> np.ndarray:
        """On its rows, until the next call."""
        _evaluate(self._bench, formula.operations, formula.values, False)
        return self._bench.tape[0]

    def misses(self, formula: Program) -> np.ndarray:
        """Their squares add up to the error."""
        return (self.results(formula) / self.table.spread - self._target) * self._roots

    def _error(self, formula: Program) -> float:
        misses = self.misses(formula)
        return float(misses @ misses)

    def fit(self, formula: Program) -> Fitted:
        """With its free constants at their best."""
        if formula.size > self.nodes:
            return Fitted(math.inf, math.inf, formula)
        formula = self.refitted(formula, free := free_places(formula))
        error = self._error(formula)
        if not error < math.inf:
            return Fitted(math.inf, math.inf, formula)
        risk = risk_of(self._bench, self._around, formula.operations, formula.values, True)
        price, most = self._price(formula), self.constant_price(error)
        for value in formula.values[free].tolist():  # an exact fit shows how many digits each has
            price += min(most, DIGIT_PRICE * (1 + digits_of(value))) if error < EXACT else most
        price += risk_price(risk, error, float(self.rows))
        return Fitted(
            price + description_length(error, float(self.rows), len(free)), error, formula
        )

    def constant_price(self, error: float) -> float:
        """The closer the fit, the more digits a constant needs."""
        return 0.5 * math.log(self.rows / min(max(error, EXACT), 1))

    def _price(self, formula: Program) -> float:
        """Of all but the free constants, and the arithmetic that joins them to the rest."""
        price, parents = 0.0, [op.NEGATE]
        for operation, value in zip(
            formula.operations.tolist(), formula.values.tolist(), strict=True
        ):
            parent = parents.pop()
            if operation != op.CONSTANT:
                price += self.prices[operation]
                parents += [operation] * ((operation >= op.NEGATE) + (operation >= op.ADD))
            elif simple := as_simple(value):
                price += simple.price
            elif op.ADD <= parent <= op.DIVIDE:
                price -= min(self.prices[parent], self.prices[op.MULTIPLY])
        return float(price)

    def refitted(self, formula: Program, free: np.ndarray) -> Program:
        formula = Program(formula.operations, formula.values, formula.names)
        if not 0 < len(free) <= self.rows or not np.isfinite(self.misses(formula)).all():
            return formula

        def misses(values: np.ndarray) -> np.ndarray:
            formula.values[free] = values
            found = self.misses(formula)
            return found if np.isfinite(found @ found) else np.full(self.rows, FAR_OFF)

        def slopes(values: np.ndarray) -> np.ndarray:
            formula.values[free] = values
            return self._slopes(formula, free)

        start = formula.values[free]
        limits = {"xtol": STEP_TOLERANCE, "ftol": GAIN_TOLERANCE, "maxfev": MOST_STEPS}
        formula.values[free] = leastsq(
            misses, start, Dfun=slopes, full_output=True, col_deriv=True, **limits
        )[0]
        return formula

    def _slopes(self, formula: Program, places: np.ndarray) -> np.ndarray:
        _evaluate(self._bench, formula.operations, formula.values, True)
        slopes = self._bench.slopes[places] * (self._roots / self.table.spread)
        return np.where(np.isfinite(slopes), slopes, 0)

    def standard_errors(self, formula: Program, places: np.ndarray) -> np.ndarray:
        """Of these constants, fitted together. Infinite where the others can stand in for one."""
        error = max(self._error(formula), EXACT)
        slopes = self._slopes(formula, places)
        lengths = np.abs(slopes).max(axis=1, initial=TINY)
        if not len(places) or not math.isfinite(error) or self.rows <= len(places):
            return np.full(len(places), math.inf)
        triangle = np.linalg.qr((slopes / lengths[:, None]).T, "r")
        _, sizes, axes = np.linalg.svd(triangle)
        spreads = np.linalg.norm(axes / np.maximum(sizes, 1e-30)[:, None], axis=0)
        errors = spreads / lengths * math.sqrt(error / (self.rows - len(places)))
        return np.where(spreads * SINGULAR < 1, errors, math.inf)

    def rounded(self, formula: Program) -> Program:
        """The constant that needs the fewest digits goes first. The others then make up for it."""
        free = free_places(formula)
        while len(free):
            errors, error = self.standard_errors(formula, free), max(self._error(formula), EXACT)
            options = [
                (digits, place, shorter)
                for place, spread in zip(free.tolist(), errors.tolist(), strict=True)
                for digits in range(1, ALL_DIGITS + 1)
                if abs(
                    (shorter := float(f"{formula.values[place]:.{digits}g}"))
                    - formula.values[place]
                )
                <= ROUNDING_SHARE * spread
            ]
            for _, place, shorter in sorted(options):
                trial = self.refitted(with_value(formula, place, shorter), free[free != place])
                # Standard errors are only a linear guess, so the fit itself is checked.
                if self._error(trial) <= error * (1 + 1 / self.rows):
                    break
            else:
                break
            formula, free = trial, free[free != place]
        return formula

    def constants(self, formula: Program, free: np.ndarray) -> list[Constant]:
        """From left to right. A simple one gets the error that it would have if fitted too."""
        errors = dict(zip(free.tolist(), self.standard_errors(formula, free).tolist(), strict=True))
        listed = []
        for place in np.flatnonzero(formula.operations == op.CONSTANT).tolist():
            if place not in errors:
                freed = self.standard_errors(formula, np.append(free, place))[-1]
                errors[place] = float(freed) if freed < math.inf else 0.0
            listed.append(Constant(formula.values.item(place), errors[place]))
        return listed


def with_value(formula: Program, place: int, value: float) -> Program:
    changed = Program(formula.operations, formula.values, formula.names)
    changed.values[place] = value
    return changed


def free_places(formula: Program) -> np.ndarray:
    places = np.flatnonzero(formula.operations == op.CONSTANT)
    return places[[not as_simple(value) for value in formula.values[places].tolist()]]


@kernel
def _evaluate(bench: Bench, operations: np.ndarray, values: np.ndarray, slopes: bool) -> None:
    run(bench, operations, values, bench.columns, len(bench.roots))
    if slopes:
        for row in range(len(bench.roots)):
            bench.slopes[0, row] = 1.0
        fill_slopes(operations, bench.ends, bench.tape, bench.slopes, np.int64(0))
