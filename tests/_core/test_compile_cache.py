"""A damaged or unwritable compile cache costs a compilation, and nothing else."""

import errno
import os
import runpy

import numba
import pytest

from estima._core.compile_cache import source_digest
from estima._core.kernel import kernel


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Makes a kernel anew, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    source = tmp_path / "tiny.py"
    source.write_text("def double(x):\n    return 2 * x\n")

    def make():
        function = runpy.run_path(str(source), run_name=__name__)["double"]
        return kernel(function).compiled

    return make


def doubled_and_loaded(double, x):
    return double(x), bool(double.stats.cache_hits)


def with_flipped_bits(data):
    at = len(data) // 4
    return data[:at] + bytes(byte ^ 1 for byte in data[at : at + 8]) + data[at + 8 :]


@pytest.mark.parametrize("suffix", ["nbc", "nbi"])
@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-40], lambda data: data[::-1], with_flipped_bits],
    ids=["empty", "truncated", "garbage", "flipped"],
)
def test_a_damaged_file_is_made_again(fresh, tmp_path, suffix, damage):
    fresh()(1)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert doubled_and_loaded(fresh(), 21) == (42, False)
    assert doubled_and_loaded(fresh(), 21) == (42, True)


def test_the_code_of_another_signature_is_not_run(fresh, tmp_path):
    double = fresh()
    double(1), double(1.0)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert doubled_and_loaded(fresh(), 0.75) == (1.5, False)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_failed_save_leaves_nothing(fresh, tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    double = fresh()
    monkeypatch.setattr(os, "replace", refuse)
    assert double(21) == 42
    assert list(tmp_path.rglob("*.nb*")) == []


def test_only_the_files_of_other_versions_are_removed(fresh):
    double = fresh()
    folder = double.stats.cache_path
    kept = [f"a.f_{source_digest()}-3.py311.nbi", "users.function-3.py311.nbi"]
    stale = ["a.f_0123456789ab-3.py311.nbi", "a.f_0123456789ab-3.py311.1.nbc"]
    for name in kept + stale:
        open(os.path.join(folder, name), "w").close()
    double(1)
    assert sorted(name for name in os.listdir(folder) if "double" not in name) == kept


def test_the_digest_covers_a_file_with_no_kernel(tmp_path):
    for package, limit in {"a": 1, "b": 1, "c": 2}.items():
        (tmp_path / package / "inner").mkdir(parents=True)
        (tmp_path / package / "inner" / "constants.py").write_text(f"LIMIT = {limit}")
    first, same, changed = (source_digest(tmp_path / package) for package in "abc")
    assert first == same != changed
