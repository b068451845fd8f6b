"""What a sheet says that the run file does not know yet. Nothing is changed here."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from estima._core.errors import FileFormatError
from estima._core.rounding import last_digit
from estima.api.rounding import FARTHEST
from estima.cli.campaign.columns import Columns, Variable
from estima.cli.campaign.notes import unstored
from estima.cli.campaign.sheet import Line, Sheet
from estima.run.outcome import Outcome
from estima.run.trial import Entry, State

KEPT_DIGITS = 12
"""A spreadsheet keeps 15 digits of a number, and rounds the last."""
SLIP = 0.05
"""A number that was made within this share of its range still shows which trial it is."""


@dataclass
class Told:
    line: Line
    entry: Entry | None
    """None for a past result."""
    row: np.ndarray
    outcome: Outcome | None


class News:
    """`as_made` takes any values for a trial; `correct` lets a line replace what was told."""

    def __init__(
        self,
        sheet: Sheet,
        entries: Mapping[int, Entry],
        *,
        as_made: bool = False,
        correct: bool = False,
    ) -> None:
        self._sheet, self._entries = sheet, entries
        self._as_made, self._correct = as_made, correct
        self.results: list[Told] = []
        """Those of trials come first, or a past result could settle one of them."""
        self.corrections: list[Told] = []
        self.matched: list[tuple[Line, Entry]] = []
        """The lines of stored trials, but for those that stay pending. They may have new notes."""
        self.known = 0
        self.remarks: list[str] = []
        self._named: dict[int, Told] = {}
        past = []
        for line in sheet.lines:
            if line.scored:
                if (number := line.trial()) is not None:
                    self._take_trial(line, number)
                else:
                    past.append(Told(line, None, line.row(), line.outcome()))
        self._take_past(past)
        for line in sheet.lines:
            with contextlib.suppress(FileFormatError):  # a remark below the table
                entry = entries.get(number) if (number := line.trial()) is not None else None
                if entry and (entry.state is not State.PENDING or number in self._named):
                    self.matched.append((line, entry))

    def _take_trial(self, line: Line, number: int) -> None:
        columns = self._sheet.columns
        if (entry := self._entries.get(number)) is None:
            raise line.fault(
                columns.trial,
                "but this campaign has no such trial; for a past result, leave the cell empty",
            )
        pending, outcome = entry.state is State.PENDING, line.outcome()
        if self._sheet.has_values and outcome:
            row = line.row()
        else:
            row = columns.shown(entry.row) if pending else entry.row
        told = Told(line, entry, row, outcome)
        if first := self._named.get(number):
            if _key(first.row, first.outcome) != _key(row, outcome):
                raise line.fault(
                    columns.trial,
                    f"as does {first.line.where}; for a repeat, leave the cell empty",
                )
            return
        self._named[number] = told
        if _key(row, outcome) == _key(entry.row, entry.outcome) and not pending:
            self.known += 1
            return
        if not self._as_made:
            check_belongs(line, columns, row, entry)
        if entry.outcome is None:  # a trial that was dropped may have been made after all
            self.results.append(told)
        elif self._correct:
            self.corrections.append(told)
        else:
            self._refuse_change(told, entry)
            self.known += 1

    def _refuse_change(self, told: Told, entry: Entry) -> None:
        """Values that are only rounded further are no change."""
        columns, advice = self._sheet.columns, "give --correct to replace that"
        if _score(told.outcome) != _score(entry.outcome):
            raise told.line.fault(
                columns.scores[_first_difference(told.outcome, entry.outcome)],
                f"but trial {entry.number} was told as {_said(entry.outcome)}; {advice}",
            )
        before = columns.cells(entry.row)
        for label, value in columns.cells(told.row).items():
            if not is_rounding(value, before.get(label)):
                raise told.line.fault(
                    label, f"but trial {entry.number} was told with {before.get(label)!r}; {advice}"
                )

    def _take_past(self, past: list[Told]) -> None:
        """Each stored result accounts for one line, so that a sheet's replicates are all kept."""
        stored: dict[tuple, dict[Any, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in self._entries.values():
            if entry.outcome and entry.number not in self._named:
                stored[_digits(entry.row)][_score(entry.outcome)].append(entry)
        fresh = []
        for told in past:
            if same := stored[_digits(told.row)][_score(told.outcome)]:
                # Among replicates, a line goes with the one that has its notes.
                notes = told.line.extras()
                entry = next((each for each in same if not any(unstored(notes, each))), same[0])
                same.remove(entry)
                self.matched.append((told.line, entry))
                self.known += 1
            elif told.outcome:
                fresh.append(told)
        for told in fresh:
            others = next((each for each in stored[_digits(told.row)].values() if each), None)
            if others and self._correct:
                told.entry = others.pop()
                self.corrections.append(told)
                self.matched.append((told.line, told.entry))
                continue
            self.results.append(told)
            if others:
                self.remarks.append(
                    f"{told.line.where}: trial {others[0].number} has the same values and "
                    f"{_said(others[0].outcome)}; both are kept, as repeats"
                )


def check_belongs(
    line: Line,
    columns: Columns,
    row: np.ndarray,
    entry: Entry,
) -> None:
    """Refuse a line in which most variables are not those of its trial."""
    cells = columns.cells(row)
    active = [each for each in columns.variables.values() if set(each.labels[:1]) & cells.keys()]
    for known in (entry.row, entry.asked):
        asked = columns.cells(known)
        changed = [label for each in active if (label := _changed(each, cells, asked))]
        if 2 * len(changed) <= len(active):
            return
    value = columns.cells(columns.shown(entry.row)).get(changed[0])
    raise FileFormatError(
        f"{line.fault(changed[0], f'but trial {entry.number} has {value!r}')}, and most of the "
        "row differs. Is it from another campaign? If it was made like this, tell it with --as-made"
    )


def _changed(variable: Variable, cells: dict[str, Any], asked: dict[str, Any]) -> str | None:
    """The first of its columns that is neither rounded nor near."""
    for place, label in enumerate(variable.labels):
        new, old = cells[label], asked.get(label)
        if new != old:
            if variable.choices is not None or old is None:
                return label
            space: Any = variable.space
            low, high = variable.bounds(place)
            gap, span = abs(new - old), high - low
            if space.log[place] and min(new, old) > 0:
                gap, span = abs(math.log(new / old)), math.log(high / low)
            if gap > (FARTHEST if is_rounding(new, old) else SLIP) * span:
                return label
    return None


def is_rounding(new: Any, old: Any) -> bool:
    if not (isinstance(new, float) and isinstance(old, float)):
        return bool(new == old)
    return abs(new - old) <= min(last_digit(new), 1) / 2 + abs(old) * 10.0**-KEPT_DIGITS


def _digits(numbers: Any) -> tuple[str, ...]:
    return tuple(f"{value + 0.0:.{KEPT_DIGITS}g}" for value in np.ravel(numbers).tolist())


def _score(outcome: Outcome | None) -> tuple[str, ...] | None:
    return _digits(outcome.value) if outcome else None


def _key(row: np.ndarray, outcome: Outcome | None) -> tuple:
    return _digits(row), _score(outcome)


def _first_difference(new: Outcome | None, old: Outcome | None) -> int:
    pairs = enumerate(zip(_score(new) or (), _score(old) or (), strict=False))
    return next((place for place, (one, other) in pairs if one != other), 0)


def _said(outcome: Outcome | None) -> str:
    assert outcome
    if np.isnan(outcome.value).all():
        return "'failed'"
    return ", ".join(_digits(outcome.value))
