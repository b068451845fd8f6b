"""One call of the objective, here or on a worker, as an outcome."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Literal, NamedTuple

import numpy as np

from estima._core.errors import EvaluationTimeout, SettingError
from estima.run.outcome import Outcome
from estima.run.values import split_values
from estima.run.workers import Workers
from estima.spaces import Space


class Precautions(NamedTuple):
    """How a run guards against calls that raise, hang or crash."""

    on_error: Literal["raise", "continue"] = "raise"
    timeout: float | None = None
    isolated: bool = False
    """Whether it makes them in processes of its own."""


def forgives(on_error: Any) -> bool:
    if on_error not in ("raise", "continue"):
        raise SettingError(f"on_error must be 'raise' or 'continue', not {on_error!r}")
    return bool(on_error == "continue")


class Objective(NamedTuple):
    function: Callable[..., Any]
    args: tuple
    vectorized: bool
    forgiving: bool
    """Whether an exception is a failed evaluation, and not the end of the run."""

    def points(self, space: Space, rows: Any) -> Any:
        """What one call gets for these rows."""
        return space.decode_batch(np.asarray(rows)) if self.vectorized else space.decode(rows[0])

    def outcomes(self, space: Space, rows: list[np.ndarray]) -> list[Outcome]:
        try:
            try:
                returned = self.function(self.points(space, rows), *self.args)
            except Exception as error:
                if not self.forgiving:
                    raise
                return [Outcome.failure(error)] * len(rows)
            each = split_values(returned, len(rows)) if self.vectorized else (returned,)
            return list(map(Outcome.of, each))
        except Exception as error:
            blame(error, self.points(space, rows))
            raise

    def outcome(self, space: Space, row: np.ndarray, workers: Workers | None) -> Outcome:
        """Of a call outside a run's loop. Any `workers` have the function already."""
        if not workers:
            return self.outcomes(space, [row])[0]
        try:
            return outcome_of(workers.submit(space.decode(row)), self.forgiving)
        except Exception as error:
            blame(error, space.decode(row))
            raise


def blame(error: Exception, point: Any) -> None:
    error.x = point  # type: ignore[attr-defined]
    error.add_note(f"Estima: the objective was called with x = {point!r}")


def outcome_of(future: Future, forgiving: bool) -> Outcome:
    try:
        returned = future.result()
    except Exception as error:
        if not (forgiving or isinstance(error, EvaluationTimeout)):
            raise
        return Outcome.failure(error)
    return Outcome.of(returned)
