"""A campaign's run file, which also keeps the space file and the options of `estima ask`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from estima._core.errors import SettingError
from estima.api.optimizer import Optimizer
from estima.cli.campaign.columns import Columns
from estima.cli.campaign.notes import notes_of
from estima.cli.campaign.search import Resumed
from estima.cli.campaign.terms import Terms, is_begun
from estima.parts.layout import Layout, is_within_reach
from estima.run.outcome import Outcome
from estima.run.retests import Retests
from estima.run.storage.runfile import RunReader, explained
from estima.run.trial import Entry, State
from estima.spaces.description import rebuild


class Campaign(Optimizer):
    def __init__(self, path: Path, terms: Terms, columns: Columns, **settings: Any) -> None:
        # The search must know of the rounding, or it asks for trials that read alike. Neither is
        # stored as a setting of the run, so that Python can resume the file.
        self._facts = {"campaign": asdict(terms), "repair": False, "algorithm": None}
        space, stored = columns.space, _stored_entries(path)
        super().__init__(
            columns.space,
            maximize=terms.maximize,
            budget=terms.budget,
            constraints=columns.described.constraints or None,
            repair=lambda point: space.decode(columns.shown(space.encode(point))),
            algorithm=Resumed.of(stored) if is_within_reach(Layout(space.genotypes)) else None,
            checkpoint=path,
            **settings,
        )
        assert self._run.file
        self.entries = {entry.number: entry for entry in self._run.file.entries(self._space)}
        """The trials that it had at the opening."""
        self.entries |= self._run.record.pending  # these very objects, so that they follow a tell
        untold = [entry.number for entry in stored if entry.state is State.PENDING]
        self.ruled_out = [n for n in untold if self.entries[n].state is State.DROPPED]
        """The pending trials that this opening dropped, for a new constraint or bound."""

    def breach(self, row: np.ndarray) -> float:
        """By how much a row breaks the constraints; infinite outside the space."""
        return self._breach(row)

    def begin_with(self, point: Any) -> list[Any]:
        """A trial for the point, unless it has had one or the budget is used."""
        row, limits = self._space.encode(point), self._driver.limits
        rows = (known for entry in self.entries.values() for known in (entry.row, entry.asked))
        if limits.reached() or any(np.array_equal(row, known) for known in rows):
            return []
        return [self.expect(point)]

    def correct(self, entry: Entry, row: np.ndarray, outcome: Outcome | None) -> None:
        """Rewrite a trial that has ended, but for its notes. The next opening learns of it."""
        record, noise, notes = self._run.record, self._run.stages.noise, notes_of(entry)
        if outcome:
            record.check(outcome)
        if not np.array_equal(row, entry.row):
            entry.planned, entry.row, entry.breach = entry.asked, row, self.breach(row)
        entry.outcome, entry.state = outcome, record.state_of(outcome) if outcome else State.DROPPED
        self.annotate(entry, notes)
        # What was derived from the wrong score must not be stored again.
        noise.stored_estimate, noise.retests, noise.deviation = None, Retests(record), 0.0
        record.nearest = None

    def annotate(self, entry: Entry, notes: dict[str, Any]) -> None:
        """Replace the notes of a trial that has ended."""
        assert self._run.file
        if entry.outcome:
            entry.outcome = replace(entry.outcome, extras=notes)
        else:
            entry.notes = notes
        self._run.file.put(entry)


def _stored_entries(path: Path) -> list[Entry]:
    if not is_begun(path):
        return []
    with RunReader(path) as reader, explained(path, "read"):
        return list(reader.entries(rebuild(reader.facts["space"])))


def check_same_items(before: Columns, now: Columns) -> None:
    """A run file holds items by their places, so another list would relabel its trials."""
    for name, items in before.described.items.items():
        if name in now.variables and now.described.items.get(name) != items:
            raise SettingError(
                f"variable {name!r}: the campaign began with the items {items}; "
                "list the same ones in the same order"
            )
