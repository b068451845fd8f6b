"""sin, cos, exp, tanh and log as branch-free loops, which compile to vector instructions.

Each reduces its argument to a small range and sums a Taylor series there, to within a few units
in the last place. The C library's versions take one number at a time, and ten times as long.
"""

import math

import numpy as np

from estima._core.kernel import kernel

_ROUNDER = 1.5 * 2.0**52
"""Adding it rounds a float, and leaves that whole number in the sum's low bits."""
_QUARTER_TURN = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21)
_LOG_TWO = (0.6931471803691238, 1.9082149292705877e-10)
"""In parts so short that their multiples are exact."""
_LARGEST_ANGLE = 1e5
_UNDERFLOW, _OVERFLOW = -746.0, 710.0
"""From here on, `exp` gives 0 and infinity."""
_SERIES_REACH = 0.3
"""Nearer to 0, `exp(x) - 1` would cancel, and its series is exact without reduction."""
_MANTISSA_BITS, _BIAS = 52, 1023
"""Of a float, by IEEE 754."""
_ROOT_OFFSET = 0x00095F619980C433
"""The bits of 1 less those of √½. Added to a float's, it puts the mantissa between √½ and √2."""
_TWO_TO_52 = 0x4330000000000000
"""The bits of 2⁵². A small whole number in its low bits becomes a float, in vector code too."""
_SUBNORMAL, _LIFT = 2.0**-1000, 60
"""Smaller numbers are doubled so many times first, so that they have a full mantissa."""

_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(7, 0, -1))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, -1, -1))
_EXPONENTIAL = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
_LESS_ONE = _EXPONENTIAL[:-1]
_LOGARITHM = tuple(2 / (2 * k + 1) for k in range(10, -1, -1))


@kernel(forceinline=True, alone=True)
def _series(x: float, coefficients: tuple[float, ...]) -> float:
    total = coefficients[0]
    for index in range(1, len(coefficients)):
        total = total * x + coefficients[index]
    return total


@kernel
def fill_sine(out: np.ndarray, angles: np.ndarray, quarter_turns: int) -> None:
    """The sine of each angle plus so many quarter turns: with 1, its cosine."""
    large = 0
    for row in range(len(out)):
        rounded = angles[row] * (2 / math.pi) + _ROUNDER
        turns, quadrant = rounded - _ROUNDER, np.float64(rounded).view(np.int64) + quarter_turns
        rest = angles[row] - turns * _QUARTER_TURN[0] - turns * _QUARTER_TURN[1]
        rest -= turns * _QUARTER_TURN[2]
        square = rest * rest
        sine, cosine = rest + rest * square * _series(square, _SINE), _series(square, _COSINE)
        value = cosine if quadrant & 1 else sine
        out[row] = -value if quadrant & 2 else value
        large += abs(angles[row]) > _LARGEST_ANGLE
    for row in range(len(out) if large else 0):
        if abs(angles[row]) > _LARGEST_ANGLE:
            out[row] = np.cos(angles[row]) if quarter_turns else np.sin(angles[row])


@kernel
def fill_exp(out: np.ndarray, powers: np.ndarray) -> None:
    for row in range(len(out)):
        out[row] = _exp(powers[row])


@kernel
def fill_tanh(out: np.ndarray, numbers: np.ndarray) -> None:
    for row in range(len(out)):
        x = -2 * abs(numbers[row])
        less_one = x * _series(x, _LESS_ONE) if x > -_SERIES_REACH else _exp(x) - 1
        out[row] = np.copysign(less_one / (2 + less_one), numbers[row])


@kernel
def fill_power(out: np.ndarray, bases: np.ndarray, exponents: np.ndarray) -> None:
    for row in range(len(out)):
        half = exponents[row] / 2
        sign = 1.0 if half == np.floor(half) else -1.0 if 2 * half == np.floor(2 * half) else np.nan
        out[row] = _exp(_log(abs(bases[row])) * exponents[row]) * (sign if bases[row] < 0 else 1.0)


@kernel(forceinline=True)
def _exp(x: float) -> float:
    x = _OVERFLOW if x > _OVERFLOW else (_UNDERFLOW if x < _UNDERFLOW else x)
    rounded = x * (1 / math.log(2)) + _ROUNDER
    doublings = rounded - _ROUNDER
    value = _series(x - doublings * _LOG_TWO[0] - doublings * _LOG_TWO[1], _EXPONENTIAL)
    # In two halves, since 2 to the whole power may be no float although the result is.
    biased = np.float64(rounded).view(np.int64) + 2 * _BIAS & 0xFFF
    first = np.int64(biased >> 1 << _MANTISSA_BITS)
    second = np.int64(biased + 1 >> 1 << _MANTISSA_BITS)
    return value * first.view(np.float64) * second.view(np.float64)


@kernel
def fill_log(out: np.ndarray, numbers: np.ndarray) -> None:
    for row in range(len(out)):
        out[row] = _log(numbers[row])


@kernel(forceinline=True)
def _log(x: float) -> float:
    tiny = x < _SUBNORMAL
    bits = np.float64(x * 2.0**_LIFT if tiny else x).view(np.int64)
    exponent = (bits + _ROOT_OFFSET) >> _MANTISSA_BITS & 0x7FF
    mantissa = np.int64(bits - (exponent - _BIAS << _MANTISSA_BITS)).view(np.float64)
    doublings = np.int64(exponent | _TWO_TO_52).view(np.float64) - (2.0**52 + _BIAS)
    doublings -= float(_LIFT) if tiny else 0.0
    ratio = (mantissa - 1) / (mantissa + 1)
    value = ratio * _series(ratio * ratio, _LOGARITHM) + doublings * _LOG_TWO[1]
    unusual = -math.inf if x == 0 else (math.nan if x < 0 else x)
    return value + doublings * _LOG_TWO[0] if (x > 0) & (x < math.inf) else unusual
