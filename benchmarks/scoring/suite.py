"""Tasks, and the file that holds the peers' runs on them."""

import json
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SEEDS = 10
"""Each peer is recorded on this many instances of a task."""


class Run(NamedTuple):
    """One line of the file."""

    task: str
    group: str
    budget: int
    peer: str
    seed: int
    gains: list[tuple[int, float]]


class Suite(NamedTuple):
    name: str
    tasks: dict[str, Callable]  # each makes an instance from a seed
    path: Path
    peer_seconds: float  # a numeric peer's run is cut here, and keeps its best from there on
    left_out: tuple[str, ...] = ()  # peers that are not recorded

    def read_runs(self):
        return [
            Run(*json.loads(line)) for line in lzma.decompress(self.path.read_bytes()).splitlines()
        ]

    def write_runs(self, runs):
        lines = (json.dumps(run, separators=(",", ":")) + "\n" for run in runs)
        self.path.write_bytes(lzma.compress("".join(lines).encode()))
