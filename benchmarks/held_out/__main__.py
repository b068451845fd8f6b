"""Prints the held-out score of each task and budget, then of each group."""

import argparse
import math
import os

from benchmarks import held_out
from benchmarks.measure import overall

# Peers and Estima each get one core.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

parser = argparse.ArgumentParser(prog="python -m benchmarks.held_out", description=__doc__)
parser.add_argument("names", nargs="*", help="tasks or groups; all by default")
parser.add_argument("--seeds", type=int, default=10, choices=range(1, 11), metavar="N")
parser.add_argument("--most", type=int, default=math.inf, metavar="B", help="the largest budget")
parser.add_argument("--batch", type=int, metavar="N", help="the batch_size")
parser.add_argument("--record", action="store_true", help="run the peers on the named tasks")
given = parser.parse_args()
if given.record and not given.names:
    parser.error("name the tasks to record")
if not held_out.scorer():
    parser.exit()
if given.record:
    held_out.record(given.names)
    parser.exit()
settings = {"batch_size": given.batch} if given.batch else {}
if not (scores := held_out.score(given.names, seeds=given.seeds, most=given.most, **settings)):
    parser.error("no task has such a name and budget")
print(f"held-out score {overall(scores):.2f}")
