"""SIGTERM and SIGHUP end a command as Ctrl-C does."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import typer
from processes import alive, noted, wait_until

import estima as es
from estima.cli.errors import one_line_errors


@pytest.fixture(autouse=True)
def _default_handlers():
    before = {each: signal.signal(each, signal.SIG_DFL) for each in (signal.SIGTERM, signal.SIGHUP)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def test_termination_prints_the_best_closes_the_file_and_ends_the_program(tmp_path):
    (tmp_path / "space.toml").write_text('k = {type = "integer", low = 0, high = 5}')
    script = "if [ -e first ]; then touch $$.pid; exec sleep 600; fi; echo $1 | tee first"
    words = [
        "-m",
        "estima",
        "tune",
        "space.toml",
        "--json",
        "--checkpoint",
        "run.db",
        "--",
        "sh",
        "-c",
    ]
    command = [sys.executable, *words, script, "sh", "{k}"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as tune:
        try:
            wait_until(lambda: noted(tmp_path), 120)
        finally:
            tune.terminate()
        report = json.loads(tune.stdout.read())
    first = int((tmp_path / "first").read_text())
    assert (tune.returncode, report["reason"], report["fun"]) == (143, "interrupted", first)
    assert es.load(tmp_path / "run.db").reason == "interrupted"
    assert alive(noted(tmp_path)) == []


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_a_repeated_signal_lets_the_command_tidy_up(number, code):
    tidied = []

    def command():
        try:
            signal.raise_signal(number)
        except KeyboardInterrupt:
            signal.raise_signal(number)
            tidied.append(True)
            raise

    with pytest.raises(typer.Exit) as ending:
        one_line_errors(command)()
    assert (ending.value.exit_code, tidied) == (code, [True])
    assert signal.getsignal(number) == signal.SIG_DFL


def test_nohup_holds():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    one_line_errors(lambda: signal.raise_signal(signal.SIGHUP))()
    assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN


def test_a_command_in_another_thread_sets_no_handler():
    seen = []
    with ThreadPoolExecutor(1) as pool:
        pool.submit(one_line_errors(lambda: seen.append(signal.getsignal(signal.SIGTERM)))).result()
    assert seen == [signal.SIG_DFL]
