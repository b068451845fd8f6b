"""The state of any run, as a report and as a table of its trials."""

import math
from typing import Any

import numpy as np

from estima.cli.campaign.columns import Columns, free_names
from estima.cli.campaign.sheet import DROPPED, FAILED
from estima.cli.program import as_text
from estima.run.result import Result
from estima.run.trial import State
from estima.spaces import Choice, Named, Space
from estima.spaces.description import plain
from estima.spaces.named import qualified

MOST_LISTED = 20
"""Of the pending trials' numbers, in a line of text."""


def report(result: Result, columns: Columns | None) -> dict[str, Any]:
    """With the keys of `estima tune --json`, but for the command."""

    def values(point: Any) -> Any:
        return columns.described.values(point) if columns else plain(_named(result.space, point))

    assert result.evaluations is not None
    unfinished = result.evaluations.unfinished
    found = {
        "fun": _finite(result.fun),
        "x": None if result.x is None else values(result.x),
        "feasible": bool(result.feasible),
        "maximize": result.maximize,
        "nfev": int(result.nfev),
        "failures": int(result.failures),
        "pending": [number for number, state, _ in unfinished if state is State.PENDING],
        "reason": str(result.reason),
        "message": result.message,
    }
    if result.standard_error is not None:
        found["standard_error"] = _finite(result.standard_error)
    if result.front is not None:
        found["front"] = {"x": [*map(values, result.front.x)], "fun": _finite(result.front.fun)}
    return found


def as_lines(found: dict[str, Any]) -> str:
    lines = [f"{name} = {_shown(value)}" for name, value in _by_name(found["x"]).items()]
    better = "higher" if found["maximize"] else "lower"
    lines.append(f"score: {_shown(found['fun'])} ({better} is better)")
    if "standard_error" in found:
        lines.append(f"standard error: {_shown(found['standard_error'])}")
    if front := found.get("front"):
        lines.append("front:")
        for point, scores in zip(front["x"], front["fun"], strict=True):
            pairs = (f"{name}={_shown(value, ',')}" for name, value in _by_name(point).items())
            lines.append(f"  {_shown(scores)}  at  {' '.join(pairs)}")
    failed = f" ({found['failures']:,} failed)" if found["failures"] else ""
    lines.append(f"evaluations: {found['nfev']:,}{failed}")
    if pending := found["pending"]:
        more = ", ..." * (len(pending) > MOST_LISTED)
        lines.append(
            f"pending: {len(pending):,} (trial {_shown(pending[:MOST_LISTED], ', ')}{more})"
        )
    return "\n".join([*lines, f"state: {found['message']}"])


def trial_table(
    result: Result, columns: Columns | None, edits: dict[int, dict[str, Any]]
) -> list[list[Any]]:
    """The names, then a row for each trial. A campaign's table can be filled in and told.

    `edits` has the cells and notes to show for pending trials.
    """
    trials = result.evaluations
    assert trials is not None

    def cells(row: np.ndarray) -> dict[str, Any]:
        if columns:
            return columns.cells(row)
        return _spread(_by_name(plain(_named(result.space, result.space.decode(row)))))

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


def _named(space: Space, point: Any, name: str = "") -> Any:
    """A dict's variables by flat dotted names, as a space file has them."""
    prefix = f"{name}." if name else ""
    if isinstance(space, Choice):
        branch, values = point
        part, _ = space.branches[space.selector.encode(branch).item()]
        return {name or "branch": branch} | (
            _named(part, values, f"{prefix}{branch}") if part else {}
        )
    if not isinstance(space, Named):
        return {name: point} if name else point
    parts = (_named(part, point[key], f"{prefix}{key}") for key, (part, _) in space.parts.items())
    return {inner: value for part in parts for inner, value in part.items()}


def _by_name(values: Any) -> dict[str, Any]:
    return values if isinstance(values, dict) else {} if values is None else {"x": values}


def _numbered(name: str, values: list[Any]) -> dict[str, Any]:
    return {qualified(name, place): value for place, value in enumerate(values)}


def _spread(values: dict[str, Any]) -> dict[str, Any]:
    """A column for each cell of an array."""
    cells = {}
    for name, value in values.items():
        cells.update(_spread(_numbered(name, value)) if isinstance(value, list) else {name: value})
    return cells


def _finite(value: Any) -> Any:
    """For JSON, which has no NaN or infinity."""
    if np.ndim(value):
        return [_finite(each) for each in value]
    return float(value) if math.isfinite(value) else None


def _shown(value: Any, separator: str = " ") -> str:
    if isinstance(value, list):
        return separator.join(_shown(each, separator) for each in value)
    return "none" if value is None else as_text(value)
