"""What one call of the objective came to."""

import math
import reprlib
import traceback
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from estima._core.errors import ObjectiveError
from estima.run.values import as_amounts, as_number, is_vector

MOST_ERROR_LETTERS = 1_000


@dataclass(slots=True)
class Outcome:
    """What an objective returns when it has more to say than its value.

    `value` is a number, or a vector for several objectives. `constraints` are numbers that hold
    where they are at most 0. `extras` are kept with the trial, by name, and do not steer the run.
    """

    value: Any
    constraints: Any = ()
    extras: Mapping[str, Any] | None = None
    _: KW_ONLY
    error: str | None = None
    """Why the evaluation failed."""

    @classmethod
    def of(cls, returned: Any) -> Outcome:
        """Checked and copied: the value is a float or a tuple, and the constraints a tuple."""
        if type(returned) is float:
            return cls(returned)
        if not isinstance(returned, Outcome):
            return cls(_checked_value(returned))
        extras = returned.extras
        if extras is not None and not (
            isinstance(extras, Mapping) and all(isinstance(name, str) for name in extras)
        ):
            raise ObjectiveError(
                f"extras must be a dict with names as keys, not {reprlib.repr(extras)}"
            )
        constraints = () if returned.constraints is None else returned.constraints
        return cls(
            math.nan if returned.error else _checked_value(returned.value),
            tuple(as_amounts(constraints).tolist()),
            dict(extras) if extras else None,
            error=_as_text(returned.error) if returned.error else None,
        )

    @classmethod
    def failure(cls, error: BaseException) -> Outcome:
        return cls(math.nan, error=_as_text(error))


def _as_text(error: object) -> str:
    if isinstance(error, BaseException):
        error = "".join(traceback.format_exception_only(error)).strip()
    return str(error).encode(errors="replace").decode()[:MOST_ERROR_LETTERS]


def _checked_value(value: Any) -> float | tuple[float, ...]:
    if not is_vector(value):
        return as_number(value)
    values = value.tolist() if type(value) is np.ndarray else value
    return tuple(each if type(each) is float else as_number(each) for each in values)
