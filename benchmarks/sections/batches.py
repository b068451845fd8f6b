"""The field score when Estima chooses its points in batches, and the peers one at a time."""

from benchmarks.field import FIELD
from benchmarks.measure import peer
from benchmarks.scoring.score import print_groups, scores

BATCH_SIZE, MOST_BUDGET = 16, 2_000


def main():
    if peer("sklearn"):
        found = scores(FIELD, most=MOST_BUDGET, batch_size=BATCH_SIZE)
        print_groups(f"Field score, in batches of {BATCH_SIZE}", found)
