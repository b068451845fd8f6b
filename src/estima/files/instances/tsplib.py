"""TSPLIB's symmetric and asymmetric problems, and its tour files."""

import re
from collections.abc import Iterator

import numpy as np

from estima._core.errors import MOST_QUOTED
from estima.files.instances.scanner import Scanner
from estima.problems.instance import Instance
from estima.problems.travelling_salesman import TravellingSalesman
from estima.spaces.arrangements import MOST_ORDERED

# A triangle by columns lists the same numbers as the opposite triangle by rows.
TRIANGLES = {
    "upper_row": (np.triu_indices, 1),
    "lower_row": (np.tril_indices, -1),
    "upper_diag_row": (np.triu_indices, 0),
    "lower_diag_row": (np.tril_indices, 0),
    "upper_col": (np.tril_indices, -1),
    "lower_col": (np.triu_indices, 1),
    "upper_diag_col": (np.tril_indices, 0),
    "lower_diag_col": (np.triu_indices, 0),
}
CHOICES = {
    "type": ("tsp", "atsp"),
    "edge_weight_type": ("euc_2d", "ceil_2d", "att", "geo", "explicit"),
    "edge_weight_format": ("full_matrix", *TRIANGLES, "function"),
}


def read_tsplib(scanner: Scanner) -> Iterator[TravellingSalesman]:
    header: dict[str, str] = {}
    problem = None
    while words := scanner.peek():
        key, value, *_ = [*re.split(r"[\s:=]+", " ".join(words)), ""]
        if key == "eof":
            break
        if key.endswith("_section"):
            scanner.line()
            problem = _section(scanner, key, header) or problem
        elif "\0" in key or (header and key.lstrip("+-.")[:1].isdigit()):
            expected = "a keyword such as NODE_COORD_SECTION"
            if problem:
                expected = f"EOF after the data for DIMENSION {problem.space.width}"
            raise scanner.unexpected(expected, *words)
        else:
            if key in CHOICES and value not in CHOICES[key]:
                known = ", ".join(CHOICES[key]).upper()
                found = f"{key.upper()} {value[:MOST_QUOTED].upper()!r}"
                raise scanner.error(f"{found} is not supported; Estima reads {known}")
            if key in CHOICES or key == "dimension":
                header[key] = value
            if key == "dimension":
                scanner.whole(value, "the DIMENSION", 1, MOST_ORDERED)
            scanner.line()
    if problem is None:
        explicit = header.get("edge_weight_type") == "explicit"
        section = "EDGE_WEIGHT_SECTION" if explicit else "NODE_COORD_SECTION"
        raise scanner.unexpected(section, *words)
    yield problem


def tour_text(problem: Instance, x: np.ndarray) -> str:
    """The content of a .tour file."""
    cities, name = problem.describe(x)["tour"], " ".join(problem.name.split())
    lines = [f"NAME : {name}.tour", f"COMMENT : Length {problem(x):.16g}", "TYPE : TOUR"]
    lines += [f"DIMENSION : {len(cities)}", "TOUR_SECTION", *map(str, cities), "-1", "EOF", ""]
    return "\n".join(lines)


def _section(scanner: Scanner, name: str, header: dict[str, str]) -> TravellingSalesman | None:
    if name not in ("node_coord_section", "edge_weight_section", "display_data_section"):
        raise scanner.error(f"{name[:MOST_QUOTED].upper()} is not supported")
    for key in ("dimension", "edge_weight_type"):
        if key not in header:
            raise scanner.error(f"expected {key.upper()} before {name.upper()}")
    n, rule = int(float(header["dimension"])), header["edge_weight_type"]
    if name == "edge_weight_section":
        layout = header.get("edge_weight_format", "function")
        if rule != "explicit" or layout == "function":
            raise scanner.error(
                "EDGE_WEIGHT_SECTION needs EDGE_WEIGHT_TYPE: EXPLICIT "
                "and an EDGE_WEIGHT_FORMAT such as FULL_MATRIX before it"
            )
        return TravellingSalesman(_matrix(scanner, n, layout))
    points = _points(scanner, n)
    if name == "display_data_section" or rule == "explicit":
        return None  # these are only for drawing
    return TravellingSalesman(coordinates=points, rule=rule)


def _points(scanner: Scanner, n: int) -> list[list[float]]:
    points: dict[int, list[float]] = {}
    for count in range(1, n + 1):
        label, *pair = scanner.row(f"city {count} of {n} as 'NUMBER X Y'", 3)
        if (city := scanner.whole(label, "a city's number", 1, n)) in points:
            raise scanner.error(f"city {city} is listed twice")
        points[city] = [scanner.number(word, "a coordinate") for word in pair]
    return [points[city] for city in sorted(points)]


def _matrix(scanner: Scanner, n: int, layout: str) -> np.ndarray:
    what = f"the {layout.upper()} matrix's entry"
    if layout == "full_matrix":
        return np.reshape(scanner.numbers(n * n, what), (n, n))
    triangle, offset = TRIANGLES[layout]
    entries = scanner.numbers(n * (n + 1) // 2 - n * abs(offset), what)
    matrix, (rows, columns) = np.zeros((n, n)), triangle(n, offset)
    matrix[rows, columns] = matrix[columns, rows] = entries
    return matrix
