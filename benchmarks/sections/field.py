"""The field score: how many times Estima's evaluations the best peer needs, on 25 tasks."""

from benchmarks.field import FIELD
from benchmarks.measure import peer
from benchmarks.scoring.score import print_groups, scores


def main():
    if peer("sklearn"):
        print_groups("Field score", scores(FIELD))
