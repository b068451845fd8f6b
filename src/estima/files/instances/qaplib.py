"""QAPLIB's .dat files: the size, then two matrices."""

from collections.abc import Iterator

import numpy as np

from estima.files.instances.scanner import Scanner
from estima.problems.quadratic_assignment import QuadraticAssignment
from estima.spaces.arrangements import MOST_ORDERED


def read_qaplib(scanner: Scanner) -> Iterator[QuadraticAssignment]:
    scanner.skip_titles()
    header = scanner.peek()
    n = scanner.whole(scanner.word(), "the size", 1, MOST_ORDERED)
    if len(header) <= min(3, n):  # some copies put the optimum or a bound beside the size
        scanner.drop_line()
    flows = scanner.numbers(n * n, "the first matrix's entry")
    distances = scanner.numbers(n * n, "the second matrix's entry")
    scanner.finish(f"two matrices of {n} by {n}")
    yield QuadraticAssignment(np.reshape(flows, (n, n)), np.reshape(distances, (n, n)))
