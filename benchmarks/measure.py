"""Timing, and printing Markdown tables."""

import contextlib
import importlib
import io
import statistics
import sys
import time
import warnings
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
"""Public instance files and reference problems, kept beside the project."""


def best_seconds(function, repeats=5):
    """The shortest of several calls, after one that warms up."""
    function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peer(module):
    """A peer's module, or None after saying how to get it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return importlib.import_module(module)
    except ImportError as error:
        print(f'Skipping {module} ({error}); install it with: pip install ".[benchmarks]"')
        return None


def landscapes():
    """The reference problems on bits, or None where the shared folder is absent."""
    if not (SHARED / "landscapes.py").exists():
        print(f"Skipping: {SHARED / 'landscapes.py'} is absent")
        return None
    sys.path.append(str(SHARED))
    return importlib.import_module("landscapes")


def field():
    """The scorer of the field tasks, or None where the shared folder or scikit-learn is absent."""
    if not (path := SHARED / "field" / "score.py").exists():
        print(f"Skipping: {path} is absent")
        return None
    sys.path.append(str(path.parent))
    return peer("sklearn") and importlib.import_module("score")


def quietly():
    """Tasks and peers warn of poor settings, which a search is bound to try."""
    return warnings.catch_warnings(action="ignore")


def overall(scores):
    return statistics.geometric_mean(factor for cell in scores.values() for factor in cell.values())


def print_scores(title, score):
    """A table of what `score()` returns, in place of the line that it prints for each task."""
    with contextlib.redirect_stdout(io.StringIO()), quietly():
        scores = score()
    rows = [
        [group, budget, len(cell), f"{statistics.geometric_mean(cell.values()):.2f}"]
        for (group, budget), cell in sorted(scores.items())
    ]
    rows.append(["all", "", "", f"{overall(scores):.2f}"])
    print_table(title, ["Group", "Budget", "Tasks", "Score"], rows)


def print_table(title, header, rows):
    """`rows` may be a generator: each is printed as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value):
    if isinstance(value, str):
        return value
    if value is None:
        return "not run"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
