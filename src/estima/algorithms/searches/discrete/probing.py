"""Learn an objective exactly, as a sparse polynomial, by adaptive probing.

Find a point where the polynomial is wrong, bisect down to one missing term, measure it and its
subsets, then test the neighbouring groups of variables directly while that pays.
"""

import itertools
import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable

import numpy as np

from estima.algorithms.searches.discrete.additivity import Additivity
from estima.surrogates.polynomial import Changes, Polynomial
from estima.sweeps.lockstep import Routine

MOST_TABLE = 1_024
"""A term over variables with more combinations than this ends the probing."""
WORTHWHILE = 0.1
"""Terms an evaluation must bring for direct tests to beat bisection."""
CLEAN_PROBES = 12
"""So many large probes in a row must be predicted rightly for the polynomial to count as whole."""
MOST_FUTILE = 100
"""After so many bisections in a row without a new term, the errors are not missing terms."""
FIRST_CREDIT, REPAYMENT = 25.0, 3
"""Evaluations to risk on an earlier run's groups. Those spent on real ones are repaid so many
times.
"""
FIRST_PROBE, SMALLEST_PROBE = 4.0, 2.0
"""Changes in a random probe. Fewer than two cannot show an interaction."""
SHRINKING, GROWTH = 0.85, 1.2
"""Of a probe, after a wrong and a right prediction. They balance where about half are wrong."""
ASSUMED_TERMS = 3
"""Direct tests of each order start with the credit of so many terms, so that they get a trial."""
USUAL_ORDER = 0.25
"""Where more than this share of terms had as many variables as are found, it first tests whether
the term is complete.
"""
UNMEASURED_ORDER = 12
"""So many changes exceed `MOST_TABLE` even as bits, so they need no look-up."""

Scope = tuple[int, ...]


class Prober:
    def __init__(
        self, polynomial: Polynomial, additivity: Additivity, rng: np.random.Generator
    ) -> None:
        self.polynomial, self.additivity, self.rng = polynomial, additivity, rng
        self.cardinalities = polynomial.cardinalities.tolist()
        self.failed = False
        self.clean = self.futile = 0
        self.largest_order = 0
        self.measured: set[Scope] = {()}
        self.neighbours: defaultdict[int, set[int]] = defaultdict(set)
        self.guesses: deque[Scope] = deque()
        self.guess_costs: Counter[int] = Counter()
        self.guess_gains: Counter[int] = Counter()
        self.orders: Counter[int] = Counter()
        self.probe_size = FIRST_PROBE
        self.leads: list[tuple[np.ndarray, float]] = []
        """Rows where the polynomial was wrong, and may still be; the smallest come last."""

    @property
    def finished(self) -> bool:
        return self.failed or self.clean >= CLEAN_PROBES

    def step(self) -> Routine[None]:
        """Test one guess, or else make one random probe."""
        while self.guesses:
            scope = self.guesses.pop()
            if scope not in self.measured and self._pays(len(scope)):
                evaluations, terms = yield from self.measure([scope])
                self.guess_costs[len(scope)] += evaluations
                self.guess_gains[len(scope)] += terms
                return
        while self.leads:
            row, value = self.leads.pop()
            if self._residual(row, value):
                yield from self._isolate(row)
                return
        reference, counts = self.polynomial.reference, self.polynomial.cardinalities
        n, large = len(reference), self.probe_size >= len(reference)
        size = self.rng.integers(n // 2, n + 1) if large else round(self.probe_size)
        variables = self.rng.choice(n, size, replace=False)
        shifts = 1 + (self.rng.random(size) * (counts[variables] - 1)).astype(int)
        row = reference.copy()
        row[variables] = (reference[variables] + shifts) % counts[variables]
        wrong = yield from self.explain(row)
        # Probes that fail about half of the time tell the most.
        self.probe_size = min(
            max(SMALLEST_PROBE, self.probe_size * (SHRINKING if wrong else GROWTH)), 2 * n
        )
        self.clean += large and not wrong

    def recall(self, scopes: list[Scope], lanes: int) -> Routine[None]:
        """Measure the groups of an earlier run, in random order, while enough prove real."""
        shuffled = [scopes[index] for index in self.rng.permutation(len(scopes))]
        scopes = [scope for scope in shuffled if self._table(scope) <= MOST_TABLE]
        credit = FIRST_CREDIT
        for start in range(0, len(scopes), lanes):
            if self.failed or credit <= 0:
                return
            evaluations, _ = yield from self.measure(chosen := scopes[start : start + lanes])
            real = sum(self.neighbours[first].issuperset(rest) for first, *rest in chosen)
            credit += evaluations * (REPAYMENT * real / len(chosen) - 1)

    def explain(self, row: np.ndarray) -> Routine[bool]:
        """Evaluate a row; if the polynomial is wrong there, learn a term that it lacks."""
        if not (yield from self._is_wrong(row)):
            return False
        yield from self._isolate(row)
        return True

    def _isolate(self, row: np.ndarray) -> Routine[None]:
        self.clean = 0
        pool = self.polynomial.changes(row)
        self.rng.shuffle(pool)
        found: list[int] = []
        # The polynomial stays wrong for found + pool; seek the shortest such prefix of the pool.
        while pool and not self._too_large(self._scope(found)):
            low, high = 0, len(pool)
            usually_done = self.orders[len(found)] > USUAL_ORDER * self.orders.total()
            while low < high:
                middle = 0 if low == 0 and (len(found) < 2 or usually_done) else (low + high) // 2
                changes = found + pool[:middle]
                known = len(changes) < UNMEASURED_ORDER and self._scope(changes) in self.measured
                if not known and (yield from self._is_wrong(self.polynomial.row(changes))):
                    high = middle
                else:
                    low = middle + 1
            found += pool[high - 1 : high]
            del pool[max(high - 1, 0) :]
        self.orders[len(found)] += 1
        _, terms = yield from self.measure([self._scope(found)])
        self.futile = 0 if terms else self.futile + 1
        self.failed |= self.futile > MOST_FUTILE

    def measure(self, scopes: Iterable[Scope]) -> Routine[tuple[int, int]]:
        """Find the exact weights on these scopes and their subsets; count evaluations and terms."""
        missing: set[Scope] = set()
        stack = [scope for scope in scopes if not self._too_large(scope)]
        while stack:
            if (scope := stack.pop()) not in self.measured and scope not in missing:
                missing.add(scope)
                stack.extend(itertools.combinations(scope, len(scope) - 1))
        ordered = sorted(sorted(missing), key=len)
        tests = [(scope, c) for scope in ordered for c in self.polynomial.all_changes(scope)]
        if not tests:
            return 0, 0
        rows = np.array([self.polynomial.row(changes) for _, changes in tests])
        values = self._scaled((yield rows))
        terms = 0
        for (scope, changes), row, value in zip(tests, rows, values, strict=True):
            if scope not in self.measured and (weight := self._residual(row, value)):
                self._learn(scope, changes, weight)
                terms += 1
        self.measured |= missing
        return len(tests), terms

    def _learn(self, scope: Scope, changes: Changes, weight: float) -> None:
        self.polynomial.add(changes, weight)
        if len(scope) < 2:
            return
        self.largest_order = max(self.largest_order, len(scope))
        for a, b in itertools.permutations(scope, 2):
            if b not in self.neighbours[a]:
                if self._pays(2):  # a neighbour's neighbours
                    self.guesses.extendleft((min(b, c), max(b, c)) for c in self.neighbours[a])
                self.neighbours[a].add(b)
        if self._pays(len(scope) + 1):  # the cliques one larger
            common = set.intersection(*(self.neighbours[variable] for variable in scope))
            self.guesses.extend(tuple(sorted((*scope, other))) for other in sorted(common))

    def _pays(self, order: int) -> bool:
        return self.guess_gains[order] + ASSUMED_TERMS > WORTHWHILE * self.guess_costs[order]

    def _is_wrong(self, row: np.ndarray) -> Routine[bool]:
        (value,) = self._scaled((yield row[None]))
        if wrong := self._residual(row, value) != 0:
            self.leads.append((row, value))
        return wrong

    def _residual(self, row: np.ndarray, value: float) -> float:
        predicted, terms = self.polynomial.predict(row)
        if not math.isfinite(value):
            self.failed = True
            return 0.0
        error = value - predicted
        return error if abs(error) > self.additivity.rounding * (2 + terms) else 0.0

    def _scaled(self, costs: np.ndarray) -> list[float]:
        if self.additivity.scale is np.asarray:
            return costs.tolist()
        with np.errstate(all="ignore"):
            return self.additivity.scale(costs).tolist()

    def _scope(self, changes: list[int]) -> Scope:
        return tuple(sorted(change // self.polynomial.base for change in changes))

    def _table(self, scope: Scope) -> int:
        return math.prod([self.cardinalities[variable] for variable in scope])

    def _too_large(self, scope: Scope) -> bool:
        self.failed |= len(scope) > 1 and self._table(scope) > MOST_TABLE
        return self.failed
