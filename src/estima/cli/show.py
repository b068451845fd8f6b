"""`estima show DB`."""

import contextlib
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from estima._core.errors import SettingError
from estima.api.load import load
from estima.cli import options, outcome
from estima.cli.campaign import summary
from estima.cli.campaign.columns import Columns
from estima.cli.campaign.notes import notes_of
from estima.cli.campaign.overwriting import check_is_export, unscored_edits
from estima.cli.campaign.terms import Terms
from estima.cli.output import check_sheet
from estima.files.tables import write_table
from estima.run.storage.runfile import RunReader
from estima.run.trial import State

Run = Annotated[Path, typer.Argument(metavar="RUN", help="Any run file.", readable=False)]
Output = Annotated[
    Path | None, typer.Option(metavar="CSV", help="Write a row for each trial.", readable=False)
]


def show(
    run: Run,
    output: Output = None,
    decimal: options.WrittenDecimal = None,
    as_json: options.Json = False,
) -> None:
    """Print the best point and the state of a run, also while it goes on."""
    terms, result = Terms.read(run), load(run)
    columns = terms.columns(run)
    with RunReader(run) as reader:
        tuned = reader.facts.get("space_file")
    with contextlib.suppress(SettingError):  # not every space fits a sheet
        columns = columns or Terms(tuned or "", scores=summary.score_names(result)).columns(run)
    if output:
        check_sheet(output, run)
        cells = _unfinished_cells(run, output, columns) if columns and terms.space else {}
        table = summary.trial_table(result, columns, cells)
        if not (columns and terms.space):
            check_is_export(output, table[0])
        write_table(output, table, options.MARKS[decimal] or terms.mark)
    found = summary.report(result, columns)
    typer.echo(json.dumps(found) if as_json else outcome.as_lines(found))


def _unfinished_cells(run: Path, output: Path, columns: Columns) -> dict[int, dict[str, Any]]:
    """As `ask` wrote them, with their notes and what has been typed into the output since."""
    with RunReader(run) as reader:
        entries = {entry.number: entry for entry in reader.entries(columns.space)}
    pending = [entry for entry in entries.values() if entry.state is State.PENDING]
    cells = {entry.number: columns.cells(columns.shown(entry.row)) for entry in pending}
    for entry in entries.values():
        if entry.state is State.DROPPED:
            cells[entry.number] = notes_of(entry) | columns.cells(entry.row)
    return cells | unscored_edits(output, columns, entries)
