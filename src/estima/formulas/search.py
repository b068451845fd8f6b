"""The search for formulas: short climbs on every view, and a grammar learned from them."""

import math
from collections.abc import Iterator

import numpy as np

from estima._core.random import lane_states
from estima.formulas.algebra import Algebra, Sum
from estima.formulas.archive import PERIODIC, Archive, Elite
from estima.formulas.bench import ALLOWED, INTERCEPT, MADE, WORK, Bench
from estima.formulas.climbing import WHOLE, Climber, improve, judge
from estima.formulas.constants import Fitted, Fitter
from estima.formulas.grammar import Grammar
from estima.formulas.scoring import extend, is_factor
from estima.formulas.table import Table
from estima.formulas.tidying import Tidier
from estima.formulas.variation import Pool
from estima.formulas.views import SEARCH_ROWS, Powers, Terms, View, separable_powers, views_of
from estima.formulas.writing import written
from estima.spaces.programs import functions as op
from estima.spaces.programs.evaluator import find_ends

CLIMBS = 24
"""In a generation, after which the grammar is fitted again."""
SHARES = {1: 3.0, 0: 3.0, -1: 1.0, 2: 1.0}
LEADER_SHARE = 3.0
"""Of the climbs: for each view by its power, and on top for the view with the best formula."""
FEW_ROWS, LEAST_ROWS = 96, 12
"""Most climbs see only so many rows, and some count them as no more than the least."""
NOISY_ERROR, THOROUGH_SHARES = 0.01, (0.1, 0.45)
"""The share of the work that goes to climbs on more rows, below and above this error."""
MOST_ROUNDS = 8
"""Of one climb. Each round may add a term."""
SHORT, SHORT_SIZES = 0.8, (10, 36)
"""The share of quick climbs with a lower limit of size, which keeps them from approximating."""
FRESH, WITHOUT_WAVES, DROPPING = 0.45, 0.4, 0.3
"""The chance that a climb starts from nothing; uses no sine or cosine; and leaves out a term."""
TRIAL_WORK, ROUND_WORK = 1_000, 300_000
"""Beside the arithmetic: for drawing one change, and for the Python around one round of them."""
MOST_VIEWS = 16
"""No further views are opened beyond this, since all share the climbs."""
MOST_FACTORS = 10
"""Columns whose powers are always in the fit during a climb on the logarithm."""
SELECTED = 12
"""The formulas of each view that teach the grammar, and lend their subtrees."""
THOROUGH_DOUBLINGS = 2, 5
"""A thorough climb sees `FEW_ROWS` doubled a number of times in this half-open range."""
CAREFUL = 0.3
"""The share of quick climbs that heed doubts. The others may pass through doubtful formulas."""
ROWS_A_FACTOR = 3
"""With fewer rows for each, the columns' powers are not fitted beforehand."""
START_BIAS = 3
"""A power of a uniform number picks the formula to start from. More favours the best more."""

NO_TERMS: Terms = np.empty(0, np.int64), np.empty(0)


class FormulaSearch:
    def __init__(
        self, table: Table, max_size: int, budget: float, rng: np.random.Generator
    ) -> None:
        self.table, self.max_size, self.rng = table, max_size, rng
        self.counts, self.nodes = np.zeros(3, np.int64), 2 * max_size + 3 * MOST_FACTORS
        self.counts[ALLOWED] = min(budget, 2**62)
        self.algebra = Algebra(table.low >= 0, table.operations)
        self.tidier = Tidier(Fitter(table, SEARCH_ROWS, self.nodes), self.algebra)
        self.archives: dict[View, Archive] = {}
        self._open(views_of(table, self.counts, self.nodes))
        self._known: Powers = ()
        self._benches: dict[tuple[View, int], Bench] = {}
        self.grammar = Grammar(table.operations, len(table.names), table.varying)
        self.champions: dict[View, tuple[Elite, Fitted]] = {}
        """The best of each view, also as a formula for the target itself."""
        self._lines = np.zeros((3, self.nodes), np.int64), np.zeros((3, self.nodes))
        self._random, self._thorough_work = lane_states(rng, 1), 0

    @property
    def evaluations(self) -> int:
        return int(self.counts[MADE])

    @property
    def work(self) -> int:
        """About in proportion to the time so far, but the same on every machine."""
        return int(self.counts[WORK]) + TRIAL_WORK * self.evaluations

    @property
    def best(self) -> Fitted | None:
        return min(
            (fitted for _, fitted in self.champions.values()),
            key=lambda each: each.cost,
            default=None,
        )

    @property
    def error(self) -> float:
        """That of the best formula so far, as a share of the target's variance."""
        return min(best.error, 1.0) if (best := self.best) else 1.0

    def turns(self) -> Iterator[None]:
        """Search without end, pausing every few milliseconds."""
        for view in self.archives:  # a line, and a product of powers
            columns = self.table.varying if view.power else view.factors
            self._record(view, _bare(columns[: self.max_size // 4 + 4], not view.power))
        while True:
            self._update_champions()
            self._benches.clear()
            views = [view for view in self.archives if view.known in ((), self._known)]
            pools, leader = self._learn(), self.best
            leads = [leader is self.champions.get(view, (0, 0))[1] for view in views]
            shares = np.array([SHARES[view.power] for view in views]) + LEADER_SHARE * np.array(
                leads
            )
            for index in self.rng.choice(len(views), CLIMBS, p=shares / shares.sum()):
                waveless = self.rng.random() < WITHOUT_WAVES
                yield from self._climb(views[index], pools[waveless], waveless)

    def _update_champions(self) -> None:
        """Write each view's best for the target itself, whose own view may then improve on it."""
        direct = next(iter(self.archives))
        for view, archive in [*self.archives.items()]:
            elite = next(iter(archive.ranked(archive.rows)), None)
            if elite is None or elite is self.champions.get(view, (None,))[0]:
                continue
            if (law := view.law(elite.terms, self.algebra)) is None:
                continue
            self.champions[view] = elite, (fitted := self.tidier.fit(law))
            if not view.power and fitted.cost < math.inf:
                self._separate(self.algebra.read(fitted.formula))
            if view is not direct and fitted.cost < math.inf:
                parts = [
                    written(((product, 1.0),), ())
                    for product, _ in self.algebra.read(fitted.formula)
                    if product
                ]
                self._record(direct, _joined([(part.operations, part.values) for part in parts]))

    def _separate(self, law: Sum) -> None:
        """Where some columns only multiply the rest, search the rest too, in views of its own."""
        self._known = separable_powers(law, self.table.low > 0) or self._known
        if (
            all(view.known != self._known for view in self.archives)
            and len(self.archives) < MOST_VIEWS
        ):
            self._open(views_of(self.table, self.counts, self.nodes, self._known))

    def _open(self, views: list[View]) -> None:
        self.archives |= {view: Archive(len(view.whole.roots)) for view in views}

    def _learn(self) -> list[Pool]:
        """Fit the grammar. Returns a pool with all functions, and one without the periodic ones."""
        rows = self._some_rows(FEW_ROWS)
        selected = [
            elite.terms
            for archive in self.archives.values()
            for elite in archive.ranked(rows)[:SELECTED]
        ]
        donors = _joined([*selected, _bare(self.table.varying[:1], False)])
        self.grammar.fit(*donors)
        find_ends(donors[0], ends := np.empty_like(donors[0]))
        grammar, scratch = self.grammar, np.zeros(self.nodes, np.int64)
        return [
            Pool(
                *(grammar.operations, grammar.values, grammar.thresholds(barred)),
                *(grammar.variables.cumsum(), *donors, ends, scratch, self._random),
            )
            for barred in ((), (op.SIN, op.COS))
        ]

    def _some_rows(self, most: float) -> float:
        return most * min(1, LEAST_ROWS / most) ** self.rng.random()

    def _climb(self, view: View, pool: Pool, waveless: bool) -> Iterator[None]:
        rng, total, start_work = self.rng, len(view.whole.roots), self.work
        thorough = self._thorough_work < THOROUGH_SHARES[self.error > NOISY_ERROR] * start_work
        count = min(
            total, FEW_ROWS << int(rng.integers(*THOROUGH_DOUBLINGS)) if thorough else FEW_ROWS
        )
        if (view, count) not in self._benches:  # other rows in each generation
            self._benches[view, count] = (
                view.whole
                if count == total
                else view.bench(rng.choice(total, count, replace=False))
            )
        bench = self._benches[view, count]
        rows = max(self._some_rows(count), count / 4 * thorough)
        most = self.max_size
        if rng.random() < SHORT / (1 + thorough):
            most = min(most, int(rng.integers(*SHORT_SIZES)))
        factors = view.factors
        if len(factors) > MOST_FACTORS:
            shares = self.grammar.variables[factors]
            factors = rng.choice(factors, MOST_FACTORS, replace=False, p=shares / shares.sum())
        bare = _bare(factors, True)
        base = extend(bench, INTERCEPT, *bare)
        if base.price == math.inf or base.parameters > count // ROWS_A_FACTOR:
            bare, base = NO_TERMS, INTERCEPT
        terms = (
            NO_TERMS
            if rng.random() < FRESH * (not thorough)
            else self._start(view, rows, most, waveless, bare)
        )
        careful = thorough or bool(rng.random() < CAREFUL)
        climber = Climber(
            *self._lines,
            base._replace(size=1 + (base.size - 1) * 3 // 4 * thorough),
            most,
            rows / count,
            not view.power,
            careful,
        )
        cost = math.inf
        for _ in range(MOST_ROUNDS):
            before = cost
            (length, cost) = improve(bench, view.around, pool, climber, self._put(terms))
            terms = self._take(length)
            self.counts[WORK] += ROUND_WORK
            if gained := cost < before - 1:
                self._record(view, _joined([bare, terms]))
            yield
            if not gained:
                break
        self._thorough_work += (self.work - start_work) * thorough

    def _start(self, view: View, rows: float, most: int, waveless: bool, bare: Terms) -> Terms:
        """One of the better formulas, less some of its terms."""
        elites = [
            each
            for each in self.archives[view].ranked(rows, most)
            if not (waveless and each.family & PERIODIC)
        ]
        if not elites:
            return NO_TERMS
        operations, values = elites[int(len(elites) * self.rng.random() ** START_BIAS)].terms
        find_ends(operations, ends := np.empty_like(operations))
        kept, root, present = [], 0, bare[1][2::3].tolist()
        while root < len(operations):
            span = slice(root, root := ends[root])
            known = (
                span.stop - span.start == 3
                and is_factor(operations, span.start)
                and values[root - 1] in present
            )
            if not known and self.rng.random() > DROPPING:
                kept.append((operations[span], values[span]))
        return _joined([kept[index] for index in self.rng.permutation(len(kept))])

    def _record(self, view: View, terms: Terms) -> None:
        if len(terms[0]) <= self.nodes:
            climber = Climber(*self._lines, INTERCEPT, self.max_size, 1.0, False, True)
            length, size, error, price = judge(view.whole, view.around, climber, self._put(terms))
            if length:
                self.archives[view].offer(self._take(length), size, error, price)

    def _put(self, terms: Terms) -> int:
        for line, part in zip(self._lines, terms, strict=True):
            line[WHOLE, : len(part)] = part
        return len(terms[0])

    def _take(self, length: int) -> Terms:
        return self._lines[0][WHOLE, :length].copy(), self._lines[1][WHOLE, :length].copy()


def _joined(parts: list[Terms]) -> Terms:
    operations, values = map(np.concatenate, zip(NO_TERMS, *parts, strict=True))
    return operations, values


def _bare(columns: np.ndarray, factors: bool) -> Terms:
    """A term for each column alone."""
    shape = np.array([op.LOG, op.ABS] * factors + [op.VARIABLE])
    values = np.outer(columns, shape == op.VARIABLE).ravel().astype(float)
    return np.tile(shape, len(columns)), values
