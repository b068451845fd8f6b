"""The state of any run, as a report and as a table of its trials."""

from typing import Any

import numpy as np

from estima.cli import outcome
from estima.cli.campaign.columns import Columns, free_names
from estima.cli.campaign.sheet import DROPPED, FAILED
from estima.run.result import Result
from estima.run.trial import State
from estima.spaces.choice import flat_values
from estima.spaces.description import plain
from estima.spaces.named import qualified


def report(result: Result, columns: Columns | None) -> dict[str, Any]:
    """With the keys of `estima tune --json`, but for the command."""

    def values(point: Any) -> Any:
        return (
            columns.described.values(point) if columns else plain(flat_values(result.space, point))
        )

    assert result.evaluations is not None
    unfinished = result.evaluations.unfinished
    pending = [number for number, state, _ in unfinished if state is State.PENDING]
    return outcome.report(result, values) | {"maximize": result.maximize, "pending": pending}


def trial_table(
    result: Result, columns: Columns | None, edits: dict[int, dict[str, Any]]
) -> list[list[Any]]:
    """The names, then a row for each trial. A campaign's table can be filled in and told.

    `edits` has the cells and notes to show for pending and dropped trials.
    """
    trials = result.evaluations
    assert trials is not None

    def cells(row: np.ndarray) -> dict[str, Any]:
        if columns:
            return columns.cells(row)
        return _spread(outcome.by_name(plain(flat_values(result.space, result.space.decode(row)))))

    lines: dict[int, tuple[dict[str, Any], list[Any], dict[str, Any]]] = {}
    for place, number in enumerate(trials.numbers.tolist()):
        scores = [FAILED[0]] if trials.failed[place] else np.ravel(trials.values[place]).tolist()
        notes = _numbered("constraints", trials.constraints[place].tolist())
        notes |= trials.extras.get(place, {})
        notes |= {"error": trials.errors[place]} if place in trials.errors else {}
        notes |= {} if trials.feasible[place] else {"feasible": False}
        lines[number] = cells(trials.rows[place]), scores, notes
    for number, state, row in trials.unfinished:
        own = edits.get(number) or cells(row)
        notes = {name: own.pop(name) for name in [*own] if columns and name not in columns.labels}
        lines[number] = own, [DROPPED[0]] if state is State.DROPPED else [], notes
    if columns:
        labels, trial, names = columns.labels, columns.trial, columns.scores
    else:
        labels = [*dict.fromkeys(label for own, _, _ in lines.values() for label in own)]
        trial, *names = free_names(["trial", *score_names(result)], labels)
    extras = [*dict.fromkeys(name for _, _, notes in lines.values() for name in notes)]
    header = [trial, *labels, *names]
    table: list[list[Any]] = [[*header, *free_names(extras, header)]]
    for number, (own, scores, notes) in sorted(lines.items()):
        gaps = [None] * (len(names) - len(scores))
        table.append([number, *map(own.get, labels), *scores, *gaps, *map(notes.get, extras)])
    return table


def score_names(result: Result) -> list[str]:
    assert result.evaluations is not None
    _, *several = result.evaluations.values.shape
    return [qualified("score", place) for place in range(*several)] if several else ["score"]


def _numbered(name: str, values: list[Any]) -> dict[str, Any]:
    return {qualified(name, place): value for place, value in enumerate(values)}


def _spread(values: dict[str, Any]) -> dict[str, Any]:
    """A column for each cell of an array."""
    cells = {}
    for name, value in values.items():
        cells.update(_spread(_numbered(name, value)) if isinstance(value, list) else {name: value})
    return cells
