"""A trial: as users see it, and as the record and the run file hold it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from estima.run.outcome import Outcome


class State(StrEnum):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"
    """It raised, timed out, or gave NaN or infinity on the bad side."""
    DROPPED = "dropped"


PENDING, DONE, FAILED, DROPPED = State
"""Plain names for the hot paths: looking up an enum's member takes as long as a call."""


@dataclass(slots=True, eq=False)
class Trial:
    """A point to evaluate. Trials are numbered from 0, and keep their numbers in a run file.

    The other fields are filled in for `on_trial`, which gets each trial as it finishes.
    """

    x: Any
    number: int
    run: str = field(repr=False)
    """Tells apart the trials of different runs, even after a trip through pickle."""
    state: State = State.PENDING
    value: Any = None
    constraints: tuple[float, ...] = ()
    extras: dict[str, Any] = field(default_factory=dict)
    seconds: float | None = None
    error: str | None = None

    def __str__(self) -> str:
        said = self.error or (self.value if self.state is State.DONE else self.state)
        return f"trial {self.number}: {said} at {self.x}"


class Demand(NamedTuple):
    """What a search was asked for. A replay must ask for the same."""

    lanes: int
    wanted: int
    budget: float


@dataclass(slots=True, eq=False)
class Entry:
    """One line of the record."""

    number: int
    row: np.ndarray
    key: bytes
    """The bytes of the row that was asked for."""
    asked_after: int
    """How many trials had ended when this one began."""
    demand: Demand | None = None
    """None for a row that the search did not propose."""
    state: State = State.PENDING
    outcome: Outcome | None = None
    seconds: float = np.nan
    ended_after: int | None = None
    """How many had ended before it; None until the record has taken it."""
    breach: float = 0.0
    """By how much it breaks `constraints=`; infinite outside the space."""
    planned: np.ndarray | None = None
    """The row that was asked for, where another was told."""
    excused: bool = False
    """It failed in an outage, which says nothing about the point."""
    notes: dict[str, Any] | None = None
    """The extras of a trial that has no outcome to hold them."""

    @property
    def asked(self) -> np.ndarray:
        return self.row if self.planned is None else self.planned
