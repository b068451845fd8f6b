"""`estima tune`, as a user runs it."""

import itertools
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pytest
from command_line import app
from processes import alive, noted
from typer.testing import CliRunner

import estima as es
from estima.cli import kept_runs
from estima.cli.constraints import Constraint
from estima.cli.space_file import parse_space
from estima.cli.variable_table import checked_kind
from estima.spaces import as_space

ROOT = Path(__file__).parents[2]
K = 'k = {type = "integer", low = 0, high = 5}\n'


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tune(space, options, *command):
    Path("space.toml").write_text(space, "utf-8")
    words = ["tune", "space.toml", "--seed", "0", "--not-noisy", *options.split(), "--", *command]
    return CliRunner().invoke(app, words, catch_exceptions=False)


def report(space, options, *command):
    outcome = tune(space, f"--json {options}", *command)
    assert outcome.exit_code == 0, outcome.stderr
    return json.loads(outcome.stdout)


def shell(script, *arguments):
    return "sh", "-c", script, "sh", *arguments


def test_the_last_line_is_minimised_or_maximised():
    command = shell("echo 99; echo $(( ($1 - 2) * ($1 - 2) )); echo; echo 7 >&2", "{k}")
    lowest = report(K, "--workers 2", *command)
    assert (lowest["x"], lowest["fun"], lowest["nfev"]) == ({"k": 2}, 0, 6)
    assert report(K, "--maximize --target 9", *command)["reason"] == "target"
    assert tune(K, "", *command).stdout.startswith("k = 2\nscore: 0.0\ncommand: sh -c")


def test_every_kind_of_variable_reaches_the_program_untouched():
    space = """
    net.rate = {type = "real", low = -1e-6, high = -1e-7}
    sizes = {type = "integer", low = [1, 10], high = [5, 50], log = true}
    text = {type = "category", choices = ["a b; touch made", "$(touch made)"]}
    flag = {type = "category", choices = [true]}
    mask = {type = "bits", n = 3}
    order = {type = "permutation", items = ["x", "y", "z"]}
    pick = {type = "subset", n = 9, k = 2}
    """
    words = "{net.rate} {sizes[1]}:{sizes[0]} {text} {flag} --mask={mask} {order} {pick} {{k}}"
    command = shell('printf "%s\\n" "$@" > seen; echo 1', *words.split(), '{"a":{flag}}')
    x = report(space, "--budget 1", *command)["x"]
    rate, *seen = Path("seen").read_text().splitlines()
    assert (float(rate), "e" in rate) == (x["net.rate"], False)
    assert seen == [
        "{1}:{0}".format(*x["sizes"]),
        x["text"],
        "true",
        "--mask={},{},{}".format(*x["mask"]),
        *x["order"],
        *map(str, x["pick"]),
        "{k}",
        '{"a":true}',
    ]
    assert sorted(x["order"]) == ["x", "y", "z"]
    assert not Path("made").exists()


def test_several_numbers_give_a_front():
    command = shell("echo $1, $(( ($1 - 2) * ($1 - 2) ))", "{k}")
    front = report(K, "", *command)["front"]
    assert front == {"x": [{"k": 0}, {"k": 1}, {"k": 2}], "fun": [[0, 4], [1, 1], [2, 0]]}
    assert "  1.0 1.0  at  k=1\n" in tune(K, "", *command).stdout


def test_infeasible_points_are_never_run():
    command = shell("echo $1 >> calls; echo $1", "{k}")
    assert report('constraints = ["3 < 2 * k <= 8"]\n' + K, "", *command)["x"] == {"k": 2}
    assert sorted(Path("calls").read_text().split()) == ["2", "3", "4"]
    outcome = tune('constraints = ["k > 5"]\n' + K, "--json", *command)
    assert outcome.exit_code == 1
    assert json.loads(outcome.stdout).items() >= {"fun": None, "feasible": False}.items()


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("sum(w) <= a", [2]),
        ("w <= 1.5", [-0.5, 0.5, 1.5]),
        ("w[2] ** 2 == -a / 2", [11]),
        ("max(w) >= abs(-a)", [1]),
        ("1 < a ** 0.5 <= 5", [-1, -3]),
        ("a / (w[0] - 1) - 1 / 0 <= 1", [math.inf]),
        ("min(a) + sum(a) <= max(a)", [4]),
        ("a / 3 * 3 == a", [0]),
    ],
)
def test_constraints_give_signed_amounts(text, amounts):
    spaces = {"a": es.Reals(0, 9), "w": es.Integers(0, 9, n=3)}
    assert Constraint(text, spaces)({"a": 4.0, "w": [1, 2, 3]}) == amounts


@pytest.mark.parametrize("sign", ["<=", "<", "==", ">", ">="])
def test_decimal_constraints_agree_with_whole_numbers(sign):
    constraint = Constraint(f"a + 3 * b {sign} 0.9", dict.fromkeys("ab", es.Reals(0, 1)))
    for a, b in itertools.product(range(11), repeat=2):
        holds = constraint({"a": a / 10, "b": b / 10})[0] <= 0
        assert holds == eval(f"{a + 3 * b} {sign} 9")


def test_an_equality_on_steps_is_searched():
    space = 'constraints = ["a + b == 0.3"]\n' + "".join(
        f'{name} = {{type = "real", low = 0, high = 1, step = 0.1}}\n' for name in "ab"
    )
    report(space, "", *shell("echo $1+$2 >> calls; echo 1", "{a}", "{b}"))
    assert sorted(Path("calls").read_text().split()) == ["0.0+0.3", "0.1+0.2", "0.2+0.1", "0.3+0.0"]


BRANCHES = """
constraints = ["model.knn.k >= 2"]
[model]
type = "choice"
[model.branches.mean]
[model.branches.knn]
k = {type = "integer", low = 1, high = 2}
[model.branches.svm]
c = {type = "ordered", choices = [0.5]}
kernel = {type = "choice", branches = {flat = {}, rbf = {gamma = {type = "bits", n = 1}}}}
"""
SVM = ["svm --c=0.5 --kernel=flat", *(f"svm --c=0.5 --kernel=rbf --kernel.gamma={g}" for g in "01")]


@pytest.mark.parametrize(
    ("words", "knn"),
    [
        ("{model} {model.*}", "knn --k=2"),
        ("{model} -k {model.knn.k} {model.svm} {model.mean}", "knn -k 2"),
        ("{model} k={model.knn.k} {model.svm.*}", "knn k=2"),
    ],
)
def test_only_the_taken_branch_is_passed_and_constrained(words, knn):
    report(BRANCHES, "", *shell('echo "$*" >> calls; echo 1', *words.split()))
    assert sorted(Path("calls").read_text().splitlines()) == [knn, "mean", *SVM]


def test_defaults_go_first_and_the_rest_start_in_the_middle():
    space = """
    opt.rate = {type = "real", low = 0, high = 1, step = 0.05, default = 0.35}
    opt.size = {type = "ordered", choices = ["s", "m", "l"]}
    opt.more = {type = "flags", items = ["-a", ["-x", "-no-x"], "-b c"], default = ["-b c"]}
    none = {type = "flags", items = ["-n"], default = []}
    grid = {type = "integer", low = 0, high = 9, n = [2, 2], default = [[1, 2], [3, 4]]}
    mix = {type = "simplex", n = 2}
    order = {type = "permutation", items = ["x", "y"], default = ["y", "x"]}
    """
    words = "{opt} {none} F={opt.more} {grid[1][0]} --grid={grid} {mix} {order} {re.*}"
    outcome = tune(space, "--budget 1", *shell('printf "%s|" "$@" > seen; echo 1', *words.split()))
    assert Path("seen").read_text() == (
        "--rate=0.35|--size=m|-no-x|-b c|F=-no-x -b c|3|--grid=1,2,3,4|0.5|0.5|y|x|{re.*}|"
    )
    assert "the start has opt.size=m mix=0.5,0.5\n" in outcome.stderr
    described = parse_space(space + BRANCHES, "both")
    whole = as_space(described.spaces)
    for row in whole.sample(30, np.random.default_rng(0)):
        values = json.loads(json.dumps(described.values(whole.decode(row))))
        assert whole.encode(described.point(values)).tolist() == row.tolist()


def test_defaults_that_break_a_constraint_are_not_run():
    space = 'constraints = ["k > 3"]\n' + K.replace("}", ", default = 0}")
    outcome = tune(space, "", "echo", "{k}")
    assert ("breaks 'k > 3'" in outcome.stderr, "k=0" in outcome.stderr) == (True, False)
    assert outcome.stdout.startswith("k = 4\n")


def test_a_broken_pattern_is_refused():
    assert "no regular expression" in tune(K, "--score (", "echo", "{k}").stderr


def test_time_is_a_score_unless_the_program_fails():
    space = 'nap = {type = "category", choices = [0.5, "bad", 0.05]}'
    result = report(space, "--score-time --on-error continue", "sleep", "{nap}")
    assert (result["x"], result["failures"]) == ({"nap": 0.05}, 1)
    assert 0.05 <= result["fun"] < 0.5


def test_a_log_has_a_line_for_each_trial():
    log = tune(K, "--on-error continue", *shell("[ $1 != 3 ] && echo 1$1", "{k}")).stderr
    lines = re.findall(r"^trial \d: (\S+) in [\d.]+ s at k=(\d)", log, re.M)
    assert sorted(lines) == [*((f"1{k}.0", k) for k in "01245"), ("failed", "3")]


def test_a_killed_run_resumes_from_the_file_that_it_named():
    space = 'k = {type = "real", low = 0, high = 1}'
    Path("space.toml").write_text(space)
    script = "echo >> calls; [ $(wc -l < calls) = 4 ] && kill -9 $(cat pid) && exit; echo $1"
    words = [sys.executable, "-m", "estima", "tune", "space.toml", "--seed", "0", "--not-noisy"]
    launch = shell('echo $$ > pid; exec "$@"', *words, "--", *shell(script, "{k}"))
    killed = subprocess.run(launch, capture_output=True, text=True)
    option = re.search(r"--checkpoint (\S+)", killed.stderr)
    assert (killed.returncode, es.load(option[1]).nfev) == (-9, 3)
    result = report(space, f"--budget 6 {option[0]}", *shell(script, "{k}"))
    assert (result["run_file"], Path("calls").read_text()) == (option[1], "\n" * 7)


def test_old_run_files_go_unless_they_are_unfinished_or_in_use(monkeypatch):
    monkeypatch.setattr(kept_runs, "NEWEST_KEPT", 1)
    running, stopped, stale = (kept_runs.new_run_file() for _ in range(3))
    for path in (stopped, stale):
        with pytest.raises(ZeroDivisionError):
            es.minimize(lambda x: 1 / 0, es.Bits(2), checkpoint=path)
    with es.Optimizer(es.Bits(2), checkpoint=running):
        for path in (running, stale):
            os.utime(path, (0, 0))
        first, last = (Path(report(K, "--budget 1", "echo", "{k}")["run_file"]) for _ in range(2))
    assert first != last
    assert {path.name.split(".")[0] for path in last.parent.iterdir()} == {
        path.stem for path in (running, stopped, last)
    }


def test_a_state_folder_that_cannot_be_written_is_no_obstacle(tmp_path, monkeypatch):
    Path("state").touch()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert es.load(report(K, "--budget 2", "echo", "{k}")["run_file"]).nfev == 2


def test_failures_stop_the_run_or_are_counted():
    command = shell('[ $1 = 0 ] && { echo "no memory" >&2; exit 3; }; echo $1', "{k}")
    outcome = tune(K, "", *command)
    assert outcome.exit_code == 1
    assert re.search(r"\nerror: .*code 3: no memory; the command was: sh .* 0 .*\n", outcome.stderr)
    result = report(K, "--on-error continue", *command)
    assert (result["fun"], result["failures"]) == (1, 1)
    outcome = tune(K, "--on-error continue", "echo", "loss", "{k}")
    assert (outcome.exit_code, "only its score" in outcome.stderr) == (1, True)


@pytest.mark.parametrize(("options", "best"), [("--timeout 1", 1), ("", 0)])
def test_nothing_that_a_program_starts_outlives_the_run(tmp_path, options, best):
    hang = "[ $1 = 0 ] && wait;" if options else ""
    command = shell(f"sleep 600 & touch $!.pid; {hang} echo $1", "{k}")
    assert report(K.replace("5", "1"), options, *command)["fun"] == best
    assert (len(noted(tmp_path)), alive(noted(tmp_path))) == (2, [])


def test_noise_gives_a_standard_error():
    command = shell("echo >> calls; echo $(( 9 * $1 + $(wc -l < calls) % 3 ))", "{k}")
    result = report(K, "--noisy --budget 80", *command)
    assert result["x"] == {"k": 0}
    assert 0 < result["standard_error"] < 1


def test_a_run_file_resumes_only_its_own_command():
    space = 'k = {type = "real", low = 0, high = 1}'
    command = shell("echo >> calls; echo $1", "{k}")
    for budget in (5, 5, 8):
        assert report(space, f"--budget {budget} --checkpoint run.db", *command)["nfev"] == budget
    assert Path("calls").read_text() == "\n" * 8
    outcome = tune(space, "--checkpoint run.db", "echo", "{k}")
    assert (outcome.exit_code, "run.db" in outcome.stderr) == (1, True)


def test_solve_keeps_a_run_file():
    words = ["solve", str(ROOT / "examples/picnic.knapsack"), "--checkpoint", "run.db", "--json"]
    first, again = (CliRunner().invoke(app, [*words, "--budget", "30"]).stdout for _ in range(2))
    assert first == again
    assert es.load("run.db").nfev == json.loads(first)["nfev"]


@pytest.mark.parametrize(
    ("space", "word", "cause"),
    [
        (K.replace("high", "hihg"), "{k}", "unknown key 'hihg' (did you mean 'high'?)"),
        (K.replace("integer", "program"), "{k}", "unknown type 'program'"),
        (K.replace(", high = 5", ""), "{k}", "'high' is missing"),
        (K.replace("0", "9"), "{k}", "variable 'k': low must not be above high"),
        (K.replace("}", ', log = "false"}'), "{k}", "log must be true or false"),
        (K.replace("}", ", default = 6}"), "{k}", "variable 'k': default: 6 is outside"),
        ('k = {type = "flags", items = ["-a"], default = ["-b"]}', "{k}", "'-b' is not one of"),
        ('k = {type = "flags", items = [["a", "b"]], default = ["a", "b"]}', "{k}", "exclude"),
        ('k = {type = "flags", items = [["a"]]}', "{k}", "flags or of pairs"),
        ('k = {type = "flags", items = ["a"]}', "{k[0]}", "passed as a whole"),
        ('k = {type = "choice", branches = ["a"]}', "{k}", "table of tables"),
        ('k = {type = "bits", n = [2, 2]}', "{k[0]}", "does not use the variable k[1][0]"),
        (BRANCHES.replace("low", "lo"), "{model}", "variable 'model.knn.k': unknown key"),
        (BRANCHES, "{model}", "does not use the variable model.knn.k"),
        (BRANCHES, "x{model.*}", "a word of its own"),
        (BRANCHES, "{model}:{model.knn.k}", "would be left out"),
        (BRANCHES, "run {model.knn.k}", "would be left out"),
        (K + "budget = 5", "{k}", "unknown key 'budget'"),
        (K + K, "{k}", "line 2"),
        ("", "{k}", "no variables"),
        ('[k]\ntype = "bits"\nn = 2\nconstraints = []', "{k}", "before the first [table]"),
        ('k = {type = "subset", items = [1, 1], k = 1}', "{k}", "listed twice"),
        ('k = {type = "bits", n = 2}', "{k[0]}", "does not use the variable k[1]"),
        ('k = {type = "bits", n = 2}', "{k[2]}", "{k[2]} does not exist"),
        (K, "{k}{j}", "unknown placeholder {j}"),
        (K, "k", "does not use the variable k"),
        (K, "{k:.3f}", "no spaces or format"),
        (K + 'constraints = ["j < 1"]', "{k}", "'j' is not a variable"),
        (K + 'constraints = ["k[1] < 1"]', "{k}", "constraint 'k[1] < 1'"),
        (K + 'constraints = ["k + 1"]', "{k}", "must compare"),
        (K + "constraints = [\"open('ran', 'w') < 1\"]", "{k}", "is not allowed"),
    ],
)
def test_mistakes_are_named_before_anything_runs(space, word, cause):
    outcome = tune(space, "", *shell("touch ran; echo 1", word))
    assert (outcome.exit_code, outcome.stdout, outcome.stderr.count("\n")) == (1, "", 1)
    assert cause in outcome.stderr
    assert not Path("ran").exists()


def test_a_missing_program_or_extra_is_named(monkeypatch):
    assert "'./absent' was not found" in tune(K, "", "./absent", "{k}").stderr
    assert "not executable" in tune(K, "", "./space.toml", "{k}").stderr
    choice = 'p = {type = "category", choices = ["echo", "./absent"]}'
    assert "'./absent' was not found" in tune(choice, "", "{p}", "1").stderr
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = tune(K, "--scheduler unused", "echo", "{k}")
    assert "pip install distributed" in outcome.stderr


def test_types_have_synonyms():
    kinds = [checked_kind({"type": name, "low": 0, "high": 1}) for name in ("float", "int")]
    assert kinds == ["real", "integer"]


GUIDE, REFERENCE = "guides/tune-a-program.md", "reference/tune.md"


def from_the_manual(page, beginning, *options):
    text = (ROOT / "docs" / page).read_text("utf-8")
    line = re.search(rf"^estima (tune {beginning}.*)", text, re.M)
    words = [sys.executable if word == "python" else word for word in shlex.split(line[1])]
    words[words.index("--") : words.index("--")] = ["--json", *options]
    return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)


def test_the_command_in_the_manual_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert from_the_manual(GUIDE, "examples/tune", "--budget", "4")["nfev"] == 4


@pytest.mark.parametrize("page", [GUIDE, REFERENCE])
def test_the_space_files_in_the_manual_are_read(page):
    blocks = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
    assert [parse_space(block, page).spaces for block in blocks]


def test_a_crash_cannot_win_the_manuals_pipeline():
    Path("space.toml").write_text(K.replace("k", "level"))
    Path("run").write_text('#!/bin/sh\n[ "$1" != 3 ] && seq 0 "$1"')
    Path("run").chmod(0o755)
    result = from_the_manual(REFERENCE, "space.toml", "--on-error", "continue")
    assert (result["x"], result["fun"], result["failures"]) == ({"level": 0}, 2, 1)


@pytest.mark.skipif(not (shutil.which("gcc") and shutil.which("size")), reason="needs gcc")
def test_the_compiler_flags_page_shrinks_its_file(monkeypatch):
    monkeypatch.chdir(ROOT)
    result = from_the_manual(
        GUIDE, "examples/flags", "--budget", "30", "--seed", "0", "--batch-size", "2"
    )
    flags = tomllib.loads(Path("examples/flags/space.toml").read_text())["flags"]

    def size(chosen):
        words = ["sh", "examples/flags/size.sh", "-Os", *chosen, "examples/flags/pack.c"]
        return int(subprocess.check_output(words).splitlines()[1].split()[0])

    assert len(flags["items"]) == 60
    assert result["fun"] == size(result["x"]["flags"]) < size(flags["default"])
