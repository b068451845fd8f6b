"""`estima tune`, as a user runs it."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from processes import alive, noted
from typer.testing import CliRunner

import estima as es
from estima.cli import app
from estima.cli.constraints import Constraint
from estima.cli.program import Program, score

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
    assert (outcome.exit_code, outcome.stderr) == (0, "")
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
    ("text", "violation"),
    [("sum(w) <= a", 2), ("w <= 1.5", 2), ("w[2] ** 2 == -a / 2", 11), ("max(w) >= abs(-a)", 1)],
)
def test_constraints_measure_their_violation(text, violation):
    spaces = {"a": es.Reals(0, 9), "w": es.Integers(0, 9, n=3)}
    assert Constraint(text, spaces)({"a": 4.0, "w": [1, 2, 3]}) == violation


def test_failures_stop_the_run_or_are_counted():
    command = shell('[ $1 = 0 ] && { echo "no memory" >&2; exit 3; }; echo $1', "{k}")
    outcome = tune(K, "", *command)
    assert outcome.exit_code == 1
    assert re.fullmatch(
        r"error: .*code 3: no memory; the command was: sh .* 0 .*\n", outcome.stderr
    )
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


def test_scores_are_read_or_refused():
    assert [score(line) for line in ("-1e-3", "1.5,2.5", "[1, 2]")] == [-0.001, (1.5, 2.5), (1, 2)]
    for line in ("0,5", "1,5 2,5", "epoch 3 loss 0.2", "5%", "()"):
        with pytest.raises(ChildProcessError, match="last line"):
            score(line)
    chatty = Program([sys.executable, "-c", r"print('x' * 10**6, end='\r4\r\n')"], {})
    assert chatty({}) == 4


def test_the_command_in_the_manual_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    line = re.search(r"^estima (tune examples.*)", Path("docs/tune.md").read_text("utf-8"), re.M)
    words = [sys.executable if word == "python" else word for word in shlex.split(line[1])]
    words[words.index("--budget") + 1] = "4"
    assert "evaluations: 4\n" in CliRunner().invoke(app, words).stdout
