"""Every row of a small space comes exactly once."""

import numpy as np
import pytest

import estima as es
from estima.algorithms.searches.enumeration import every_row
from estima.spaces import Named


@pytest.mark.parametrize(
    ("space", "size"),
    [
        (es.Permutation(1), 1),
        (es.Permutation(7), 5040),
        (es.Subset(5, 0), 1),
        (es.Subset(5, 5), 1),
        (es.Subset(16, 6), 8008),
        (es.Subset(100, 98), 4950),
        (Named({"a": es.Integers(-1, 1), "b": es.Bits(2)}), 12),
        (Named({"a": es.Permutation(3), "b": es.Integers(4, 6), "c": {"d": es.Subset(4, 2)}}), 108),
    ],
    ids=str,
)
def test_every_row_comes_once(space, size):
    rows = np.vstack([*every_row(space)])
    assert rows.dtype == space.dtype
    assert space.contains(rows).all()
    assert len(rows) == len(np.unique(rows, axis=0)) == size
