"""The table of file formats, and `read`."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from estima._core.errors import FileFormatError, SettingError, whole_number
from estima.files.instances import (
    dimacs,
    flow_shop,
    knapsack,
    maxcut,
    qaplib,
    qubo,
    subset_sum,
    tsplib,
)
from estima.files.instances.opening import lines_of
from estima.files.instances.scanner import Scanner
from estima.files.packing import extension
from estima.problems.instance import Instance

LONGEST_HEADING = 1_000
"""A longer line holds data, and is not searched for the name of a kind of problem."""


class Format(NamedTuple):
    reader: Callable[[Scanner], Iterator[Instance]]
    """Yields every instance of a file."""
    extensions: tuple[str, ...]
    """Only those that no other format uses."""


FORMATS = {
    "cnf": Format(dimacs.read_cnf, (".cnf",)),
    "wcnf": Format(dimacs.read_wcnf, (".wcnf",)),
    "maxcut": Format(maxcut.read_maxcut, (".maxcut", ".mc")),
    "qubo": Format(qubo.read_qubo, (".qubo",)),
    "knapsack": Format(knapsack.read_knapsack, (".knapsack", ".kp")),
    "mknap": Format(knapsack.read_mknap, (".mknap",)),
    "subset-sum": Format(subset_sum.read_subset_sum, (".subset-sum",)),
    "tsplib": Format(tsplib.read_tsplib, (".tsp", ".atsp")),
    "qaplib": Format(qaplib.read_qaplib, (".qap", ".dat")),
    "flowshop": Format(flow_shop.read_flow_shop, (".fsp", ".flowshop")),
}


OTHER_KINDS = {
    r"type\s*:\s*\w*vrp\w*": "vehicle routing",
    r"type\s*:\s*sop": "sequential ordering",
    r"type\s*:\s*hcp": "Hamiltonian cycles",
    r"p\s+(edges?|col)\s+\d+\s+\d+": "colouring or cliques of a DIMACS graph",
    r"p\s+(sp|max|min|asn)\s+\d+\s+\d+": "flows or paths in a DIMACS network",
    r"\*\s*#variable=.*": "pseudo-Boolean constraints",
    r"[ae](\s+\d+)+\s+0": "quantified Boolean formulas",
    r"rows|subject to": "linear programs",
}
"""Lines that give away a problem for which there is no solver here."""
LINES_TO_LOOK_AT = 100


def read(
    path: str | os.PathLike[str], format: str | None = None, instance: int | None = None
) -> Instance:
    """Read a problem. `format` defaults to what the extension says, and `instance` to 1.

    Raises `FileFormatError`, as "name:line: cause", if any part of the file is malformed.
    A file that ends in .gz, .xz or .bz2 is unpacked.
    """
    path = Path(path)
    number = 1 if instance is None else whole_number("instance", instance, 1)
    with lines_of(path) as lines:
        _refuse_other_kinds(path, head := list(itertools.islice(lines, LINES_TO_LOOK_AT)))
        reader = _choose_format(path, format).reader
        scanner = Scanner(str(path), itertools.chain(head, lines))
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


def _refuse_other_kinds(path: Path, head: list[str]) -> None:
    for number, line in enumerate(head, 1):
        for pattern, kind in OTHER_KINDS.items():
            if len(line) < LONGEST_HEADING and re.fullmatch(pattern, line.strip(), re.IGNORECASE):
                raise FileFormatError(
                    f"{path}:{number}: this kind of problem, {kind}, is not supported"
                )


def _choose_format(path: Path, name: str | None) -> Format:
    choices = ", ".join(FORMATS)
    if name is not None:
        if str(name).lower() not in FORMATS:
            raise SettingError(f"unknown format {name!r}; the formats are {choices}")
        return FORMATS[name.lower()]
    for format in FORMATS.values():
        if extension(path) in format.extensions:
            return format
    raise SettingError(
        f"{path}: the extension does not tell the format; "
        f"give --format (format= in Python) as one of {choices}"
    )
