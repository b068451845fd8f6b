"""The search of a campaign: the guided one, which learns from whatever was really made.

The default's specialists would spend trials on steps finer than anyone can weigh.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from estima.algorithms.searches.guided.search import Guided
from estima.run.context import Context
from estima.run.noise import repeats
from estima.run.trial import Entry


@dataclass(frozen=True)
class Resumed(Guided, listed=False):
    """Every command replays the run file, for the sake of its tests for noise.

    The guided search needs only the record, so the replay gets stored rows and fits no model.
    """

    asked: Mapping[int, np.ndarray] = field(default_factory=dict, repr=False, compare=False)
    """By a stored trial's number: its row, or for a repeat, the row that the search had ready."""

    @classmethod
    def of(cls, entries: list[Entry]) -> Self:
        asked, repeated, ready = {}, repeats(entries), None
        for entry in reversed(entries):
            if entry.demand and entry.number not in repeated:
                ready = entry.asked
            asked[entry.number] = entry.asked if ready is None else ready
        return cls(asked)

    def search(self, context: Context) -> Iterator[Any]:
        counts, last = context.record.counts, None
        # A row that the run passes over, as it may in another program's file, is not offered again.
        while counts.numbered in self.asked and counts.numbered != last:
            yield self.asked[last := counts.numbered][None].copy()
        # Each command would otherwise draw the same numbers.
        context.rng = np.random.default_rng([context.rng.integers(2**63), counts.numbered])
        sweeps = super().search(context)
        context.favourites = None  # a replay has no model to name the same ones
        for sweep in sweeps:
            # One by one, so that a test for noise takes the same place in a replay.
            yield from sweep[:, None] if isinstance(sweep, np.ndarray) else [sweep]
