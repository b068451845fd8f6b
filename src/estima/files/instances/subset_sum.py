"""Subset sum: how many numbers, the total, and the numbers."""

from collections.abc import Iterator

from estima.files.instances.scanner import MOST_VARIABLES, Scanner
from estima.problems.subset_sum import SubsetSum


def read_subset_sum(scanner: Scanner) -> Iterator[SubsetSum]:
    scanner.skip_titles()
    count = scanner.whole(scanner.word(), "the count of numbers", 1, MOST_VARIABLES)
    total = scanner.number(scanner.word(), "the total")
    numbers = scanner.numbers(count, "number")
    scanner.finish(f"{count:,} numbers")
    yield SubsetSum(numbers, total)
