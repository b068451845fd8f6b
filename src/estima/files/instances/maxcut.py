"""Edge lists as in Gset and the Biq Mac library."""

from collections.abc import Iterator

from estima.files.instances.scanner import MOST_ENTRIES, MOST_VARIABLES, Scanner
from estima.problems.maxcut import MaxCut


def read_maxcut(scanner: Scanner) -> Iterator[MaxCut]:
    scanner.skip_titles()
    header = scanner.row("the header 'VERTICES EDGES'", 2)
    vertices = scanner.whole(header[0], "the number of vertices", 1, MOST_VARIABLES)
    count = scanner.whole(header[1], "the number of edges", 0, MOST_ENTRIES)
    # The first edge sets the width, so that a line cut short is not taken to weigh 1.
    form, width = ("FROM TO", 2) if len(scanner.peek()) == 2 else ("FROM TO WEIGHT", 3)
    edges, weights = [], []
    for edge in range(1, count + 1):
        words = scanner.row(f"edge {edge} of {count} as '{form}'", width)
        edges.append([scanner.whole(word, "a vertex", 1, vertices) - 1 for word in words[:2]])
        if edges[-1][0] == edges[-1][1]:
            raise scanner.error(
                f"vertex {edges[-1][0] + 1} is joined to itself, which no cut can use; a matrix "
                "with diagonal entries needs --format qubo"
            )
        weights.append(scanner.number(words[2], "a weight") if width == 3 else 1)
    scanner.finish(f"{count:,} edges")
    yield MaxCut(vertices, edges, weights)
