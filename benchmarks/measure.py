"""Timing, and printing Markdown tables."""

import importlib
import time
import warnings
from pathlib import Path

INSTANCES = Path(__file__).resolve().parents[2] / "shared" / "instances"
"""Public instance files. They are not ours to ship, so they are kept beside the project."""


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


def has_instances():
    """Whether the public files are there; says so if not."""
    if not INSTANCES.is_dir():
        print(f"Skipping the public instance files: {INSTANCES} is absent")
    return INSTANCES.is_dir()


def quietly():
    """Tasks and peers warn of poor settings, which a search is bound to try."""
    return warnings.catch_warnings(action="ignore")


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
