"""Under `NUMBA_DISABLE_JIT=1`, kernels run as Python: silently, and with the same results."""

import os
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest

import estima as es
from estima._core.kernel import record_dtype
from estima.parts import layout


@mock.patch.object(layout, "MOST_CELLS", 1_000)  # interpreted, a large fit takes minutes
def outcomes():
    """Sizes are beyond what the rows' small integer types can count."""
    bits, order = es.Bits(300), es.Permutation(270)
    runs = [
        es.minimize(np.sum, bits, algorithm="umda", budget=60, rng=0),
        es.minimize(lambda x: x @ np.arange(270), order, budget=250, rng=0),
        es.minimize(lambda x: x @ np.arange(9) ** 1.5, es.Permutation(9), budget=8, rng=0),
        es.maximize(np.sum, es.Categories(range(256), n=3), algorithm="hboa", budget=60, rng=0),
        es.solve(es.problems.Queens(12), rng=0),
        es.solve(es.problems.Knapsack([5, 4, 3, 7], [4, 3, 2, 6], 9), rng=0),
    ]
    x = np.linspace(-2, 2, 12)
    found = es.fit_formula(x, np.exp(x) / x, functions=["/", "exp", "log"], budget=300, rng=0)
    return [(run.x.tolist(), run.nfev) for run in runs], str(found.formula)


def test_runs_without_the_compiler_give_the_same_results():
    code = f"import runpy; print(runpy.run_path({__file__!r})['outcomes']())"
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", code],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.stderr, done.stdout) == ("", f"{outcomes()}\n")


def test_a_field_that_numpy_would_hide_is_refused():
    assert np.ones(1, record_dtype([("cost", float)]))[0].cost == 1
    with pytest.raises(ValueError, match="mean"):
        record_dtype([("mean", float)])
