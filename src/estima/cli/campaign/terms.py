"""The terms of a campaign, as its run file keeps them."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from estima.cli.campaign.columns import Columns
from estima.cli.space_file import parse_space
from estima.run.storage.runfile import RunReader, explained
from estima.spaces import Space
from estima.spaces.description import describe


@dataclass(frozen=True)
class Terms:
    """What a campaign remembers, so that later commands need not repeat it."""

    space: str = ""
    """The text of the space file; empty for a run that is no campaign."""
    maximize: bool = False
    budget: float | None = None
    scores: list[str] = field(default_factory=lambda: ["score"])
    mark: str = "."

    @classmethod
    def read(cls, path: Path) -> Self:
        with RunReader(path) as reader, explained(path, "read"):
            return cls(**reader.facts.get("campaign", {}) | {"maximize": reader.facts["maximize"]})

    @classmethod
    def so_far(cls, path: Path) -> Self:
        """The defaults, until the campaign has begun."""
        return cls.read(path) if is_begun(path) else cls()

    def columns(self, path: Path) -> Columns | None:
        """None unless the stored space file describes the run, which others may have resumed."""
        if not self.space:
            return None
        columns = Columns(parse_space(self.space, str(path)), self.scores)
        return columns if is_space_of(path, columns.space) else None


def is_begun(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def is_space_of(path: Path, space: Space) -> bool:
    with RunReader(path) as reader:
        return json.dumps(reader.facts["space"]) == json.dumps(describe(space))
