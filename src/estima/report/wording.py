"""Points and variables in the words of whoever made the run: Python's, or a space file's."""

import shlex
from typing import Any

import numpy as np

from estima._core.errors import FileFormatError
from estima.cli.command import program_for
from estima.cli.naming import spellings
from estima.cli.space_file import parse_space
from estima.spaces import Named, Space
from estima.spaces.choice import flat_values
from estima.spaces.description import describe
from estima.spaces.named import as_space, qualified

MOST_NUMBERS = 2_000


class Wording:
    def __init__(self, space: Space, facts: dict[str, Any]) -> None:
        self._space, self._command, self._described = space, facts.get("command"), None
        if text := facts.get("space_file") or facts.get("campaign", {}).get("space"):
            try:
                described = parse_space(text, "the stored space file")
            except FileFormatError:
                return
            if describe(as_space(described.spaces)) == facts["space"]:  # Python may have changed it
                self._described = described

    @property
    def names(self) -> list[Any]:
        """Of the variables, with flags and items by their text."""
        items = self._described.items if self._described else {}
        better = {
            qualified(name, place): qualified(
                name, spellings(item)[0] if isinstance(item, list) else item
            )
            for name, listed in items.items()
            for place, item in enumerate(listed)
        }
        if not isinstance(self._space, Named):
            return [qualified("x", name) for name in self._space.names]
        names = [better.get(name, name) for name in self._space.names]
        return names if len(set(names)) == len(names) else list(self._space.names)

    def texts(self, point: Any) -> dict[str, str]:
        if self._described:
            values = self._described.values(point)
        else:
            values = flat_values(self._space, point)
        if not isinstance(values, dict):
            values = {"The row of x" if self._space.kind == "rows" else "x": values}
        return {name: _text(value) for name, value in values.items()}

    def command(self, point: Any) -> str | None:
        if not (self._command and (described := self._described)):
            return None
        return shlex.join(program_for(self._command, described).arguments(point))


def _text(value: Any) -> str:
    if not isinstance(value, np.ndarray | list):
        return str(value)
    shown = value[:MOST_NUMBERS]
    more = f", and {len(value) - MOST_NUMBERS:,} more" if len(value) > MOST_NUMBERS else ""
    return ", ".join(map(str, shown.tolist() if isinstance(shown, np.ndarray) else shown)) + more
