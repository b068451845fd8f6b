"""`estima fit`, as a user runs it."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import app
from typer.testing import CliRunner

CODE = "open('made','w')"
PAIRS = [(a, b) for a in range(1, 7) for b in range(2, 6)]


@pytest.fixture(autouse=True)
def _tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"r{a}{b};{a},5;{b};{(a + 0.5) * b}\n".replace(".", ",") for a, b in PAIRS)
    (tmp_path / "t.csv").write_text(f"Plots\nid;{CODE};b;area\n{rows}")
    (tmp_path / "new.csv").write_text(f'b,note,"{CODE}"\n10,=1+1,-0.5\n7,x,20\n')


def run(*words, table="t.csv"):
    words = ["fit", table, "--target", "area", "--seed", "0", "--budget", "3000", *words]
    return CliRunner().invoke(app, words, catch_exceptions=False)


def test_a_product_is_found_and_predicted_by_name(tmp_path):
    outcome = run("--ignore", "id", "--json", "--predict", "new.csv", "--output", "out.csv")
    report = json.loads(outcome.stdout)
    assert (outcome.exit_code, outcome.stderr) == (0, "")
    assert report["r2"] == pytest.approx(1)
    assert CODE in report["formula"]
    assert report["rows"] == {"fitted": 18, "held_out": 6, "incomplete": 0}
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["b", "note", CODE, "predicted area"]
    assert rows[0][:3] == ["10", "'=1+1", "-0.5"]
    assert [float(row[3]) for row in rows] == pytest.approx([-5, 140])
    assert not (tmp_path / "made").exists()


def test_the_text_marks_the_choice_and_counts_incomplete_rows(tmp_path):
    with (tmp_path / "t.csv").open("a") as file:
        file.write("late;;3;4\n")
    assert "t.csv:27: " in run("--refuse-incomplete").stderr
    lines = run().stdout.splitlines()
    assert sum(line.startswith("*") for line in lines) == 1
    assert {"held-out R2: 1.000000", "rows: 18 fitted, 6 held out, 1 incomplete"} <= set(lines)


def test_r2_is_measured_on_rows_that_the_fit_never_saw(tmp_path):
    values = np.random.default_rng(3).normal(size=(40, 2))
    np.savetxt(tmp_path / "noise.csv", values, delimiter=",", header="x,area", comments="")
    report = json.loads(run("--json", table="noise.csv").stdout)
    fitted, held = np.split(np.random.default_rng(0).permutation(values)[:, 1], [30])
    assert float(report["formula"]) == pytest.approx(fitted.mean(), abs=0.1)
    assert report["r2"] == pytest.approx(
        1 - np.mean((held - float(report["formula"])) ** 2) / held.var()
    )
    assert json.loads(run("--json", "--holdout", "0", table="noise.csv").stdout)["r2"] is None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--weights w", "no column 'w'"),
        ("--predict new.csv --output out.xlsx", "written as text"),
        ("--target aera", "did you mean 'area'?); the columns are 'id', "),
        ("--ignore id --holdout 0.99", "lower --holdout"),
        ("--ignore id --holdout 25", "below 1"),
        ("--ignore id --predict new.csv --output ./new.csv", "is the input file"),
        ("--ignore id --predict new.csv --output t.csv", "is the input file"),
        ("--ignore id --predict new.csv --output no/out.csv", "No such file"),
        ("--ignore id --target b --predict new.csv --output o", "no column 'area'"),
    ],
)
def test_mistakes_get_one_line_before_the_search(monkeypatch, words, message):
    monkeypatch.setattr(sys.modules["estima.cli.fit"], "fit_formula", None)
    outcome = run(*words.split())
    assert (outcome.exit_code, outcome.stdout, outcome.stderr.count("\n")) == (1, "", 1)
    assert message in outcome.stderr


def test_weights_text_and_gaps_reach_the_fit_and_the_predictions(tmp_path):
    rows = [f"{a},{'yes' if b % 2 else 'no'},{5.5 * a + 20 * (b % 2)},1\n" for a, b in PAIRS]
    (tmp_path / "t.csv").write_text("a,big,area,w\n" + "".join(rows) + "3,no,900,0\n-99,no,1,1\n")
    (tmp_path / "new.csv").write_text("big,a\nYES,10\nmaybe,1\n")
    outcome = run(
        *[
            "--weights",
            "w",
            "--missing",
            "-99",
            "--json",
            "--predict",
            "new.csv",
            "--output",
            "out.csv",
        ]
    )
    report = json.loads(outcome.stdout)
    assert (report["formula"], report["columns"]) == ("5.5*a + 20*big", ["a", "big"])
    assert [each["value"] for each in report["constants"]] == [5.5, 20]
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == ["YES,10,75.0", "maybe,1,"]


@pytest.mark.parametrize(
    ("name", "target", "least"),
    [
        ("auto-mpg.data", "mpg", 0.8),
        ("ENB2012_data.xlsx", "Y1", 0.9),
        ("mtcars.parquet", "mpg", 0.3),
        ("penguins.csv", "body_mass_g", 0.8),
        ("insurance.csv", "charges", 0.8),
    ],
)
def test_public_tables_are_fitted_as_they_come(name, target, least):
    if not (path := Path(__file__).parents[3] / "shared/files" / name).exists():
        pytest.skip("the public files are absent")
    outcome = run("--json", "--target", target, "--budget", "20000", table=str(path))
    assert json.loads(outcome.stdout)["r2"] > least


def test_what_is_passed_over_in_the_table_to_predict_for_is_noted(tmp_path):
    (tmp_path / "new.csv").write_text(f'b;"{CODE}"\nm;m\n2;3\n#4;5\n6;7\n')
    outcome = run("--predict", "new.csv", "--output", "out.csv")
    assert "note: in new.csv, line 2 is taken for a row of units" in outcome.stdout
    assert "comments, the first on line 4" in outcome.stdout
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == ["m;m;", "2;3;6,0", "6;7;42,0"]
