"""How effort is shared, among searches whose gains are scripted."""

from types import SimpleNamespace

import pytest

from estima.algorithms.portfolio import Search, share_effort


class Scripted(Search):
    """`gain` and `weight` are functions of the evaluations that the run has issued."""

    patience = 20

    def __init__(self, gain=lambda issued: 0, weight=lambda issued: 1, length=1):
        super().__init__(None)
        self.gain, self.weight, self.length = gain, weight, length

    def claim(self):
        return self.weight(self.context.record.counts.issued)

    def turn(self):
        counts = self.context.record.counts
        counts.best -= self.length * self.gain(counts.issued)
        counts.issued += self.length
        yield


def shares(*searches, budget=6_000, since=0, noisy=False):
    """Each search's share of the evaluations after the first `since`."""
    counts = SimpleNamespace(issued=0, repeats=0, infeasible=0, best=0.0, improved_at=1)
    record = SimpleNamespace(counts=counts, nearest=None)
    context, spent = SimpleNamespace(record=record, noisy=noisy), dict.fromkeys(searches, 0)
    context.budget, context.lanes = budget, 1
    for search in searches:
        search.context = context
    for search in share_effort(context, searches):
        list(search.turn())
        spent[search] += search.length * (counts.issued > since)
        if counts.issued >= budget:
            return [count / sum(spent.values()) for count in spent.values()]


def test_without_gains_effort_follows_the_claims_however_long_the_turns():
    searches = Scripted(length=50), Scripted(weight=lambda _: 3), Scripted(weight=lambda _: 0)
    assert shares(*searches, budget=30_000, since=10_000) == pytest.approx(
        [0.25, 0.75, 0], abs=0.04
    )


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_effort_follows_gain_at_any_scale_and_none_starves(unit):
    idle, slow, fast = shares(Scripted(), Scripted(lambda _: unit / 100), Scripted(lambda _: unit))
    assert fast > 0.6
    assert fast > 2 * slow
    assert idle > 0.02


def test_effort_moves_on_when_the_gains_do():
    early, late = Scripted(lambda issued: issued < 300), Scripted(lambda issued: issued >= 300)
    assert shares(early, late, since=3_000)[1] > 0.7


def test_luck_earns_nothing_under_noise():
    assert shares(Scripted(), Scripted(lambda _: 1), noisy=True) == pytest.approx(
        [0.5] * 2, abs=0.02
    )


def test_a_search_that_joins_late_gets_no_back_pay():
    late = Scripted(weight=lambda issued: float(issued >= 1_000))
    late.first_merit = 0
    assert 0.1 < shares(Scripted(), late, budget=1_200, since=1_000)[1] <= 0.55
