"""Packed problem files, and files of kinds that have no solver."""

import bz2
import gzip
import lzma
from pathlib import Path

import pytest

import estima as es
from estima.files.instances import opening

PACKERS = {".gz": gzip.compress, ".xz": lzma.compress, ".BZ2": bz2.compress}
TRIANGLE = b"3 3\n1 2 5\n2 3 1\n1 3 2\n"
PUBLIC = Path(__file__).resolve().parents[3] / "shared" / "files"


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_packed_file_reads_like_a_plain_one_unless_it_is_cut_short(tmp_path, suffix):
    path, packed = tmp_path / f"graph.mc{suffix}", PACKERS[suffix](TRIANGLE)
    path.write_bytes(packed)
    assert es.problems.read(path)([1, 0, 0]) == 7
    path.write_bytes(packed[:-6])
    with pytest.raises(es.FileFormatError, match="cannot be read to its end"):
        es.problems.read(path)


@pytest.mark.parametrize(("limit", "padding"), [("LONGEST_LINE", b" "), ("LONGEST_TEXT", b"\n")])
def test_the_limits_apply_to_what_is_unpacked(tmp_path, monkeypatch, limit, padding):
    monkeypatch.setattr(opening, limit, 1_000)
    path = tmp_path / "graph.mc.gz"
    path.write_bytes(gzip.compress(TRIANGLE + padding * 2_000))
    assert path.stat().st_size < 1_000
    with pytest.raises(es.FileFormatError, match="past the limit"):
        es.problems.read(path)


@pytest.mark.parametrize("format", [None, "maxcut", "tsplib"])
@pytest.mark.parametrize(
    ("text", "kind"),
    [("NAME : a\nTYPE : CVRP\n", "vehicle routing"), ("c a\np edge 2 1\ne 1 2\n", "colouring")],
)
def test_another_kind_of_problem_is_named(tmp_path, text, kind, format):
    (path := tmp_path / "problem.txt").write_text(text)
    with pytest.raises(es.FileFormatError, match=rf"txt:2: .*{kind}.* not supported"):
        es.problems.read(path, format)


def test_the_layout_of_qbsolv_is_named(tmp_path):
    (path := tmp_path / "a.qubo").write_text("c a\np qubo 0 2 2 1\n0 0 3.4\n1 1 2\n0 1 1\n")
    with pytest.raises(es.FileFormatError, match=":2: qbsolv's layout is not supported"):
        es.problems.read(path)


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public files are absent")
def test_a_public_qubo_has_its_published_optimum_and_is_no_graph():
    path = PUBLIC / "bqp250-3.sparse"
    assert es.solve(es.problems.read(path, "qubo"), budget=12, rng=0).fun == -49037
    with pytest.raises(es.FileFormatError, match="qubo"):
        es.problems.read(path, "maxcut")
