"""Scores in a program's output. Like `program`, this is sent to workers by value."""

import os
import re
from typing import IO

TAIL_BYTES = 65_536
"""Only so much of the output's end is read for its last line."""
WITH_COMMAS = r"""(?:
    [1-9]\d{0,2} (?:,\d{2,3})* ,\d{3} (?:\.\d+)?    # 1,234.5
  | (?: [1-9]\d{0,2} (?:\.\d{3})+ | \d+ ) ,\d+      # 1.234,5 and 0,5
)"""
EXPONENT = r"(?:\.?[eE][-+]?\d+)?"
AMBIGUOUS = re.compile(rf"(^|[\s;]) [-+]? {WITH_COMMAS} {EXPONENT} ,? ($|[\s;])", re.VERBOSE)
NUMBER = re.compile(
    rf"""(?:(?<![\w-])[-−])?                        # after a word, it is a hyphen
    (?: (?<!\d,) {WITH_COMMAS} (?![.,]?\d)          # but 1,2,3 is a list
      | \d+ (?:['’\xa0\u202f]\d{{3}})+ (?:[.,]\d+)?
      | \d+ (?:\.\d+)*
      | (?<![\w.]) \.\d+
    ) {EXPONENT}""",
    re.VERBOSE,
)
"""All that a reader may take for one number, in any country."""
MOST_OUTPUT = 100
"""Letters of the program's output, in a message."""


def last_line(file: IO[bytes]) -> str:
    start = file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
    lines = file.read().decode("utf-8-sig", "replace").strip().splitlines()
    if start and len(lines) == 1:  # its beginning is missing, so it must not pass for a score
        return f"...{lines[0]}"
    return lines[-1].strip() if lines else ""


def score(line: str) -> float | tuple[float, ...]:
    if AMBIGUOUS.search(line):
        raise ChildProcessError(
            f"the program's last line, {line[:MOST_OUTPUT]!r}, is ambiguous; "
            "print a decimal point and no thousands separator, and put spaces between scores"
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
    text = match[group] or ""
    found = f"--score found {text[:MOST_OUTPUT]!r} in {match.string[:MOST_OUTPUT]!r}"
    try:
        value = _number(text.strip())
    except ValueError:
        raise ChildProcessError(f"{found}, which is no number") from None
    if whole := _cut_number(match, group):
        raise ChildProcessError(
            f"{found}, which is only part of a number, {whole[:MOST_OUTPUT]!r}; capture all of it, "
            "printed with a decimal point and no thousands separator"
        )
    return value


def _cut_number(match: re.Match[str], group: int) -> str | None:
    """The number that the group has only a part of, as when it reads 1e-05 as 1, or -3 as 3."""
    line, (start, end) = match.string, match.span(group)

    def spelled(place: int, separator: str) -> bool:
        """Whether the pattern asks for it there. A wildcard would take any other sign as well."""
        if place < 0 or line[place : place + 1] != separator or line[place + 1 : place + 2] == " ":
            return False
        others = match.re.finditer(f"{line[:place]}\0{line[place + 1 :]}")
        return all(other.span(group) != (start, end) for other in others)

    is_field = spelled(start - 1, ",") or spelled(end, ",")
    for number in NUMBER.finditer(line):
        for edge, outside in ((start, start - 1), (end, end)):
            cut = number.start() < edge < number.end()
            if cut and not (is_field if line[outside] == "," else spelled(outside, "-")):
                return number[0]
    return None


def _number(word: str) -> float:
    """Integers stay exact, so that one too large for a float is noticed."""
    return int(word) if word.lstrip("+-").isdigit() else float(word)
