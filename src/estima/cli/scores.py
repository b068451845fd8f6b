"""Scores in a program's output. Like `program`, this is sent to workers by value."""

import os
import re
from typing import IO

TAIL_BYTES = 65_536
"""Only so much of the output's end is read for its last line."""
NUMBER_BEFORE = re.compile(r"(\d\.?|\d[eE][-+]?|(^|[\s=:])-?\.?(?<=[-.]))$")
NUMBER_AFTER = re.compile(r"\d|\.\d|[eE][-+]?\d")
MOST_OUTPUT = 100
"""Letters of the program's output, in a message."""


def last_line(file: IO[bytes]) -> str:
    start = file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
    lines = file.read().decode("utf-8-sig", "replace").strip().splitlines()
    if start and len(lines) == 1:  # its beginning is missing, so it must not pass for a score
        return f"...{lines[0]}"
    return lines[-1].strip() if lines else ""


def score(line: str) -> float | tuple[float, ...]:
    if re.search(r"(^|[\s;])[-+]?\d+,\d+([eE][-+]?\d+)?($|[\s;])", line):
        raise ChildProcessError(
            f"the program's last line, {line[:MOST_OUTPUT]!r}, is ambiguous; "
            "print a decimal point, and put spaces between scores"
        )
    words = re.split(r"\s*[,;]\s*|\s+", line.strip("[]() "))
    try:
        numbers = [_number(word) for word in words]
    except ValueError:
        raise ChildProcessError(
            f"the program's last line must hold only its score, not {line[:MOST_OUTPUT]!r}; "
            "--score finds one among other text"
        ) from None
    return numbers[0] if len(numbers) == 1 else tuple(numbers)


def matched(pattern: str, *files: IO[bytes]) -> list[float]:
    """The groups of the last match, in the first file that has one."""
    for file in files:
        last, find = None, re.compile(pattern).finditer
        with open(file.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as lines:
            lines.seek(0)
            for line in lines:
                *_, last = last, *find(line.rstrip("\n"))
        if last:
            return [_captured(last, group + 1) for group in range(last.re.groups)] or [
                _captured(last, 0)
            ]
    raise ChildProcessError(f"no line of the program's output matches --score '{pattern}'")


def _captured(match: re.Match[str], group: int) -> float:
    text, line, (start, end) = match[group] or "", match.string, match.span(group)
    found = f"--score found {text[:MOST_OUTPUT]!r} in {line[:MOST_OUTPUT]!r}"
    # A pattern such as ([\d.]+) must not read 1e-05 as 1, or -3 as 3.
    cut_before = start == match.start() and NUMBER_BEFORE.search(line, 0, start)
    comma = text.lstrip("+-").isdigit() and re.match(r",\d", line[end:])
    cut_after = end == match.end() and (comma or NUMBER_AFTER.match(line, end))
    if (cut_before and not text[:1].isspace()) or cut_after:
        raise ChildProcessError(f"{found}, which is only part of a number; capture all of it")
    try:
        return _number(text.strip())
    except ValueError:
        raise ChildProcessError(f"{found}, which is no number") from None


def _number(word: str) -> float:
    """Integers stay exact, so that one too large for a float is noticed."""
    return int(word) if word.lstrip("+-").isdigit() else float(word)
