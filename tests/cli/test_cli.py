"""`estima solve`, as a user runs it."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import app
from typer.testing import CliRunner

from estima import api
from estima.problems import FORMATS

PICNIC = Path(__file__).parents[2] / "examples" / "picnic.knapsack"


def run(*words):
    return CliRunner().invoke(app, ["solve", *map(str, words)], catch_exceptions=False)


def write(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def test_the_example_is_solved_to_its_optimum():
    profits, weights = np.loadtxt(PICNIC)[1:].T
    choices = np.array(list(itertools.product((0, 1), repeat=12)))
    best = (choices @ profits)[choices @ np.rint(weights * 10) <= 50].max()
    outcome = run(PICNIC, "--budget", "2e4", "--seed", 0, "--json")
    report = json.loads(outcome.stdout)
    assert (outcome.exit_code, outcome.stderr) == (0, "")
    assert report["fun"] == best == profits @ report["x"]
    assert report["feasible"] is True
    assert 0 < report["nfev"] <= 20_000
    assert report["solution"]["items"] == [i + 1 for i, bit in enumerate(report["x"]) if bit]


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("[bold]a.CNF", "p cnf 2 2\n1 0\n-2 0\n", ["literals: 1 -2", "unsatisfied clauses: 0"]),
        ("a.maxcut", "3 2\n1 2 4\n2 3 1.5\n", ["cut weight: 5.5"]),
        ("a.kp", "2 3\n5 4\n2 3\n", ["items: 2", "profit: 2"]),
        ("a.subset-sum", "3 7\n1 2 5\n", ["items: 2 3", "distance from the total: 0"]),
    ],
)
def test_solutions_are_printed_in_the_files_terms(tmp_path, name, text, lines):
    outcome = run(write(tmp_path, name, text), "--budget", 500, "--seed", 0, "--algorithm", "UMDA")
    assert {f"problem: {name}", "feasible: yes", *lines} <= set(outcome.stdout.splitlines())


def test_a_penalty_is_never_shown_as_a_value(tmp_path):
    path = write(tmp_path, "a.wcnf", "h 1 0\nh -1 0\n4 1 0\n")
    report = json.loads(run(path, "--budget", 50, "--json").stdout)
    assert (report["fun"], report["feasible"], report["violation"]) == (None, False, 1)
    assert "unsatisfied hard clauses: 1\nfeasible: no" in run(path, "--budget", 50).stdout


def test_the_default_uses_the_structure_and_reports_its_proof():
    assert "evaluations: 1\nstopped: Proved optimal" in run(PICNIC).stdout


def test_a_seed_repeats_a_run():
    words = (PICNIC, "--algorithm", "umda", "--budget", 20)
    outputs = [run(*words, "--seed", seed).stdout for seed in (1, 1, 2)]
    assert outputs[0] == outputs[1] != outputs[2]


@pytest.mark.parametrize(("words", "seconds"), [((), 10), (("--budget", 5), None)])
def test_the_default_limit_is_ten_seconds(monkeypatch, words, seconds):
    solve, seen = api.solve, {}

    def spy(problem, **settings):
        seen.update(settings)
        return solve(problem, budget=5)

    monkeypatch.setattr(api, "solve", spy)
    run(PICNIC, *words)
    assert (seen["time_limit"], seen["progress"]) == (seconds, False)


def test_ctrl_c_prints_the_best_so_far(monkeypatch):
    solve = api.solve

    def interrupted(problem, **_):
        calls = itertools.count()
        function = problem.function

        def impatient(x, *args):
            if next(calls) == 30:
                raise KeyboardInterrupt
            return function(x, *args)

        problem.function = impatient
        return solve(problem, algorithm="umda", budget=1000, rng=0)

    monkeypatch.setattr(api, "solve", interrupted)
    outcome = run(PICNIC, "--json")
    assert (outcome.exit_code, json.loads(outcome.stdout)["reason"]) == (130, "interrupted")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["[red]absent.cnf"], "[red]absent.cnf: No such file"),
        (["short.cnf"], "short.cnf:2: the file ends early"),
        (["plain.txt"], "--format (format= in Python) as one of cnf, wcnf"),
        (["plain.txt", "--format", "[/x]"], "unknown format '[/x]'"),
        ([PICNIC, "--instance", 2], "no instance 2"),
        ([PICNIC, "--budget", 0], "budget"),
        ([PICNIC, "--time-limit", "nan"], "time_limit"),
        ([PICNIC, "--algorithm", "magic"], "umda"),
    ],
)
def test_errors_are_one_line(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "short.cnf", "p cnf 2 2\n1 0\n")
    write(tmp_path, "plain.txt", "1 1\n1 1\n")
    outcome = run(*words)
    assert (outcome.exit_code, outcome.stdout, outcome.stderr.count("\n")) == (1, "", 1)
    assert message.lower() in outcome.stderr.lower()


def test_help_lists_every_format():
    command = [sys.executable, "-m", "estima", "solve", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in process.stdout.replace("-\n", "-") for name in FORMATS)
