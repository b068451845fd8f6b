"""From a run's evaluations to its explanation."""

import contextlib
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima._core.floats import LARGEST_COST
from estima.explain import evidence as rules
from estima.explain.changes import Change, needed_changes
from estima.explain.confirmation import confirm
from estima.explain.effects import Effects, Standing
from estima.explain.evidence import Evidence
from estima.explain.experiments import Experiments, Spent
from estima.explain.explanation import Explanation
from estima.explain.pairs import Pairs
from estima.explain.regression import regress
from estima.explain.surrogate import FEWEST, Surrogate
from estima.explain.variables import Variables
from estima.parts.layout import KINDS, Layout, is_within_reach
from estima.spaces import Space
from estima.spaces.choice import separate_parts
from estima.spaces.columns import WHOLE

MOST_ROWS = 4_096
"""The trials that are analysed; more would only take longer."""
MOST_VARIABLES = 100_000
MOST_REMEMBERED = 2**16
"""Of the run's trials, the best so many are looked up among the changes to the best."""
CHANGES_SHARE = 2 / 3
"""Of a budget, the most that goes to the changes from the start."""
ELITE_SHARE, FEWEST_ELITE, MOST_ELITE = 0.05, 3, 50
"""The best trials: this share of all, between these numbers."""
AGREEMENT, CLOSE = 0.8, 0.02
"""A variable is settled where this share of the best trials is within this share of its range."""


@dataclass(frozen=True)
class Trials:
    """A cost is NaN for a trial that failed or was infeasible."""

    space: Space
    rows: np.ndarray
    costs: np.ndarray
    best: np.ndarray | None
    start: np.ndarray | None
    noisy: bool
    restricted: bool
    """Whether constraints or a repair keep some points from being evaluated."""
    sign: float
    measured: Effects | None
    """Those of the objective's terms, as far as the run knew them."""


def is_explainable(space: Space) -> bool:
    return space.kind in KINDS and space.width <= MOST_VARIABLES


def explain(trials: Trials, experiments: Experiments) -> Explanation:
    if not is_explainable(trials.space):
        raise SettingError(
            f"only spaces of up to {MOST_VARIABLES:,} named or numbered variables can be explained"
        )
    costs = np.where(np.abs(trials.costs) < LARGEST_COST, trials.costs, np.nan)
    analysis = _Analysis(replace(trials, costs=costs), experiments)
    if not experiments.budget or trials.best is None:
        return analysis.explanation()
    changes: dict[str, Any] = {}
    try:
        if analysis.noisy:
            experiments.measure_noise(trials.best)
        experiments.cost(trials.best)
        if trials.start is not None:
            experiments.limit = math.ceil(CHANGES_SHARE * experiments.budget)
            with contextlib.suppress(Spent):
                changes = analysis.changes()
            experiments.limit = experiments.budget
        analysis.probe()
        analysis.confirm_pairs()
    except Spent:
        pass
    except Exception as error:
        analysis.weigh()
        error.explanation = replace(analysis.explanation(), **changes)  # type: ignore[attr-defined]
        error.add_note(
            "Estima: the findings so far are in this exception's `explanation` attribute."
        )
        raise
    analysis.weigh()
    return replace(analysis.explanation(), **changes)


class _Analysis:
    def __init__(self, trials: Trials, experiments: Experiments) -> None:
        self._trials, self._experiments = trials, experiments
        self._variables = variables = Variables(trials.space)
        rows, costs = trials.rows, trials.costs
        self._ranked = costs.argsort(kind="stable")[: np.count_nonzero(~np.isnan(costs))]
        usable = np.sort(self._ranked)
        if len(usable) > MOST_ROWS:  # the first rows lie far apart, and tell the most
            later = np.random.default_rng(0).choice(usable[MOST_ROWS // 2 :], MOST_ROWS // 2, False)
            usable = np.union1d([*usable[: MOST_ROWS // 2], *later], self._ranked[:MOST_ELITE])
        self._usable = usable
        self.noisy = trials.noisy or Pairs(rows[usable], costs[usable]).show_noise()
        if not self.noisy and variables.space.width <= rules.MOST_VARIED:
            near = costs.argsort(kind="stable")[:MOST_REMEMBERED]
            experiments.known |= zip(map(bytes, rows[near]), costs[near].tolist(), strict=True)
        self._breaking = np.zeros(variables.space.width, bool)
        if 0 < len(self._ranked) < len(costs):
            some = np.flatnonzero(variables.space.contains(rows[:MOST_ROWS]))
            failed = np.isnan(costs[some]) * 1.0
            self._breaking = np.array(self._regressed(some, failed)[0].variances) > 0
        self._effects, self._suspects = (
            (trials.measured, []) if trials.measured else self._regressed(usable, costs[usable])
        )
        self._surrogate: Surrogate | None = None
        self.weigh()
        if not self._evidence.exact and (surrogate := self._fitted_surrogate()):
            self._surrogate = surrogate
            self.weigh()

    def _regressed(self, places: np.ndarray, targets: np.ndarray) -> tuple[Effects, list]:
        roles, samples = self._variables.roles, self._variables.samples(self._trials.rows[places])
        unordered = np.isin(roles, ["code", "item"])
        return regress(samples, targets, unordered, roles != "place")

    def _fitted_surrogate(self) -> Surrogate | None:
        trials, layout, usable = self._trials, Layout(self._variables.space), self._usable
        varied = len(usable) >= FEWEST and np.ptp(trials.costs[usable]) > 0
        if not (varied and is_within_reach(layout) and layout.space.width <= rules.MOST_VARIED):
            return None
        surrogate = Surrogate(layout, trials.rows[usable], trials.costs[usable], self.noisy)
        return surrogate if surrogate.informative else None

    def weigh(self) -> None:
        trials, experiments = self._trials, self._experiments
        table = trials.rows, trials.costs
        if experiments.made:
            rows, costs = zip(*experiments.made, strict=True)
            table = np.vstack([trials.rows, *rows]), np.append(trials.costs, costs)
        self._evidence = Evidence(
            self._variables,
            table,
            trials.best,
            self._effects,
            self._breaking,
            self._surrogate,
            experiments,
            self.noisy,
            trials.restricted,
        )

    def probe(self) -> None:
        """First what is unknown, then what only a model has shown."""
        evidence, best = self._evidence, self._trials.best
        assert best is not None
        order = np.lexsort((-evidence.sizes, evidence.matters))
        settled = evidence.free | evidence.paired | (evidence.matters & evidence.exact)
        undecided = order[(self._variables.space.active(best) & ~settled)[order]]
        self._experiments.probe(self._variables, best, undecided.tolist())

    def confirm_pairs(self) -> None:
        if not self._trials.measured and self._variables.alone.all() and len(self._usable):
            rows = self._trials.rows[self._usable]
            self._effects = confirm(self._effects, self._suspects, rows, self._experiments)

    def changes(self) -> dict[str, Any]:
        trials, variables, sizes = self._trials, self._variables, self._evidence.sizes
        start, best = trials.start, trials.best
        assert start is not None
        assert best is not None
        parts = sorted(separate_parts(trials.space), key=lambda part: sizes[part[2]].sum())
        needed = needed_changes(start, best, [span for _, _, span in parts], self._experiments)
        before, after, found = variables.values(start), variables.values(best), []
        for index, share in needed.shares.items():
            name, part, span = parts[index]
            if span.stop - (at := span.start) == 1 and variables.alone[at]:
                found.append(Change(variables.names[at], before[at], after[at], share))
            else:
                old, new = (part.decode(row[span].astype(part.dtype)) for row in (start, best))
                found.append(Change(WHOLE if name is None else name, old, new, share))
        found.sort(key=lambda change: np.inf if change.share is None else -change.share)
        return {
            "changes": found,
            "x": trials.space.decode(needed.row),
            "fun": trials.sign * needed.cost,
        }

    def explanation(self) -> Explanation:
        trials, variables, evidence = self._trials, self._variables, self._evidence
        names: Any = variables.names
        best, shown = trials.best, np.ones(len(names), bool)
        shown = shown if best is None else variables.space.active(best)
        matters, free = evidence.matters & shown, evidence.free & shown
        shares = evidence.sizes * matters / ((evidence.sizes * matters).sum() or 1)
        order = np.lexsort((-evidence.sizes, free, -shares))
        pairs = sorted(self._effects.pairs, key=lambda pair: -pair[2])
        return Explanation(
            importance={names[i]: float(shares[i]) for i in order[shown[order]]},
            interactions=[
                (names[a], names[b], size) for a, b, size in pairs if matters[[a, b]].all()
            ],
            settled=self._settled(matters),
            free=[names[i] for i in np.flatnonzero(free)],
            unknown=[names[i] for i in order[(shown & ~matters & ~free)[order]]],
            groups=[
                tuple(names[i] for i in group)
                for group in self._effects.groups
                if matters[[*group]].all()
            ],
            basis=self._basis(),
            nfev=self._experiments.nfev,
            space=trials.space,
            names=names,
        )

    def _settled(self, matters: np.ndarray) -> dict[Any, Any]:
        trials, variables = self._trials, self._variables
        elite = self._ranked[
            : int(np.clip(ELITE_SHARE * len(self._ranked), FEWEST_ELITE, MOST_ELITE))
        ]
        if trials.best is None or not len(elite):
            return {}
        samples = variables.samples(np.vstack([trials.best, trials.rows[elite]]))
        close = np.abs(samples[1:] - samples[0]) <= np.where(variables.roles == "number", CLOSE, 0)
        agreed, values = matters & (close.mean(axis=0) >= AGREEMENT), variables.values(trials.best)
        return {variables.names[i]: values[i] for i in np.flatnonzero(agreed).tolist()}

    def _basis(self) -> str:
        evidence, standing = self._evidence, self._effects.standing
        count, extra = len(self._trials.rows), self._experiments.nfev
        if standing is Standing.GIVEN:
            basis = "the objective's terms, as they were given."
        elif evidence.exact and self._trials.measured:
            basis = "terms that the run measured, and that predicted all of its last probes."
        elif evidence.exact:
            basis = f"a sum of terms that fits {len(self._usable):,} evaluations without error."
        else:
            sources = ["the terms measured so far" if self._trials.measured else "a regression"]
            sources += ["a Gaussian process"] * bool(self._surrogate)
            sources += ["trials that differ in one variable"] * (not self.noisy)
            scope = (
                "changes to the best point" if evidence.local else "effects over the whole space"
            )
            basis = f"{count:,} evaluations, through {', '.join(sources)}. Shares are of {scope}."
        return basis + f" {extra:,} more were made for this." * bool(extra)
