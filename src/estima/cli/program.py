"""A command line as an objective.

This module is sent to workers by value and imports only the standard library, so they start fast.
"""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from decimal import Decimal
from typing import IO, Any

NAME = r"[^\W\d][\w.-]*"
# Other braces, as in JSON or awk, are the program's own.
PLACEHOLDER = re.compile(
    rf"\{{\{{(?P<escaped>{NAME}(?:\[\d+\])?)\}}\}}|\{{(?P<name>{NAME})(?:\[(?P<index>\d+)\])?\}}"
)
TAIL_BYTES = 65_536
MOST_HASHED_BYTES = 2**26  # read in a tenth of a second; a larger file counts by size and time


class Program:
    def __init__(self, words: list[str], items: dict[str, list[Any]]) -> None:
        self.words, self.items = words, items
        self.identity = shlex.join(words) + (f" with items {items}" if items else "")
        """A run file is resumed only with the same."""

    def fingerprint_parts(self) -> list[Any]:
        """The command, and the contents of its executable and of the files that it names."""
        executable = shutil.which(self.words[0])
        if executable is None:  # it is on other machines, or a variable chooses it
            raise FileNotFoundError(self.words[0])
        items = [item for each in self.items.values() for item in each if isinstance(item, str)]
        words = [*self.words[1:], *items]
        paths = [executable, *words, *(word.partition("=")[2] for word in words)]
        return [self.identity, *(contents(path) for path in paths if os.path.isfile(path))]

    def values(self, point: dict[str, Any]) -> dict[str, Any]:
        """The point in plain Python, with items in place of their indices."""
        values = {
            name: value.tolist() if hasattr(value, "tolist") else value
            for name, value in point.items()
        }
        return values | {
            name: [items[index] for index in values[name]] for name, items in self.items.items()
        }

    def arguments(self, point: dict[str, Any]) -> list[str]:
        values = self.values(point)

        def texts(match: re.Match[str]) -> list[str]:
            if match["escaped"]:
                return [f"{{{match['escaped']}}}"]
            value = values[match["name"]]
            value = value[int(match["index"])] if match["index"] else value
            return [as_text(each) for each in (value if isinstance(value, list) else [value])]

        arguments = []
        for word in self.words:
            if whole := PLACEHOLDER.fullmatch(word):
                arguments += texts(whole)
            else:
                arguments.append(PLACEHOLDER.sub(lambda match: ",".join(texts(match)), word))
        return arguments

    def __call__(self, point: dict[str, Any]) -> float | tuple[float, ...]:
        arguments = self.arguments(point)
        # Files, because a pipe stays open as long as any process that the program left behind.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            code = subprocess.call(
                arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
            line, complaint = last_line(output), last_line(errors)
        detail = f": {complaint[-300:]}" if complaint else ""
        if code:
            how = f"exited with code {code}" if code > 0 else f"was killed by signal {-code}"
            raise ChildProcessError(f"the program {how}{detail}")
        if not line:
            raise ChildProcessError(f"the program printed no score on standard output{detail}")
        return score(line)


def contents(path: str) -> str:
    status = os.stat(path)
    if status.st_size > MOST_HASHED_BYTES:
        return f"{status.st_size} bytes at {status.st_mtime_ns}"
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and 1e-30 < abs(value) < 1e30:
        return format(Decimal(repr(value)), "f")  # argparse takes -1e-05 for an option
    return str(value)


def last_line(file: IO[bytes]) -> str:
    start = file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
    lines = file.read().decode("utf-8-sig", "replace").strip().splitlines()
    if start and len(lines) == 1:  # its beginning is missing, so it must not pass for a score
        return f"...{lines[0]}"
    return lines[-1].strip() if lines else ""


def score(line: str) -> float | tuple[float, ...]:
    if re.search(r"(^|[\s;])[-+]?\d+,\d+([eE][-+]?\d+)?($|[\s;])", line):
        raise ChildProcessError(
            f"the program's last line, {line[:100]!r}, is ambiguous; "
            "print a decimal point, and put spaces between scores"
        )
    words = re.split(r"\s*[,;]\s*|\s+", line.strip("[]() "))
    try:
        # Integers stay exact, so that one too large for a float is noticed.
        numbers = [int(word) if word.lstrip("+-").isdigit() else float(word) for word in words]
    except ValueError:
        raise ChildProcessError(
            f"the program's last line must hold only its score, not {line[:100]!r}"
        ) from None
    return numbers[0] if len(numbers) == 1 else tuple(numbers)
