"""Sparse symmetric matrices, as in the Biq Mac library and the OR-Library."""

from collections.abc import Iterator

lazy from scipy.sparse import coo_array

from estima.files.instances.scanner import MOST_ENTRIES, MOST_VARIABLES, Scanner
from estima.problems.qubo import QUBO


def read_qubo(scanner: Scanner) -> Iterator[QUBO]:
    """Biq Mac's files are minimised. The OR-Library's start with a count, and are maximised."""
    scanner.skip_titles(_is_qbsolv)
    if _is_qbsolv(scanner.peek()):
        raise scanner.error(
            "qbsolv's layout is not supported; use Biq Mac's, or problems.QUBO(matrix) in Python"
        )
    if len(scanner.peek()) == 1:
        count = scanner.whole(scanner.word(), "the number of instances", 1, MOST_ENTRIES)
        for _ in range(count):
            yield _matrix(scanner, maximize=True)
    else:
        yield _matrix(scanner, maximize=False)
    scanner.finish("the entries that the header counts")


def _is_qbsolv(words: list[str]) -> bool:
    return words[:2] == ["p", "qubo"]


def _matrix(scanner: Scanner, maximize: bool) -> QUBO:
    """An entry off the diagonal stands for its mirror image too."""
    header = scanner.row("the header 'VARIABLES ENTRIES'", 2)
    n = scanner.whole(header[0], "the number of variables", 1, MOST_VARIABLES)
    count = scanner.whole(header[1], "the number of entries", 0, MOST_ENTRIES)
    entries: dict[tuple[int, int], float] = {}
    for entry in range(1, count + 1):
        words = scanner.row(f"entry {entry} of {count} as 'ROW COLUMN VALUE'", 3)
        low, high = sorted(scanner.whole(word, "a variable", 1, n) - 1 for word in words[:2])
        if (low, high) in entries:
            raise scanner.error(
                f"variables {low + 1} and {high + 1} have an entry already; the matrix is "
                "symmetric, so list each pair once"
            )
        entries[low, high] = scanner.number(words[2], "a value") * (1 + (low < high))
    cells = [[cell[axis] for cell in entries] for axis in (0, 1)]
    return QUBO(coo_array((list(entries.values()), cells), (n, n), float), maximize=maximize)
