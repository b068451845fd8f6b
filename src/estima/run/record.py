"""The record: a run's trials, which searches learn from and results are built from."""

import ctypes
import functools
import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from estima._core.errors import ObjectiveError
from estima._core.kernel import kernel, record_dtype
from estima._core.machine import copy_into
from estima._core.random import unit_at
from estima.run.front import Archive
from estima.run.outcome import Outcome
from estima.run.trial import DONE, FAILED, Entry, State
from estima.run.values import violation_of
from estima.spaces import Space

MOST_KEPT, MOST_KEPT_CELLS = 2**14, 2**22
"""A longer run keeps its first trials, an even sample of the rest, and its latest gains."""
MOST_ERROR_KINDS = 20

COUNTS = record_dtype(
    [
        ("numbered", np.int64),
        ("issued", np.int64),  # finished or pending
        ("finished", np.int64),
        ("failures", np.int64),
        ("infeasible", np.int64),  # proposals that broke a constraint, and so cost nothing
        ("repeats", np.int64),  # proposals that the cache answered
        ("known", np.int64),  # different points that the cache has had an answer for
        ("cached", np.int64),  # entries of the cache that are in use
        ("notable", np.int64),  # trials that went into the ring of latest gains
        ("noisy", np.int64),  # if set, every trial goes there: a gain is only luck
        ("improved_at", np.int64),  # the evaluation that gave the best; 0 while there is none
        ("best", np.float64),  # a cost: the value, negated when maximising
    ]
)
TRIAL = record_dtype(
    [
        ("number", np.int64),
        ("order", np.int64),  # of finishing
        ("cost", np.float64),  # of the first objective
        ("violation", np.float64),
        ("seconds", np.float64),
    ]
)
RING_PART = 8
"""An eighth of a full table holds the latest gains."""


class Table(NamedTuple):
    """The part of a record that compiled code writes."""

    counts: np.ndarray
    rows: np.ndarray
    trials: np.ndarray
    best_row: np.ndarray


class Known(NamedTuple):
    """Finished trials as searches see them. A failure has infinite costs."""

    rows: np.ndarray
    costs: np.ndarray
    """With a column for each objective."""
    violations: np.ndarray
    constraints: np.ndarray
    """Those of the outcomes; NaN where a trial gave none."""
    order: np.ndarray
    """How many trials finished before each."""


def fields_of(array: np.ndarray) -> Any:
    """The one record of a structured array, with fields that Python reads five times as fast."""
    return _structure(array.dtype).from_buffer(array)


@functools.cache
def _structure(dtype: np.dtype) -> Any:
    """Packed, like NumPy's records. NumPy's own conversion leaves out the layout, and is warned."""
    fields = [(name, np.ctypeslib.as_ctypes_type(dtype[name])) for name in dtype.names or ()]
    return type("Fields", (ctypes.Structure,), {"_fields_": fields, "_pack_": 1, "_layout_": "ms"})


class Record:
    def __init__(self, space: Space, maximize: bool, capacity: int | None = None) -> None:
        if capacity is None:
            capacity = min(MOST_KEPT, MOST_KEPT_CELLS // space.width)
        self.space, self.sign = space, -1.0 if maximize else 1.0
        self.table = Table(
            np.zeros(1, COUNTS),
            np.empty((capacity, space.width), space.dtype),
            np.empty(capacity, TRIAL),
            np.zeros(space.width, space.dtype),
        )
        self.counts = fields_of(self.table.counts)
        self.counts.best = math.nan
        self.pending: dict[int, Entry] = {}
        self.dropped: list[Entry] = []
        self.errors: Counter[str] = Counter()
        self.excused: set[int] = set()
        self.notes: dict[int, Outcome] = {}
        """The outcomes with an error or extras, by their place in the table."""
        self.constraints = np.empty((capacity, 0))
        self.objectives = 1
        self.vectors = np.empty((capacity, 0))
        """The costs, where there are several objectives."""
        self.archive: Archive | None = None
        self.nearest: tuple[float, np.ndarray] | None = None
        """The least violation above 0, and its row."""

    @property
    def kept(self) -> int:
        return min(self.counts.finished, len(self.table.rows))

    @property
    def ended(self) -> int:
        return self.counts.finished + len(self.dropped)

    @property
    def best_value(self) -> float:
        """NaN while there is no feasible best, and for several objectives."""
        return math.nan if self.archive else self.sign * self.counts.best

    def begin(self, entry: Entry) -> None:
        self.pending[entry.number] = entry
        self.counts.numbered = entry.number + 1
        self.counts.issued += 1

    def check(self, outcome: Outcome) -> None:
        """Refuse an outcome of another shape than the earlier ones."""
        value, count = outcome.value, len(outcome.constraints)
        if count and (before := self.constraints.shape[1]) and count != before:
            raise ObjectiveError(f"the objective gave {before} constraints before, and now {count}")
        if type(value) is not tuple:
            if self.archive and math.isfinite(value):
                raise ObjectiveError(
                    f"the objective returned several values before, and now {value}"
                )
        elif self.archive and len(value) != self.objectives:
            raise ObjectiveError(
                f"the objective returned {self.objectives} values before, and now {value}"
            )
        elif not self.archive and self.counts.finished > self.counts.failures:
            raise ObjectiveError(f"the objective returned one number before, and now {value}")

    def check_all(self, outcomes: list[Outcome]) -> None:
        """Refuse outcomes that differ in shape, from each other too."""
        for outcome in outcomes:
            self.check(outcome)
        sizes = {np.size(each.value) for each in outcomes if np.isfinite(each.value).any()}
        if len(sizes) > 1 or len({len(each.constraints) for each in outcomes} - {0}) > 1:
            raise ObjectiveError("the values differ in their number of objectives or constraints")

    def state_of(self, outcome: Outcome) -> State:
        value = outcome.value
        if type(value) is tuple:
            return DONE if all(map(math.isfinite, value)) else FAILED
        return DONE if self.sign * value < math.inf and not self.archive else FAILED

    def end(self, entry: Entry) -> tuple[Any, float]:
        """Take a pending trial that is over. Returns its cost or costs, and its violation."""
        del self.pending[entry.number]
        entry.ended_after, outcome = self.counts.finished + len(self.dropped), entry.outcome
        if outcome is None:
            self.dropped.append(entry)
            self.counts.issued -= 1
            return math.nan, 0.0
        violation = entry.breach
        if outcome.constraints:
            violation += violation_of(outcome.constraints)
        if type(outcome.value) is tuple or self.archive:
            costs = self._several_costs(entry, outcome, violation)
            cost = float(np.ravel(costs)[0])
        else:
            costs = cost = self.sign * outcome.value
        if violation and entry.state is DONE and entry.breach < math.inf:
            self.see_infeasible(entry.row, violation)
        place = append(*self.table, entry.row, entry.number, cost, violation, entry.seconds)
        if outcome.error:
            listed = outcome.error in self.errors or len(self.errors) < MOST_ERROR_KINDS
            self.errors[outcome.error if listed else "others"] += 1
        if entry.excused:
            self.excused.add(entry.number)
        if outcome.constraints and not self.constraints.shape[1]:
            self.constraints = np.full((len(self.constraints), len(outcome.constraints)), np.nan)
        if place >= 0:
            self._keep_details(place, outcome)
        return costs, violation

    def _several_costs(self, entry: Entry, outcome: Outcome, violation: float) -> Any:
        if type(outcome.value) is not tuple:
            return math.nan
        if not self.archive:
            self.archive, self.objectives = Archive(), len(outcome.value)
            self.vectors = np.full((len(self.vectors), len(outcome.value)), np.nan)
        if entry.state is FAILED:
            return math.nan
        costs = self.sign * np.array(outcome.value)
        if not violation:
            self.archive.add(entry.row, costs)
        return costs

    def _keep_details(self, place: int, outcome: Outcome) -> None:
        if self.archive:
            self.vectors[place] = self.sign * np.array(outcome.value)
        if self.constraints.shape[1]:
            self.constraints[place] = outcome.constraints or np.nan
        if outcome.error or outcome.extras:
            self.notes[place] = outcome
        elif self.notes:
            self.notes.pop(place, None)

    def see_infeasible(self, row: np.ndarray, violation: float) -> bool:
        """Returns whether no row has been so near to feasible."""
        if nearer := self.nearest is None or violation < self.nearest[0]:
            self.nearest = violation, row.copy()
        return nearer

    def known(self, outside: bool = False) -> Known:
        """The kept trials that say something about this space, in the order of finishing.

        With `outside`, also those beyond its bounds. Their violation is infinite.
        """
        trials = self.table.trials[: self.kept]
        chosen: Any = slice(self.kept)
        if self.excused or self.counts.finished > self.kept or np.isinf(trials["violation"]).any():
            usable = ~np.isin(trials["number"], list(self.excused))
            suspect = np.flatnonzero(np.isinf(trials["violation"]) & (not outside))
            usable[suspect] &= self.space.genotypes.contains(self.table.rows[suspect])
            chosen = np.flatnonzero(usable)[trials["order"][usable].argsort()]
        costs = self.vectors[chosen] if self.archive else trials["cost"][chosen, None]
        return Known(
            self.table.rows[chosen],
            np.where(np.isnan(trials["cost"][chosen, None]), np.inf, costs),
            trials["violation"][chosen],
            self.constraints[chosen],
            trials["order"][chosen],
        )


@kernel(steps=lambda _, rows, *__: 20 + rows.shape[1], forceinline=True)
def append(
    all_counts: np.ndarray,
    rows: np.ndarray,
    trials: np.ndarray,
    best_row: np.ndarray,
    row: np.ndarray,
    number: int,
    cost: float,
    violation: float,
    seconds: float,
) -> int:
    """Count a finished trial. Returns its place in the table, or -1 if it is not kept."""
    counts = all_counts[0]
    order = place = counts.finished
    counts.finished += 1
    counts.failures += not cost < math.inf
    first = counts.improved_at == 0 and not math.isnan(cost)
    improved = violation == 0 and (first or cost < counts.best)
    if improved:
        counts.best, counts.improved_at = cost, counts.finished
        copy_into(best_row, row)
    if order >= len(rows):
        half, ring = len(rows) // 2, len(rows) // RING_PART
        if ring and (improved or counts.noisy):
            place = len(rows) - ring + counts.notable % ring
            counts.notable += 1
        else:  # reservoir sampling, with a hash of the order as its random number
            uniform = unit_at(np.uint64(order))
            place = half + int(uniform * (order + 1 - half))
            if place >= len(rows) - ring:
                return -1
    copy_into(rows[place], row)
    trial = trials[place]
    trial.number, trial.order, trial.cost = number, order, cost
    trial.violation, trial.seconds = violation, seconds
    return place
