"""Lines of words and numbers, with errors that know their line."""

import math
import reprlib
from collections.abc import Callable, Iterable

from estima._core.errors import FileFormatError

MOST_VARIABLES = 10_000_000
MOST_ENTRIES = 1_000_000_000
"""The most clauses, edges, constraints or instances that a header may announce."""
MOST_BLANK_LINES = 1_000_000


def split_words(line: str) -> list[str]:
    """Lower-case words, separated by white space, semicolons or commas; `#` starts a comment."""
    line = line.partition("#")[0].lower().replace(";", " ").replace('"', "")
    if "," not in line:
        return line.split()
    words = [word for part in line.split() if (word := part.strip(","))]
    # Beside other separators, 1,500 may be one number or two. Left whole, it gets an error.
    return words if len(words) > 1 else line.replace(",", " ").split()


class Scanner:
    """Reads by line or by number, skipping blank lines. `what` names the expected in errors.

    Nothing is allocated on a header's word, so memory follows the file's real size.
    """

    def __init__(self, name: str, lines: Iterable[str]) -> None:
        self.name, self.line_number = name, 1
        self._lines = enumerate(lines, 1)
        self._words: list[str] = []
        self._taken = 0

    def error(self, cause: str) -> FileFormatError:
        return FileFormatError(f"{self.name}:{self.line_number}: {cause}")

    def unexpected(self, what: str, *words: str) -> FileFormatError:
        """The error for finding `words`, or the end of the file, in place of `what`."""
        found = " ".join(words)
        if not found:
            return self.error(f"the file ends early: expected {what}")
        if "\0" in found or "\ufffd" in found:
            return self.error(
                "this is not plain UTF-8 text; save it as UTF-8, or unpack it "
                "unless its name ends in .gz, .xz or .bz2"
            )
        hint = "; write numbers as in 1234.5, without commas" if "," in found else ""
        return self.error(f"expected {what}, found {reprlib.repr(found)}{hint}")

    def more(self) -> bool:
        """Whether any word is left; moves on to the line that holds it."""
        if self._taken < len(self._words):
            return True
        for number, line in self._lines:
            if number - self.line_number > MOST_BLANK_LINES:
                raise self.error(f"over {MOST_BLANK_LINES:,} lines without data follow")
            if words := split_words(line):
                self.line_number, self._words, self._taken = number, words, 0
                return True
        return False

    def peek(self) -> list[str]:
        """The rest of the line, or else the next line; nothing at the end of the file."""
        return self._words[self._taken :] if self.more() else []

    def line(self) -> list[str]:
        """Take what `peek` shows."""
        words = self.peek()
        self.drop_line()
        return words

    def drop_line(self) -> None:
        """Forget what is left of the current line."""
        self._taken = len(self._words)

    def row(self, what: str, *widths: int) -> list[str]:
        """Take a line that has one of `widths` words."""
        words = self.line()
        if len(words) not in widths:
            raise self.unexpected(what, *words)
        return words

    def word(self) -> str:
        """Take one word, wherever lines break; empty at the end of the file."""
        if not self.more():
            return ""
        self._taken += 1
        return self._words[self._taken - 1]

    def skip_titles(self, is_data: Callable[[list[str]], bool] = lambda _: False) -> None:
        """Pass over lines that start as no number does, up to one that `is_data`."""
        while (words := self.peek()) and not is_data(words):
            start = words[0].lstrip("+-.")[:1]
            if start.isdigit() or "\0" in "".join(words):
                return
            self.line()

    def finish(self, content: str) -> None:
        if self.more():
            raise self.unexpected(f"the end of the file after {content}", *self.line())

    def number(self, word: str, what: str, low: float = -math.inf) -> float:
        try:
            value = float(word)
        except ValueError:
            raise self.unexpected(what, word) from None
        if not math.isfinite(value):
            raise self.unexpected(f"{what} (a finite number)", word)
        if value < low:
            raise self.unexpected(f"{what} (at least {low:g})", word)
        return value

    def whole(self, word: str, what: str, low: int, high: int) -> int:
        value = self.number(word, what)
        if not (low <= value <= high and value.is_integer()):
            raise self.unexpected(f"{what} (a whole number from {low:,} to {high:,})", word)
        return int(value)

    def numbers(self, count: int, what: str, low: float = -math.inf) -> list[float]:
        """Take `count` numbers, wherever lines break."""
        return [
            self.number(self.word(), f"{what} {index} of {count}", low)
            for index in range(1, count + 1)
        ]
