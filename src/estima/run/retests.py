"""Testing the leaders of a noisy run again, since the best value seen is the luckiest."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from estima.run.record import Record
from estima.run.trial import Entry
from estima.run.values import violation_of

FINALISTS, LATEST = 8, 128
"""So many come from the whole run, and as many from so many latest trials."""
UNDECIDED = 4
"""So many finalists stay where the results that would halve the field are not in yet."""
STANDARD_ERRORS = 2
"""A finalist's constraints should hold by so many standard errors."""
SAFER_SHARES = (0.1, 0.3, 0.6)
"""Noisy constraints also hold by luck, so some finalists come from the rows with most slack."""
ESTIMATE_PART = 3
"""A third of the re-tests estimates the winner's value, and the rest choose the winner."""


class Estimate(NamedTuple):
    row: np.ndarray
    cost: float
    standard_error: float
    draws: int
    violation: float = 0.0
    """Of the mean constraints of these draws."""


class Draws:
    """The costs of one row, and the constraints of its outcomes."""

    def __init__(self) -> None:
        self.costs: list[float] = []
        self.constraints: list[Any] = []

    def add(self, cost: float, constraints: tuple[float, ...] | np.ndarray) -> None:
        self.costs.append(cost)
        if len(constraints):
            self.constraints.append(constraints)

    def violation(self, deviations: np.ndarray | None = None) -> float:
        """Of the mean constraints; given their `deviations`, with a margin for their noise."""
        if not self.constraints:
            return 0.0
        table = np.array(self.constraints)
        if deviations is not None:
            own = (table - table[0]).std(axis=0)
            table += STANDARD_ERRORS * np.maximum(deviations, own) / math.sqrt(len(table))
        return violation_of(table.mean(axis=0))


class Retests:
    """Some draws choose the winner, and others give its estimate, which is therefore unbiased."""

    def __init__(self, record: Record) -> None:
        self._record, self.begun = record, False
        self._choosing: dict[bytes, Draws] = {}
        self._fresh: dict[bytes, Draws] = {}
        self._first_fresh = math.inf
        """The number of the first trial that counts for the estimate."""
        self._constraint_deviations = np.zeros(1)

    def see(self, entry: Entry, key: bytes, cost: float) -> None:
        draws = self._fresh if entry.number >= self._first_fresh else self._choosing
        if key in draws:
            assert entry.outcome
            draws[key].add(cost, entry.outcome.constraints)

    def rounds(
        self, count: int, favourites: Iterable[np.ndarray], contest: bool
    ) -> Iterator[np.ndarray]:
        """The rows of `count` trials. Without a `contest`, only the best is evaluated again."""
        counts, self.begun = self._record.counts, True
        self._fresh, self._first_fresh, end = {}, math.inf, counts.issued + count
        finalists = self._finalists(contest)
        field = list(dict.fromkeys([*map(bytes, favourites), *finalists]))
        if not field or count < 1:
            return
        self._choosing = {key: self._choosing.get(key, Draws()) for key in field}
        for_estimate = max(2, count // ESTIMATE_PART)
        yield from self._halving(field, count - for_estimate)
        del field[for_estimate // 2 :]
        self._fresh, self._first_fresh = {key: Draws() for key in field}, counts.numbered
        while (left := end - counts.issued) > 0:  # a dropped trial is made up for
            yield self._rows(field, left)

    def estimate(self, deviation: float) -> Estimate | None:
        """`deviation` stands in where the draws agree, by chance or by rounding."""
        if not (tested := [key for key, draws in self._fresh.items() if draws.costs]):
            return None
        winner = min(tested, key=self._standing)
        costs, violation = self._fresh[winner].costs, self._fresh[winner].violation()
        measured = float(np.std(costs, ddof=1)) if len(costs) > 1 else 0.0
        deviation = measured or deviation or (math.inf if len(costs) == 1 else 0.0)
        row, error = self._rows([winner], 1)[0], deviation / math.sqrt(len(costs))
        return Estimate(row, float(np.mean(costs)), error, len(costs), violation)

    def _halving(self, field: list[bytes], count: int) -> Iterator[np.ndarray]:
        """Shortens the field, to one row if the results come in as fast as they are asked for."""
        counts = self._record.counts
        while len(field) > 1 and _one_draw_a_round(field) > count:
            field.pop()
        while len(field) > 1:
            size = len(field) * (count // _one_draw_a_round(field))
            first, count = counts.numbered, count - size
            yield self._rows(field, size)
            if 2 * sum(number >= first for number in self._record.pending) > size:
                del field[UNDECIDED:]
                if count:
                    yield self._rows(field, count)
                return
            field.sort(key=self._standing)
            del field[(len(field) + 1) // 2 :]

    def _standing(self, key: bytes) -> tuple[float, float]:
        if not (draws := self._choosing[key]).costs:
            return math.inf, math.inf
        return draws.violation(self._constraint_deviations), float(np.mean(draws.costs))

    def _finalists(self, contest: bool) -> list[bytes]:
        """The best by their means, where a mean of few draws counts for less."""
        record, known = self._record, self._record.known()
        usable = np.isfinite(known.costs[:, 0]) & np.isfinite(known.violations)
        # A row that breaks `constraints=` has more violation than its outcome explains.
        usable &= known.violations <= np.nansum(known.constraints.clip(0), axis=1)
        keys, costs = list(map(bytes, known.rows[usable])), known.costs[usable, 0]
        constraints = known.constraints[usable]
        places: dict[bytes, list[int]] = {}
        for place, key in enumerate(keys):
            places.setdefault(key, []).append(place)
        means, deviations = _pooled(np.column_stack([costs, np.nan_to_num(constraints)]), places)
        self._choosing = {}
        if len(deviations) > 1:
            self._constraint_deviations = deviations[1:]
        bounds = means[:, 0] + deviations[0] / np.sqrt([len(places[key]) for key in keys])

        def best(among: np.ndarray) -> list[bytes]:
            ranked = among[bounds[among].argsort(kind="stable")]
            return list(dict.fromkeys(keys[place] for place in ranked))[:FINALISTS]

        feasible = np.flatnonzero((means[:, 1:] <= 0).all(axis=1))
        latest, ever = best(feasible[-LATEST:]), best(feasible)
        mixed = [key for pair in zip(latest, ever, strict=False) for key in pair]
        safer = [best(among)[0] for among in _with_slack(means[:, 1:], deviations[1:], feasible)]
        field = list(dict.fromkeys(safer + mixed + ever)) if contest else ever[:1]
        for key in field:
            self._choosing[key] = Draws()
            # One lucky draw is why most of them are here, so only repeated points keep theirs.
            for place in places[key][1:]:
                given = constraints[place]
                self._choosing[key].add(costs[place], given[~np.isnan(given)])
        if not field and math.isfinite(record.counts.best):  # as with rows too wide to be kept
            return [bytes(record.table.best_row)]
        return field

    def _rows(self, field: list[bytes], count: int) -> np.ndarray:
        """`count` rows that go through the field again and again."""
        rows = np.frombuffer(b"".join(field), self._record.space.dtype).reshape(len(field), -1)
        return rows[np.arange(count) % len(field)]


def _one_draw_a_round(field: list[bytes]) -> int:
    """The trials that halving takes, if each round is as large as the field is now."""
    return len(field) * math.ceil(math.log2(len(field)))


def _with_slack(
    constraints: np.ndarray, deviations: np.ndarray, feasible: np.ndarray
) -> list[np.ndarray]:
    """Ever larger parts of the `feasible` places, from the safest on; none without noise."""
    if not ((noisy := deviations > 0).any() and len(feasible)):
        return []
    ranked = feasible[(constraints[feasible][:, noisy] / deviations[noisy]).max(axis=1).argsort()]
    return [ranked[: math.ceil(share * len(ranked))] for share in SAFER_SHARES]


def _pooled(table: np.ndarray, places: dict[bytes, list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """For each line, the mean of its row's lines; and each column's deviation from those."""
    means = table.copy()
    for same in places.values():
        if len(same) > 1:  # from the first, so that equal draws have exactly that mean
            means[same] = table[same[0]] + (table[same] - table[same[0]]).mean(axis=0)
    errors = np.hypot.reduce(table - means, axis=0, initial=0)
    return means, errors / math.sqrt(max(1, len(table) - len(places)))
