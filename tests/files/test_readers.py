"""The readers on clean, untidy and broken files, and on the public instances."""

import csv
import itertools
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estima._core.errors import FileFormatError, SettingError
from estima.api import solve
from estima.problems import FORMATS, Instance, read

# Each has three variables: the format, the text, and the values at 000, 001, ..., 111.
SAMPLES = {
    "cnf": ("cnf", "c hi\np cnf 3 2\n1 -2 0\n2 3 0\n", [1, 0, 1, 1, 1, 0, 0, 0]),
    "old wcnf": ("wcnf", "p wcnf 3 3 9\n9 1 0\n2 -2 0\n3 3 0\n", [9, 6, 11, 8, 3, 0, 5, 2]),
    "new wcnf": ("wcnf", "h 1 0\n2 -2 0\n3 3 0\n", [9, 6, 11, 8, 3, 0, 5, 2]),
    "maxcut": ("maxcut", "3 2\n1 2 5\n2 3 -1\n", [0, -1, 4, 5, 5, 4, -1, 0]),
    "qubo": ("qubo", "3 3\n1 1 -2\n1 2 3\n3 2 -1\n", [0, 0, 0, -2, -2, -2, 4, 2]),
    "orlib": ("qubo", "1\n3 3\n1 1 -2\n1 2 3\n3 2 -1\n", [0, 0, 0, -2, -2, -2, 4, 2]),
    "knapsack": ("knapsack", "3 5\n4 2\n5 3\n7 4\n", [0, 7, 5, -3, 4, -2, 9, -5]),
    "pisinger": (
        "knapsack",
        "name_1\nn 3\nc 5\nz 9\ntime 0.00\n1,4,2,1\n2,5,3,1\n3,7,4,0\n",
        [0, 7, 5, -3, 4, -2, 9, -5],
    ),
    "mknap": ("mknap", "1\n3 2 0\n4 5 7\n2 3 4\n1 1 0\n5 1\n", [0, 7, 5, -3, 4, -2, -2, -6]),
    "subset-sum": ("subset-sum", "3 7\n1 2 5\n", [7, 2, 5, 0, 6, 1, 4, 1]),
}
HABITS = {
    "clean": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last newline": str.strip,
    "capitals": str.upper,
    "tabs": lambda text: text.replace(" ", "\t"),
    "commas": lambda text: text.replace(" ", ",").replace("\n", ",,\n,,\n"),
    "semicolons": lambda text: text.replace(",", ";").replace(" ", ";"),
    "title": lambda text: "My café's problem, May 2024\n\n" + text,
    "comments": lambda text: text.replace("\n", " # note 1\n\n"),
}


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "sample"

    def parse(content, format, instance=None):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, format, instance)

    return parse


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_untidy_files_read_like_clean_ones(parse, sample, habit):
    format, text, values = SAMPLES[sample]
    problem = parse(HABITS[habit](text), format)
    assert [problem(x) for x in itertools.product((0, 1), repeat=3)] == values


@pytest.mark.parametrize("sample", [name for name in SAMPLES if name != "new wcnf"])
def test_every_truncation_is_noticed(parse, sample):
    format, text, _ = SAMPLES[sample]
    for end in range(len(text) - 1):
        with pytest.raises(FileFormatError, match=r"sample:\d+: "):
            parse(text[:end], format)


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("cnf", "p cnf 1000000000000 1\n1 0\n", ":1: .*variables.*10,000,000"),
        ("cnf", "p cnf 2 1\n\n1 3 0\n", ":3: .*1 to 2, found '3'"),
        ("cnf", "p cnf 2 1\n1 x 0\n", ":2: .*found 'x'"),
        ("cnf", "p cnf 2 1\n1 0\n2 0\n", ":3: .*clauses of the header"),
        ("cnf", "p wcnf 2 1\n1 1 0\n", ":1: .*'p cnf"),
        ("cnf", "p cnf 2 1\n1 0\n".encode("utf-16"), ":1: .*UTF-8"),
        ("wcnf", "h 1000000000000 0\n", ":1: .*10,000,000"),
        ("wcnf", "h 1 0\n3 1 2", ":2: the file ends early"),
        ("wcnf", "x 1 0\n3 1 0\n", ":1: .*weight"),
        ("wcnf", f"{2**53} 1 0\n", r":1: .*2\*\*53"),
        ("maxcut", "1000000000000 1\n1 2 1\n", ":1: .*10,000,000"),
        ("maxcut", "2 1\n0 1 1\n", ":2: .*vertex.*from 1 to 2"),
        ("maxcut", "2 1\n1 2 nan\n", ":2: .*finite"),
        ("knapsack", "1000000000000 1\n", ":1: .*10,000,000"),
        ("knapsack", "1;5\n1,5;2\n", ":2: .*without commas"),
        ("knapsack", "1 5\n1 -2\n", ":2: .*at least 0"),
        ("knapsack", "1 5\n1 2\n3 4\n", ":3: .*end of the file"),
        ("mknap", "1\n1000000000000 1 0\n", ":2: .*10,000,000"),
        ("subset-sum", "1000000000000 1\n", ":1: .*10,000,000"),
        ("subset-sum", "3 9\n1,500 2\n", ":2: .*without commas"),
    ],
)
def test_errors_name_the_line_and_the_cause(parse, format, text, message):
    with pytest.raises(FileFormatError, match=message):
        parse(text, format)


def test_comments_may_be_in_any_encoding(parse):
    assert parse("c Stützle\np cnf 1 1\n1 0\n".encode("latin-1"), "cnf")([0]) == 1


def test_a_huge_top_marks_hard_clauses(parse):
    problem = parse(f"p wcnf 1 2 {2**64 - 1}\n{2**64 - 1} 1 0\n00 -1 0\n", "wcnf")
    assert (problem.hard.tolist(), problem([1])) == ([True, False], 0)


def test_instances_count_from_one(parse):
    text = "2\n1 1 99\n4\n1\n1\n1 1 99\n6\n1\n1\n"
    assert [parse(text, "mknap", number)([1]) for number in (None, 1, 2)] == [4, 4, 6]
    assert parse(text, "mknap").bound is None
    with pytest.raises(SettingError, match="instances 1 to 2"):
        parse(text, "mknap", 3)


WORDS = ["", "0", "1", "-1", "7", "1.5", "1e308", "1e-320", "nan", "9" * 5000, "h", "c", "%", "\n"]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_damaged_files_give_a_problem_or_a_format_error(parse, sample, data):
    format, text, _ = SAMPLES[sample]
    words = text.replace("\n", " \n ").split(" ")
    replacement = st.sampled_from(WORDS) | st.text(max_size=3)
    for place in data.draw(st.lists(st.integers(0, len(words) - 1), min_size=1, max_size=3)):
        words[place] = data.draw(replacement)
    check_read_or_refused(parse, " ".join(words), format)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(FORMATS)), st.text() | st.binary())
def test_any_text_gives_a_problem_or_a_format_error(parse, format, content):
    check_read_or_refused(parse, content, format)


def check_read_or_refused(parse, content, format):
    try:
        problem = parse(content, format)
    except FileFormatError:
        return
    assert isinstance(problem, Instance)
    assert np.isfinite(problem(problem.space.sample(1, np.random.default_rng(0))[0]))


# The public instances. Each judge parses a file in its own way, and returns for each instance a
# function from a point to its exact value, or to None if it is infeasible.


def judge_clauses(text, weighted):
    rows = [line.split() for line in text.split("\n%")[0].splitlines() if line[:1] != "c"]
    top = next((int(row[4]) for row in rows if row[:1] == ["p"] and len(row) == 5), None)
    words = iter([word for row in rows if row[:1] != ["p"] for word in row])
    clauses = []
    for first in words:
        rest = [int(word) for word in iter(words.__next__, "0")]
        if not weighted:
            clauses.append((1, [int(first), *rest]))
        else:
            clauses.append((None if first in ("h", str(top)) else int(first), rest))

    def judge(x):
        true = {index if bit else -index for index, bit in enumerate(x, 1)}
        broken = [weight for weight, clause in clauses if true.isdisjoint(clause)]
        return None if None in broken else sum(broken)

    return [judge]


def judge_cut(text):
    edges = np.array(text.split()[2:], int).reshape(-1, 3).tolist()
    return [lambda x: sum(weight for a, b, weight in edges if x[a - 1] != x[b - 1])]


def packing(profits, weights, capacities):
    def judge(x):
        def total(words):
            return sum(map(Fraction, itertools.compress(words, x)))

        fits = all(total(row) <= Fraction(c) for row, c in zip(weights, capacities, strict=True))
        return float(total(profits)) if fits else None

    return judge


def judge_knapsack(text):
    if "-----" not in text:
        count, capacity, *rest = text.split()
        return [packing(rest[: 2 * int(count) : 2], [rest[1 : 2 * int(count) : 2]], [capacity])]
    judges = []
    for words in filter(None, map(str.split, text.split("-----"))):
        _, profits, weights, _ = zip(*(word.split(",") for word in words[9:]), strict=True)
        judges.append(packing(profits, [weights], [words[4]]))
    return judges


def judge_mknap(text):
    words, judges = iter(text.split()), []
    for _ in range(int(next(words))):
        n, m, _ = int(next(words)), int(next(words)), next(words)
        profits, *weights = [list(itertools.islice(words, n)) for _ in range(m + 1)]
        judges.append(packing(profits, weights, list(itertools.islice(words, m))))
    return judges


JUDGES = {
    "cnf": lambda text: judge_clauses(text, weighted=False),
    "wcnf": lambda text: judge_clauses(text, weighted=True),
    "maxcut": judge_cut,
    "knapsack": judge_knapsack,
    "mknap": judge_mknap,
}
PUBLIC = Path(__file__).parents[3] / "shared" / "instances"


def public_instances():
    if not PUBLIC.is_dir():
        return []
    return [
        pytest.param(row["path"], number, int(size), float(best), id=f"{row['path']}-{number}")
        for row in csv.DictReader((PUBLIC / "index.tsv").read_text().splitlines(), delimiter="\t")
        if row["path"].split("/")[0] in JUDGES
        for number, (size, best) in enumerate(
            zip(row["size"].split(","), row["best_known"].split(","), strict=True), 1
        )
    ]


@pytest.mark.parametrize(("name", "number", "size", "best"), public_instances())
def test_public_instances_are_read_and_solved(name, number, size, best):
    format = name.split("/")[0]
    problem = read(PUBLIC / name, format, number)
    judge = JUDGES[format]((PUBLIC / name).read_text())[number - 1]
    assert problem.space.width == size
    rng = np.random.default_rng(0)
    for density in (0.003, 0.05, 0.5):
        x = (rng.random(size) < density).astype(int)
        assert judge(x) == (problem(x) if problem.feasible(x) else None)
    result = solve(problem, budget=8, rng=0)
    assert judge(result.x) == (result.fun if problem.feasible(result.x) else None)
    if size <= 20:
        assert result.fun == best
    elif problem.feasible(result.x):
        assert result.fun <= best if problem.maximize else result.fun >= best


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public instances are absent")
def test_the_last_of_pisingers_instances_reaches_its_stated_optimum():
    path = PUBLIC / "knapsack" / "knapPI_1_50_1000.csv"
    words = path.read_text().split("-----")[99].split()
    assert read(path, "knapsack", 100)([int(word[-1]) for word in words[9:]]) == int(words[6])
