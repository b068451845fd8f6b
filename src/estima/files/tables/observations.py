"""The rows of a regression, from a table as it comes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from estima._core.errors import EstimaError, SettingError
from estima.files.tables.predictors import Column, Reader
from estima.files.tables.reading import read_table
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

    @property
    def names(self) -> list[str]:
        return [name for column in self.columns for name in column.variables]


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
    table = read_table(path, last, encoding, as_numbers=True, faults=faults).without_units()
    reader, named = Reader(table, mark, missing, faults), []
    for name in (*last, *ignore):
        try:
            named.append(table.name(name))
        except SettingError as error:
            faults.append(str(error))
    try:
        table.refuse_totals()
    except EstimaError as error:
        faults.append(str(error))
    columns = [each for name in table.names if name not in named and (each := reader.input(name))]
    outcomes = (
        [reader.outcome(name) for name in named[: len(last)]]
        if len(named) == len(last) + len(ignore)
        else []
    )
    reader.settle_mark([each.name for each in (*columns, *outcomes) if not each.levels])
    values = reader.values([*columns, *outcomes])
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
    return Observations(
        named[0], columns, values[complete & (values[:, WEIGHT] > 0)], incomplete, reader.notes
    )


def read_inputs(
    path: Path, columns: list[Column], mark: str | None, missing: Sequence[str], encoding: str
) -> tuple[Table, str, np.ndarray]:
    """A table to predict for, its decimal mark, and its values of the same variables."""
    faults: list[str] = []
    table = read_table(path, [each.name for each in columns], encoding, faults=faults)
    reader = Reader(table.without_units(), mark, missing, faults)
    mark = reader.settle_mark([each.name for each in columns if not each.levels])
    values = reader.values(columns)
    reader.check()
    return reader.table, mark, values
