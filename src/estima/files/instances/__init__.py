"""The table of file formats, and `read`."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from estima._core.errors import SettingError, whole_number
from estima.files.instances import dimacs, flow_shop, knapsack, maxcut, qaplib, subset_sum, tsplib
from estima.files.instances.scanner import Scanner
from estima.problems.instance import Instance


class Format(NamedTuple):
    reader: Callable[[Scanner], Iterator[Instance]]
    """Yields every instance of a file."""
    extensions: tuple[str, ...]
    """Only those that no other format uses."""


FORMATS = {
    "cnf": Format(dimacs.read_cnf, (".cnf",)),
    "wcnf": Format(dimacs.read_wcnf, (".wcnf",)),
    "maxcut": Format(maxcut.read_maxcut, (".maxcut", ".mc")),
    "knapsack": Format(knapsack.read_knapsack, (".knapsack", ".kp")),
    "mknap": Format(knapsack.read_mknap, (".mknap",)),
    "subset-sum": Format(subset_sum.read_subset_sum, (".subset-sum",)),
    "tsplib": Format(tsplib.read_tsplib, (".tsp", ".atsp")),
    "qaplib": Format(qaplib.read_qaplib, (".qap", ".dat")),
    "flowshop": Format(flow_shop.read_flow_shop, (".fsp", ".flowshop")),
}


def read(
    path: str | os.PathLike[str], format: str | None = None, instance: int | None = None
) -> Instance:
    """Read a problem. `format` defaults to what the extension says, and `instance` to 1.

    Raises `FileFormatError`, as "name:line: cause", if any part of the file is malformed.
    """
    path = Path(path)
    number = 1 if instance is None else whole_number("instance", instance, 1)
    # Comments come in any encoding. A replaced byte anywhere else fails as a number.
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        reader = _choose_format(path, format).reader
        scanner = Scanner(str(path), lines)
        try:
            problems = list(reader(scanner))
        except SettingError as error:
            raise scanner.error(str(error)) from None
    if number > len(problems):
        held = "one instance" if len(problems) == 1 else f"instances 1 to {len(problems)}"
        raise SettingError(f"{path} holds {held}, so there is no instance {number}")
    problem = problems[number - 1]
    problem.name = path.name
    if len(problems) > 1:
        problem.name += f", instance {number} of {len(problems)}"
    return problem


def _choose_format(path: Path, name: str | None) -> Format:
    choices = ", ".join(FORMATS)
    if name is not None:
        if str(name).lower() not in FORMATS:
            raise SettingError(f"unknown format {name!r}; the formats are {choices}")
        return FORMATS[name.lower()]
    for format in FORMATS.values():
        if path.suffix.lower() in format.extensions:
            return format
    raise SettingError(
        f"{path}: the extension does not tell the format; "
        f"give --format (format= in Python) as one of {choices}"
    )
