"""A command line as an objective.

This module, `naming` and `scores` are sent to workers by value, and import nothing else but the
standard library, so workers start fast.
"""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

from estima.cli.naming import cells, plain_values
from estima.cli.scores import last_line, matched, score

NAME = r"[^\W\d][\w.-]*"
# Other braces, as in JSON or awk, are the program's own.
INDICES = r"(?:\[\d+\])+"
PLACEHOLDER = re.compile(
    rf"\{{\{{(?P<escaped>{NAME}(?:{INDICES}|(?<=\.)\*)?)\}}\}}"
    rf"|\{{(?P<name>{NAME}(?:(?<=\.)\*)?)(?P<index>{INDICES})?\}}"
)
OPTION = re.compile(r"--?[^\W\d][\w.-]*")
MOST_HASHED_BYTES = 2**26  # read in a tenth of a second; a larger file counts by size and time
MOST_COMPLAINT = 300
"""Letters from the end of the program's standard error, in a message."""
SMALLEST_PLAIN, LARGEST_PLAIN = 1e-30, 1e30
"""Between these, a float is written without an exponent."""


class Program:
    """`groups` gives, for the placeholder of a group, the option of each of its variables.

    The scores are what `patterns` capture, and then the seconds if it is `timed`. With neither,
    they are the last line.
    """

    run_facts: dict[str, Any]
    """What its run file keeps besides."""

    def __init__(
        self,
        words: list[str],
        items: dict[str, list[Any]],
        flags: Collection[str] = (),
        *,
        groups: Mapping[str, Mapping[str, str]] | None = None,
        patterns: Sequence[str] = (),
        timed: bool = False,
    ) -> None:
        self.words, self.items, self.flags, self.groups = words, items, flags, groups or {}
        self.patterns, self.timed = patterns, timed
        self.identity = shlex.join(words) + (f" with items {items}" if items else "")
        self.identity += "".join(f" --score {each}" for each in patterns) + " --score-time" * timed
        """A run file is resumed only with the same."""

    def fingerprint_parts(self) -> list[Any]:
        """The command, and the contents of its executable and of the files that it names."""
        executable = shutil.which(self.words[0])
        if executable is None:  # it is on other machines, or a variable chooses it
            raise FileNotFoundError(self.words[0])
        items = [item for item in cells([*self.items.values()]) if isinstance(item, str)]
        words = [*self.words[1:], *items]
        paths = [executable, *words, *(word.partition("=")[2] for word in words)]
        return [self.identity, *(contents(path) for path in paths if os.path.isfile(path))]

    def arguments(self, point: dict[str, Any]) -> list[str]:
        values = plain_values(point, self.items, self.flags)
        arguments: list[str] = []
        for before, word in zip(["", *self.words], self.words, strict=False):
            whole, names = PLACEHOLDER.fullmatch(word), variables_in(word)
            if whole and whole["name"] in self.groups:
                arguments += self._options(self.groups[whole["name"]], values)
            elif not all(name in values for name in names):  # its branch is not taken
                if whole and names[0] not in self.flags and OPTION.fullmatch(before):
                    arguments.pop()  # or the option would take the next word for its value
            elif whole:
                arguments += _texts(whole, values)
            else:
                arguments.append(PLACEHOLDER.sub(lambda match: self._joined(match, values), word))
        return arguments

    def _joined(self, match: re.Match[str], values: dict[str, Any]) -> str:
        return (" " if match["name"] in self.flags else ",").join(_texts(match, values))

    def _options(self, options: Mapping[str, str], values: dict[str, Any]) -> list[str]:
        arguments = []
        for name in filter(values.__contains__, options):
            texts = [as_text(cell) for cell in cells(values[name])]
            arguments += texts if name in self.flags else [f"--{options[name]}={','.join(texts)}"]
        return arguments

    def __call__(self, point: dict[str, Any]) -> float | tuple[float, ...]:
        arguments = self.arguments(point)
        # Files, because a pipe stays open as long as any process that the program left behind.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            started = time.perf_counter()
            code = subprocess.call(
                arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
            seconds = time.perf_counter() - started
            line, complaint = last_line(output), last_line(errors)
            detail = f": {complaint[-MOST_COMPLAINT:]}" if complaint else ""
            if code:
                how = f"exited with code {code}" if code > 0 else f"was killed by signal {-code}"
                raise ChildProcessError(f"the program {how}{detail}")
            scores = [
                each for pattern in self.patterns for each in matched(pattern, output, errors)
            ]
        if scores := scores + [seconds] * self.timed:
            return scores[0] if len(scores) == 1 else tuple(scores)
        if not line:
            raise ChildProcessError(f"the program printed no score on standard output{detail}")
        return score(line)


def variables_in(word: str) -> list[str]:
    names = (match["name"] for match in PLACEHOLDER.finditer(word))
    return [name for name in names if name and not name.endswith("*")]


def indices(match: re.Match[str]) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", match["index"] or "")))


def _texts(match: re.Match[str], values: dict[str, Any]) -> list[str]:
    if match["escaped"]:
        return [f"{{{match['escaped']}}}"]
    if match["name"] not in values:  # such as a regular expression's {a.*}
        return [match[0]]
    value = values[match["name"]]
    for index in indices(match):
        value = value[index]
    return [as_text(cell) for cell in cells(value)]


def contents(path: str) -> str:
    status = os.stat(path)
    if status.st_size > MOST_HASHED_BYTES:
        return f"{status.st_size} bytes at {status.st_mtime_ns}"
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and SMALLEST_PLAIN < abs(value) < LARGEST_PLAIN:
        return format(Decimal(repr(value)), "f")  # argparse takes -1e-05 for an option
    return str(value)
