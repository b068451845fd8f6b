"""How finely numbers were written down."""

from decimal import Context, Decimal

import numpy as np

MOST_READ = 16
"""So many values show their grid, and reading digits is slow."""
_ALL_DIGITS = Context(prec=17)
"""All those of a float, whatever precision the program has set for its own decimals."""


def last_digit(value: float) -> float:
    """What the last digit that is not 0 is worth: 0.01 for 0.25, and 100 for 1200."""
    return 10.0 ** int(Decimal(repr(value)).normalize(_ALL_DIGITS).as_tuple().exponent)


def rounding_step(values: np.ndarray) -> float:
    """The grid that values of like size seem to lie on: decimal, single or double precision."""
    values = values[np.isfinite(values) & (values != 0)][-MOST_READ:]
    if not len(values):
        return 0.0
    with np.errstate(over="ignore"):
        singles = values.astype(np.float32)
    binary = np.spacing(np.abs(singles if (singles == values).all() else values).max())
    return max(float(binary), min(map(last_digit, values.tolist())))
