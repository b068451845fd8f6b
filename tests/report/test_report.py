"""`estima report` on every kind of run, and its page in a browser."""

import html
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from command_line import app
from matplotlib.image import imread
from typer.testing import CliRunner

import estima as es

pytestmark = pytest.mark.usefixtures("few_fits")

NAMES = ["<b>", "$x$", "=1+1", "速度"]
RANDOM = {"algorithm": es.RandomSearch(), "budget": 200, "rng": 0}


def command(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)


def page_of(path):
    assert command(path).exit_code == 0
    return path.with_suffix(".html").read_text("utf-8")


def titles(page):
    return [html.unescape(text).split()[0] for text in re.findall(r'<img alt="([^"]*)"', page)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    def objective(p):
        if p["=1+1"] > 0.9:
            raise ValueError("<i>too large</i>")
        return p["<b>"] * p["$x$"]

    path = tmp_path_factory.mktemp("report") / "run.db"
    space = dict.fromkeys(NAMES, es.Reals(0, 1))
    result = es.minimize(objective, space, checkpoint=path, on_error="continue", **RANDOM)
    return result, path, page_of(path)


def test_answer_explanation_plots_and_failures(named):
    result, _, page = named
    assert f"<strong>{result.fun:.10g}</strong>" in page
    assert f"<th>&lt;b&gt;</th><td>{result.x['<b>']}</td>" in page
    assert "&lt;b&gt; with $x$" in page
    assert f"{result.failures}&nbsp;×</th><td>ValueError: &lt;i&gt;too large" in page
    assert titles(page) == ["Value", "Value", "Value", "Convergence", "Marginals"]
    headings = ["Answer", "What matters", "Best trials", "The value against each variable"]
    assert re.findall("<h2>(.*)</h2>", page) == [*headings, "Commonest failures", "The run"]
    assert "速度" not in "".join(re.findall(r'<img alt="[^"]*"', page))
    assert "Reals(" not in page
    assert not re.search(r'<[bi]>|<script|<link|src="(?!data:)', page)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser(named, tmp_path):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom window-size=1200,2000"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    shot = tmp_path / "page.png"
    arguments = [f"--{flag}" for flag in flags.split()]
    arguments += [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={shot}"]
    url = named[1].with_suffix(".html").as_uri()
    shown = subprocess.run(["chromium", *arguments, url], capture_output=True, timeout=120)
    assert all(f"<th>{html.escape(name)}</th>" in shown.stdout.decode() for name in NAMES)
    # Only the pictures have orange or red in them, so the browser has drawn those.
    red, _, blue = np.moveaxis(imread(shot)[..., :3], 2, 0)
    filled = (red > blue + 0.1)[:-2, :-2] & (red > blue + 0.1)[2:, 2:]
    assert filled.sum() > 3_000


def test_empty_and_in_progress(path):
    with es.Optimizer(es.Bits(8), checkpoint=path, rng=0) as optimizer:
        assert "No evaluation has given a usable value" in page_of(path)
        for value in (4, 2, 3):
            optimizer.tell(optimizer.ask()[0], value)
        page = page_of(path)
        assert "The run has not ended" in page
        assert "<strong>2</strong>" in page
        optimizer.tell(optimizer.ask()[0], 1)
    assert es.load(path).nfev == 4


def test_noisy(path):
    rng = np.random.default_rng(0)
    result = es.minimize(
        lambda x: x.sum() + rng.normal(), es.Bits(8), noisy=True, checkpoint=path, **RANDOM
    )
    assert f"{result.fun:.6g} ± {result.standard_error:.2g}" in page_of(path)


def test_slight_noise_is_named_before_the_best_is_tested_again(path):
    rng = np.random.default_rng(0)
    with es.Optimizer([(0, 1)] * 2, budget=100, rng=0, checkpoint=path) as optimizer:
        while "showed noise" not in es.load(path).message:
            trial = optimizer.ask()[0]
            optimizer.tell(trial, 100 * trial.x.sum() + 1e-3 * rng.normal())
        assert "the luckiest draw of a noisy objective" in page_of(path)


@pytest.mark.parametrize("value", [np.sum, list])
def test_no_feasible_trial(path, value):
    es.minimize(lambda x: es.Outcome(value(x), [1 + x[0]]), [(0, 1)] * 2, budget=9, checkpoint=path)
    page = page_of(path)
    assert "no feasible point was found" in page
    assert re.findall("<h2>(.*)</h2>", page) == ["Answer", "Constraints", "The run"]


def test_several_objectives(path):
    result = es.minimize(
        lambda x: x[:2] * 1.0, es.Permutation(6), checkpoint=path, budget=60, rng=0
    )
    page = page_of(path)
    assert f"among the {len(result.front)} points" in page
    assert {"Pareto", "Positions", "Edges"} <= set(titles(page))
    assert titles(page).count("Convergence") == 2


def test_the_run_file_is_never_overwritten(named, tmp_path):
    stored = named[1].read_bytes()
    (path := tmp_path / "run.html").write_bytes(stored)
    os.link(path, link := tmp_path / "link")
    for arguments in ([], ["--output", path], ["--output", link]):
        outcome = command(path, *arguments)
        assert (outcome.exit_code, "is the input file" in outcome.output) == (1, True)
    assert path.read_bytes() == stored


def test_bad_files_give_one_line_and_no_page(path):
    assert "No such file" in command(path).output
    path.write_text("something else")
    assert "not an Estima run file" in command(path).output
    assert os.listdir(path.parent) == ["run.db"]


def test_only_a_web_page_is_written(named, tmp_path):
    outcome = command(named[1], "--output", tmp_path / "report.pdf")
    assert (outcome.exit_code, "must end in .html" in outcome.output) == (1, True)
    assert not os.listdir(tmp_path)


def test_a_tuning_run_shows_its_command_its_gain_its_flags_and_its_workers(path, tmp_path):
    (space := tmp_path / "space.toml").write_text(
        'f = {type = "flags", items = ["-a", "<b>", "-c"], default = ["-c"]}'
    )
    script = 'case "$*" in *-a*) echo 6;; *) echo 8;; esac'
    words = ["tune", str(space), "--workers", "2", "--not-noisy", "--checkpoint", str(path)]
    CliRunner().invoke(app, [*words, "--", "sh", "-c", script, "sh", "{f}"])
    page = html.unescape(source := page_of(path))
    assert re.search("<pre>sh -c .* sh -a.*</pre>", page)
    assert "That is 2 (25.0%) better than the start, 8." in page
    assert '<th>f[-a]</th><td class="number">100.0%' in page
    assert "<th>Free</th><td>f[<b>], f[-c]</td>" in page
    assert re.findall('<img alt="(Value[^"]*)"', page) == ["Value against f[-a]"]
    assert re.search(r"<td>2, busy \d+% of the time", page)
    assert "<b>" not in source
