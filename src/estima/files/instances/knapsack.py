"""Knapsack files: plain, Pisinger's CSV, and OR-Library's with several constraints.

The optima and solutions that these files state are passed over: they may be stale.
"""

from collections.abc import Iterator

from estima.files.instances.scanner import MOST_ENTRIES, MOST_VARIABLES, Scanner
from estima.problems.knapsack import Knapsack


def read_knapsack(scanner: Scanner) -> Iterator[Knapsack]:
    scanner.skip_titles(_starts_pisinger)
    if not _starts_pisinger(scanner.peek()):
        yield _plain(scanner)
        return
    while scanner.more():
        scanner.skip_titles(_starts_pisinger)
        yield _pisinger(scanner)


def read_mknap(scanner: Scanner) -> Iterator[Knapsack]:
    scanner.skip_titles()
    instances = 1
    if len(scanner.peek()) != 3:  # an instance cut out of a collection has no count before it
        instances = scanner.whole(scanner.word(), "the number of instances", 1, MOST_ENTRIES)
    for instance in range(1, instances + 1):
        where = f"instance {instance}'s"
        items = scanner.whole(scanner.word(), f"{where} number of items", 1, MOST_VARIABLES)
        rows = scanner.whole(scanner.word(), f"{where} number of constraints", 1, MOST_ENTRIES)
        scanner.number(scanner.word(), f"{where} optimum or 0")
        profits = scanner.numbers(items, f"{where} profit")
        weights = [scanner.numbers(items, f"{where} weight", 0) for _ in range(rows)]
        yield Knapsack(profits, weights, scanner.numbers(rows, f"{where} capacity", 0))
    scanner.finish(f"instance {instances}")


def _plain(scanner: Scanner) -> Knapsack:
    count = scanner.whole(scanner.word(), "the number of items", 1, MOST_VARIABLES)
    capacity = scanner.number(scanner.word(), "the capacity", 0)
    if scanner.peek() == ["profit", "weight"]:
        scanner.line()
    problem = _items(scanner, count, capacity, "PROFIT WEIGHT")
    if len(solution := scanner.peek()) == count and set(solution) <= {"0", "1"}:
        scanner.line()
    scanner.finish(f"{count:,} items")
    return problem


def _starts_pisinger(words: list[str]) -> bool:
    return len(words) == 2 and words[0] == "n"


def _pisinger(scanner: Scanner) -> Knapsack:
    count = scanner.whole(_field(scanner, "n", "ITEMS"), "the number of items", 1, MOST_VARIABLES)
    capacity = scanner.number(_field(scanner, "c", "CAPACITY"), "the capacity", 0)
    while scanner.peek()[:1] in (["z"], ["time"]):
        scanner.line()
    problem = _items(scanner, count, capacity, "INDEX PROFIT WEIGHT CHOSEN")
    if "".join(words := scanner.line()).strip("-"):
        raise scanner.unexpected(f"'-----' after {count:,} items", *words)
    return problem


def _field(scanner: Scanner, key: str, meaning: str) -> str:
    words = scanner.line()
    if len(words) != 2 or words[0] != key:
        raise scanner.unexpected(f"'{key} {meaning}'", *words)
    return words[1]


def _items(scanner: Scanner, count: int, capacity: float, form: str) -> Knapsack:
    columns = form.split()
    profits, weights = [], []
    for item in range(1, count + 1):
        words = scanner.row(f"item {item} of {count} as '{form}'", len(columns))
        profits.append(scanner.number(words[columns.index("PROFIT")], "a profit"))
        weights.append(scanner.number(words[columns.index("WEIGHT")], "a weight", 0))
    return Knapsack(profits, weights, capacity)
