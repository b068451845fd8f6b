"""Sends a problem that carries its structure to its solver."""

from typing import Any

from estima.algorithms.searches.known_structure import KnownStructure
from estima.problems.base import Problem

PATIENCE, PATIENCE_FOR_TARGET = 40, 1_000
"""In pieces of work, which grow to about 50 ms."""


def route(problem: Problem, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, with the solver of the problem's structure if they name no algorithm."""
    # The solvers know nothing of further constraints, repairs or noise.
    black_box = any(settings.get(name) for name in ("algorithm", "constraints", "repair", "noisy"))
    if not problem.may_be_noisy and settings.get("noisy") is None:
        settings = settings | {"noisy": False}
    if black_box or (structure := problem.structure) is None:
        return settings
    algorithm = KnownStructure(structure)
    if settings.get("time_limit") is None:
        patience = PATIENCE if settings.get("target") is None else PATIENCE_FOR_TARGET
        algorithm = KnownStructure(structure, patience)
    # Uncached, each piece of work costs one evaluation, and so a budget bounds the work.
    cache = False if settings.get("cache") is None else settings["cache"]
    return settings | {"algorithm": algorithm, "cache": cache}
