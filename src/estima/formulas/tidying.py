"""Takes out of a formula whatever the data do not support, and finds its shortest form."""

import math
from collections.abc import Iterator

from estima.formulas.algebra import Algebra, Sum
from estima.formulas.constants import Fitted, Fitter, free_places, with_value
from estima.formulas.numbers import as_simple, neighbours
from estima.formulas.rewriting import awkwardness, equivalents, pruned, tied
from estima.formulas.scoring import LINEAR_PRICE
from estima.formulas.writing import written
from estima.spaces.programs import functions as op
from estima.spaces.programs.program import Program

TERM_PRICE = 10.0
"""About what is saved beside a constant if that is 0, since its whole term goes."""
MOST_TRIES, MOST_FORMS, MOST_REWRITES = 2, 5, 3
"""Bounds on the time: constants tried as simple in a round, forms snapped, and rounds of forms."""
TIE = 0.01
"""Costs within so many nats are equal."""


class Tidier:
    def __init__(self, fitter: Fitter, algebra: Algebra) -> None:
        self.fitter, self.algebra = fitter, algebra
        self._known: dict[Sum, Fitted] = {}

    def fit(self, law: Sum) -> Fitted:
        if law not in self._known:
            fitted = self.fitter.fit(draft := written(law, self.fitter.table.names))
            if fitted.cost < math.inf and (draft.values * fitted.formula.values < 0).any():
                turned = self.algebra.read(fitted.formula)  # or it could read a - -3*b
                fitted = self.fitter.fit(written(turned, draft.names))
            self._known[law] = fitted._replace(
                cost=fitted.cost + awkwardness(law) - self._discount(law)
            )
        return self._known[law]

    def _discount(self, law: Sum) -> float:
        """Plain columns are the likeliest terms, so on noisy data the answer tends to a line."""
        sizes = [abs(value) for _, value in law]
        count = sum(
            [(atom[0], power) for atom, power in product] == [(op.VARIABLE, 1)]
            and sizes.count(abs(value)) == 1
            and not as_simple(value)
            for product, value in law
        )
        in_any_order = math.lgamma(count + 1)
        return in_any_order + count * (
            self.fitter.prices[op.ADD] + self.fitter.constant_price(1) - LINEAR_PRICE
        )

    def snapped(self, fitted: Fitted) -> Fitted:
        """With each constant made 0 or a simple number, if that shortens the description."""
        while fitted.cost < math.inf:
            trials = (self.fit(self.algebra.read(each)) for each in self._simpler(fitted))
            if not (better := next((each for each in trials if each.cost < fitted.cost), None)):
                break
            fitted = better
        return fitted

    def shortest(self, fitted: Fitted) -> Fitted:
        for _ in range(MOST_REWRITES):
            law, near = self.algebra.read(fitted.formula), fitted.cost + TERM_PRICE
            forms = dict.fromkeys(
                [
                    law,
                    *equivalents(self.algebra, law),
                    tied(self.algebra, law),
                    *pruned(self.algebra, law),
                ]
            )
            drafts = sorted(map(self.fit, forms), key=lambda each: each.cost)
            # A form with a spare constant is the way to a shorter one, if that constant is then 0.
            spare = [
                each
                for each in drafts
                if each.cost < near + self.fitter.constant_price(fitted.error) * 2
            ]
            best = min(
                map(self.snapped, spare[:MOST_FORMS]), key=lambda each: each.cost, default=fitted
            )
            if best.cost > fitted.cost - TIE:
                return best if best.cost < fitted.cost + TIE else fitted
            fitted = best
        return fitted

    def _simpler(self, fitted: Fitted) -> Iterator[Program]:
        """Copies with one constant fixed and the others fitted again, the likeliest first."""
        formula, fitter = fitted.formula, self.fitter
        free, saved, options = free_places(formula), fitter.constant_price(fitted.error), []
        for place, error in zip(free, fitter.standard_errors(formula, free).tolist(), strict=True):
            value = formula.values.item(place)
            simple = [(math.copysign(each.value, value), each.price) for each in neighbours(value)]
            for other, price in [(0.0, -TERM_PRICE), *simple]:
                distance = abs(value - other) / error
                # Naming a simple number must cost less than the digits that the data fix.
                digits = math.log(2 + abs(value) / error) if other else saved
                if (gain := min(saved, digits + 1) - price - distance * distance / 2) > 0:
                    options.append((gain, place, other))
        for _, place, other in sorted(options, reverse=True)[:MOST_TRIES]:
            yield fitter.refitted(with_value(formula, place, other), free[free != place])
