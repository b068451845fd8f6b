"""`estima tell CSV --checkpoint DB`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from estima._core.errors import EstimaError, RunFileError
from estima.api.load import load
from estima.cli import options, outcome
from estima.cli.campaign import summary
from estima.cli.campaign.columns import Columns
from estima.cli.campaign.news import News
from estima.cli.campaign.notes import notes_of, unstored
from estima.cli.campaign.run import Campaign
from estima.cli.campaign.sheet import Sheet
from estima.cli.campaign.terms import Terms

MOST_REMARKS = 10

File = Annotated[Path, typer.Argument(metavar="CSV", help="A sheet with scores.", readable=False)]
AsMade = Annotated[
    bool, typer.Option("--as-made", help="Take rows whose values are far from their trials'.")
]
Correct = Annotated[
    bool,
    typer.Option("--correct", help="Replace results and notes that were told differently before."),
]


def tell(
    file: File,
    checkpoint: options.Campaign,
    as_made: AsMade = False,
    correct: Correct = False,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8-sig",
) -> None:
    """Add a sheet's scores to a campaign: all of them, or none.

    A score is a number, 'failed' or 'dropped'. Rows without a trial are past results, and rows
    without a score stay pending.
    """
    terms = Terms.so_far(checkpoint)
    if not (columns := terms.columns(checkpoint)):
        raise RunFileError(
            f"{checkpoint} holds no campaign; begin one with: "
            f"estima ask SPACE.toml --checkpoint {checkpoint} --count 0"
        )
    with Campaign(checkpoint, terms, columns) as campaign:
        try:
            sheet = Sheet(file, columns, options.MARKS[decimal], encoding)
            news = News(sheet, campaign.entries, as_made=as_made, correct=correct)
            with campaign.transaction():
                _store(news, campaign, columns)
                noted = _store_notes(news, campaign, correct)
        except EstimaError as error:
            raise type(error)(f"{error}. Nothing was told") from None
        remarks = [*sheet.table.notes, *_remarks(news, campaign), *news.remarks]
    for remark in remarks[:MOST_REMARKS]:
        typer.echo(f"note: {remark}", err=True)
    if len(remarks) > MOST_REMARKS:
        typer.echo(f"note: and {len(remarks) - MOST_REMARKS:,} more such rows", err=True)
    typer.echo(f"{file}: {_counts(news, sheet, noted)}")
    typer.echo(outcome.as_lines(summary.report(load(checkpoint), columns)))


def _store(news: News, campaign: Campaign, columns: Columns) -> None:
    pending = {trial.number: trial for trial in campaign.pending}
    for told in news.results:
        point = columns.space.decode(told.row)
        if told.entry is None:
            campaign.tell(point, told.outcome, outside=True)
        elif told.entry.number not in pending:
            campaign.correct(told.entry, told.row, told.outcome)
        elif told.outcome:
            campaign.tell(pending[told.entry.number], told.outcome, x=point, outside=True)
        else:
            campaign.drop(pending[told.entry.number])
    for told in news.corrections:
        assert told.entry
        campaign.correct(told.entry, told.row, told.outcome)


def _store_notes(news: News, campaign: Campaign, correct: bool) -> int:
    """Returns how many lines had any. An old sheet must not undo a newer note unasked."""
    count = 0
    for line, entry in news.matched:
        (added, changed), stored = unstored(line.extras(), entry), notes_of(entry)
        if new := added | changed if correct else added:
            campaign.annotate(entry, stored | new)
            count += 1
        news.remarks += [
            f"{line.where}: trial {entry.number} keeps {stored[name]!r} as its {name!r}; "
            "give --correct to replace that"
            for name in changed.keys() - new.keys()
        ]
    return count


def _remarks(news: News, campaign: Campaign) -> list[str]:
    remarks = []
    for told in (*news.results, *news.corrections):
        if told.outcome and (breach := campaign.breach(told.row)):
            cause = "breaks a constraint"
            if breach == math.inf:
                cause = "lies outside the bounds, or between two steps"
            remarks.append(
                f"{told.line.where} {cause}; it is kept and learned from, but is never the answer"
            )
    return remarks


def _counts(news: News, sheet: Sheet, noted: int) -> str:
    dropped = sum(told.outcome is None for told in news.results)
    others = {
        "dropped": dropped,
        "corrected": len(news.corrections),
        "told before": news.known,
        "without a score": sum(not line.scored for line in sheet.lines),
        "with new notes": noted,
    }
    listed = (f"{count:,} {kind}" for kind, count in others.items() if count)
    return ", ".join([f"{len(news.results) - dropped:,} new", *listed])
