"""The guided search's moves on a permutation, against brute force."""

import numpy as np
import pytest

import estima as es
from estima.parts import orders
from estima.parts.layout import Layout


def linear_model(part, slopes, rows):
    later, positions, *by_bit = slopes
    total = rows.argsort(axis=1) @ later + positions[np.arange(rows.shape[1]), rows].sum(axis=1)
    for view, weights in zip(part.views[2:], by_bit, strict=True):
        bits = np.unpackbits(view.describe(rows).view(np.uint8), axis=1, bitorder="little")
        total += bits @ weights
    return total


@pytest.mark.parametrize("n", [2, 3, 4, 5, 8, 13, 70])
def test_the_predicted_change_of_each_move_is_that_of_the_linear_model(n, monkeypatch):
    predicted = []

    def all_in_turn(changes, wanted, rng):
        predicted.append(changes)
        return np.arange(len(changes))[:, None]

    monkeypatch.setattr(orders, "favoured", all_in_turn)
    rng, layout = np.random.default_rng(n), Layout(es.Permutation(n))
    part, row = layout.parts[0], rng.permutation(n)
    slopes = [rng.normal(size=slope.shape) for slope in layout.flat_slopes]
    if n == 2:  # a ring of two has one pair, which no move changes
        slopes[3][:] = 0
    rows = part.moves(row.astype(float), slopes, 50, rng)
    assert (np.sort(rows) == np.arange(n)).all()
    assert (rows != row).any(axis=1).all()
    changes = linear_model(part, slopes, rows) - linear_model(part, slopes, row[None])
    assert predicted[0] == pytest.approx(changes, abs=1e-9)
