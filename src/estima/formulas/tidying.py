"""Takes out of a formula whatever the data do not support, and finds its shortest form."""

import math
from collections.abc import Iterator

from estima.formulas.algebra import Algebra, Sum
from estima.formulas.constants import Fitted, Fitter, free_places, with_value
from estima.formulas.numbers import neighbours
from estima.formulas.rewriting import awkwardness, pruned, rewritten
from estima.formulas.writing import written
from estima.spaces.programs.program import Program

TERM_PRICE = 10.0
"""About what is saved beside a constant if that is 0, since its whole term goes."""
MOST_TRIES, MOST_REWRITES = 3, 4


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
            self._known[law] = fitted._replace(cost=fitted.cost + awkwardness(law))
        return self._known[law]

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
            law = self.algebra.read(fitted.formula)
            forms = dict.fromkeys([law, *rewritten(self.algebra, law)])
            near = fitted.cost + TERM_PRICE
            forms |= {
                each: None for each in pruned(self.algebra, law) if self.fit(each).cost < near
            }
            best = min((self.snapped(self.fit(form)) for form in forms), key=lambda each: each.cost)
            gained, fitted = (
                best.cost < fitted.cost - 0.01,
                min(best, fitted, key=lambda each: each.cost),
            )
            if not gained:
                break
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
