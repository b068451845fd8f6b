"""Takes the lanes of one sweep in rounds: one row from each lane that is not waiting."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from estima._core.kernel import kernel
from estima._core.protocols import Sweep
from estima.run.stages import Step
from estima.sweeps.batch import Batch


class Lanes:
    """The order is that of the fast path, so every interface visits the same points."""

    def __init__(self, step: Step) -> None:
        self.step, self.rows = step, step.sweep.trial
        self.round = deque(range(len(self.rows)))
        self.taken: set[bytes] = set()
        """The rows of this round. A lane that proposes one of them again waits for the next."""
        self.held: list[int] = []
        self.answered: list[int] = []
        self.proposed: set[int] = set()
        """Lanes whose row has been proposed, and not yet decided on."""
        self.waiting: dict[int, int] = {}
        """The lane of each pending trial, by its number."""
        self.news = False
        """Whether a trial has ended since the round began."""
        self._costs = step.sweep.cost if isinstance(step.sweep, Batch) else None
        if self._costs is None:
            lane, cost = np.zeros(1, np.int64), np.zeros(1)
            self._turns = _turns(step.sweep, lane, cost)
            self._lane: Any = lane.data
            self._cost: Any = cost.data

    @property
    def finished(self) -> bool:
        return not (self.round or self.held or self.answered or self.waiting)

    def next_lane(self) -> int | None:
        """A lane of this round with a row in `rows`. It stays first until it is decided on."""
        while self.round:
            lane = self.round[0]
            if self._costs is not None or lane in self.proposed:
                return lane
            self._lane[0], self._cost[0] = lane, np.nan
            if next(self._turns):
                self.proposed.add(lane)
                return lane
            self.round.popleft()
        return None

    def next_round(self) -> bool:
        if not (self.answered or (self.held and (self.news or not self.waiting))):
            return False
        self.round.extend(self.held + self.answered)
        self.held, self.answered, self.news = [], [], False
        self.taken.clear()
        return True

    def hold(self) -> None:
        self.held.append(self.round.popleft())

    def answer_at_once(self, key: Any) -> None:
        """The first lane's row needs no call. The lane proposes again in this round."""
        self._accept(self.round[0], key)
        if self._costs is not None:
            self.round.popleft()

    def issue(self, number: int, row: bytes) -> None:
        self.taken.add(row)
        lane = self.round.popleft()
        if self.step.awaited:
            self.waiting[number] = lane

    def answer(self, number: int, key: Any) -> None:
        self._queue_up(self.waiting.pop(number), key)

    def answer_for_next_round(self, key: float) -> None:
        """The first lane's row has been evaluated elsewhere."""
        self.taken.add(self.rows[self.round[0]].tobytes())
        self._queue_up(self.round.popleft(), key)

    def _queue_up(self, lane: int, key: Any) -> None:
        self._accept(lane, key)
        if self._costs is None:
            self.answered.append(lane)

    def _accept(self, lane: int, key: Any) -> None:
        if self._costs is None:
            self.proposed.discard(lane)
            self._lane[0], self._cost[0] = lane, key
            next(self._turns)
        elif self.step.awaited:
            self._costs[lane] = key


@kernel(steps=lambda sweep, *_: 5 * sweep.trial.size)
def _turns(sweep: Sweep, lane: np.ndarray, cost: np.ndarray) -> Iterator[bool]:
    """Let the lane accept the cost, or propose if that is NaN. It unpacks the sweep only once."""
    while True:
        if np.isnan(cost[0]):
            yield sweep.propose(lane[0])
        else:
            sweep.accept(lane[0], cost[0])
            yield False
