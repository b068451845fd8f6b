"""Taillard's flow shops: bare, with text headers, or several in a file.

The bounds in a header are passed over: some are stale.
"""

from collections.abc import Iterator

from estima.files.instances.scanner import MOST_ENTRIES, Scanner
from estima.problems.flow_shop import FlowShop
from estima.spaces.arrangements import MOST_ORDERED


def read_flow_shop(scanner: Scanner) -> Iterator[FlowShop]:
    scanner.skip_titles()
    yield _instance(scanner)
    while scanner.more():
        if scanner.peek()[0][0].isdigit() and len(scanner.peek()) not in (2, 5):
            scanner.finish("one row of times for each machine")
        scanner.skip_titles()
        yield _instance(scanner)


def _instance(scanner: Scanner) -> FlowShop:
    header = scanner.row("'JOBS MACHINES' or 'JOBS MACHINES SEED UPPER LOWER'", 2, 5)
    jobs = scanner.whole(header[0], "the number of jobs", 1, MOST_ORDERED)
    machines = scanner.whole(header[1], "the number of machines", 1, MOST_ENTRIES)
    if scanner.peek()[:1] == ["processing"]:
        scanner.line()
    times = []
    for machine in range(1, machines + 1):
        # Row by row, so that a table with a row for each job is refused rather than misread.
        what = f"a line of {jobs} times, one for each job, on machine {machine} of {machines}"
        times.append([scanner.number(word, "a time", 0) for word in scanner.row(what, jobs)])
    return FlowShop(times)
