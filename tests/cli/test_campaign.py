"""`estima ask`, `tell` and `show`, as a user runs them."""

import csv
import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from command_line import app
from typer.testing import CliRunner

import estima as es
from estima.run.driver import Driver

ROOT = Path(__file__).parents[2]
BREAD = """
flour = {type = "real", low = 0.3, high = 0.7}
heat = {type = "integer", low = 160, high = 240}
"""
EVERYTHING = """
score = {type = "real", low = 1e-5, high = 10, log = true}
grid = {type = "real", low = -1, high = 1, step = 0.25, n = [2, 2]}
blend = {type = "simplex", n = 3}
label = {type = "category", choices = ["=1+1", "007", "1-2", "crème; brûlée", "'x", "", "-5"]}
size = {type = "ordered", choices = [0.5, 1.5, 16]}
lid = {type = "category", choices = [true, false]}
extras = {type = "flags", items = ["-a", ["-fb", "-fno-b"]]}
route = {type = "permutation", items = ["@home", "shop", "mill"]}
pick = {type = "subset", n = 5, k = 2}
[rise]
type = "choice"
branches = {none = {}, cold = {hours = {type = "real", low = 8, high = 48}}}
"""


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.toml").write_text(BREAD)


def run(command, status=0):
    outcome = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome.output


def read(path="p.csv", separator=","):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def write(rows, path="p.csv", separator=","):
    with open(path, "w", encoding="utf-8", newline="") as file:
        names = dict.fromkeys(name for row in rows for name in row)
        writer = csv.DictWriter(file, names, delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


def ask(count, options="", separator=","):
    run(f"ask s.toml --checkpoint c.db --seed 0 --count {count} --output p.csv {options}")
    return read(separator=separator)


def tell(sheet, options="", status=0):
    if isinstance(sheet, list):
        write(sheet)
    else:
        Path("p.csv").write_bytes(sheet if isinstance(sheet, bytes) else sheet.encode())
    return run(f"tell p.csv --checkpoint c.db {options}", status)


def shown(path="c.db"):
    return json.loads(run(f"show {path} --json"))


def scored(rows, *scores):
    return [row | {"score": score} for row, score in zip(rows, scores, strict=True)]


def test_the_manuals_campaign_finds_a_better_loaf():
    page = (ROOT / "docs/guides/plan-experiments.md").read_text("utf-8")
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    Path("bread.toml").write_text(dict(blocks)["toml"])
    Path("notebook.csv").write_text(dict(blocks)["text"])

    def taste(loaf):
        water, heat, minutes = (float(loaf[name]) for name in ("water", "heat", "minutes"))
        faults = ((water - 0.74) / 0.1) ** 2 + ((heat - 240) / 25) ** 2 + ((minutes - 38) / 12) ** 2
        return round(9 - 2 * faults - (loaf["flour"] != "spelt"), 1)

    for line in "".join(text for kind, text in blocks if kind == "sh").splitlines():
        run(line.removeprefix("estima "))
        if (sheet := line.split()[-1]).endswith("day.csv"):
            write([row | {"score": taste(row)} for row in read(sheet)], sheet)
    assert [*read("monday.csv")[0].values()] == ["3", "0.65", "220", "40", "wheat", "5.0"]
    loaves, best = read("loaves.csv"), shown("bread.db")
    assert [loaf["oven"] for loaf in loaves[:4]] == ["left", "right", "left", ""]
    assert all(int(loaf["heat"]) + 2 * int(loaf["minutes"]) <= 330 for loaf in loaves)
    assert len(loaves) == best["nfev"] == 27
    assert best["fun"] == taste(best["x"]) > 7.5


@pytest.mark.parametrize(("options", "separator"), [("", ","), ("--decimal comma", ";")])
def test_every_kind_of_variable_reads_back(options, separator):
    Path("s.toml").write_text(EVERYTHING, "utf-8")
    rows = ask(30, options, separator)
    assert {"trial", "grid[1, 0]", "extras[-fb]", "route[2]", "pick[1]", "score_"} < rows[0].keys()
    assert all((row["rise"] == "none") == (row["rise.cold.hours"] == "") for row in rows)
    labels = {"'=1+1", "'007", "'1-2", "crème; brûlée", "''x", "", "'-5"}
    assert {row["label"] for row in rows} == labels
    for row in rows:
        assert sum(Fraction(row[f"blend[{i}]"].replace(",", ".")) for i in range(3)) == 1
        assert max(len(row[name]) for name in ("score", "blend[0]", "rise.cold.hours")) <= 9
        row["score_"] = row["trial"]
    write([row | {"lid": row["lid"].upper()} for row in rows], separator=separator)
    assert "30 new" in run("tell p.csv --checkpoint c.db")
    run("show c.db --output all.csv")
    assert read("all.csv", separator) == [
        row | {"score_": row["trial"] + (",0" if options else ".0")} for row in rows
    ]
    assert "0 new, 30 told before" in run("tell all.csv --checkpoint c.db")
    best = shown()["x"]
    assert best["route"] == [rows[0][f"route[{i}]"].lstrip("'") for i in range(3)]
    assert ("-fb" in best["extras"]) == (rows[0]["extras[-fb]"] == "1")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Loaves, May\n\nScore;HEAT;Trial;flour;who\n;;;;\n1,5;201;0;0,51;Zoé\n", "cp1252"),
        ("trial\tflour\theat\tscore\twho\r\n0.0\t0.51\t201.0\t1.5\tZoé\r\n", "utf-16"),
        ("trial,flour,heat,score,who\n0,0.51,201,1.5,Zoé\nchecked\n", "utf-8-sig"),
    ],
)
def test_sheets_as_spreadsheets_save_them(text, encoding):
    Path("s.toml").write_text(BREAD.replace("240", "240, default = 200"))
    ask(2)
    tell(text.encode(encoding), f"--encoding {encoding}")
    found = shown()
    assert (found["x"], found["fun"], found["pending"]) == ({"flour": 0.51, "heat": 201}, 1.5, [1])
    assert es.load("c.db").evaluations.extras == {0: {"who": "Zoé"}}


def test_the_bounds_settle_a_doubtful_decimal_mark():
    Path("s.toml").write_text('salt = {type = "real", low = 1, high = 9}')
    ask(0)
    assert "--decimal" in tell("salt;score\n5;1,250\n", status=1)
    tell("salt;score\n5,125;1,250\n")
    assert (shown()["x"], shown()["fun"]) == ({"salt": 5.125}, 1.25)


def test_rounding_keeps_constraints_and_so_does_tell():
    real = '{type = "real", low = 0, high = 1}'
    Path("s.toml").write_text(f'constraints = ["3 * a + 7 * b <= 4"]\na = {real}\nb = {real}')
    for _ in range(5):
        rows = ask(6, "--maximize --not-noisy")
        assert all(3 * Fraction(row["a"]) + 7 * Fraction(row["b"]) <= 4 for row in rows)
        tell([row | {"score": float(row["a"]) * float(row["b"])} for row in rows])
    assert "p.csv:2 breaks a constraint" in tell("a,b,score\n1,1,1\n")
    assert shown()["fun"] == pytest.approx(4 / 21, rel=0.01)


def test_untold_trials_come_again_and_options_are_remembered():
    rows = ask(5, "--maximize --budget 6")
    assert "3 new, 1 dropped" in tell(scored(rows, 1, "", "Failed", "dropped", 2))
    again = ask(9)
    assert [row["trial"] for row in again] == ["1", "5", "6"]
    assert again[0] == rows[1]
    tell("trial,score\n1,9\n5,0\n6,0\n")
    found = shown()
    assert [found[key] for key in ("fun", "nfev", "failures", "reason")] == [9, 6, 1, "budget"]
    assert found["x"]["flour"] == float(rows[1]["flour"])
    assert ask(1) == []
    assert len(ask(9, "--budget 8")) == 2
    assert "'maximize'" in run("ask s.toml --checkpoint c.db --minimize", 1)


def test_rounding_wastes_no_trial_and_noise_is_tested_once():
    Path("s.toml").write_text('a = {type = "real", low = 0, high = 1, n = 2}')
    made = []
    for _ in range(10):
        rows = ask(5)
        made += [(float(row["a[0]"]), float(row["a[1]"])) for row in rows]
        tell(scored(rows, *((a - 0.3) ** 2 + (b - 0.6) ** 2 for a, b in made[-5:])))
    assert len(set(made)) == 49
    assert shown()["fun"] < 1e-5
    assert shown()["message"] == "The run has not ended."
    with es.Optimizer({"a": es.Reals(0, 1, n=2)}, checkpoint="c.db") as optimizer:
        assert optimizer.ask()[0].number == 50


def test_a_correction_brings_no_further_repeats():
    first = ask(100)
    tell(scored(first, -100, *(row["flour"] for row in first[1:])))
    rows = ask(5)
    assert [row["flour"] for row in rows].count(first[0]["flour"]) == 2
    tell([row | {"score": "dropped"} for row in rows])
    assert "did not repeat" not in shown()["message"]
    tell([first[0] | {"score": 1}], "--correct")
    points = {(row["flour"], row["heat"]) for row in first}
    assert not points & {(row["flour"], row["heat"]) for row in ask(5)}


def test_a_noisy_campaign_ends_on_the_mean_of_fresh_trials():
    rng = np.random.default_rng(0)
    while rows := ask(6, "--noisy --budget 36"):
        tell([row | {"score": float(row["flour"]) + rng.normal(0, 0.01)} for row in rows])
    found = shown()
    assert found["nfev"] == 36
    assert "fresh evaluations" in found["message"]
    assert "did not repeat" not in found["message"]
    assert found["fun"] == pytest.approx(found["x"]["flour"], abs=0.03)


def test_past_results_are_told_once_and_replicates_are_kept():
    assert "--count 0" in tell("flour,heat,score\n0.5,200,1\n", status=1)
    assert not Path("c.db").exists()
    run("ask s.toml --checkpoint c.db --count 0")
    past = "flour,heat,score\n0.5,200,3\n0.5,200,3\n0.5,300,1\n0.4,170,failed\n"
    assert "p.csv:4 lies outside the bounds" in tell(past)
    assert "0 new, 4 told before" in tell(past)
    assert "1 new, 4 told before" in tell(past + "0.5,200,3\n")
    assert (shown()["nfev"], shown()["fun"]) == (5, 3)
    assert "has the same values and 3" in tell("flour,heat,score\n0.5,200,4\n")
    assert len(run("ask s.toml --checkpoint c.db --count 3").splitlines()) == 5


def test_a_row_of_means_is_no_past_result():
    run("ask s.toml --checkpoint c.db --count 0")
    past = "note,flour,heat,score\na,0.4,180,3\nb,0.6,200,5\nAverage,0.5,190,4\nby Ann\n"
    assert "p.csv:4: 'Average' looks like a summary" in tell(past, status=1)


def test_a_contradiction_is_named_and_can_be_corrected():
    rows = ask(3)
    tell(scored(rows, -75, 2, ""))
    mended = scored(rows, 7.5, 2, 3)
    assert "p.csv:2: column 'score' holds '7.5', but trial 0 was told as -75" in tell(mended, "", 1)
    assert shown()["nfev"] == 2
    assert "1 new, 1 corrected, 1 told before" in tell(mended, "--correct")
    assert (shown()["nfev"], shown()["fun"]) == (3, 2)
    assert len(ask(2)) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": "good"}, "column 'score' holds 'good', which is not a number"),
        ({"score": "1e999"}, "too large"),
        ({"flour": ""}, "column 'flour' is empty"),
        ({"heat": "200.5"}, "column 'heat' holds '200.5', which is not a whole number"),
        ({"trial": "99"}, "column 'trial' holds '99', but this campaign has no such trial"),
        ({"trial": "0"}, "as does p.csv:2"),
        ({"trial": "Total"}, "not the number of a trial"),
        ({"flour": "0.01", "heat": "100"}, "another campaign"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_told(change, message):
    rows = scored(ask(3), 1, 2, 3)
    said = tell([*rows[:2], rows[2] | change], status=1)
    assert said.startswith("error: p.csv:4: ")
    assert message in said
    assert shown()["pending"] == [0, 1, 2]


def test_another_campaigns_sheet_is_caught_unless_it_was_made_so():
    ask(8)
    run("ask s.toml --checkpoint other.db --seed 5 --count 8 --output other.csv")
    foreign = scored(read("other.csv"), *range(8))
    assert "another campaign" in tell(foreign, status=1)
    assert "8 new" in tell(foreign, "--as-made")


def test_an_interrupted_tell_stores_nothing(monkeypatch):
    rows, settle, seen = scored(ask(4), 1, 2, 3, 4), Driver.settle, []

    def interrupted(driver, entry):
        settle(driver, entry)
        seen.append(es.load("c.db").nfev)  # what a kill would leave
        if entry.number == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Driver, "settle", interrupted)
        tell(rows, status=130)
    assert (seen, shown()["nfev"]) == ([0, 0, 0], 0)
    assert "4 new" in tell(rows)


@pytest.mark.parametrize("command", ["ask s.toml --checkpoint c.db --count 4", "show c.db"])
def test_nothing_typed_is_overwritten(command):
    rows = ask(2)
    write(scored(rows, 1, ""))
    Path("notes.csv").write_text("my,notes\n1,2\n")
    for name in ("p.csv", "notes.csv", "s.toml", "c.db"):
        before = Path(name).read_bytes()
        run(f"{command} --output {name}", 1)
        assert name == "c.db" or Path(name).read_bytes() == before
    assert shown()["pending"] == [0, 1]
    edited = rows[1] | {"heat": "161", "oven": "left"}
    tell([rows[0] | {"score": 1}, edited])
    run(f"{command} --output p.csv")
    assert edited in read()


def test_the_space_may_widen_but_items_keep_their_places():
    order = 'route = {type = "permutation", items = ["a", "b"]}'
    Path("s.toml").write_text(BREAD + order)
    ask(0)
    tell("flour,heat,route[0],route[1],score\n0.5,250,b,a,1\n")
    assert shown()["fun"] is None
    Path("s.toml").write_text(BREAD.replace("240", "260") + order)
    ask(1)
    assert shown()["x"] == {"flour": 0.5, "heat": 250, "route": ["b", "a"]}
    Path("s.toml").write_text(BREAD + order.replace('"a", "b"', '"b", "a"'))
    assert "same order" in run("ask s.toml --checkpoint c.db", 1)


def test_several_scores_give_a_front():
    rows = ask(4, "--score-column cost --score-column time")
    pairs = [(1, 5), (2, 2), (3, 3), ("failed", "")]
    tell([row | {"cost": a, "time": b} for row, (a, b) in zip(rows, pairs, strict=True)])
    assert sorted(shown()["front"]["fun"]) == [[1, 5], [2, 2]]
    assert "4 told before" in run("tell p.csv --checkpoint c.db")


def test_show_reads_a_python_run_while_it_goes_on():
    space = {"m": es.Choice({"knn": {"k": es.Integers(1, 9, n=2)}, "mean": {}})}
    with es.Optimizer(space, checkpoint="py.db") as optimizer:
        optimizer.tell({"m": ("knn", {"k": [2, 3]})}, es.Outcome(1.5, extras={"note": "=A1"}))
        optimizer.tell({"m": ("mean", {})}, ValueError("no"))
        optimizer.expect({"m": ("knn", {"k": [4, 4]})})
        found = json.loads(run("show py.db --json --output all.csv"))
    assert (found["x"], found["pending"]) == ({"m": "knn", "m.knn.k": [2, 3]}, [2])
    assert Path("all.csv").read_text().splitlines() == [
        "trial,m,m.knn.k[0],m.knn.k[1],score,note,error",
        "0,knn,2,3,1.5,'=A1,",
        "1,mean,,,failed,,ValueError: no",
        "2,knn,4,4,,,",
    ]
    run("show py.db --output all.csv")
    ask(1)
    assert "holds something else" in run("show py.db --output p.csv", 1)


def test_show_reads_the_run_files_of_format_1():
    with zipfile.ZipFile(ROOT / "tests/run/storage/data/released-runs.zip") as archive:
        archive.extractall("old")
    paths = sorted(Path("old").glob("*.db"))
    assert paths
    for path in paths:
        before = path.read_bytes()
        found = json.loads(run(f"show {path} --json --output {path}.csv"))
        assert len(read(f"{path}.csv")) == es.load(path).nfev == found["nfev"]
        assert f"evaluations: {found['nfev']:,}" in run(f"show {path}")
        assert path.read_bytes() == before


def test_version():
    assert run("--version") == f"estima {es.__version__}\n"


def test_output_survives_a_console_without_its_letters():
    with es.Optimizer({"tea": es.Categories(["茶", "thé"])}, checkpoint="py.db") as optimizer:
        optimizer.tell({"tea": "茶"}, 1)
    command = [sys.executable, "-m", "estima", "show", "py.db"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert done.stdout.startswith(rb"tea = \u8336")


def test_show_names_the_flags_of_a_tuning_run(tmp_path):
    (space := tmp_path / "flags.toml").write_text('f = {type = "flags", items = ["-a", "-b"]}')
    run, count = str(tmp_path / "tuned.db"), ["sh", "-c", 'echo "$#"', "sh", "{f}"]
    CliRunner().invoke(app, ["tune", str(space), "--maximize", "--checkpoint", run, "--", *count])
    assert json.loads(CliRunner().invoke(app, ["show", run, "--json"]).stdout)["x"] == {
        "f": ["-a", "-b"]
    }


@pytest.mark.parametrize(
    "sheet",
    [
        "trial,flour (kg),heat (C),score\n0,0.9,300,1\n",
        "trial,Mehl,Hitze,score\n0,0.51,201,1\n",
    ],
)
def test_renamed_variables_are_not_taken_for_notes(sheet):
    ask(1)
    assert "p.csv:1: no column has a variable's name" in tell(sheet, status=1)
    assert "1 new" in tell("trial,score,oven,cost\n0,1,left,12\n")


@pytest.mark.parametrize("command", ["ask s.toml --checkpoint c.db", "show c.db"])
def test_notes_are_stored_before_their_sheet_is_overwritten(command):
    rows = scored(ask(3), 1, "dropped", 3)
    rows[1]["note"], rows[2]["note"] = "oven broke", "pale"
    tell(rows)
    rows[0]["note"], rows[2]["note"] = "late", "burnt"
    write(rows)
    assert "p.csv:2: the note in column 'note' is not" in run(f"{command} --output p.csv", 1)
    assert "trial 2 keeps 'pale'" in tell(rows)
    assert "needs --correct" in run(f"{command} --output p.csv", 1)
    tell(rows, "--correct")
    run(f"{command} --output p.csv")
    tell("trial,score\n0,2\n", "--correct")
    run("show c.db --output all.csv")
    assert [row["note"] for row in read("all.csv")[:3]] == ["late", "oven broke", "burnt"]


def test_notes_of_past_results_and_the_tables_own_columns():
    ask(0)
    past = "flour,heat,score,note\n0.5,300,1,\n0.5,300,1,0.00001\n"
    tell(past)
    assert "1 with new notes" in tell(past.replace("1,\n", "1,first\n"))
    for _ in range(2):
        run("show c.db --output all.csv")
    assert "2 told before\n" in run("tell all.csv --checkpoint c.db --correct")
    assert es.load("c.db").evaluations.extras == {0: {"note": "first"}, 1: {"note": 1e-5}}


def test_rows_that_a_run_file_has_no_place_for_are_not_overwritten():
    tell(scored(ask(1), 1))
    header, told = Path("p.csv").read_text().splitlines()
    for row in (",0.45,,", "7,0.5,200,", "0,0.31,161,", ",0.5,200,dropped", "checked", "# by Zoe"):
        Path("p.csv").write_text(f"{header}\n{told}\n{row}\n")
        assert "not overwritten" in run("show c.db --output p.csv", 1)
    Path("p.csv").write_text(f"{header}\n{told}\n,,,\n{header}\n")
    run("show c.db --output p.csv")


def test_trials_that_a_new_constraint_drops_are_named_and_can_be_told():
    rows = scored(ask(3), 1, 2, 3)
    write(rows)
    Path("s.toml").write_text('constraints = ["heat <= 165"]' + BREAD)
    said = run("ask s.toml --checkpoint c.db --output p.csv", 1)
    assert "drop trial 0, 1, 2;" in said
    assert "p.csv:2 has a score that is not yet told" in said
    assert "3 new" in tell(rows)
    assert (shown()["nfev"], shown()["feasible"]) == (3, False)
    assert int(ask(1)[0]["heat"]) <= 165
