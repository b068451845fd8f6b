"""The score: how many times Estima's evaluations the best peer needs.

The best peer is chosen afterwards, for each task and budget, so 1 means as good as knowing which
peer to take. Each seed gives a factor (see `gains.factor`); factors are averaged geometrically.
"""

import math
import time
from collections import defaultdict
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from benchmarks.measure import print_table, quietly
from benchmarks.scoring.gains import LEVEL, MOST_FACTOR, end, factor
from benchmarks.scoring.runs import estima_gains
from benchmarks.scoring.suite import SEEDS


class Score(NamedTuple):
    """Of one task at one budget. The ends are medians over the seeds."""

    group: str
    task: str
    budget: int
    factor: float
    our_end: float
    their_end: float
    peer: str
    microseconds: float  # of CPU for an evaluation, the objective's included


def scores(suite, names=(), seeds=SEEDS, most=math.inf, against=None, **settings):
    """Yield a `Score` for each budget up to `most` of the named tasks or groups, or of all.

    `against` names a peer to take in place of the best. The settings go to `minimize`.
    """
    for (task, group, budget), peers in _recorded(suite).items():
        named = not names or task in names or group in names
        if not named or budget > most or (against and against not in peers):
            continue
        ends = {peer: np.array([end(gains) for gains in runs]) for peer, runs in peers.items()}
        best = against or min(ends, key=lambda peer: (np.median(ends[peer]), ends[peer].mean()))
        make, start = suite.tasks[task], time.process_time()
        with quietly():
            level = _level(peers, ends, best, budget)
            ours = [
                estima_gains(make(seed), group, budget, seed, **settings) for seed in range(seeds)
            ]
        seconds = time.process_time() - start
        factors = [factor(ours[seed], peers[best][seed], budget, level) for seed in range(seeds)]
        yield Score(
            group,
            task,
            budget,
            geometric_mean(factors),
            our_end=np.median([end(gains) for gains in ours]),
            their_end=np.median(ends[best][:seeds]),
            peer=best,
            microseconds=1e6 * seconds / seeds / budget,
        )


def _recorded(suite):
    """{(task, group, budget): {peer: the gains for each seed}}."""
    recorded = defaultdict(lambda: defaultdict(lambda: [None] * SEEDS))
    for run in suite.read_runs():
        recorded[run.task, run.group, run.budget][run.peer][run.seed] = run.gains
    return recorded


def _level(peers, ends, best, budget):
    """The difference within which two values count as equal."""
    chance = peers.get("random") or peers["random_search"]
    early = np.array([end(gains, budget / MOST_FACTOR) for gains in chance])
    way = (early - np.min(list(ends.values()), axis=0))[np.isfinite(early)]
    # Under tight constraints, random search has found nothing feasible by then.
    return LEVEL * (np.median(way) if len(way) else abs(np.median(ends[best])))


def overall(found):
    return geometric_mean(score.factor for score in found)


def print_groups(title, found):
    found, groups = list(found), defaultdict(list)
    for score in found:
        groups[score.group, score.budget].append(score)
    rows = [
        [group, budget, len(members), f"{overall(members):.2f}"]
        for (group, budget), members in sorted(groups.items())
    ]
    rows.append(["all", "", "", f"{overall(found):.2f}"])
    print_table(title, ["Group", "Budget", "Tasks", "Score"], rows)
