"""The BLAS libraries that a run limits to one thread."""

import numpy as np
import pytest

from estima.run.threads import _libraries


def test_the_blas_that_numpy_brings_is_found():
    if np.show_config("dicts")["Build Dependencies"]["blas"]["name"] != "scipy-openblas":
        pytest.skip("this NumPy is not a wheel with its own OpenBLAS")
    assert any("numpy" in library.filepath for library in _libraries())
