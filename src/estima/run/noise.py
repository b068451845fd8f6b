"""Noticing noise, and testing the leaders again, since the best value seen is the luckiest."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from estima.run.record import Known, Record
from estima.run.trial import Entry

CHECKS = (19, 99)
"""After so many evaluations, the best point is repeated. Rounded noise can pass one check."""
ROUNDING = 1e-9
"""A relative difference up to this comes from the order of arithmetic, and is no noise."""
SLIGHT = 0.01
"""Noise below this share of the gap between the best and the lower quartile changes no plan."""
SHARE, FEWEST_RETESTS, MOST_RETESTS = 0.15, 3, 2_000
FINALISTS, LATEST = 8, 128
"""So many come from the whole run, and as many from so many latest trials."""


class Estimate(NamedTuple):
    row: np.ndarray
    cost: float
    standard_error: float
    draws: int


class Noise:
    """`declared` is the setting `noisy`: None where the run has to find out."""

    def __init__(self, record: Record, declared: bool | None, budget: float) -> None:
        self._record, self._declared = record, declared
        self._checks = list(CHECKS) if declared is None and budget > CHECKS[0] else []
        self.deviation = 0.0
        """As far as repeated points have shown it."""
        self.matters = bool(declared)
        self._repeated: dict[bytes, float] = {}
        self._draws: dict[bytes, list[float]] = {}
        self._winner: tuple[bytes, int, list[float]] | None = None
        """Its row, the number of its first fresh trial, and the fresh costs."""
        self.stored_estimate: tuple[Estimate, int] | None = None
        """From a run file; it holds while the run has as many evaluations."""

    @property
    def present(self) -> bool:
        return self.matters or self.deviation > 0

    @property
    def unchecked(self) -> bool:
        return len(self._checks) == len(CHECKS)

    def check(self, urgent: bool) -> np.ndarray | None:
        """The row to repeat, if a check is left and is due or `urgent`."""
        counts = self._record.counts
        if not self._checks or not (urgent or counts.issued >= self._checks[0]):
            return None
        if self.matters or self._record.archive or not math.isfinite(counts.best):
            return None
        del self._checks[0]
        row = self._record.table.best_row.copy()
        self._repeated[row.tobytes()] = counts.best
        return row

    def see(self, entry: Entry, cost: float, earlier: float) -> None:
        """Take a finite cost. `earlier` is what the cache had for the same row, or NaN."""
        key = entry.key if entry.planned is None else entry.row.tobytes()
        if key in self._draws:
            self._draws[key].append(cost)
            if self._winner and self._winner[0] == key and entry.number >= self._winner[1]:
                self._winner[2].append(cost)
        earlier = self._repeated.pop(key, earlier)
        gap = abs(cost - earlier)
        if self._declared is None and ROUNDING * abs(cost) < gap < math.inf:
            self.deviation = max(self.deviation, gap / math.sqrt(2))
            costs = _usable(self._record.known())[1]
            spread = np.quantile(costs, 0.25) - costs.min() if len(costs) else 0
            self.matters |= bool(self.deviation > SLIGHT * spread)

    def reserve(self, budget: float) -> int:
        """How much of a budget is kept back for the leaders."""
        wanted = max(FEWEST_RETESTS, SHARE * budget if self.matters else 0) * self.present
        return int(min(wanted, MOST_RETESTS, budget - 1))

    def retests(self, count: int, favourites: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Halve the field round by round. The winner's estimate comes from draws of its own."""
        field = list(dict.fromkeys([*map(bytes, favourites), *self._finalists()]))
        if not field or count < 1:
            return
        self._draws = {key: self._draws.get(key, []) for key in field}
        for_halving = count - max(2, count // 3)
        while len(field) > 1 and len(field) * math.ceil(math.log2(len(field))) > for_halving:
            field.pop()
        while len(field) > 1:
            draws = for_halving // (len(field) * math.ceil(math.log2(len(field))))
            yield np.tile(self._rows(field), (draws, 1))
            for_halving, count = for_halving - draws * len(field), count - draws * len(field)
            field.sort(key=lambda key: np.mean(self._draws[key] or math.inf))
            del field[(len(field) + 1) // 2 :]
        self._winner = field[0], self._record.counts.numbered, []
        yield np.tile(self._rows(field), (count, 1))

    @property
    def estimate(self) -> Estimate | None:
        if not (self._winner and (costs := self._winner[2])):
            estimate, finished = self.stored_estimate or (None, 0)
            return estimate if finished == self._record.counts.finished else None
        # Few draws can agree by chance, or in all the digits that they are rounded to.
        deviation = float(np.std(costs, ddof=1)) if len(costs) > 1 else 0.0
        deviation = deviation or self.deviation or (math.inf if len(costs) == 1 else 0.0)
        row = self._rows([self._winner[0]])[0]
        return Estimate(row, float(np.mean(costs)), deviation / math.sqrt(len(costs)), len(costs))

    def _finalists(self) -> list[bytes]:
        """The best by their means, where a mean of few draws counts for less."""
        rows, costs = _usable(self._record.known())
        keys, self._draws = list(map(bytes, rows)), {}
        if not keys and math.isfinite(self._record.counts.best):  # rows too wide to be kept
            return [bytes(self._record.table.best_row)]
        for key, cost in zip(keys, costs.tolist(), strict=True):
            self._draws.setdefault(key, []).append(cost)
        means = {key: sum(draws) / len(draws) for key, draws in self._draws.items()}
        errors = costs - [means[key] for key in keys]
        deviation = math.hypot(*errors) / math.sqrt(max(1, len(keys) - len(means)))

        def best(among: list[bytes]) -> list[bytes]:
            bounds = {key: means[key] + deviation / len(self._draws[key]) ** 0.5 for key in among}
            return sorted(bounds, key=bounds.__getitem__)[:FINALISTS]

        latest, ever = best(keys[-LATEST:]), best(keys)
        mixed = [key for pair in zip(latest, ever, strict=False) for key in pair]
        field = list(dict.fromkeys(mixed + ever) if self.matters else ever[:1])
        # One lucky draw is why most of them are here, so only repeated points keep theirs.
        self._draws = {key: self._draws[key][1:] for key in field}
        return field

    def _rows(self, keys: list[bytes]) -> np.ndarray:
        return np.frombuffer(bytearray().join(keys), self._record.space.dtype).reshape(
            len(keys), -1
        )


def _usable(known: Known) -> tuple[np.ndarray, np.ndarray]:
    usable = np.isfinite(known.costs[:, 0]) & (known.violations == 0)
    return known.rows[usable], known.costs[usable, 0]
