"""Run files: resuming, killing, loading, and refusing."""

import contextlib
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from cases import Log, weighted

import estima as es
from estima.run import loops
from estima.run.storage import runfile

pytestmark = pytest.mark.usefixtures("few_fits")

BITS = es.Bits(40)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


def edit(path, statement, *values):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute(statement, values)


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
    run(path, Log(), batch_size=4, budget=300)
    result = run(path, log, batch_size=1, budget=400)
    assert len(log.values) == 100
    assert "did not repeat" not in result.message


def test_stored_rows_are_the_authority(path):
    run(path, Log(), algorithm="umda", noisy=False)
    edit(path, "UPDATE trials SET row = ?, value = -5.0 WHERE number = 30", bytes(40))
    result = run(path, log := Log(), algorithm="umda", noisy=False, budget=150)
    assert (result.fun, result.x.sum(), result.nfev, len(log.values)) == (-5, 0, 150, 50)
    assert "did not repeat" in result.message


@pytest.mark.parametrize("change", ["value = value * (1 + 3e-16)", "lanes = NULL"])
def test_a_run_that_does_not_repeat_its_file_goes_on_well(path, change):
    def rosenbrock(x):
        return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())

    space = es.Reals(-5, 5, n=10)
    before = run(path, rosenbrock, space, budget=700)
    edit(path, f"UPDATE trials SET {change} WHERE number BETWEEN 100 AND 600")
    assert run(path, rosenbrock, space, budget=2_500).fun < min(1e-6, before.fun)


@pytest.mark.parametrize("count", [1, 5])
def test_an_optimizer_resumes_and_hands_out_its_pending_trials_again(path, count):
    def drive(optimizer, rounds):
        asked = []
        for _ in range(rounds):
            for trial in reversed(optimizer.ask(count)):
                optimizer.tell(trial, weighted(trial.x))
                asked.append(tuple(trial.x))
        return asked

    with es.Optimizer(BITS, rng=0, noisy=False, checkpoint=path) as optimizer:
        before = drive(optimizer, 30)
        optimizer.tell(best := np.arange(40) % 2, weighted(best))
        lost = optimizer.ask()[0].x
    with es.Optimizer(BITS, rng=0, checkpoint=path) as optimizer:
        assert (optimizer.result.nfev, optimizer.result.fun) == (30 * count + 1, weighted(best))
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


def newer(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 3")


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
        (newer, {}, "has format 3"),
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


def test_a_rotation_may_differ_in_its_last_digits_and_no_more(path):
    es.solve(es.problems.Ellipsoid(4, shift=1, rotate=1), budget=30, checkpoint=path)
    elsewhere = es.problems.Ellipsoid(4, shift=1, rotate=1)
    elsewhere.rotation[:] = np.nextafter(elsewhere.rotation, 0)
    settings = {"budget": 40, "checkpoint": path}
    assert es.solve(elsewhere, **settings).nfev == 40
    with pytest.raises(es.RunFileError, match="another 'objective'"):
        es.solve(es.problems.Ellipsoid(4, shift=1, rotate=2), **settings)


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
    monkeypatch.setattr(loops, "SLOW_SECONDS", 0)
    log = Log()
    with pytest.raises(es.RunFileError, match="disk is full") as caught:
        run(path, log, budget=5_000)
    assert (caught.value.result.fun, caught.value.result.nfev) == (min(log.values), len(log.values))
    assert es.load(path).nfev == len(log.values) - 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the runs are forked, to start quickly")
@pytest.mark.parametrize(
    ("mode", "kills"),
    [("serial", "10"), ("workers", "3")]
    + [pytest.param(mode, "100", marks=pytest.mark.slow) for mode in ("serial", "workers")],
)
def test_killed_runs_lose_nothing(tmp_path, mode, kills):
    script = Path(__file__).with_name("kill_runs.py")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, script, tmp_path, kills, mode]
    subprocess.run(command, check=True, timeout=400, env=environment)


def test_an_infeasible_point_from_outside_is_never_the_best(path):
    with es.Optimizer(BITS, constraints=lambda x: x.sum() - 30, checkpoint=path) as optimizer:
        optimizer.tell(np.ones(40), -1)
        optimizer.tell(np.zeros(40), 5)
    assert optimizer.result.fun == es.load(path).fun == 5


def test_a_run_stopped_by_an_exception_goes_on_from_that_very_point(path):
    unbroken, broken = Log(), Log(lambda x: weighted(x) / (len(broken.points) != 50))
    es.minimize(unbroken, BITS, budget=100, rng=0)
    with pytest.raises(ZeroDivisionError) as caught:
        run(path, lambda x: broken(x.tolist()))
    assert es.load(path).nfev == caught.value.result.nfev == 50
    assert run(path, rest := Log()).nfev == 100
    assert rest.points[1:] == unbroken.points[49:]  # the first checks the changed objective


def test_other_bounds_choices_and_order_are_taken(path):
    def cost(p):
        return abs(p["x"] - 7) + {"a": 2, "b": 1}.get(p["c"], 0)

    first = run(path, cost, {"x": es.Reals(0, 1), "c": es.Categories(["a", "b"])}, budget=20)
    wider = {"c": es.Categories(["new", "b", "a"]), "x": es.Reals(0, 10)}
    result = run(path, cost, wider, budget=80)
    assert (result.x["c"], result.fun < 0.1) == ("new", True)
    assert result.evaluations.points[:20] == first.evaluations.points
    narrower = run(path, cost, wider | {"x": es.Reals(0, 3)}, budget=100)
    for each in (narrower, es.load(path)):
        assert (each.nfev, each.fun >= 4, each.x["x"] <= 3) == (100, True, True)
    assert run(path, cost, wider, budget=100).fun == result.fun


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"c": es.Categories(["a"])}, """'c' no longer has the choice "b"\\."""),
        ({"k": es.Reals(0, 9)}, r"'k' was Integers\(0, 9\), and is now Reals"),
        ({"z": es.Bits(2)}, "the variable 'z' is new"),
    ],
)
def test_a_refusal_names_the_one_thing_that_differs(path, other, message):
    space = {"k": es.Integers(0, 9), "c": es.Categories(["a", "b"])}
    run(path, lambda p: p["k"], space, budget=5)
    with pytest.raises(es.RunFileError, match=message):
        run(path, lambda p: p["k"], space | other)


def test_other_constraints_decide_anew_which_trials_count(path):
    def most(ones, budget):
        limit = None if ones is None else lambda x: x.sum() - ones
        return run(path, lambda x: -x.sum(), es.Bits(20), constraints=limit, budget=budget)

    assert most(15, 200).fun == -15
    assert most(5, 400).fun == es.load(path).fun == -5
    assert most(None, 400).fun == es.load(path).fun == -15


def test_a_changed_objective_is_tested_once_outside_the_budget(path):
    def distance(x, data):
        return np.abs(x - data).sum()

    run(path, distance, args=(np.zeros(40),))
    before = path.read_bytes()
    with pytest.raises(es.RunFileError, match=r"another 'objective'.*prior="):
        run(path, distance, args=(np.ones(40),))
    assert path.read_bytes() == before
    assert run(path, log := Log(np.sum), budget=110).nfev == len(log.points) + 99 == 110


def test_the_re_tests_of_an_earlier_end_take_the_place_of_no_point(path):
    noise = np.random.default_rng(0)

    def cost(x):
        return weighted(x) + noise.normal(0, 1e-5)

    for budget in (5, 22, 60):
        result = run(path, cost, es.Permutation(4), budget=budget)
    assert (result.nfev, len(np.unique(result.evaluations.rows, axis=0))) == (60, 24)


def test_an_objective_that_is_down_is_not_called_another(path):
    run(path, budget=10)
    with pytest.raises(es.RunFileError, match=r"cannot be checked.*ZeroDivisionError"):
        run(path, lambda x: 1 / 0, on_error="continue")


def test_failures_at_the_end_of_a_file_are_tried_again(path):
    values, settings = iter([9, 8, 7]), {"on_error": "continue", "noisy": False}
    first = run(path, lambda k: next(values), es.Integers(0, 30), **settings)
    known = dict(zip(first.evaluations.points, [9, 8, 7], strict=False))
    result = run(path, lambda k: known.get(k, 1), es.Integers(0, 30), **settings)
    assert (result.nfev, result.fun, result.reason) == (31 + 28, 1, es.Stop.EXHAUSTED)


@pytest.mark.parametrize(
    "settings",
    [{"target": -5}, {"constraints": lambda x: x.sum() + 1, "space": es.Bits(6)}, {"noisy": True}],
)
def test_load_says_what_the_run_said(path, settings):
    result, loaded = run(path, **settings), es.load(path)
    for name in ("x", "fun", "nfev", "success", "feasible", "message", "standard_error"):
        np.testing.assert_equal(getattr(loaded, name), getattr(result, name))


@pytest.mark.parametrize(
    "change", ["row = x'0207'", "row = x'00'", "state = 'lost'", "value = 'x'"]
)
def test_stored_trials_are_checked(path, change):
    run(path, space=es.Bits(2))
    edit(path, f"UPDATE trials SET {change} WHERE number = 1")
    for use in (es.load, lambda path: run(path, space=es.Bits(2))):
        with pytest.raises(es.RunFileError, match="corrupt"):
            use(path)


def test_an_outside_reader_blocks_neither_a_run_nor_its_resuming(path, monkeypatch):
    monkeypatch.setattr(runfile, "BUSY_SECONDS", 0)
    run(path, budget=10)
    with contextlib.closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT count(*) FROM trials").fetchone() == (10,)
        assert run(path).nfev == es.load(path).nfev == 100


@pytest.mark.skipif(not os.path.exists("/proc/locks"), reason="it reads Linux's table of locks")
def test_loading_leaves_the_locks_of_an_open_run(path):
    with es.Optimizer(BITS, checkpoint=path) as optimizer:
        optimizer.ask()
        es.load(path)
        assert f":{path.stat().st_ino} " in Path("/proc/locks").read_text()


@pytest.mark.parametrize(
    ("windows", "address"),
    [(r"\\lab\share\a b.db", "file:////lab/share/a%20b.db"), (r"C:\r#1.db", "file:///C:/r%231.db")],
)
def test_sqlite_gets_no_server_name_as_its_authority(windows, address):
    assert runfile.address_of(PureWindowsPath(windows)) == address


def test_odd_letters_in_a_path(tmp_path):
    assert run(path := tmp_path / "50% é?#.db").nfev == es.load(path).nfev == 100


@pytest.mark.parametrize("workers", [None, 2])
def test_pending_trials_do_not_overrun_a_smaller_budget(path, workers):
    with es.Optimizer(BITS, rng=0, checkpoint=path) as optimizer:
        optimizer.ask(50)
    with ThreadPoolExecutor(2) as threads:
        result = run(path, log := Log(), budget=20, workers=workers and threads)
    assert (len(log.points), result.nfev, result.reason) == (20, 20, es.Stop.BUDGET)
    assert len(es.load(path).evaluations.unfinished) == 30


def test_pending_trials_are_not_paid_for_once_the_target_is_met(path):
    with es.Optimizer(BITS, rng=0, noisy=False, checkpoint=path) as optimizer:
        first = optimizer.ask(9)[0]
        optimizer.tell(first, weighted(first.x))
    result = run(path, target=weighted(first.x))
    assert (result.nfev, result.reason) == (1, es.Stop.TARGET)


def test_noise_that_a_short_run_has_not_noticed_is_no_other_objective(path):
    noise = np.random.default_rng(0)
    run(path, lambda x: x.sum() + noise.normal(), budget=10)
    assert run(path, lambda x: x.sum() + noise.normal(), budget=40).nfev == 40


def test_a_problem_goes_on_from_the_file_of_an_optimizer(path):
    problem, settings = es.problems.Trap(20), {"algorithm": "umda", "checkpoint": path}
    with es.Optimizer(problem.space, maximize=True, **settings) as optimizer:
        for trial in optimizer.ask(5):
            optimizer.tell(trial, problem(trial.x))
    assert es.solve(problem, budget=30, **settings).nfev == 30


@pytest.mark.parametrize("mended", [True, False])
def test_points_that_failed_are_tried_again_only_if_the_objective_is_mended(path, mended):
    def distance(broken_at):
        return lambda k: abs(k - 3) + 0 / (k != broken_at[0])

    space, settings = es.Integers(0, 6), {"on_error": "continue", "noisy": False}
    assert run(path, distance([3]), space, **settings).fun == 1
    result = run(path, distance([9] if mended else [3, 0]), space, **settings)
    assert (result.fun, result.nfev) == ((0, 8) if mended else (1, 7))


def test_a_changed_objective_is_noticed_when_the_old_best_fits_again(path):
    run(path, lambda k: k, es.Integers(0, 4))
    for _ in range(2):
        run(path, lambda k: 100 - k, es.Integers(5, 9))
    with pytest.raises(es.RunFileError, match="another 'objective'"):
        run(path, lambda k: 100 - k, es.Integers(0, 9))


class Weight:
    def __init__(self, kilograms):
        self.kilograms = kilograms


@pytest.mark.parametrize(
    "build",
    [
        lambda *both: es.Categories(list(map(Weight, both))),
        lambda *both: es.Ordered(list(map(Weight, both))),
        lambda *both: es.Mapped(es.Integers(0, 1), lambda at: Weight(both[at])),
    ],
)
def test_other_mappings_and_objects_are_another_objective(path, build):
    def resumed(*both):
        space = {"box": {"weight": build(*both)}}
        return run(path, lambda p: p["box"]["weight"].kilograms, space, algorithm="randomsearch")

    assert resumed(1, 50).fun == resumed(1, 50).fun == 1
    with pytest.raises(es.RunFileError, match=r"gave 1\.0, and now gives 50\.0"):
        resumed(50, 1)


def test_bits_keep_their_dtype_and_a_file_without_it_resumes_exactly(path):
    space = {"count": es.Bits(3), "mask": es.Bits(6, bool)}
    settings = {"objective": lambda p: p["mask"].sum(), "space": space, "algorithm": "randomsearch"}
    run(path, budget=5, **settings)
    assert [bits.dtype for bits in es.load(path).x.values()] == [np.int64, bool]
    edit(path, "DELETE FROM facts WHERE name = 'bit_types'")
    assert es.load(path).x["mask"].dtype == np.int64
    resumed = run(path, budget=9, **settings)
    assert np.array_equal(
        resumed.evaluations.rows, run(None, budget=9, **settings).evaluations.rows
    )
    assert es.load(path).x["mask"].dtype == bool
