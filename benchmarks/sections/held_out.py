"""The field score on families that no default was tuned on."""

from benchmarks.held_out import HELD_OUT
from benchmarks.measure import peer
from benchmarks.scoring.score import print_groups, scores


def main():
    if peer("sklearn"):
        print_groups("Held-out score", scores(HELD_OUT))
