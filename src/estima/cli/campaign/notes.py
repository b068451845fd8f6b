"""The notes of a sheet's row, beside those that its trial has in the run file."""

from typing import Any

from estima.files.tables.table import tidy
from estima.run.trial import Entry
from estima.spaces.named import qualified


def notes_of(entry: Entry) -> dict[str, Any]:
    return dict((entry.outcome.extras if entry.outcome else entry.notes) or {})


def unstored(typed: dict[str, Any], entry: Entry) -> tuple[dict[str, Any], dict[str, Any]]:
    """The notes that the trial lacks, and those that it has differently, by its own names."""
    stored = notes_of(entry)
    # `estima show` writes these columns too.
    shown: list[tuple[str, Any]] = [*stored.items(), ("feasible", False)]
    if outcome := entry.outcome:
        shown += [("error", outcome.error)] * bool(outcome.error)
        shown += [(qualified("constraints", n), each) for n, each in enumerate(outcome.constraints)]
    added, changed = {}, {}
    for name, note in typed.items():
        if not any(_key(name) == _key(own) and _same(note, value) for own, value in shown):
            names = (own for own in [name, *stored] if own in stored and _key(own) == _key(name))
            if (own := next(names, None)) is None:
                added[name] = note
            else:
                changed[own] = note
    return added, changed


def _key(name: str) -> str:
    """A table adds underscores to a name that is taken."""
    return tidy(name).casefold().rstrip("_")


def _same(typed: Any, stored: Any) -> bool:
    """As far as a trip through a spreadsheet keeps a value."""
    if isinstance(stored, bool):
        return str(typed).lower() == str(stored).lower()
    one, other = (tidy(str(each)).replace(",", ".") for each in (typed, stored))
    return bool(typed == stored) or one == other
