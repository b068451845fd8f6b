"""`workers=` and `timeout=` on processes and executors. Local functions travel by value."""

import contextlib
import copy
import ctypes
import json
import math
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait

import numba
import numpy as np
import pytest
from command_line import app
from processes import alive, descendants, noted, wait_until
from typer.testing import CliRunner

import estima as es
from estima.run.workers import open_workers, process

SMALL = {"k": es.Integers(0, 5)}


@pytest.fixture(params=[True, False], ids=["forking", "portable"])
def can_fork(request, monkeypatch):
    """Portable workers are those of Windows."""
    monkeypatch.setattr(process, "CAN_FORK", request.param)
    if not request.param:  # loky's first start brings helpers that last as long as we do
        open_workers(abs, 1).close()
    return request.param


on_both_kinds = pytest.mark.usefixtures("can_fork")


def trace(workers, space, **settings):
    def objective(x):
        value = float(((x - np.arange(len(x)) % 2) ** 2).sum())
        time.sleep(hash(value) % 3 / 1000)  # so that calls finish out of order
        return value

    seen = []
    result = es.minimize(
        objective,
        space,
        workers=workers,
        batch_size=4,
        budget=120,
        rng=0,
        callback=lambda so_far: seen.append((so_far.nfev, so_far.fun)),
        **settings,
    )
    return result.x.tolist(), result.fun, result.nfev, seen


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_every_start_method_gives_the_serial_result(method):
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as executor:
        assert trace(executor, es.Bits(40)) == trace(None, es.Bits(40))
        assert executor.submit(abs, -1).result() == 1


@on_both_kinds
def test_processes_give_the_serial_result_and_leave_nothing():
    before, space = descendants(), es.Reals(-2, 2, n=5)
    assert trace(3, space) == trace(None, space)
    assert descendants() <= before


@pytest.mark.parametrize("stop", [{"budget": 37}, {"budget": 5_000, "target": 4}])
def test_an_executor_that_counts_calls_agrees_with_nfev(stop):
    calls, lock = [], threading.Lock()  # threads may hold what cannot be pickled

    class Counting(ThreadPoolExecutor):
        def submit(self, function):
            return super().submit(lambda: (calls.append("executor"), function())[1])

    def objective(x):
        with lock:
            calls.append("objective")
        return x.sum()

    with Counting(3) as executor:
        result = es.minimize(objective, es.Bits(30), workers=executor, rng=0, **stop)
    assert calls.count("executor") == calls.count("objective") == result.nfev
    assert result.nfev == 37 or result.fun <= stop["target"]


def test_a_compiled_objective_takes_its_arguments():
    objective = numba.njit(lambda x, shift: abs(x.sum() - shift))
    result = es.minimize(objective, es.Bits(4), args=(2.25,), workers=2, budget=50, rng=0)
    assert (result.fun, result.x.sum()) == (0.25, 2)


@on_both_kinds
def test_the_function_is_loaded_once_for_each_worker(tmp_path):
    def load():
        with open(tmp_path / "loads", "a") as file:
            file.write("+")
        return lambda point: point["k"]

    class Objective:
        def __call__(self, point):
            raise AssertionError("only its copies are called")

        def __reduce__(self):
            return load, ()

    assert es.minimize(Objective(), SMALL, noisy=False, workers=2, rng=0).nfev == 6
    assert (tmp_path / "loads").read_text() == "++"


@on_both_kinds
def test_an_objective_with_threads_of_its_own_finishes():
    def objective(point):
        threading.Thread(target=time.sleep, args=(600,)).start()  # and never joined
        with ThreadPoolExecutor(3) as threads:
            return sum(threads.map(abs, [point["k"] - 2] * 3))

    assert es.minimize(objective, SMALL, noisy=False, workers=-1, rng=0).x == {"k": 2}


@pytest.mark.parametrize("threads", [False, True])
@on_both_kinds
def test_a_hang_is_ended_with_its_children(tmp_path, threads):
    def objective(point):
        if point["k"] == 0:
            for escapes in (False, sys.platform == "linux"):
                child = subprocess.Popen(["sleep", "600"], start_new_session=escapes)
                (tmp_path / f"{child.pid}.pid").touch()
            (tmp_path / f"{os.getpid()}.pid").touch()
            ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock, as compiled code does
        return point["k"]

    with ThreadPoolExecutor(2) as executor:
        result = es.minimize(
            objective, SMALL, noisy=False, workers=executor if threads else 1, timeout=1, rng=0
        )
    assert (result.fun, result.nfev, result.failures) == (1, 6, 1)
    assert len(noted(tmp_path)) == 3
    assert alive(noted(tmp_path)) == []


@on_both_kinds
def test_the_timeout_leaves_out_queueing_and_start_up():
    class SlowToLoad:
        def __reduce__(self):
            return time.sleep, (1.1,)

    slow = SlowToLoad()
    with open_workers(lambda _: (slow, time.sleep(0.2)), 1, timeout=1) as workers:
        futures = [workers.submit(0) for _ in range(6)]
        assert [future.exception() for future in futures] == [None] * 6


@on_both_kinds
def test_a_crash_fails_that_evaluation_only():
    def objective(point):
        if point["k"] < 3:
            [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: os._exit(3), sys.exit][
                point["k"]
            ]()
        time.sleep(0.05)
        return point["k"]

    result = es.minimize(objective, SMALL, noisy=False, workers=2, on_error="continue", rng=0)
    assert (result.fun, result.nfev, result.failures) == (3, 6, 3)
    assert "exited with code 3" in str(result.errors)
    with pytest.raises(es.WorkerDied) as caught:
        es.minimize(objective, SMALL, noisy=False, workers=2, rng=0)
    assert caught.value.x["k"] < 3


@on_both_kinds
def test_what_a_crashed_call_started_is_ended(tmp_path):
    def objective(_):
        (tmp_path / f"{subprocess.Popen(['sleep', '600']).pid}.pid").touch()
        time.sleep(0.5)
        os._exit(1)

    with open_workers(objective, 1) as workers:
        assert isinstance(workers.submit(0).exception(), es.WorkerDied)
        assert (len(noted(tmp_path)), alive(noted(tmp_path))) == (1, [])


@on_both_kinds
def test_a_daemon_such_as_a_dask_worker_can_have_workers(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with open_workers(lambda _: multiprocessing.current_process().daemon, 1) as workers:
        assert workers.submit(0).result() is False  # so the objective may have a pool
    assert multiprocessing.current_process().daemon


@on_both_kinds
def test_the_command_line_has_workers_and_timeouts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "space.toml").write_text('k = {type = "integer", low = 0, high = 2}')
    program = "if [ $1 = 0 ]; then sleep 600 & touch $!.pid; wait; fi; echo $1"
    words = ["tune", "space.toml", "--workers", "2", "--timeout", "1", "--not-noisy", "--json"]
    done = CliRunner().invoke(app, [*words, "--", "sh", "-c", program, "sh", "{k}"])
    assert json.loads(done.stdout)["fun"] == 1
    assert (len(noted(tmp_path)), alive(noted(tmp_path))) == (1, [])


def test_a_broken_executor_ends_the_run():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        settings = {"workers": executor, "on_error": "continue", "budget": 500}
        with pytest.raises(es.EstimaError, match="takes no more calls"):
            es.minimize(lambda _: os._exit(1), es.Bits(20), **settings)


@on_both_kinds
def test_an_exception_keeps_its_class_traceback_and_point():
    class Mine(Exception):
        pass

    def objective_with_a_fault(point):
        if point["k"] == 4:
            raise Mine("four")
        return 0

    before = descendants()
    with pytest.raises(Mine, match="four") as caught:
        es.minimize(objective_with_a_fault, SMALL, noisy=False, workers=2, rng=0)
    assert "in objective_with_a_fault" in str(caught.value.__cause__)
    assert caught.value.x == {"k": 4}
    assert descendants() <= before


def test_an_exception_that_cannot_travel_keeps_its_text():
    class Odd(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def objective(_):
        raise Odd(1, 2)

    with pytest.raises(RuntimeError, match="Odd: 1 and 2"):
        es.minimize(objective, SMALL, noisy=False, workers=2)


@on_both_kinds
def test_an_objective_that_cannot_travel_is_named():
    settings = {"guard": threading.Lock()}
    with pytest.raises(es.SettingError, match=r"settings\['guard'\].*_thread.lock"):
        es.minimize(lambda _: len(settings), SMALL, workers=2, on_error="continue")

    class Unloadable:
        def __reduce__(self):
            return __import__, ("a_module_of_the_parent_only",)

    part = Unloadable()
    with pytest.raises(es.SettingError, match="a_module_of_the_parent_only"):
        es.minimize(lambda _: part, SMALL, workers=2, on_error="continue")


@pytest.mark.parametrize(
    "setting",
    [
        *({"workers": bad} for bad in (0, -2, 2.5, "4", map, 10**6, math.nan)),
        *({"timeout": bad} for bad in (0, -1, "1", math.nan)),
    ],
    ids=str,
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(es.SettingError, match=next(iter(setting))):
        es.minimize(len, SMALL, noisy=False, **setting)


@on_both_kinds
def test_only_calls_that_never_started_can_be_cancelled(tmp_path):
    def call(name):
        (tmp_path / name).touch()
        time.sleep(600)

    with open_workers(call, 1) as workers:
        futures = [workers.submit(name) for name in "abc"]
        wait_until((tmp_path / "a").exists)
        assert [futures[0].cancel(), futures[1].cancel()] == [False, True]
    assert not wait(futures, timeout=10).not_done
    assert futures[2].cancelled()
    assert os.listdir(tmp_path) == ["a"]


UNGUARDED_SCRIPT = """
import ctypes, json, os, pathlib, signal, subprocess, sys
import estima as es
from estima.run.workers import process
process.CAN_FORK = sys.argv[1] == "True"
signal.signal(signal.SIGINT, signal.default_int_handler)
calls = []
def objective(x):
    calls.append(x)
    if len(calls) > 3:
        child = subprocess.Popen(["sleep", "600"])
        pathlib.Path(f"{child.pid}.pid").touch()
        ctypes.PyDLL(None).sleep(600)
    return x["a"]
result = es.minimize(objective, {"a": es.Reals(0, 1)}, algorithm="RandomSearch", workers=2, rng=0)
print(json.dumps([result.reason, result.nfev, result.fun == result.x["a"]]))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_an_interrupted_or_killed_script(tmp_path, number, can_fork):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "script.py", str(can_fork)]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as script:
        try:
            wait_until(lambda: len(noted(tmp_path)) == 2)
            family = descendants(script.pid)
            # A terminal interrupts the whole group, and `kill` ends one process.
            (os.killpg if number == signal.SIGINT else os.kill)(script.pid, number)
            output, errors = script.communicate(timeout=30)
        finally:
            script.kill()
    assert errors == ""
    assert set(noted(tmp_path)) < family
    if number == signal.SIGINT:
        assert json.loads(output) == ["interrupted", 8, True]
    wait_until(lambda: not alive(family), 10)


FORKING_SCRIPT = """
import os, pathlib, time
import estima as es
optimizer = es.Optimizer(es.Bits(4), checkpoint="run.db")
if os.fork() == 0:  # as the workers of a process pool are made
    pathlib.Path(f"{os.getpid()}.pid").touch()
    time.sleep(60)
os._exit(0)
"""


def test_a_forked_worker_does_not_keep_the_run_file_of_a_dead_run(tmp_path):
    subprocess.run([sys.executable, "-c", FORKING_SCRIPT], cwd=tmp_path, check=True)
    wait_until(lambda: noted(tmp_path))
    try:
        with es.Optimizer(es.Bits(4), checkpoint=tmp_path / "run.db"):
            assert alive(noted(tmp_path))
    finally:
        os.kill(*noted(tmp_path), signal.SIGKILL)


def test_a_portable_worker_enforces_the_timeout_on_a_process_pool():
    portable = "from estima.run.workers import process; process.CAN_FORK = False"
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), exec, [portable]) as pool,
        open_workers(lambda x: time.sleep(x) or "loky" in sys.modules, pool, 0.5) as workers,
    ):
        assert isinstance(workers.submit(600).exception(), es.EvaluationTimeout)
        assert workers.submit(0).result() is True


@pytest.mark.parametrize("timeout", [None, 1])
@pytest.mark.parametrize("kind", [None, ThreadPoolExecutor, ProcessPoolExecutor])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_future_tells_the_seconds_of_its_call_without_the_queue(kind, timeout):
    def objective(seconds):
        time.sleep(seconds)
        return 1 / seconds

    with (
        kind(1) if kind else contextlib.nullcontext(1) as pool,
        open_workers(objective, pool, timeout) as workers,
    ):
        slow, failing = workers.submit(0.4), workers.submit(0)
        assert (slow.result(), type(failing.exception())) == (2.5, ZeroDivisionError)
        assert failing.seconds < 0.2 < 0.39 < slow.seconds < 1
        if timeout:
            hanging = workers.submit(600)
            assert (type(hanging.exception()), hanging.seconds) == (es.EvaluationTimeout, 1)


def test_an_objective_takes_its_unused_lazy_imports_along():
    code = "lazy import math\nlazy from statistics import mean\nf = lambda x: math.sqrt(mean(x))"
    exec(code, namespace := {"__name__": "__main__"})
    with open_workers(namespace["f"], 1) as workers:
        assert workers.submit([3, 5]).result() == 2


@pytest.mark.parametrize("pool", [False, True], ids=["processes", "executor"])
def test_a_choice_is_the_very_object_that_the_objective_holds(pool):
    first, second = (lambda: 1), (lambda: 2)
    costs = {first: 5, second: 0}
    with ProcessPoolExecutor(1) if pool else contextlib.nullcontext(2) as workers:
        result = es.minimize(lambda f: costs[f], es.Categories([first, second]), workers=workers)
    assert (result.x, result.fun) == (second, 0)


def test_workers_draw_different_noise_from_a_generator_unless_they_only_copy_it():
    generators = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)
    template = np.random.default_rng(1)

    def draw(_):
        time.sleep(0.01)  # so that both workers get calls
        return os.getpid(), copy.deepcopy(template).random(), *(g.random() for g in generators)

    with open_workers(draw, 2) as workers:
        hosts, copied, *drawn = zip(
            *(f.result() for f in [*map(workers.submit, range(12))]), strict=True
        )
    assert (len(set(hosts)), len(set(copied))) == (2, 1)
    assert [len(set(draws)) for draws in drawn] == [11] * 3  # all but each worker's first


def test_the_message_of_an_exit_in_a_worker_is_shown(capfd):
    with pytest.raises(es.WorkerDied):
        es.minimize(lambda _: sys.exit("no licence file"), SMALL, timeout=60)
    assert "no licence file" in capfd.readouterr().err
