"""The driver of `minimize`, in the user's hands."""

import contextlib
import math
import reprlib
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any, Self

import numpy as np

from estima._core.errors import EstimaError, SettingError, whole_number
from estima._core.random import Seed
from estima.api.keywords import AlgorithmLike, Constraints, NoSuchSetting, PathLike, SpaceLike
from estima.api.rounding import rounded_from
from estima.api.settings import Plan, keywords_of
from estima.run.generation import Generation
from estima.run.outcome import Outcome
from estima.run.result import Result
from estima.run.trial import Entry, Trial
from estima.spaces import as_space
from estima.spaces.columns import row_of, rows_of

MOST_LANES_UNASKED = 16
"""Without `batch_size`, the lanes follow `ask` up to here; more would cost extra evaluations."""


class Optimizer:
    """Ask for trials, evaluate them as you like, and tell their values in any order.

    It minimises unless `maximize` is set, and takes the settings of `minimize` that do not concern
    calling the objective. The loop is yours, so a run without limits does not end when progress
    stalls. With a `checkpoint`, every call is stored before it returns.
    """

    _facts: dict[str, Any] | None = None
    """What a subclass keeps in the run file, beside the settings."""

    def __init__(
        self,
        space: SpaceLike,
        *,
        maximize: bool = False,
        algorithm: AlgorithmLike | None = None,
        budget: float | None = None,
        target: float | None = None,
        time_limit: float | None = None,
        rng: Seed = None,
        x0: Any = None,
        prior: Result | PathLike | None = None,
        constraints: Constraints | None = None,
        repair: Callable[[Any], Any] | None = None,
        noisy: bool | None = None,
        cache: bool | None = None,
        batch_size: int | None = None,
        checkpoint: PathLike | None = None,
        callback: Callable[[Result], Any] | None = None,
        on_trial: Callable[[Trial], Any] | None = None,
        on_generation: Callable[[Generation], Any] | None = None,
        **unknown: NoSuchSetting,
    ) -> None:
        settings = keywords_of(locals(), "self", "space", "maximize")
        plan = Plan(as_space(space), settings, maximize=maximize, by_hand=True, own=("maximize",))
        self._run = run = plan.open(False, self._facts)
        self._driver, self._space = run.driver, plan.space
        self._finish = weakref.finalize(self, run.close)
        self._stored = run.file is not None
        self._follows_asks = "batch_size" not in plan.given
        self._asked_at: dict[int, float] = {}
        self._in_transaction = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the run file. That happens by itself once the run is done and all is told."""
        if self._stored and self._finish.alive:
            self._notice_the_end()
            self._finish()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Store the calls of a `with` block as one step, at its end.

        If the block raises or the process dies, the run file has none of them, and is closed.
        """
        if self._in_transaction or not self._stored:
            yield
            return
        self._check_open()
        self._in_transaction = True
        try:
            yield
        except BaseException:
            if file := self._run.file:
                self._run.file = None  # or closing the run would write them
                file.close()
            self._finish()
            raise
        finally:
            self._in_transaction = False
        self._after_telling()

    def ask(self, count: int = 1) -> list[Trial]:
        """`count` trials; fewer, or none, only where a limit or the space leaves no more.

        After a reopening, the untold trials of the run file come first.
        """
        if type(count) is not int or count < 0:
            count = whole_number("count", count, 0)
        driver, context = self._driver, self._driver.context
        if self._stored and not driver.ended:
            self._check_open()
        if self._follows_asks:
            context.lanes = max(context.lanes, min(count, MOST_LANES_UNASKED))
            context.wanted = max(count - len(driver.unfinished), 1)
        entries, now = driver.ask(count), time.perf_counter()
        for entry in entries:
            self._asked_at[entry.number] = now
        if self._stored:
            self._save()
        return [self._run.trial(entry) for entry in entries]

    def tell(self, trial: Any, value: Any, *, x: Any = None, outside: bool = False) -> None:
        """Report the value of a trial, or of any point. An exception counts as a failure.

        `x` is the point that was really evaluated, if it was not the trial's. A point that is a
        pending trial's, as far as it was rounded, settles that trial. With `outside`, its numbers
        may lie beyond their bounds: it is then kept and learned from, but is never the answer.
        """
        outcome = _outcome(value)
        if x is not None and not isinstance(trial, Trial):
            raise SettingError("x= goes with a trial; to tell any other point, pass it first")
        entry, row = self._resolve(trial, outside)
        if x is not None:
            row = row_of(self._space, x, outside)
        self._check_open()
        try:
            self._tell(entry, row, outcome)
        finally:
            self._after_telling()

    def tell_many(self, trials: Any, values: Any, *, outside: bool = False) -> None:
        """Tell trials or points, as lists, arrays or data frames. If one is bad, none is told.

        They are paired with the values by position.
        """
        listed = values.to_numpy() if hasattr(values, "to_numpy") else values
        if not isinstance(listed, Iterable) or isinstance(listed, Mapping | Set):
            raise SettingError(
                f"expected a value for each point, in their order, not {reprlib.repr(values)}"
            )
        outcomes = _each("values", _outcome, listed)
        told: list[tuple[Entry | None, np.ndarray | None]]
        if isinstance(trials, list | tuple) and any(isinstance(each, Trial) for each in trials):
            told = _each("trials", lambda trial: self._resolve(trial, outside), trials)
        elif outcomes or len(trials):
            told = [(None, row) for row in rows_of(self._space, trials, "points", outside)]
        else:
            return
        if len(told) != len(outcomes):
            raise SettingError(f"got {len(told)} points and {len(outcomes)} values")
        numbers = [entry.number for entry, _ in told if entry]
        if len(set(numbers)) < len(numbers):
            raise SettingError("a trial is listed twice")
        if hasattr(values, "iloc"):
            _check_order(list(trials.index) if hasattr(trials, "iloc") else numbers, values)
        self._check_open()
        self._run.record.check_all(outcomes)
        try:
            # Trials go first, or a rounded point could settle one that has its own value here.
            for index in sorted(range(len(told)), key=lambda index: told[index][0] is None):
                self._tell(*told[index], outcomes[index])
        finally:
            self._after_telling()

    def expect(self, point: Any) -> Trial:
        """A pending trial for a point that you chose yourself. The search keeps away from it."""
        row = row_of(self._space, point)
        self._check_open()
        entry = self._driver.new_entry(row)
        entry.breach = self._breach(row)
        self._driver.begin(entry)
        if self._stored:
            self._save()
        return self._run.trial(entry)

    def drop(self, trial: Trial) -> None:
        """Give a trial up. It uses no budget, and says nothing about its point."""
        entry = self._pending(trial)
        self._check_open()
        self._asked_at.pop(entry.number, None)
        self._driver.tell(entry, None)
        self._after_telling()

    @property
    def pending(self) -> list[Trial]:
        """The trials that were asked for and not yet told."""
        return [self._run.trial(entry) for entry in self._run.record.pending.values()]

    @property
    def done(self) -> bool:
        """Whether a stopping rule has ended the run."""
        if not self._run.record.pending or self._driver.limits.reached():
            self._driver.propose()
        return self._driver.ended

    @property
    def result(self) -> Result:
        """The result so far. Before the first tell, its `x` is None and its `fun` NaN."""
        self._notice_the_end()
        return self._run.result()

    def _resolve(self, trial: Any, outside: bool) -> tuple[Entry | None, np.ndarray | None]:
        if isinstance(trial, Trial):
            return self._pending(trial), None
        return None, row_of(self._space, trial, outside)

    def _pending(self, trial: Trial) -> Entry:
        if not isinstance(trial, Trial):
            raise SettingError(f"expected a trial from ask or pending, not {reprlib.repr(trial)}")
        entry = self._run.record.pending.get(trial.number)
        if entry is None or trial.run != self._run.name:
            raise SettingError(
                f"trial {trial.number} was told before or dropped, or is another optimiser's"
            )
        return entry

    def _tell(self, entry: Entry | None, row: np.ndarray | None, outcome: Outcome) -> None:
        driver = self._driver
        if row is not None:
            driver.record.check(outcome)
            if (breach := self._breach(row)) < math.inf:
                entry = entry or rounded_from(row, [*driver.record.pending.values()], self._space)
            entry = entry or driver.begin(driver.new_entry(row))
            if row.tobytes() != entry.row.tobytes():
                entry.planned, entry.row = entry.row, row
            entry.breach = breach
        assert entry
        seconds = time.perf_counter() - self._asked_at.pop(entry.number, math.nan)
        driver.tell(entry, outcome, seconds)

    def _breach(self, row: np.ndarray) -> float:
        inside = self._space.genotypes.contains(row[None])[0]
        return self._driver.rules.violation(row) if inside else math.inf

    def _after_telling(self) -> None:
        if self._stored and not self._in_transaction:
            self._notice_the_end()
            self._save()

    def _notice_the_end(self) -> None:
        """Only at a limit: otherwise the next point would be chosen before it is asked for."""
        if self._driver.limits.reached():
            self._driver.propose()

    def _save(self) -> None:
        if self._in_transaction:
            return
        self._run.save(now=True)
        if self._driver.ended and not self._run.record.pending:
            self._finish()

    def _check_open(self) -> None:
        if self._stored and not self._finish.alive:
            raise SettingError("the run file is closed; open a new Optimizer on it to go on")


def _outcome(value: Any) -> Outcome:
    return Outcome.failure(value) if isinstance(value, Exception) else Outcome.of(value)


def _check_order(labels: list[Any], values: Any) -> None:
    """Neither pairing is safe: the values may have been sorted, or be new for sorted points."""
    own = list(values.index)
    if own != labels and Counter(own) == Counter(labels):
        raise SettingError(
            "the values have the points' labels, or the trials' numbers, in another order; pass "
            "values.loc[labels] to pair them by label, or values.to_numpy() to go by position"
        )


def _each(name: str, convert: Any, items: Iterable[Any]) -> list[Any]:
    converted = []
    for index, item in enumerate(items):
        try:
            converted.append(convert(item))
        except EstimaError as error:
            raise type(error)(f"{name}[{index}]: {error}") from None
    return converted
