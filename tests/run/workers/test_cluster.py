"""Runs on a real Dask cluster, on loopback."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import FIRST_COMPLETED, wait

import psutil
import pytest
from command_line import app
from processes import alive, descendants, local_cluster, noted, wait_until
from typer.testing import CliRunner

import estima as es
from estima.run.workers import open_workers

SMALL = {"k": es.Integers(0, 5)}
pytestmark = pytest.mark.filterwarnings("ignore")  # from the threads of Dask


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as client:
        yield client


def test_a_hang_a_crash_and_an_exception_each_fail_once(client, tmp_path):
    def objective(point):
        with open(tmp_path / "calls", "a") as file:
            file.write(str(point["k"]))
        if point["k"] == 0:
            child = subprocess.Popen(["sleep", "600"])
            (tmp_path / f"{child.pid}.pid").touch()
            child.wait()
        if point["k"] == 1:
            os._exit(1)
        return point["k"] + 0 / (point["k"] - 2)

    hosts = sorted(client.run(os.getpid).values())
    result = es.minimize(
        objective, SMALL, noisy=False, workers=client, timeout=1, on_error="continue", rng=0
    )
    assert (result.fun, result.nfev, result.failures, len(result.errors)) == (3, 6, 3, 3)
    assert sorted((tmp_path / "calls").read_text()) == list("012345")
    assert (len(noted(tmp_path)), alive(noted(tmp_path))) == (1, [])
    assert sorted(client.run(os.getpid).values()) == hosts
    wait_until(lambda: not any(map(descendants, hosts)), 10)


def test_the_end_of_a_run_ends_the_calls_under_way(client, tmp_path):
    def objective(point):
        (tmp_path / f"{os.getpid()}.pid").touch()
        time.sleep(600)

    result = es.minimize(objective, SMALL, noisy=False, workers=client.get_executor(), time_limit=2)
    assert (result.reason, result.nfev, len(noted(tmp_path))) == ("time_limit", 2, 2)
    wait_until(lambda: not alive(noted(tmp_path)), 10)


def test_tune_reaches_a_scheduler(client, tmp_path):
    (tmp_path / "space.toml").write_text('k = {type = "integer", low = 2, high = 5}')
    words = ["tune", str(tmp_path / "space.toml"), "--scheduler", client.scheduler.address]
    outcome = CliRunner().invoke(app, [*words, "--json", "--", "echo", "{k}"])
    assert json.loads(outcome.stdout)["x"] == {"k": 2}
    outcome = CliRunner().invoke(app, [*words, "--", "no-such-program", "{k}"])
    assert "not found on worker" in outcome.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="process ancestry")
def test_a_worker_killed_mid_run_changes_nothing(client, tmp_path):
    hosts = list(client.run(os.getpid).values())

    def objective(x):
        if x[0] > 0 and not (tmp_path / "killed").exists():
            (host,) = [each.pid for each in psutil.Process().parents() if each.pid in hosts]
            if host == hosts[0]:
                (tmp_path / "killed").touch()
                (tmp_path / f"{os.getpid()}.pid").touch()
                os.kill(host, signal.SIGKILL)
                time.sleep(600)
        return x @ x

    space, settings = es.Reals(-1, 1, n=4), {"budget": 80, "batch_size": 4, "rng": 0}
    result = es.minimize(objective, space, workers=client, **settings)
    serial = es.minimize(lambda x: x @ x, space, **settings)
    assert alive(hosts) == hosts[1:]
    assert (result.x.tolist(), result.nfev, result.failures) == (serial.x.tolist(), 80, 0)
    wait_until(lambda: not alive(noted(tmp_path)), 10)
    client.wait_for_workers(2, timeout=60)  # closing during its restart would be slow


def span():
    def objective(_):  # local, so that it travels by value
        start = time.time()
        time.sleep(0.2)
        return start, time.time()

    return objective


def keep_busy(workers, until_at_once, batch=None):
    """Submit as a run does, freely or in rounds. Returns the most calls ever outstanding."""
    spans, outstanding, most, deadline = [], set(), 0, time.monotonic() + 60
    while not any(sum(a <= at < b for a, b in spans) >= until_at_once for at, _ in spans):
        assert time.monotonic() < deadline, "waited in vain"
        wanted = workers.count if batch is None else batch * (not outstanding)
        outstanding |= {workers.submit(0) for _ in range(wanted - len(outstanding))}
        most = max(most, len(outstanding))
        done, outstanding = wait(outstanding, 0.1, FIRST_COMPLETED)
        spans += [future.result() for future in done]
    return most


def test_a_cluster_that_starts_empty_is_filled_with_no_backlog():
    with local_cluster(0) as client, open_workers(span(), client) as workers:
        first = workers.submit(0)
        assert workers.count == 1
        client.cluster.scale(2)
        assert keep_busy(workers, 2) == workers.count == 2
        assert first.seconds == pytest.approx(0.2, abs=0.15)


@pytest.mark.parametrize(("batch", "by_address"), [(3, False), (None, True)])
@pytest.mark.slow
def test_an_adaptive_cluster_grows_to_its_maximum_and_shrinks_afterwards(batch, by_address):
    with local_cluster(0) as owner, contextlib.ExitStack() as stack:
        owner.cluster.adapt(minimum=0, maximum=3, interval="200ms", wait_count=15)  # Dask's 3 s
        client = owner
        if by_address:
            client = stack.enter_context(type(owner)(owner.scheduler.address, set_as_default=False))
        with open_workers(span(), client) as workers:
            assert keep_busy(workers, 3, batch) <= 3 + by_address
        wait_until(lambda: not owner.cluster.scheduler.tasks and not owner.nthreads(), 30)


def test_waiting_calls_fail_when_the_client_of_an_empty_cluster_closes():
    with local_cluster(0) as client, open_workers(abs, client) as workers:
        future = workers.submit(-1)
        client.close()
        assert isinstance(future.exception(10), es.WorkerDied)
