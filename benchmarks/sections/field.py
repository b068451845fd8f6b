"""The field score: how many times Estima's evaluations the best peer needs, on 25 tasks."""

from functools import partial

from benchmarks.measure import field, print_scores


def main():
    if scorer := field():
        print_scores("Field score", scorer.score)
        print_scores(
            "Field score, in batches of 16", partial(scorer.score, most=2_000, batch_size=16)
        )
