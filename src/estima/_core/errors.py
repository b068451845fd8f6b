"""The errors that Estima raises, and the checks of settings that raise them."""

import contextlib
import math
import numbers

import numpy as np

MOST_QUOTED = 60
"""Letters of a file that a message repeats: enough to find the place, and less than a line."""


class EstimaError(Exception):
    """Base of every error whose message is meant for the user."""


class SettingError(EstimaError, ValueError):
    """A space, setting or point that cannot work."""


class ObjectiveError(EstimaError, TypeError):
    """The objective returned something that is not a usable number."""


class RunFileError(EstimaError, ValueError):
    """A run file that cannot be used or written."""


class FileFormatError(EstimaError, ValueError):
    """A file that cannot be read; the message names the file, the line and the cause."""


class EvaluationTimeout(EstimaError, TimeoutError):
    """An evaluation took longer than `timeout`, and was ended."""


class WorkerDied(EstimaError, RuntimeError):
    """The process of an evaluation crashed or was killed."""


def whole_number(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return `value` as an int. Floats such as 1e4 pass, since people write budgets so."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number: float = value  # type: ignore[assignment]
        if low <= number <= high and number != math.inf and number == int(number):
            return int(number)
    limits = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
    raise SettingError(f"{name} must be a whole number {limits}, not {value!r}")


def real_number(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """Return `value` as a float in [low, high], or in (low, high] with `above`."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            number = float(value)
            if low <= number <= high and not (above and number == low):
                return number
    limits = [f"{'above' if above else 'at least'} {low:g}"] if low > -math.inf else []
    limits += [f"at most {high:g}"] if high < math.inf else []
    raise SettingError(
        f"{name} must be a number {' and '.join(limits)}".strip() + f", not {value!r}"
    )


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SettingError(f"{name} must be True or False, not {value!r}")
    return bool(value)
