"""The rows of a regression, from a table as it comes."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from estima._core.errors import FileFormatError, SettingError
from estima.files.tables.predictors import Column, Reader
from estima.files.tables.reading import read_table
from estima.files.tables.summaries import refuse_summaries
from estima.files.tables.table import Table

TARGET, WEIGHT = -2, -1
"""The last two columns of `Observations.values`."""


class Observations(NamedTuple):
    target: str
    columns: list[Column]
    values: np.ndarray
    """The complete rows that have any weight."""
    incomplete: int
    notes: list[str]
    mark: str | None
    """The decimal mark, if it was given or shown."""

    @property
    def names(self) -> list[str]:
        return [name for column in self.columns for name in column.variables]


class Inputs(NamedTuple):
    """A table to predict for."""

    table: Table
    mark: str
    """The decimal mark for the predictions."""
    values: np.ndarray
    """Of the fitted variables, for each row but one of units."""
    notes: list[str]


def read_observations(
    path: Path,
    target: str,
    weights: str | None,
    ignore: Sequence[str],
    mark: str | None,
    missing: Sequence[str],
    encoding: str,
    skip_incomplete: bool,
) -> Observations:
    """Every other column that can be used is an input. One error lists all that is wrong."""
    faults: list[str] = []
    last = [target, weights] if weights else [target]
    table = read_table(path, last, encoding, as_numbers=True, faults=faults)
    reader, named = Reader(table, mark, missing, faults), []
    table = reader.table
    for name in (*last, *ignore):
        try:
            named.append(table.name(name))
        except SettingError as error:
            faults.append(str(error))
    columns = [each for name in table.names if name not in named and (each := reader.input(name))]
    outcomes = (
        [reader.outcome(name) for name in named[: len(last)]]
        if len(named) == len(last) + len(ignore)
        else []
    )
    values = reader.values([*columns, *outcomes])
    if outcomes:
        try:
            refuse_summaries(table, table.columns, values[:, -len(outcomes)])
        except FileFormatError as error:
            faults.append(str(error))
    if not columns:
        faults.append(
            ". ".join(
                [f"{path}: no column is left from which to predict {target!r}", *reader.notes]
            )
        )
    complete = ~np.isnan(values).any(axis=1)
    if not (skip_incomplete or complete.all() or faults):
        faults.append(
            f"{path}:{table.lines[complete.argmin()]}: the row has an empty cell; fill it in"
        )
    if weights and outcomes and (values[:, WEIGHT] < 0).any():
        faults.append(
            f"{path}:{table.lines[(values[:, WEIGHT] < 0).argmax()]}: the weight is below 0"
        )
    reader.check()
    if incomplete := len(values) - int(complete.sum()):
        first = table.lines[complete.argmin()]
        reader.notes.append(
            f"{incomplete:,} incomplete rows are left out, the first on line {first}"
        )
    values = values if weights else np.c_[values, np.ones(len(values))]
    values = values[complete & (values[:, WEIGHT] > 0)]
    return Observations(named[0], columns, values, incomplete, reader.notes, reader.mark)


def read_inputs(
    path: Path, fitted: Observations, mark: str | None, missing: Sequence[str], encoding: str
) -> Inputs:
    faults: list[str] = []
    table = read_table(path, [each.name for each in fitted.columns], encoding, faults=faults)
    reader = Reader(table, mark, missing, faults)
    values = reader.values(fitted.columns)
    reader.check()
    mark = reader.mark
    with contextlib.suppress(FileFormatError):  # columns that are only copied may be in doubt
        mark = mark or table.decimal_mark(table.columns)
    mark = mark or (fitted.mark if table.separator != "," else None) or "."
    return Inputs(table, mark, values, [f"in {path}, {note}" for note in reader.notes])
