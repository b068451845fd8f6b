"""A fingerprint follows the objective's code and data, and nothing else."""

import os
import subprocess
import sys
import types

import numpy as np
import pandas as pd
import pytest

from estima.cli import program
from estima.run.storage import fingerprint as module
from estima.run.storage.fingerprint import fingerprint

IMPORTS = """
import abc, collections, dataclasses, enum, functools, logging, math, pathlib, re, threading, typing
import numba, numpy as np, pandas as pd, estima as es
from scipy.special import erf
from scipy.optimize import rosen
args = ()
"""
# Each defines `f`, in a way that depends on the digit put for $.
PROGRAMS = {
    "constant": "f = lambda x: x + $",
    "nested code": "f = lambda x: [k * $ for k in x]",
    "default": "def f(x, a=$): return a",
    "keyword default": "def f(x, *, a=$): return a",
    "closure": "f = (lambda a: lambda x: a)($)",
    "global": "A = {'k': [$, None]}\ndef f(x): return [A for _ in x]",
    "recursion": "def g(x): return f(x - $)\ndef f(x): return g(x)",
    "library function": "g = [0, np.sin, erf][$]\nf = lambda x: g(rosen(x)) + math.pi",
    "library import": "def f(x):\n import json, no_such_package\n return $",
    "partial": "f = functools.partial(np.clip, max=$)",
    "cached": "@functools.cache\ndef f(x): return $",
    "vectorized": "f = np.vectorize(lambda x: $)",
    "library wrapper": "import contextlib\n@contextlib.contextmanager\ndef f(x): yield $",
    "compiled": "g = numba.njit(lambda x: $)\nf = numba.njit(lambda x: g(x))",
    "bound": "class A:\n def m(self, x): pass\na = A(); a.k = $; a.me = a; f = a.m",
    "slots": "class A:\n __slots__ = 'k',\n def __call__(self): pass\nf = A(); f.k = $",
    "hidden state": "class A:\n def __getstate__(self): del self.k\nf = A(); f.k = $",
    "base": "class A(abc.ABC):\n @property\n def k(self): return $\nclass B(A): pass\nf = B()",
    "dataclass": "@dataclasses.dataclass\nclass A:\n k: list = dataclasses.field("
    "default_factory=list)\nf = A([$])",
    "named tuple": "class A(typing.NamedTuple):\n k: int\nf = A($)",
    "dict subclass": "class A(dict): pass\nf = A(k=$)",
    "enum": "class A(enum.Enum):\n B = 1\n C = 2\nf = A($)",
    "sets": "S = {'a', 'b', ('c', frozenset('xyz$'))}\nf = lambda x: x in {'p', 'q', 'r'} or S",
    "cycle": "f = [$]; f.append(f)",
    "tools": "f = logging.getLogger('a'), threading.Lock(), pathlib.Path('a'), re.compile('$')",
    "deque": "f = collections.deque([$]), collections.defaultdict(list)",
    "generator of numbers": "f = np.random.default_rng($)",
    "problem": "f = es.problems.Trap(10, shuffle=$)",
    "parts": "class A:\n def fingerprint_parts(self): return $\nf = A(); f.k = id(f)",
    "array": "f = sum; a = np.zeros((300, 600)); a[299, 598] = $; args = (a[:, ::2],)",
    "shape": "f = sum; args = (np.zeros(4).reshape($, -1),)",
    "objects": "f = sum; args = (np.array(['a', [$]], object),)",
    "mask": "f = sum; args = (np.ma.masked_equal([1, 2], $),)",
    "frame": "f = sum; args = (pd.DataFrame({'a': [.5, 1], 'b': ['x', '$']}),)",
    "categories": "f = sum; args = (pd.Series(['a', '$'], dtype='category'),)",
}
UNREADABLE = {
    "generator": "g = (k for k in range(3))\nf = lambda x: next(g)",
    "eval": "f = lambda x: eval('A')",
    "own import": "def f(x):\n import processes",
    "ufunc": "f = np.frompyfunc(lambda x: x, 1, 1)",
    "deep": "f = []\nfor _ in range(10_000): f = [f]",
    "raising": "class A:\n def fingerprint_parts(self): raise OSError\nf = A()",
}


def of(source, digit=1, padding=0):
    names = {"__name__": "users_script"}
    text = IMPORTS + "\n" * padding + source.replace("$", str(digit))
    exec(compile(text, f"script{padding}.py", "exec"), names)
    return fingerprint(names["f"], names["args"])


@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_it_changes_with_the_program_and_not_with_its_place(source):
    assert of(source) == of(f"unused = 3\n{source}", padding=5) != of(source, 2)


def test_it_is_the_same_in_other_processes():
    code = f"import runpy; t = runpy.run_path({__file__!r}); "
    code += "print(*map(t['of'], t['PROGRAMS'].values()))"
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True
    )
    theirs = dict(zip(PROGRAMS, printed.split(), strict=True))
    assert theirs == {name: of(source) for name, source in PROGRAMS.items()}


@pytest.mark.parametrize("source", UNREADABLE.values(), ids=UNREADABLE)
def test_what_cannot_be_read_never_agrees(source):
    assert of(source) != of(source)


def test_what_takes_too_long_never_agrees(monkeypatch):
    monkeypatch.setattr(module, "MOST_SECONDS", 0.05)
    endless = (np.broadcast_to(0.0, (10**6, 10**6)),)
    assert fingerprint(sum, endless) != fingerprint(sum, endless)


def test_nothing_is_consumed():
    items, generator = iter([1, 2]), (k for k in (1, 2))
    fingerprint(items, ()), fingerprint(generator, ())
    assert list(items) == list(generator) == [1, 2]


def test_a_module_of_the_user_counts_by_content():
    settings = types.ModuleType("settings")
    settings.rate = 1
    before = fingerprint(sum, (settings,))
    assert fingerprint(sum, (settings,)) == before
    settings.rate = 2
    assert fingerprint(sum, (settings,)) != before


def test_the_layout_of_data_does_not_count():
    table = np.arange(6.0).reshape(3, 2)
    by_column = pd.DataFrame({"a": table[:, 0]}).assign(b=table[:, 1])
    whole = pd.DataFrame(table, columns=["a", "b"])
    assert fingerprint(sum, (table, whole)) == fingerprint(sum, (table.copy("F"), by_column))


@pytest.mark.parametrize("name", ["run", "script.py", "data.csv", "item.txt"])
def test_a_program_counts_by_the_contents_of_its_files(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for each in ("run", "script.py", "data.csv", "item.txt"):
        (tmp_path / each).touch(0o755)
    os.mkfifo("pipe")  # reading it would hang
    words = ["./run", "script.py", "--data=data.csv", "pipe", ".", "{k}", "long" * 2000]
    objective = program.Program(words, {"k": ["item.txt", 3]})
    before = fingerprint(objective, ())
    os.utime(name, (0, 0))
    assert fingerprint(objective, ()) == before
    (tmp_path / name).write_text("changed")
    assert fingerprint(objective, ()) != before


def test_a_large_file_counts_by_size_and_time(tmp_path):
    with open(path := tmp_path / "large", "wb") as file:
        file.truncate(program.MOST_HASHED_BYTES + 1)
    objective = program.Program(["cat", str(path)], {})
    before = fingerprint(objective, ())
    assert fingerprint(objective, ()) == before
    os.utime(path, (0, 0))
    assert fingerprint(objective, ()) != before


def test_a_program_that_is_not_here_never_agrees():
    objective = program.Program(["{solver}"], {})
    assert fingerprint(objective, ()) != fingerprint(objective, ())


def test_it_follows_a_lazy_import_into_the_users_module(monkeypatch):
    def made(value):
        monkeypatch.setitem(sys.modules, "own_model", own := types.ModuleType("own_model"))
        own.weight, namespace = value, {"__name__": "__main__"}
        exec("lazy from own_model import weight\nf = lambda x: weight * x", namespace)
        return fingerprint(namespace["f"], ())

    assert made(1) == made(1) != made(2)
