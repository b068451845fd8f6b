"""The field score on families that no default was tuned on."""

from benchmarks import held_out
from benchmarks.measure import print_scores


def main():
    if held_out.scorer():
        print_scores("Held-out score", held_out.score)
