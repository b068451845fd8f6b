"""A run's result as `tune` and `show` print it: one object for JSON, or lines of text."""

import shlex
from collections.abc import Callable
from typing import Any

from estima.cli import naming
from estima.cli.nulls import finite_or_none
from estima.cli.program import as_text
from estima.run.result import Result

MOST_LISTED = 20
"""Of the pending trials' numbers, in a line of text."""


def report(result: Result, values: Callable[[Any], Any]) -> dict[str, Any]:
    """`values` gives a point in the user's words."""
    found = {
        "fun": finite_or_none(result.fun),
        "x": None if result.x is None else values(result.x),
        "feasible": bool(result.feasible),
        "nfev": int(result.nfev),
        "failures": int(result.failures),
        "reason": str(result.reason),
        "message": result.message,
    }
    if result.standard_error is not None:
        found["standard_error"] = finite_or_none(result.standard_error)
    if result.front is not None:
        found["front"] = {
            "x": [*map(values, result.front.x)],
            "fun": finite_or_none(result.front.fun),
        }
    return found


def as_lines(found: dict[str, Any]) -> str:
    """`tune` adds `command` and `run_file` to a report, and `show` `maximize` and `pending`."""
    lines = [f"{name} = {shown(value)}" for name, value in by_name(found["x"]).items()]
    sense = {True: " (higher is better)", False: " (lower is better)", None: ""}
    lines.append(f"score: {shown(found['fun'])}{sense[found.get('maximize')]}")
    if "standard_error" in found:
        lines.append(f"standard error: {shown(found['standard_error'])}")
    if "command" in found:
        lines.append(f"command: {shlex.join(found['command'])}")
    if front := found.get("front"):
        lines.append("front:")
        for point, scores in zip(front["x"], front["fun"], strict=True):
            lines.append(f"  {shown(scores)}  at  {settings(by_name(point))}")
    failed = f" ({found['failures']:,} failed)" if found["failures"] else ""
    lines.append(f"evaluations: {found['nfev']:,}{failed}")
    if pending := found.get("pending"):
        listed = shown(pending[:MOST_LISTED], ", ") + ", ..." * (len(pending) > MOST_LISTED)
        lines.append(f"pending: {len(pending):,} (trial {listed})")
    lines.append(f"{'state' if 'pending' in found else 'stopped'}: {found['message']}")
    if "run_file" in found:
        lines.append(f"run file: {found['run_file']} (give it as --checkpoint to go on)")
    return "\n".join(lines)


def shown(value: Any, separator: str = " ") -> str:
    texts = ["none" if each is None else as_text(each) for each in naming.cells(value)]
    return separator.join(texts or ["none"])


def settings(values: dict[str, Any]) -> str:
    return " ".join(f"{name}={shown(value, ',')}" for name, value in values.items())


def by_name(values: Any) -> dict[str, Any]:
    return values if isinstance(values, dict) else {} if values is None else {"x": values}
