"""Problems on permutations and their solvers, against plain formulas and brute force."""

import itertools
import math

import numpy as np
import pytest

import estima as es
from estima._core.errors import SettingError
from estima._core.random import lane_states
from estima.problems import FlowShop, QuadraticAssignment, Queens, TravellingSalesman
from estima.solvers import assignment, board, flow_shop, tour_moves
from estima.solvers.distances import MATRIX, Distances
from estima.solvers.tour_solver import nearest

# Each judge takes a table of orders.


def lengths(orders, matrix):
    return matrix[orders, np.roll(orders, -1, axis=-1)].sum(axis=-1)


def costs(orders, flows, distances):
    return (flows * distances[orders[..., :, None], orders[..., None, :]]).sum(axis=(-1, -2))


def makespans(orders, times):
    ends = np.zeros((len(times) + 1, len(orders)))
    for jobs in orders.T:
        for machine, row in enumerate(times):
            ends[machine + 1] = np.maximum(ends[machine], ends[machine + 1]) + row[jobs]
    return ends[-1]


def attacks(orders):
    pairs = itertools.combinations(range(orders.shape[1]), 2)
    return sum((abs(orders[:, a] - orders[:, b]) == b - a for a, b in pairs), 0 * orders[:, 0])


def random_case(kind, n):
    rng = np.random.default_rng(n)
    first, second = rng.integers(-20, 100, (2, n, n))
    points, times = rng.random((n, 2)), rng.integers(0, 99, (4, n)) / 10
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    return {
        "points": (TravellingSalesman(coordinates=points), lambda x: lengths(x, apart)),
        "one-way": (TravellingSalesman(first), lambda x: lengths(x, first) * (n > 1)),
        "assignment": (QuadraticAssignment(first, second), lambda x: costs(x, first, second)),
        "flow shop": (FlowShop(times), lambda x: makespans(x, times)),
        "queens": (Queens(n), attacks),
    }[kind]


KINDS = ["points", "one-way", "assignment", "flow shop", "queens"]


@pytest.mark.parametrize("n", [1, 2, 3, 6, 8])
@pytest.mark.parametrize("kind", KINDS)
def test_small_cases_agree_with_brute_force(kind, n):
    problem, judge = random_case(kind, n)
    orders = np.array(list(itertools.permutations(range(n))))
    values = judge(orders)
    assert [problem(x) for x in orders[::499]] == pytest.approx(values[::499])
    result = es.solve(problem, budget=3, rng=0)
    assert result.fun == pytest.approx(values.min()) == judge(result.x[None])[0]
    assert kind == "queens" or result.model.proven == (n < 8)
    assert all(sorted(x) == list(range(n)) for x in result.sample(5, rng=0))
    assert all(max(link.variables) < n for link in result.model.structure())


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_repeats_and_keeps_its_start(kind):
    problem, judge = random_case(kind, 40)
    first, second = (es.solve(problem, budget=3, rng=1) for _ in range(2))
    assert first.x.tolist() == second.x.tolist()
    assert es.solve(problem, budget=2, x0=first.x, rng=2).fun <= first.fun
    black_box = es.solve(problem, algorithm=es.RandomSearch(), budget=50, rng=0)
    assert first.fun < black_box.fun == pytest.approx(judge(black_box.x[None])[0])


@pytest.mark.parametrize("n", [8, 13, 200])
@pytest.mark.parametrize("symmetric", [True, False])
def test_tour_differences_add_up(n, symmetric):
    rng = np.random.default_rng(n)
    matrix = rng.integers(0, 50, (n, n)).astype(float)
    matrix += matrix.T * symmetric
    near, states = nearest(Distances(matrix, MATRIX), 7), lane_states(rng, 1)
    start = rng.permutation(n)
    tour = tour_moves.Tour.through(start, lengths(start, matrix))
    for _ in range(300):
        tour_moves.iterate(tour, matrix, MATRIX, near, symmetric, 0.0, 2.0, states, 5_000)
        assert tour.places[tour.cities].tolist() == list(range(n))
        assert tour.lengths[tour_moves.LENGTH] == lengths(tour.trip(), matrix)
        assert tour.lengths[tour_moves.SHORTEST] == lengths(tour.best, matrix)
    assert lengths(tour.best, matrix) < lengths(start, matrix)


def test_tabu_search_takes_the_best_swap_and_its_differences_add_up():
    rng = np.random.default_rng(0)
    problem = assignment.Assignment(*rng.integers(-9, 30, (2, 9, 9)).astype(float))
    search = assignment.TabuSearch.starting(rng.permutation(9), problem)
    swapped = np.tile(search.places, (36, 1))
    for row, pair in zip(swapped, itertools.combinations(range(9), 2), strict=True):
        row[list(pair)] = row[list(pair[::-1])]
    tables, states = (problem, *map(assignment.overlaps, problem)), lane_states(rng, 1)
    for step in range(100):
        assignment.take_steps(search, *tables, step, step + 1, 9, states)
        assert search.costs.tolist() == [costs(x, *problem) for x in (search.places, search.best)]
        assert step or search.costs[0] == costs(swapped, *problem).min()


def test_an_insertion_finds_the_best_gap():
    rng = np.random.default_rng(0)
    times, order = rng.integers(0, 99, (5, 12)), rng.permutation(12)
    greedy, states = flow_shop.Greedy.starting(order, 0, 5), lane_states(rng, 1)
    for size in range(12):
        placed, job = greedy.order[:size], greedy.order[size]
        best = makespans(
            np.array([np.insert(placed, i, job) for i in range(size + 1)]), times
        ).min()
        assert flow_shop.insert(greedy, times.T.copy(), size, states) == best
        assert makespans(greedy.order[None, : size + 1], times) == best


def test_queen_differences_add_up():
    rng = np.random.default_rng(0)
    columns, counts = np.arange(9), np.zeros(36, np.int64)
    pairs = board.fill(columns, counts)
    for _ in range(100):
        pairs += board.swap(columns, counts, *rng.permutation(9)[:2])
        assert pairs == attacks(columns[None])


@pytest.mark.parametrize("n", [9, 10, 30, 20_000])
def test_queens_are_placed(n):
    columns = es.solve(Queens(n), budget=30, rng=0).x
    assert len({*columns + np.arange(n)}) == len({*columns - np.arange(n)}) == n


def test_many_cities_need_no_table():
    n = 3_000
    angles = np.random.default_rng(0).permutation(n) * 2 * math.pi / n
    problem = TravellingSalesman(coordinates=np.column_stack([np.cos(angles), np.sin(angles)]))
    assert problem.args[0].size == 2 * n
    assert es.solve(problem, budget=3, rng=0).fun == pytest.approx(2 * n * math.sin(math.pi / n))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TravellingSalesman([[0, 1, 2], [1, 0, 3]]), "square"),
        (lambda: TravellingSalesman(), "either"),
        (lambda: TravellingSalesman(coordinates=[[0, 1, 2]]), "expected 2 coordinates"),
        (lambda: TravellingSalesman(coordinates=[[0, 1]], rule="far"), "euc_2d"),
        (lambda: TravellingSalesman(coordinates=[[0, 1e200]]), "larger unit"),
        (lambda: QuadraticAssignment(np.eye(2), np.eye(3)), "2 rows, but distances 3"),
        (lambda: FlowShop([[1, -1]]), "negative"),
        (lambda: Queens(0), "whole number"),
        (lambda: Queens(3)([0, 0, 1]), "not a permutation"),
    ],
)
def test_bad_problems_name_the_cause(make, message):
    with pytest.raises(SettingError, match=message):
        make()
