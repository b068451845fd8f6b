"""The kernels' sort."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from estima._core.sorting import stable_order


@given(st.lists(st.sampled_from([0.0, 1.0, np.nan, np.inf]) | st.floats(), max_size=70))
def test_it_orders_as_numpy_does(keys):
    keys = np.array(keys, float)
    order, spare = np.empty((2, len(keys)), np.int64)
    stable_order(keys, order, spare)
    assert order.tolist() == keys.argsort(kind="stable").tolist()
