"""PIPE and its prototype tree, against hand arithmetic and on small versions of its problems."""

import collections
import itertools
import math

import numpy as np
import pytest

import estima as es
from estima.algorithms.textbook.pipe import merit
from estima.models import PrototypeTree
from estima.models.tree import prototype_tree

SPACE = es.Programs("+ sin", ["x"], constants=(0, 1), max_size=9)
SUM = SPACE.encode(("+", "x", 7.0))
FUNCTIONS = "+ - * protected_div sin cos exp protected_log"


def probabilities(tree, *position):
    return list(tree.at(*position).probabilities.values())


def test_one_learning_step_by_hand():
    # P = 0.1·0.4·0.4 = 0.016, so the target is 0.016 + 0.984·0.1 = 0.1144. One pass of step 0.1
    # gives 0.19·0.46² = 0.040, two 0.271·0.514² = 0.072, three 0.3439·0.5626² = 0.109, and four
    # 0.40951·0.60634² = 0.151. The other probabilities shrink by 0.9⁴ = 0.6561.
    tree = PrototypeTree(SPACE, rng=0)
    assert math.exp(tree.log_probability(SUM)) == pytest.approx(0.016)
    tree.learn(SUM, gain=0.1, step=0.1)
    assert probabilities(tree) == pytest.approx([0.40951, 0.06561, 0.26244, 0.26244])
    assert probabilities(tree, 0) == pytest.approx([0.06561, 0.06561, 0.60634, 0.26244])
    assert probabilities(tree, 1) == pytest.approx([0.06561, 0.06561, 0.26244, 0.60634])
    assert (len(tree), tree.at(1).constant) == (3, 7.0)
    assert str(tree).splitlines()[-1] == "  constant(7) 60.6%, x 26.2%, + 6.6%"


def test_a_generation_learns_from_the_smaller_of_the_best():
    # The target for x is 0.4 + 0.6·0.5 = 0.7; 14 passes of 0.05 are the first to halve 1 − p.
    algorithm = es.PIPE(learning_rate=0.5, mutation_probability=0, elitist_probability=0)
    result = es.minimize(
        lambda program: 0, SPACE, algorithm=algorithm, x0=[("sin", "x"), "x"], budget=3, rng=0
    )
    assert result.model.at().probabilities["x"] == pytest.approx(1 - 0.6 * 0.95**14)


@pytest.mark.parametrize(
    ("cost", "elite", "expected"),
    [(5, 2, 3 / 6), (1, -2, 3 / 6), (-7, -7, 1), (0, -math.inf, 0), (1e308, -1e308, 1 / 3)],
)
def test_merit_is_the_papers_ratio_and_takes_any_sign(cost, elite, expected):
    assert merit(cost, elite, 1.0) == pytest.approx(expected)


def test_a_whole_step_and_an_impossible_program_are_learned():
    tree = PrototypeTree(SPACE, terminal_probability=1, rng=0)
    assert tree.log_probability(SUM) == -math.inf
    tree.learn(SUM, gain=0)
    assert tree.log_probability(SUM) == -math.inf
    tree.learn(SUM, step=1)
    assert tree.log_probability(SUM) == pytest.approx(0)


def test_a_program_too_unlikely_for_a_float_is_learned():
    space = es.Programs("sin", ["x"], max_size=600)
    row, tree = space.row_of([0] * 599 + [1]), PrototypeTree(space)
    assert tree.log_probability(row) == pytest.approx(599 * math.log(0.2) + math.log(0.8))
    tree.learn(row)
    assert 0.01 <= math.exp(tree.log_probability(row)) < 0.0101


def test_samples_follow_the_probabilities_and_leave_the_tree_alone():
    tree = PrototypeTree(SPACE, rng=0)
    tree.learn(SUM, gain=0.1, step=0.1)
    rows = tree.sample(40_000, rng=1)
    counts = collections.Counter(row.tobytes() for row in rows)
    assert counts[SUM.tobytes()] / 40_000 == pytest.approx(0.40951 * 0.60634**2, abs=0.006)
    # At 0.26, the root's constant is below the threshold, so each is drawn afresh.
    lone = rows[rows[:, 0] == SPACE.random_code, SPACE.max_size]
    assert len(set(lone)) == len(lone) > 9000
    assert len(tree) == 3


def test_mutation_has_the_stated_chance_and_size():
    row, changed = SPACE.encode("x"), 0
    for seed in range(1000):
        tree = PrototypeTree(SPACE, rng=seed)
        tree.learn(row, gain=0, mutation_probability=0.4)
        changed += np.allclose(probabilities(tree), np.array([0.46, 0.1, 0.4, 0.4]) / 1.36)
    assert changed / 1000 == pytest.approx(0.1 * 0.9**3, abs=0.025)  # the first entry alone


def test_the_tree_grows_within_limits_and_is_pruned(monkeypatch):
    tree = PrototypeTree(SPACE, terminal_probability=0.01, rng=0)
    assert SPACE.contains(tree.grow(500)).all()
    assert len(tree) > 3 * SPACE.max_size
    tree.learn(SPACE.encode(("sin", "x")), gain=1)
    assert len(tree) == 2
    with pytest.raises(es.SettingError, match="no position"):
        tree.at(1)
    monkeypatch.setattr(prototype_tree, "MOST_NUMBERS", 1000)
    space = es.Programs("+ if", ["x"], max_size=60)
    tree = PrototypeTree(space, terminal_probability=0.3, rng=0)
    assert all(space.contains(tree.grow(2)).all() for _ in range(500))
    assert len(tree) < 1000


@pytest.mark.slow
def test_parity_of_four_bits_is_solved():
    cases = np.array(list(itertools.product((0.0, 1.0), repeat=4))).T
    odd = cases.sum(axis=0) % 2 == 1
    result = es.minimize(
        lambda program: np.count_nonzero((program(*cases) >= 0) != odd),
        es.Programs(FUNCTIONS, "a b c d", constants=(0, 1), max_size=200),
        algorithm=es.PIPE(terminal_probability=0.6),
        budget=100_000,
        target=0,
        rng=0,
    )
    assert result.fun == 0


def test_the_default_fits_the_papers_curve_far_better_than_a_constant():
    x = np.linspace(0, 10, 101)
    y = x**3 * np.exp(-x) * np.cos(x) * np.sin(x) * (np.sin(x) ** 2 * np.cos(x) - 1)
    space = es.Programs(FUNCTIONS, ["x"], constants=(0, 1), max_size=200)
    result = es.maximize(lambda f: -sum(np.abs(f(x) - y).tolist()), space, budget=25_000, rng=0)
    assert isinstance(result.model, PrototypeTree)
    assert -result.fun < 0.65 * np.abs(y - np.median(y)).sum()


@pytest.mark.parametrize(
    "setting",
    [{"population": 0}, {"population": 1e9}, {"elitist_probability": 1}, {"learning_rate": 0}],
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(es.SettingError, match=next(iter(setting))):
        es.minimize(len, SPACE, algorithm=es.PIPE(**setting))


def test_a_row_that_is_no_program_is_refused():
    with pytest.raises(es.SettingError, match="not the row of a program"):
        PrototypeTree(SPACE).learn(np.zeros(SPACE.width))
