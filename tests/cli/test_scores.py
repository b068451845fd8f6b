"""Reading a score from what a program prints."""

import sys

import pytest

from estima.cli.program import Program
from estima.cli.scores import matched, score


def scored(script, *patterns, timed=False):
    return Program(["sh", "-c", script], {}, patterns=patterns, timed=timed)({})


def test_a_pattern_takes_its_last_match():
    output = r"printf 'loss 9\rloss 8 loss -1e-3 size 7,5.5.\n'; seq 99999; echo loss 1 ms 4 >&2"
    assert scored(output, r"loss (\S+)") == -0.001
    assert scored(output, r"size (\d+),(\d\.\d)", r"(?<=ms )\d") == (7, 5.5, 4)
    for pattern, cause in [
        (r"loss (-\d)", "part of a number"),
        (r"(\d+) size", "part of a number"),
        (r"(\de-\d)", "part of a number"),
        (r"(size)", "no number"),
        ("gain", "no line"),
    ]:
        with pytest.raises(ChildProcessError, match=cause):
            scored(output, pattern)


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        (r"loss\D*([\d.]+)", "loss: -3.5", None),
        (r"loss\D*([\d.]+)", "loss [−3.5]", None),
        (r"loss\D*(\d+)", "loss .5", None),
        (r"loss.*(\d+\.\d+)", "loss: 12.5", None),
        (r"loss: ([\d.]+).*", "loss: 1e-05", None),
        (r"loss: (\d+)\.", "loss: 1.e-05", None),
        (r"(-?[\d.]+)$", "1e-05", None),
        (r"(\d+) cycles", "1,234,567 cycles", None),
        (r"(\d+) cycles", "1'234 cycles", None),
        (r"took (\d+),?", "took 1,234.5", None),
        (r"took ([\d.]+)", "took 1.234,5", None),
        (r"([\d.]+) s", "0,52 s", None),
        (r"(\d+), done", "0,52, done", None),
        (r"(\d+),(\d+)", "1,234", [1, 234]),
        (r"^\d+,(\d+)", "5,120,340", [120]),
        (r"^run,(\d+)", "run,12,34", [12]),
        (r"([^,]+)$", "5,120.5", [120.5]),
        (r"([\d.]+)$", "3,0.52", [0.52]),
        (r"epoch-(\d+)", "epoch-3", [3]),
        (r"gain -(\d+)", "gain -3", [3]),
        (r"loss\D*(\d+)", "loss....5.", [5]),
        (r"loss:(.*),", "loss: -1e-3, 7", [-0.001]),
    ],
)
def test_a_pattern_reads_whole_numbers_or_the_fields_that_it_spells(
    pattern, line, expected, tmp_path
):
    (tmp_path / "output").write_text(line, "utf-8")
    with open(tmp_path / "output", "rb") as file:
        if expected:
            assert matched(pattern, file) == expected
        else:
            with pytest.raises(ChildProcessError, match="part of a number"):
                matched(pattern, file)


def test_scores_are_read_or_refused():
    assert [score(line) for line in ("-1e-3", "1.5,2.5", "[1, 2]")] == [-0.001, (1.5, 2.5), (1, 2)]
    assert [score(line) for line in ("1,2,3", "[1,234]")] == [(1, 2, 3), (1, 234)]
    for line in (
        "0,5",
        "1,5 2,5",
        "1,234.5",
        "-1,234,567",
        "1.234,5",
        "epoch 3 loss 0.2",
        "5%",
        "()",
    ):
        with pytest.raises(ChildProcessError, match="last line"):
            score(line)
    chatty = Program([sys.executable, "-c", r"print('x' * 10**6, end='\r4\r\n')"], {})
    assert chatty({}) == 4
