"""The command line of `python -m benchmarks.field` and `python -m benchmarks.held_out`."""

import argparse
import math

from threadpoolctl import threadpool_limits

from benchmarks.measure import peer, quietly
from benchmarks.scoring.record import record
from benchmarks.scoring.score import print_groups, scores
from benchmarks.scoring.suite import SEEDS

DESCRIPTION = "Prints the score of each task and budget, then of each group."
HEADER = "group        task             budget score  Estima's    the peer's  peer          CPU µs"
LINE = (
    "{group:12} {task:16} {budget:6} {factor:5.2f}  {our_end:<11.5g} {their_end:<11.5g} "
    "{peer:13} {microseconds:6.0f}"
)


def make_parser(suite):
    parser = argparse.ArgumentParser(f"python -m benchmarks.{suite.name}", description=DESCRIPTION)
    add = parser.add_argument
    add("names", nargs="*", help="tasks or groups; all by default")
    seeds = range(1, SEEDS + 1)
    add("--seeds", type=int, default=SEEDS, choices=seeds, metavar="N", help=f"up to {SEEDS}")
    add("--most", type=int, default=math.inf, metavar="B", help="the largest budget")
    add("--batch", type=int, metavar="N", help="the batch_size")
    add("--against", metavar="PEER", help="one peer, in place of the best")
    add("--record", action="store_true", help="run the peers on the named tasks, and store that")
    return parser


def main(suite):
    parser = make_parser(suite)
    given = parser.parse_args()
    groups = set() if given.record else {run.group for run in suite.read_runs()}
    if unknown := set(given.names) - set(suite.tasks) - groups:
        parser.error(f"{min(unknown)} is none of {', '.join([*sorted(groups), *suite.tasks])}")
    if given.record and not given.names:
        parser.error("name the tasks to record")
    if not peer("sklearn"):
        parser.exit(1)
    threadpool_limits(1)  # peers and Estima each get one core
    if given.record:
        with quietly():
            record(suite, given.names)
        return
    settings, found = {"batch_size": given.batch} if given.batch else {}, []
    print(HEADER)
    for score in scores(suite, given.names, given.seeds, given.most, given.against, **settings):
        print(LINE.format(**score._asdict()), flush=True)
        found.append(score)
    if not found:
        parser.error("no task has such a budget and peer")
    print_groups(f"Score on {suite.name}", found)
