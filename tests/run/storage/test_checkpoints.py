"""Run files: resuming, killing, loading, and refusing."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cases import Log, weighted

import estima as es
from estima.run.storage import runfile

BITS = es.Bits(40)
FIXTURE = Path(__file__).parent / "data" / "format-1.db"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


def run(path, objective=weighted, space=BITS, **settings):
    return es.minimize(objective, space, **{"budget": 100, "rng": 0, "checkpoint": path} | settings)


@pytest.mark.parametrize("noisy", [False, True])
def test_the_same_call_pays_for_nothing_and_a_larger_budget_extends_the_run(path, noisy):
    first, again, more = Log(), Log(), Log()
    result = run(path, first, rng=None, noisy=noisy)
    assert run(path, again, rng=None, noisy=noisy).fun == result.fun == es.load(path).fun
    assert run(path, more, rng=None, noisy=noisy, budget=250).nfev == 250
    assert (len(first.values), len(again.values), len(more.values)) == (100, 0, 150)
    assert run(path, again, rng=None, noisy=noisy, budget=10).nfev == 250
    assert len(es.load(path).evaluations) == 250


def test_another_number_of_lanes_resumes_exactly(path):
    log = Log()
    run(path, batch_size=4, budget=300)
    result = run(path, log, batch_size=1, budget=400)
    assert len(log.values) == 100
    assert "did not repeat" not in result.message


def test_stored_rows_are_the_authority(path):
    run(path)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE evaluations SET row = ?, value = -5.0 WHERE id = 30", [bytes(40)])
    log = Log()
    assert run(path, log).nfev == 100
    result = run(path, log, budget=150)
    assert (result.fun, result.x.sum(), result.nfev, len(log.values)) == (-5, 0, 150, 50)
    assert "did not repeat" in result.message


@pytest.mark.parametrize("count", [1, 5])
def test_an_optimizer_resumes_and_hands_out_its_pending_trials_again(path, count):
    def drive(optimizer, rounds):
        asked = []
        for _ in range(rounds):
            for trial in reversed(optimizer.ask(count)):
                optimizer.tell(trial, weighted(trial.x))
                asked.append(tuple(trial.x))
        return asked

    with es.Optimizer(BITS, rng=0, checkpoint=path) as optimizer:
        before = drive(optimizer, 30)
        optimizer.tell(np.arange(40) % 2, -1.0)
        lost = optimizer.ask()[0].x
    with es.Optimizer(BITS, rng=0, checkpoint=path) as optimizer:
        assert (optimizer.result.nfev, optimizer.result.fun) == (30 * count + 1, -1)
        after = drive(optimizer, 30)
        assert "did not repeat" not in optimizer.result.message
    assert tuple(lost) in after
    assert not set(before) & set(after)


def test_load_gives_a_table_in_the_users_terms(path):
    space = {
        "rate": es.Reals(0.1, 1, log=True),
        "f": es.Categories([np.sin, None]),
        "o": es.Permutation(2),
    }
    seen = []

    def objective(p):
        seen.append(p["rate"])
        return p["rate"] if p["f"] else 1 / 0

    result = run(path, objective, space, budget=20, on_error="continue", algorithm="randomsearch")
    loaded = es.load(path)
    columns = loaded.evaluations.columns()
    assert list(columns) == ["rate", "f", "o[0]", "o[1]", "fun", "error"]
    assert columns["rate"].tolist() == seen
    assert [error is None for error in columns["error"]] == [f is not None for f in columns["f"]]
    assert (loaded.fun, loaded.x["rate"], loaded.errors) == (
        result.fun,
        result.x["rate"],
        result.errors,
    )
    assert (loaded.reason, loaded.failures) == (result.reason, result.failures)


def test_a_format_1_file_opens_and_resumes(path):
    shutil.copy(FIXTURE, path)
    loaded = es.load(path)
    assert loaded.nfev == 30
    assert loaded.evaluations.values.tolist() == [
        fixture_objective(p) for p in loaded.evaluations.points
    ]
    calls = []
    result = run(path, lambda p: calls.append(p) or fixture_objective(p), FIXTURE_SPACE, budget=40)
    assert (result.nfev, len(calls)) == (40, 10)
    assert result.fun <= loaded.fun


FIXTURE_SPACE = {"x": es.Reals(-1, 1), "k": es.Integers(1, 9), "c": es.Categories(["a", "bb"])}


def fixture_objective(p):
    return p["x"] * p["x"] + p["k"] + len(p["c"])


def newer(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")


def foreign(path):
    path.unlink()
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE notes (text)")


@pytest.mark.parametrize(
    ("spoil", "settings", "message"),
    [
        (None, {"space": es.Bits(41)}, "another 'space'"),
        (None, {"rng": 1}, "another 'seed'"),
        (None, {"algorithm": es.UMDA()}, "another 'algorithm'"),
        (None, {"noisy": True}, "another 'noisy'"),
        (newer, {}, "has format 2"),
        (foreign, {}, "not an Estima run file"),
        (lambda path: path.write_text("my thesis"), {}, "not an Estima run file"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), {}, "malformed|corrupt"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_left_untouched(path, spoil, settings, message):
    run(path)
    if spoil:
        spoil(path)
    before = path.read_bytes()
    with pytest.raises(es.RunFileError, match=message):
        run(path, lambda x: 1 / 0, **settings)
    assert path.read_bytes() == before


def test_another_instance_of_the_same_size_is_refused(path):
    es.solve(es.problems.Trap(20, shuffle=1), checkpoint=path)
    with pytest.raises(es.RunFileError, match="another 'objective'"):
        es.solve(es.problems.Trap(20, shuffle=2), checkpoint=path)


def test_a_file_in_use_is_refused_but_can_be_read(path):
    with es.Optimizer(BITS, rng=0, checkpoint=path) as optimizer:
        optimizer.tell(optimizer.ask()[0], 7)
        with pytest.raises(es.RunFileError, match="in use"):
            run(path)
        assert (es.load(path).fun, es.load(path).reason) == (7, es.Stop.RUNNING)


def test_a_full_disk_gives_an_error_and_the_best_so_far(path, monkeypatch):
    check = runfile.RunReader._check

    def with_little_room(reader):
        check(reader)
        reader.connection.execute("PRAGMA max_page_count = 8")

    monkeypatch.setattr(runfile.RunReader, "_check", with_little_room)
    monkeypatch.setattr(runfile, "SLOW_SECONDS", 0)
    log = Log()
    with pytest.raises(es.RunFileError, match="disk is full") as caught:
        run(path, log, budget=5_000)
    assert (caught.value.result.fun, caught.value.result.nfev) == (min(log.values), len(log.values))
    assert es.load(path).nfev == len(log.values) - 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the runs are forked, to start quickly")
def test_a_hundred_killed_runs_end_as_unbroken_ones(tmp_path):
    script = Path(__file__).with_name("kill_runs.py")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, script, tmp_path, "100"]
    subprocess.run(command, check=True, timeout=400, env=environment)


def test_an_infeasible_point_from_outside_is_never_the_best(path):
    with es.Optimizer(BITS, constraints=lambda x: x.sum() - 30, checkpoint=path) as optimizer:
        optimizer.tell(np.ones(40), -1)
        optimizer.tell(np.zeros(40), 5)
    assert optimizer.result.fun == es.load(path).fun == 5


def test_many_quick_tells_are_written_in_groups_and_all_are_kept(path, monkeypatch):
    writes, write = [], runfile.RunFile.write
    monkeypatch.setattr(runfile.RunFile, "write", lambda *a: writes.append(1) or write(*a))
    monkeypatch.setattr(runfile, "SLOW_SECONDS", 60)
    with es.Optimizer(BITS, algorithm="umda", cache=False, checkpoint=path) as optimizer:
        for _ in range(10_000):
            optimizer.tell(optimizer.ask()[0], 1.0)
    assert (es.load(path).nfev, len(writes) < 1_000) == (10_000, True)
