"""A run's trials as a table."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estima._core.extras import needing
from estima.run.record import Record
from estima.run.trial import State
from estima.spaces import Space
from estima.spaces.columns import point_columns


@dataclass(frozen=True, eq=False)
class Evaluations:
    """The finished trials, in the order in which they finished."""

    space: Space
    rows: np.ndarray = field(repr=False)
    values: np.ndarray
    """With a column for each of several objectives."""
    numbers: np.ndarray = field(repr=False)
    order: np.ndarray = field(repr=False)
    """How many finished before each; it has gaps where a long run kept only a sample."""
    failed: np.ndarray = field(repr=False)
    feasible: np.ndarray = field(repr=False)
    constraints: np.ndarray = field(repr=False)
    """A column for each constraint of the outcomes."""
    seconds: np.ndarray = field(repr=False)
    errors: dict[int, str] = field(repr=False)
    """The message of each evaluation that raised or timed out, by its place."""
    extras: dict[int, dict[str, Any]] = field(repr=False)
    """By place, too."""
    unfinished: list[tuple[int, State, np.ndarray]] = field(repr=False)
    """The number, state and row of each pending or dropped trial."""
    sign: float = field(repr=False)
    """-1 where the run maximises, and else 1."""

    @classmethod
    def of(cls, record: Record, running: bool) -> Evaluations:
        table, kept = record.table, record.kept
        places: Any = slice(kept)
        if record.counts.finished > kept:
            places = table.trials["order"].argsort()
        elif running and kept > len(table.rows) // 2:  # a view of these would be overwritten
            places = np.arange(kept)
        trials, rows = table.trials[:kept], table.rows[:kept]
        if not isinstance(places, slice):
            trials, rows = trials.take(places), rows.take(places, axis=0)
        index = np.arange(kept)[places].argsort() if record.notes else np.empty(0, int)
        costs = record.vectors[places] if record.archive else trials["cost"]
        notes = {index.item(place): outcome for place, outcome in record.notes.items()}
        unfinished = [*record.dropped, *record.pending.values()]
        return cls(
            space=record.space,
            rows=rows,
            values=record.sign * costs,
            numbers=trials["number"],
            order=trials["order"],
            failed=~(trials["cost"] < math.inf),
            feasible=trials["violation"] == 0,
            constraints=record.constraints[places],
            seconds=trials["seconds"],
            errors={place: note.error for place, note in notes.items() if note.error},
            extras={place: dict(note.extras) for place, note in notes.items() if note.extras},
            unfinished=[(entry.number, entry.state, entry.row) for entry in unfinished],
            sign=record.sign,
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def points(self) -> list[Any]:
        return [self.space.decode(row) for row in self.rows]

    @property
    def feasible_values(self) -> np.ndarray:
        """`values`, with NaN where a trial broke a constraint."""
        return np.where(self.feasible, self.values.T, np.nan).T

    @property
    def costs(self) -> np.ndarray:
        """`feasible_values`, signed so that lower is better."""
        return self.sign * self.feasible_values

    def ranking(self, *, which: int = 0) -> np.ndarray:
        """The places of the feasible ones with a value, best first in the objective `which`."""
        costs = self.costs[:, which] if self.values.ndim == 2 else self.costs
        return costs.argsort(kind="stable")[: np.count_nonzero(~np.isnan(costs))]

    def columns(self) -> dict[Any, Any]:
        """A column for each variable, then `fun` and `error`."""
        errors = [self.errors.get(place) for place in range(len(self))]
        results = _numbered("fun", self.values) | {"error": errors}
        return _joined(point_columns(self.space, self.rows, None), results)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each trial, pending and dropped ones included."""
        with needing("pandas", "to_frame needs pandas"):
            import pandas
        numbers = self.numbers.tolist() + [number for number, _, _ in self.unfinished]
        states = np.where(self.failed, State.FAILED, State.DONE).tolist()
        states += [str(state) for _, state, _ in self.unfinished]
        rows = [row for _, _, row in self.unfinished]
        results = _numbered("fun", self.values) | _numbered("constraints", self.constraints)
        if self.constraints.size or not self.feasible.all():
            results["feasible"] = pandas.array(self.feasible, "boolean")
        places = range(len(self))
        results |= {"seconds": self.seconds, "error": [self.errors.get(at) for at in places]}
        names = dict.fromkeys(name for extras in self.extras.values() for name in extras)
        extras = {name: [self.extras.get(at, {}).get(name) for at in places] for name in names}
        variables = point_columns(self.space, np.vstack([self.rows, *rows]), None)
        columns = _joined(variables, {"number": numbers, "state": states}, results, extras)
        frame = pandas.DataFrame({name: pandas.Series(cells) for name, cells in columns.items()})
        labels, count = list(columns), len(variables)
        frame = frame[[*labels[count : count + 2], *labels[:count], *labels[count + 2 :]]]
        return frame.sort_values(labels[count], ignore_index=True)


def _numbered(name: str, table: np.ndarray) -> dict[str, Any]:
    if table.ndim == 1:
        return {name: table}
    return {f"{name}[{index}]": column for index, column in enumerate(table.T)}


def _joined(variables: dict[Any, Any], *others: dict[str, Any]) -> dict[Any, Any]:
    columns = dict(variables)
    for other in others:
        for name, column in other.items():
            while name in columns:  # a variable keeps its name
                name += "_"
            columns[name] = column
    return columns
