"""Files of format 1, as the released version wrote them for every kind of run."""

import contextlib
import json
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
from released_runs import BUDGET, RUNS, extract, released, summary

import estima as es

ENDED = {"nothing_feasible": 0, "problem_solved_at_once": 1}


def format_of(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("name", RUNS)
def test_a_released_file_opens_whole_and_resumes(name, tmp_path):
    path = extract(name, tmp_path / "run.db")
    before, loaded = path.read_bytes(), es.load(path)
    assert json.dumps(summary(loaded)) == json.dumps(released()[name])
    assert path.read_bytes() == before
    RUNS[name](path, BUDGET + 15)
    resumed, old = es.load(path), loaded.evaluations
    assert (format_of(path), resumed.nfev) == (2, ENDED.get(name, BUDGET + 15))
    assert np.array_equal(resumed.evaluations.rows[: len(old)], old.rows)
    assert np.array_equal(resumed.evaluations.values[: len(old)], old.values, equal_nan=True)


KILLED_MIDWAY = """
import os, sys
from estima.run.storage.runfile import RunFile
file = RunFile(sys.argv[1], {})
file.connection.execute("PRAGMA cache_size = 1")  # so that the changes reach the disk early
file.connection.set_trace_callback(lambda statement: statement == "COMMIT" and os._exit(9))
file.amend({}, [])
"""


def test_a_kill_during_the_migration_loses_nothing(tmp_path):
    path = extract("mixed", tmp_path / "run.db")
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, path]).returncode == 9
    assert (format_of(path), summary(es.load(path))) == (1, released()["mixed"])
    assert RUNS["mixed"](path, BUDGET + 5).nfev == BUDGET + 5
