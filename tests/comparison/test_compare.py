"""`estima.compare` and its command."""

import csv
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from command_line import app
from typer.testing import CliRunner

import estima as es
from estima.comparison.table import Comparison, Run
from estima.problems import OneMax, Trap


def test_each_cell_is_the_run_that_minimize_would_make():
    problem = Trap(20)
    outcome = es.compare([None, es.UMDA()], [problem], budget=300, seeds=3)
    assert [row.algorithm for row in outcome.summary] == ["default", "UMDA", "RandomSearch"]
    alone = [es.solve(problem, algorithm=es.UMDA(), budget=300, rng=s).fun for s in range(3)]
    assert [run.fun for run in outcome.runs if run.algorithm == "UMDA"] == alone
    with ThreadPoolExecutor(2) as threads:
        parallel = es.compare([None, es.UMDA()], [problem], budget=300, seeds=3, workers=threads)
    assert parallel.summary == outcome.summary


def test_the_summary_against_a_table_of_order_statistics():
    runs = [Run("p", "a", seed, float(seed + 1), 10, 0.0, [], []) for seed in range(11)]
    (row,) = Comparison(runs, {"p": (True, None)}, 10).summary
    assert (row.median, row.low, row.high, row.success) == (6, 2, 10, 1 / 11)
    assert Comparison(runs, {"p": (False, 0)}, 10).summary[0].success == 0


def test_a_wrong_algorithm_is_refused_before_any_run():
    with pytest.raises(es.SettingError, match="CMAES does not work on Bits"):
        es.compare(["umda", "cmaes"], [(lambda x: 1 / 0, es.Bits(5))], budget=10)


def test_names_stay_text(tmp_path):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    outcome = es.compare(
        {"$x_$": "umda"}, {"=1+1": OneMax(8), "$^$": (np.sum, es.Bits(8))}, budget=50, seeds=2
    )
    outcome.to_csv(tmp_path / "runs.csv")
    assert list(csv.reader((tmp_path / "runs.csv").read_text().splitlines()))[1][:2] == [
        "'=1+1",
        "$x_$",
    ]
    outcome.plot().savefig(tmp_path / "plot.png")  # as mathematics, these names would not parse
    pyplot.close("all")


def test_the_command(tmp_path):
    words = "compare onemax:30 --algorithm default,umda --budget 100 --seeds 3 --json"
    words += f" --csv {tmp_path}/r.csv"
    rows = json.loads(CliRunner().invoke(app, words).stdout)["summary"]
    assert [(row["algorithm"], row["success"]) for row in rows] == [
        ("default", 1),
        ("umda", 0),
        ("RandomSearch", 0),
    ]
    assert len((tmp_path / "r.csv").read_text().splitlines()) == 10
    refused = CliRunner().invoke(app, "compare twomax:30")
    assert (refused.exit_code, "not one of OneMax" in refused.stderr) == (1, True)


def test_a_curve_runs_from_the_first_evaluation_to_the_result():
    values = []
    task = lambda x: values.append(x.sum()) or values[-1], es.Bits(50)
    run = es.compare([es.UMDA(40)], [task], budget=100, seeds=1).runs[0]
    expected = np.minimum.accumulate(values[:100])
    curve = run.curve_fun[np.searchsorted(run.curve_nfev, np.arange(1, 101), "right") - 1]
    assert curve.tolist() == expected.tolist()


def test_a_curve_leaves_out_infeasible_values():
    task = lambda x: es.Outcome(x.sum(), constraints=[6 - x.sum()]), es.Bits(10)
    for run in es.compare([es.UMDA(10)], [task], budget=30, seeds=1).runs:
        assert run.curve_fun[-1] == run.fun >= 6


@pytest.mark.parametrize("maximize", [False, True])
def test_a_run_without_a_value_ranks_last_in_the_plot(maximize):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    runs = [Run("p", "a", 0, fun, 5, 0.0, [1], [fun]) for fun in (1, 2, np.nan)]
    outcome = Comparison(runs, {"p": (maximize, None)}, 5)
    assert outcome.plot().axes[0].lines[0].get_ydata()[-1] == outcome.summary[0].median
    pyplot.close("all")


def test_an_exception_keeps_the_finished_runs(tmp_path, monkeypatch):
    overtaken = threading.Event()

    def broken(x):
        overtaken.wait()
        raise es.ObjectiveError("no licence")

    tasks = {"bad": (broken, es.Bits(4)), "good": (np.sum, es.Bits(4))}
    tasks["last"] = lambda x: overtaken.set() or broken(x), es.Bits(4)
    with ThreadPoolExecutor(2) as threads, pytest.raises(es.ObjectiveError) as caught:
        es.compare([], tasks, budget=5, seeds=1, workers=threads)
    assert [run.problem for run in caught.value.comparison.runs] == ["good"]
    monkeypatch.setattr("estima.cli.compare._problem", lambda name, format: tasks[name])
    words = f"compare good bad --algorithm randomsearch --budget 5 --csv {tmp_path}/r.csv"
    failed = CliRunner().invoke(app, words)
    assert (failed.exit_code, failed.stderr) == (1, "error: no licence\n")
    assert "some runs are missing" in failed.stdout
    assert len((tmp_path / "r.csv").read_text().splitlines()) == 2
