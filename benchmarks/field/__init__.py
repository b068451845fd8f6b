"""The field: 25 realistic tasks, on which the defaults were chosen."""

from pathlib import Path

from benchmarks.field import discrete, numeric, tuning
from benchmarks.scoring.suite import Suite

FIELD = Suite(
    "field",
    discrete.TASKS | tuning.TASKS | numeric.TASKS,
    Path(__file__).with_name("peers.jsonl.xz"),
    peer_seconds=6,
)
