"""A Numba whose private interfaces are absent or changed costs speed, and nothing else."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core import codegen, cpu, dispatcher

import estima as es
from estima._core.kernel import kernel
from estima.run.fast import addresses
from estima.run.fast.compiled import Compiled


@numba.njit
def ones(x, calls):
    calls[0] += 1
    return x.sum()


def outcome():
    """UMDA converges and repeats points, so a different rule for the cache would show."""
    calls = np.zeros(1)
    result = es.maximize(ones, es.Bits(40), args=(calls,), algorithm="umda", budget=4000, rng=0)
    return result.x.tolist(), result.fun, result.nfev, calls[0]


def absent(_):
    raise AttributeError("this Numba has no such thing")


@pytest.mark.parametrize(
    ("owner", "name", "instead"),
    [
        (dispatcher.Dispatcher, "get_call_template", absent),
        (dispatcher.Dispatcher, "get_call_template", lambda _: lambda: None),
        (dispatcher.Dispatcher, "nopython_signatures", lambda _: []),
        (codegen.JITCodeLibrary, "get_pointer_to_function", lambda _: lambda name: 0),
        (cpu.CPUContext, "call_conv", absent),
    ],
    ids=["absent", "other arguments", "no signatures", "no address", "no convention"],
)
def test_a_compiled_objective_is_then_called_from_python(monkeypatch, owner, name, instead):
    assert addresses.addresses_work()
    expected, original = outcome(), getattr(owner, name)

    def changed(self):
        """For Estima alone, since Numba would be in step with itself."""
        ours = sys._getframe(1).f_globals["__name__"].startswith("estima")
        return instead(self) if ours else original.__get__(self, owner)

    monkeypatch.setattr(owner, name, property(changed))
    monkeypatch.setattr(addresses, "_call", numba.njit(addresses._call.py_func))  # not yet compiled
    monkeypatch.setattr(Compiled, "__init__", None)
    addresses.addresses_work.cache_clear()
    try:
        assert outcome() == expected
    finally:
        addresses.addresses_work.cache_clear()


WITHOUT_PRIVATE_CLASSES = """
import sys, numba, numpy as np
numba.njit(lambda: 0)()  # Numba's own modules now hold what they need
del numba.core.caching
sys.modules["numba.core.caching"] = None
import estima
from estima.run.fast.addresses import _sample
print(_sample(np.array([1.0, 2.0]), 3), len(_sample.compiled.stats.cache_hits))
"""


def test_without_the_classes_of_its_cache_numbas_own_is_used(tmp_path):
    command = [sys.executable, "-W", "error", "-c", WITHOUT_PRIVATE_CLASSES]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert printed == ["7.0 0\n", "7.0 1\n"]


def test_a_cache_whose_methods_have_changed_is_passed_by(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    for name in ("load", "save"):
        monkeypatch.setattr(numba.core.caching.IndexDataCacheFile, name, lambda: None)
    assert kernel(lambda x: 2 * x)(21) == 42
