"""`estima ask SPACE.toml --checkpoint DB --count N --output CSV`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from estima._core.errors import SettingError
from estima.cli import options
from estima.cli.campaign.columns import Columns
from estima.cli.campaign.overwriting import unscored_edits
from estima.cli.campaign.run import Campaign, check_same_items
from estima.cli.campaign.terms import Terms
from estima.cli.output import check_sheet
from estima.cli.space_file import read_space
from estima.files.tables import write_table
from estima.files.tables.table import tidy

MOST_TRIALS = 100_000
"""In one sheet; a larger count is a slip, and would leave as many trials pending."""

File = Annotated[Path, typer.Argument(metavar="SPACE.toml", help="The variables.", readable=False)]
Count = Annotated[
    int,
    typer.Option(
        min=0, max=MOST_TRIALS, metavar="N", help="Rows of the sheet; 0 only begins a campaign."
    ),
]
Output = Annotated[
    Path | None,
    typer.Option(metavar="CSV", help="The sheet; by default it is printed.", readable=False),
]
Maximize = Annotated[
    bool | None,
    typer.Option("--maximize/--minimize", help="Whether higher scores are better; by default not."),
]
Budget = Annotated[
    float | None, typer.Option(metavar="N", help="The campaign ends after N results.")
]
Seed = Annotated[int | None, typer.Option(min=0, metavar="N", help="Makes a campaign repeatable.")]
Scores = Annotated[
    list[str] | None,
    typer.Option(
        "--score-column", metavar="NAME", help="In place of 'score'; repeat for several objectives."
    ),
]


def ask(
    file: File,
    checkpoint: options.Campaign,
    count: Count = 1,
    output: Output = None,
    maximize: Maximize = None,
    budget: Budget = None,
    seed: Seed = None,
    noisy: options.Noisy = None,
    scores: Scores = None,
    decimal: options.WrittenDecimal = None,
) -> None:
    """Write a sheet of trials to make, untold ones first. The run file remembers the options."""
    described = read_space(file)
    before = Terms.so_far(checkpoint)
    terms = replace(
        before,
        space=described.text,
        maximize=before.maximize if maximize is None else maximize,
        budget=before.budget if budget is None else budget,
        scores=_score_names(scores, before) if scores else before.scores,
        mark=options.MARKS[decimal] or before.mark,
    )
    columns, start = Columns(described, terms.scores), described.start
    if earlier := before.columns(checkpoint):
        check_same_items(earlier, columns)
    if start and columns.rules.violation(columns.space.encode(start)):
        raise SettingError(f"{file}: the defaults break a constraint")
    if output:
        check_sheet(output, checkpoint, file)
    with Campaign(checkpoint, terms, columns, rng=seed, noisy=noisy) as campaign:
        if ruled_out := campaign.ruled_out:
            typer.echo(
                f"note: the new constraints or bounds drop trial {', '.join(map(str, ruled_out))}; "
                "if one is made all the same, tell its score as usual",
                err=True,
            )
        untold, edits = campaign.pending[:count], {}
        if output:
            edits = unscored_edits(output, columns, campaign.entries)
        if left_out := edits.keys() - {trial.number for trial in untold}:
            raise SettingError(
                f"{output} is not overwritten: it has changes to trial {max(left_out)}, which "
                "this --count leaves out. Raise it, or give --output another name"
            )
        with campaign.transaction():
            trials = campaign.ask(len(untold))
            if start and len(trials) < count:
                trials += campaign.begin_with(start)
            trials += campaign.ask(count - len(trials))
        rows = [
            {columns.trial: trial.number}
            | (
                edits.get(trial.number)
                or columns.cells(columns.shown(columns.space.encode(trial.x)))
            )
            for trial in trials
        ]
        header = [*dict.fromkeys([*columns.header, *(name for row in rows for name in row)])]
        write_table(output, [header, *([*map(row.get, header)] for row in rows)], terms.mark)
        again = sum(trial.number in campaign.entries for trial in trials)
        said = f"trials: {len(trials):,}" + f" ({again:,} asked for before)" * bool(again)
        said += f"; {'higher' if terms.maximize else 'lower'} scores are better"
        typer.echo(f"{output}: {said}" if output else said, err=not output)
        if len(trials) < count:
            typer.echo(f"note: {_why_fewer(campaign)}", err=True)


def _score_names(names: list[str], before: Terms) -> list[str]:
    names = [tidy(name) for name in names]
    if not all(name[:1].isalpha() for name in names):
        raise SettingError("--score-column needs a name that starts with a letter")
    if before.space and len(names) != len(before.scores):
        raise SettingError(f"the campaign's scores are {before.scores}, and their number stays")
    return names


def _why_fewer(campaign: Campaign) -> str:
    if campaign.pending:
        return "the budget or the space leaves no more trials until these are told"
    return f"there are no more trials. {campaign.result.message}"
