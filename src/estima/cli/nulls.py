"""JSON has no NaN or infinity, so `--json` prints null for them."""

import math
from typing import Any

import numpy as np


def finite_or_none(value: Any) -> Any:
    """Of a float, or of each in an array. Anything else stays as it is."""
    if np.ndim(value):
        return [finite_or_none(each) for each in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
