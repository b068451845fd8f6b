"""The field score on families that no default was tuned on.

Judge a change by the groups' scores. Tuning to a single task here would spend it as a test.
"""

from pathlib import Path

from benchmarks.held_out import discrete, numeric
from benchmarks.scoring.suite import Suite

HELD_OUT = Suite(
    "held_out",
    discrete.TASKS | numeric.TASKS,
    Path(__file__).with_name("peers.jsonl.xz"),
    peer_seconds=3,  # in practice it cuts only COBYQA's runs
    left_out=("gp",),  # slow to record
)
