"""Editors and type checkers see every keyword."""

import inspect
import re

import pytest

import estima as es
from estima.api.settings import SHARED

PROGRAM = """import estima as es
es.minimize(sum, {"x": es.Reals(0, 1), "k": es.Bits(3)}, budget=1e3, algorithm=es.UMDA, workers=2)
es.maximize(sum, [(0, 1), (2, 3)], constraints=[sum], checkpoint="run.db", rng=0)
es.minimize(sum, space="nonsense")
es.maximize(sum, space="nonsense")
es.maximize(sum, es.Bits(3), budgte=5)
es.Optimizer(es.Bits(3), workers=2)
es.solve(es.problems.Trap(10), on_error="ignore")
"""


@pytest.mark.parametrize("function", [es.minimize, es.maximize, es.solve, es.Optimizer])
def test_the_shared_keywords_are_spelled_out_alike(function):
    own, model = (inspect.signature(each).parameters for each in (function, es.minimize))
    assert [own[name] for name in SHARED] == [model[name] for name in SHARED]


def test_mypy_rejects_just_the_wrong_calls(tmp_path):
    api = pytest.importorskip("mypy.api")
    (path := tmp_path / "program.py").write_text(PROGRAM)
    (settings := tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = skip\nignore_missing_imports = true\n"
        "[mypy-estima.*,numpy.*]\nfollow_imports = silent\n"
    )
    report = api.run([str(path), f"--config-file={settings}", f"--cache-dir={tmp_path}"])[0]
    assert set(re.findall(r"program.py:(\d+): error", report)) == set("45678")
