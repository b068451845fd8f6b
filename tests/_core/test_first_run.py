"""A first run does not wait for the compiler, and compiling takes nothing from a run."""

import os
import subprocess
import sys
import time

import numba
import numpy as np
import pytest

import estima as es
from estima._core import compile_cache
from estima._core.kernel import Clocks, kernel
from estima.run.fast.python import PointByPoint

SMALL_RUN = """
import sys, estima as es
from estima._core import kernel
kernel.SECONDS_TO_COMPILE = {seconds}
space = {{"rate": es.Reals(1e-4, 1, log=True), "depth": es.Integers(1, 9)}}
runs = [
    es.minimize(lambda x: abs(x["rate"] - 0.1) + x["depth"], space, budget=30, rng=0),
    es.minimize(lambda x: x @ range(-9, 11), es.Bits(20), budget=30, rng=0),
    es.minimize(lambda x: x @ range(13), es.Permutation(13), budget=30, rng=0),
]
print([run.evaluations.values.tolist() for run in runs])
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_help_imports_no_numba():
    code = "import atexit, sys, estima.cli; sys.argv[1:] = ['--help']\n"
    code += "atexit.register(lambda: print('numba' in sys.modules)); estima.cli.main()"
    printed = python(code)
    assert "solve" in printed
    assert printed.endswith("False\n")


def test_a_small_run_needs_no_numba_and_equals_the_compiled_one(tmp_path):
    code = SMALL_RUN.format(seconds=1e3) + "assert 'numba' not in sys.modules"
    compiled = python(SMALL_RUN.format(seconds="kernel.SECONDS_TO_LOAD = 0"))
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path)) == compiled


def test_a_light_kernel_is_not_compiled_because_others_were_slow(monkeypatch):
    monkeypatch.setattr(Clocks, "interpreting", 100.0)
    monkeypatch.setattr(compile_cache, "holds", lambda _: False)
    double = kernel(lambda steps: 2 * steps, steps=lambda steps: steps)
    assert (double(1), len(double.compiled.signatures)) == (2, 0)
    assert (double(10**6), len(double.compiled.signatures)) == (2 * 10**6, 1)


def test_compiling_does_not_use_up_the_time_limit():
    def compiles_for_an_hour(x):
        Clocks.compiling += 3_600
        clock[0] += 3_600
        return x.sum()

    clock, real = [0], time.perf_counter
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "perf_counter", lambda: real() + clock[0])
        patch.setattr(Clocks, "compiling", Clocks.compiling)
        result = es.minimize(
            compiles_for_an_hour, es.Bits(30), budget=9, time_limit=600, on_trial=lambda _: None
        )
    assert result.nfev == 9


def test_the_compiler_is_timed():
    es.minimize(numba.njit(lambda x: x.sum()), es.Bits(30), algorithm="umda", budget=9)
    before = Clocks.compiling
    numba.njit(lambda: 0)()
    assert Clocks.compiling > before


def test_default_arguments_stay_on_the_compiled_path(monkeypatch):
    @numba.njit
    def scaled(x, offset, factor=3.0):
        return offset + factor * np.sum(x)

    monkeypatch.setattr(PointByPoint, "__init__", None)
    result = es.maximize(scaled, es.Bits(30), args=(1,), algorithm="umda", budget=99, rng=0)
    assert result.fun == 1 + 3 * result.x.sum()
