"""DIMACS CNF, and WCNF both with a `p` line and in the 2022 layout without one."""

import math
from collections.abc import Iterator
from decimal import Decimal

from estima.files.instances.scanner import MOST_ENTRIES, MOST_VARIABLES, Scanner
from estima.problems.maxsat import MaxSat


def read_cnf(scanner: Scanner) -> Iterator[MaxSat]:
    scanner.skip_titles(_is_header)
    variables, count, _ = _header(scanner, "cnf", "'p cnf VARIABLES CLAUSES'", 4)
    clauses = [_literals(scanner, first, variables) for first in _first_words(scanner, count)]
    yield MaxSat(variables, clauses)


def read_wcnf(scanner: Scanner) -> Iterator[MaxSat]:
    scanner.skip_titles(lambda words: _is_header(words) or _is_clause(words))
    variables, count, top = MOST_VARIABLES, None, Decimal(math.inf)
    if _is_header(scanner.peek()):
        variables, count, top = _header(scanner, "wcnf", "'p wcnf VARIABLES CLAUSES [TOP]'", 4, 5)
    clauses, weights, hard = [], [], []
    for first in _first_words(scanner, count):
        weights.append(0 if first == "h" else scanner.number(first, "a clause's weight or 'h'", 0))
        # Tops near 2**63 are common, and floats cannot tell those from their neighbours.
        hard.append(first == "h" or Decimal(first) >= top)
        clauses.append(_literals(scanner, scanner.word(), variables))
    if count is None:
        variables = max((abs(literal) for clause in clauses for literal in clause), default=0)
        if not variables:
            raise scanner.unexpected("a clause with a literal")
    yield MaxSat(variables, clauses, weights, hard)


def _is_header(words: list[str]) -> bool:
    return words[:1] == ["p"]


def _is_clause(words: list[str]) -> bool:
    """Without a header, a mistyped first clause must not pass for a title."""
    return words[0] == "h" or (not words[0].startswith("c") and words[-1] == "0")


def _header(scanner: Scanner, kind: str, form: str, *widths: int) -> tuple[int, int, Decimal]:
    words = scanner.line()
    if words[:2] != ["p", kind] or len(words) not in widths:
        raise scanner.unexpected(f"the header {form}", *words)
    variables = scanner.whole(words[2], "the number of variables", 1, MOST_VARIABLES)
    count = scanner.whole(words[3], "the number of clauses", 0, MOST_ENTRIES)
    if len(words) == 4:
        return variables, count, Decimal(math.inf)
    scanner.number(words[4], "the weight of hard clauses", 0)
    return variables, count, Decimal(words[4])


def _first_words(scanner: Scanner, count: int | None) -> Iterator[str]:
    """The first word of each clause, held against the header's `count` if there is one."""
    found = 0
    while (word := _past_comments(scanner, scanner.word())) not in ("", "%"):
        if found == count:
            if word == "0" and not scanner.more():  # SATLIB's ending, without its %
                return
            raise scanner.unexpected(f"only the {count:,} clauses of the header", word)
        found += 1
        yield word
    if count is not None and found < count:
        raise scanner.unexpected(f"{count:,} clauses, but there are {found:,}")
    # SATLIB ends its files with a line of % and a line of 0.
    if scanner.peek() == ["0"]:
        scanner.line()
    if word := _past_comments(scanner, scanner.word()):
        raise scanner.unexpected("the end of the file after '%'", word)


def _past_comments(scanner: Scanner, word: str) -> str:
    while word.startswith("c"):
        scanner.drop_line()
        word = scanner.word()
    return word


def _literals(scanner: Scanner, word: str, variables: int) -> tuple[int, ...]:
    """The clause that starts with `word`, up to its 0."""
    literals: list[int] = []
    while word != "0":
        try:
            literal = int(word)
        except ValueError:
            word = _past_comments(scanner, word)
            literal = scanner.whole(word, "a literal or the closing 0", -variables, variables)
        if abs(literal) > variables:
            raise scanner.unexpected(f"a literal of the variables 1 to {variables:,}", word)
        if not literal:
            break
        literals.append(literal)
        word = scanner.word()
    return tuple(literals)
