"""TSPLIB, QAPLIB and flow-shop files, and what `estima solve` does with them."""

# ruff: noqa: F811  (the imported fixture is also an argument)

import csv
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_cli import PICNIC, run, write
from test_readers import HABITS, PUBLIC, WORDS, check_read_or_refused, parse  # noqa: F401

from estima import api
from estima._core.errors import FileFormatError
from estima.problems import read

POINTS = (
    "NAME: a\nTYPE : TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\n"
    "NODE_COORD_SECTION\n1 0 0\n3 1e1 0\n2 0 10.2\nEOF\n"
)
MATRIX = (
    "TYPE: ATSP\nDIMENSION: {}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\n"
    "EDGE_WEIGHT_SECTION\n{}\n"
)
ONE_WAY = MATRIX.format(3, "FULL_MATRIX", "99 1 2\n4 99\n8 16 32 99")
SHOP = "number of jobs, number of machines :\n3 2 8736 1 1\nprocessing times :\n1 2 3\n3 1 2\n"
# The format, the text, and the values at 012, 021, ..., 210.
SAMPLES = {
    "points": ("tsplib", POINTS, [34] * 6),
    "one-way": ("tsplib", ONE_WAY, [25, 38, 38, 25, 25, 38]),
    "qaplib": ("qaplib", "3\n0 1 0\n0 0 0\n0 0 2\n1 2 3\n4 5 6\n7 8 9\n", [20, 13, 22, 8, 17, 10]),
    "bare shop": ("flowshop", "3 2\n1 2 3\n3 1 2\n", [8, 7, 8, 10, 9, 9]),
    "shop": ("flowshop", SHOP, [8, 7, 8, 10, 9, 9]),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_untidy_files_read_like_clean_ones(parse, sample, habit):
    format, text, values = SAMPLES[sample]
    problem = parse(HABITS[habit](text), format)
    assert [problem(x) for x in itertools.permutations(range(3))] == values


@pytest.mark.parametrize(("rule", "length"), [("CEIL_2D", 11 + 15 + 10), ("ATT", 4 + 5 + 4)])
def test_rules_round_up(parse, rule, length):
    assert parse(POINTS.replace("EUC_2D", rule), "tsplib")([0, 1, 2]) == length


@pytest.mark.parametrize("half", ["UPPER", "LOWER"])
@pytest.mark.parametrize("diagonal", ["", "_DIAG"])
@pytest.mark.parametrize("by", ["ROW", "COL"])
def test_every_triangular_layout(parse, half, diagonal, by):
    matrix = np.array([[0, 1, 2, 4], [1, 0, 8, 16], [2, 8, 0, 32], [4, 16, 32, 0]])
    cells = [pair[:: 1 if by == "ROW" else -1] for pair in itertools.product(range(4), repeat=2)]
    kept = [
        matrix[i, j] for i, j in cells if (diagonal if i == j else (i < j) == (half == "UPPER"))
    ]
    text = MATRIX.format(4, f"{half}{diagonal}_{by}", " ".join(map(str, kept)))
    assert parse(text, "tsplib").structure.table.tolist() == matrix.tolist()


def test_an_instance_is_chosen(parse):
    assert parse(SHOP + SHOP.replace("3 1 2", "3 1 9"), "flowshop", 2)([0, 1, 2]) == 15


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("tsplib", POINTS.replace("TSP", "TOUR"), ":2: TYPE 'TOUR' is not supported"),
        ("tsplib", POINTS.replace("EUC_2D", "XRAY1"), "'XRAY1' is not supported.*EUC_2D"),
        ("tsplib", POINTS.replace("EOF", "FIXED_EDGES_SECTION"), "FIXED_EDGES_SECTION is not"),
        ("tsplib", POINTS.replace("N: 3", "N: 4"), "city 4 of 4"),
        ("tsplib", POINTS.replace("EOF", "4 1 1"), "EOF after the data for DIMENSION 3"),
        ("tsplib", POINTS.replace("3 1e1", "1 1e1"), "city 1 is listed twice"),
        ("tsplib", POINTS.replace("DIMENSION: 3", ""), "expected DIMENSION"),
        ("tsplib", ONE_WAY.replace("32 99", "32\nEOF"), "FULL_MATRIX matrix's entry 9 of 9"),
        ("tsplib", ONE_WAY.replace("FULL_MATRIX", "UPPER_ROW"), "expected EOF"),
        ("qaplib", "2\n0 1\n1 0\n0 1\n1", "second matrix's entry 4 of 4"),
        ("qaplib", "1\n1\n1\n1", "the end of the file"),
        ("flowshop", "3 2\n1 3\n2 1\n3 2\n", "3 times, one for each job"),
        ("flowshop", "3 2\n1 2 3\n", "machine 2 of 2"),
        ("flowshop", "3 1\n1 2 3\n1 2 3\n", "the end of the file"),
    ],
)
def test_errors_name_the_cause(parse, format, text, message):
    with pytest.raises(FileFormatError, match=message):
        parse(text, format)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_damaged_files_give_a_problem_or_a_format_error(parse, sample, data):
    format, text, _ = SAMPLES[sample]
    words = text.replace("\n", " \n ").split(" ")
    for place in data.draw(st.lists(st.integers(0, len(words) - 1), min_size=1, max_size=3)):
        words[place] = data.draw(st.sampled_from([*WORDS, *words]) | st.text(max_size=3))
    check_read_or_refused(parse, " ".join(words), format)


def cities(path):
    words = path.read_text().split()
    return np.array(words[words.index("TOUR_SECTION") + 1 : words.index("-1")], int) - 1


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public instances are absent")
def test_published_solutions_have_their_published_values():
    with open(PUBLIC / "index.tsv", encoding="utf-8") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    rows = [row for row in rows if row["path"].endswith((".tour", ".sln"))]
    assert rows
    for row in rows:
        path = PUBLIC / row["path"]
        if path.suffix == ".tour":
            problem, x = read(str(path).replace(".opt.tour", ".tsp")), cities(path)
        else:
            problem, x = read(path.with_suffix(".dat")), np.array(path.read_text().split()[2:], int)
            x = np.argsort(x) if "INVERSE" in row["quirks"] else x - x.min()
        assert problem(x) == int(row["best_known"]), path


def test_a_tour_is_printed_and_written(tmp_path):
    outcome = run(write(tmp_path, "a.atsp", ONE_WAY), "--output", tmp_path / "a.tour")
    assert "tour: 1 2 3\ntour length: 25\n" in outcome.stdout
    assert cities(tmp_path / "a.tour").tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "sample", "lines"),
    [("a.fsp", "shop", "jobs: 1 3 2\nmakespan: 7\n"), ("a.dat", "qaplib", ": 2 3 1\ncost: 8\n")],
)
def test_solutions_are_printed_in_the_files_terms(tmp_path, name, sample, lines):
    assert lines in run(write(tmp_path, name, SAMPLES[sample][1])).stdout


def test_queens_need_no_file():
    report = json.loads(run("--queens", 4, "--json").stdout)
    assert report["solution"]["columns"] in ([2, 4, 1, 3], [3, 1, 4, 2])
    assert run().exit_code == run(PICNIC, "--queens", 4).exit_code == 2


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("a.tsp", "a.tsp", "is the input file"),
        ("a.tsp", "link", "is the input file"),
        ("a.tsp", "absent/a.tour", "No such file"),
        ("a.tsp", ".", "directory"),
        (PICNIC, "a.tour", "tours only"),
    ],
)
def test_a_bad_output_is_refused_before_the_search(tmp_path, monkeypatch, source, output, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(api, "solve")
    Path("link").hardlink_to(write(tmp_path, "a.tsp", POINTS))
    outcome = run(source, "--output", output)
    assert (outcome.exit_code, message in outcome.stderr) == (1, True)
    assert Path("a.tsp").read_text() == POINTS


def test_a_failed_run_leaves_the_output_as_it_was(tmp_path):
    path, old = write(tmp_path, "a.tsp", POINTS), write(tmp_path, "old.tour", "kept")
    for output in (old, tmp_path / "new.tour"):
        assert run(path, "--output", output, "--budget", 0).exit_code == 1
    assert (old.read_text(), (tmp_path / "new.tour").exists()) == ("kept", False)
