"""The options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_SECONDS = 10.0


class Mark(StrEnum):
    point = "point"
    comma = "comma"


MARKS = {Mark.point: ".", Mark.comma: ",", None: None}

# A float, so that 1e6 is a budget.
Budget = Annotated[float | None, typer.Option(metavar="N", help="Stop after N evaluations.")]
TimeLimit = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help=f"Stop after this time; {DEFAULT_SECONDS:g} if there is no budget either.",
    ),
]
Seed = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="With a budget, makes a run repeatable.")
]
Algorithm = Annotated[
    str | None, typer.Option(metavar="NAME", help="An algorithm, such as umda or pbil.")
]
Prior = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH", help="The run file of a similar problem, to learn from.", readable=False
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Decimal = Annotated[Mark | None, typer.Option(help="The decimal mark, if the cells do not tell.")]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", help="If not UTF-8, as in cp1252.", show_default=False)
]
WrittenDecimal = Annotated[
    Mark | None, typer.Option(help="With comma, sheets have decimal commas and semicolons.")
]
Campaign = Annotated[
    Path, typer.Option(metavar="PATH", help="The campaign's run file.", readable=False)
]
Checkpoint = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help="Keep the evaluations in this run file; the same command resumes.",
        readable=False,
    ),
]
Noisy = Annotated[
    bool | None,
    typer.Option("--noisy/--not-noisy", help="Whether scores vary. By default, two repeats tell."),
]
