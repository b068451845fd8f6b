"""Choices and arrangements of the kinds that people bring to a black-box optimiser."""

from functools import partial

import numpy as np
from numba import njit

from benchmarks.scoring.tasks import discrete_family

TASKS = {}
family = partial(discrete_family, TASKS)


def _distances(places, others):
    return np.linalg.norm(places[:, None] - others, axis=2)


# Pest control with discounts and growing tolerance: Oh et al. 2019. The best value is near 12.
@family("categories", 25, 5, hidden=True)
def pest(rng, n, count):
    start, spread = rng.beta(1, 30, 100), rng.beta(1, 17 / 3, (n, 100))
    tolerance = (np.array([2, 3, 3, 5]) + np.outer(np.arange(n) / n, [1, 2.5, 2, 0.5])) / 7
    survive = rng.random((n, 1, 1, 100)) ** (1 / tolerance[..., None])  # stage, uses, poison, run
    price, discount = np.array([1, 0.8, 0.7, 0.5]), np.array([0.2, 0.3, 0.3, 0]) / n
    return lambda x: _pest(x, start, spread, survive, price, discount)


@njit
def _pest(x, start, spread, survive, price, discount):
    level, uses, unsafe = start.copy(), np.zeros(len(price), np.int64), 0
    for stage, choice in enumerate(x):
        left = survive[stage, uses[choice - 1], choice - 1]
        for run, pests in enumerate(level):
            unsafe += pests > 0.1
            level[run] = pests * left[run] if choice else pests + spread[stage, run] * (1 - pests)
        uses[choice - 1] += choice > 0
    return (uses * price * (1 - discount * uses)).sum() + unsafe / len(level)


# Low-autocorrelation binary sequences: minus Golay's merit factor. The optimum is -8.17.
@family("bits", 50, hidden=True)
def labs(rng, n):
    def cost(x):
        lags = np.correlate(spins := 2.0 * x - 1, spins, "full")[n:]
        return -n * n / (2 * lags @ lags)

    return cost


# A dense QUBO: the spin glass of Sherrington and Kirkpatrick 1975, as energy per spin.
@family("bits", 60)
def qubo(rng, n):
    couplings = np.triu(rng.normal(size=(n, n)), 1) / n**1.5
    return lambda x: (spins := 2.0 * x - 1) @ couplings @ spins


# Run time under compiler flags, after the findings of Chen et al. 2021 (BOCA): 30 of 200 matter,
# most only while up to two others are set right, and the timer rounds. The formula is ours.
@family("bits", 200, hidden=True)
def flags(rng, n):
    live = rng.choice(n, 30, replace=False)
    needs = np.hstack([rng.choice(live, (60, 1)), rng.choice(live[:12], (60, 2))])
    needs = np.where(rng.random((60, 3)) < [1, 0.7, 0.3], needs, needs[:, :1])
    states = np.where(needs == needs[:, :1], rng.random((60, 1)) < 0.75, 1)
    effects = rng.choice([-1, 1], 60, p=[0.65, 0.35]) * rng.lognormal(-3.7, 1, 60)
    return lambda x: round(10 * float(np.exp(effects @ (x[needs] == states).all(axis=1))), 2)


# The 0/1 knapsack, weakly correlated (Pisinger 2005), with room for 30% of the weight.
@family("bits", 80, hidden=True)
def knapsack(rng, n):
    weights = rng.integers(10, 1000, n)
    profits, room = (weights + rng.integers(-100, 101, n)).clip(1), 0.3 * weights.sum()
    return lambda x: -float(profits @ x), lambda x: weights @ x - room


# An Ehrlich function (Stanton et al. 2024) without banned transitions: the product of how much of
# each of 3 spaced motifs of 4 letters is present, at its best place. The optimum is -1.
@family("categories", 32, 20)
def ehrlich(rng, n, count):
    motifs = rng.choice(count, (3, 4), replace=False)
    gaps = np.sort([[0, *1 + rng.choice(n // 3 - 1, 3, replace=False)] for _ in motifs])
    return lambda x: _ehrlich(x, motifs, gaps)


@njit
def _ehrlich(x, motifs, gaps):
    value = -1.0
    for index, motif in enumerate(motifs):
        gap, most = gaps[index], 0
        for start in range(len(x) - gap[-1]):
            found = 0
            for place, letter in enumerate(motif):
                found += x[start + gap[place]] == letter
            most = max(most, found)
        value *= most / len(motif)
    return value


# Graph colouring: the conflicts in a random graph of mean degree 9, near the limit of 4 colours.
@family("categories", 60, 4)
def colouring(rng, n, count):
    first, second = np.nonzero(np.triu(rng.random((n, n)) < 9 / (n - 1), 1))
    return lambda x: float(np.count_nonzero(x[first] == x[second]))


# Facility location: the p-median problem (Hakimi 1964) with 200 weighted clients in the plane.
@family("subset", 100, 10)
def facilities(rng, n, k):
    costs = _distances(rng.random((n, 2)), rng.random((200, 2))) * rng.lognormal(0, 1, 200)
    return lambda chosen: costs[chosen].min(axis=0).sum()


# Weighted tardiness on one machine: Potts and Van Wassenhove 1985, both due-date factors at 0.6.
@family("permutation", 40)
def tardiness(rng, n):
    times, weights = rng.integers(1, 101, n), rng.integers(1, 11, n)
    due = (times.sum() * rng.uniform(0.1, 0.7, n)).round()
    return lambda order: weights[order] @ np.maximum(times[order].cumsum() - due[order], 0)


# Capacitated vehicle routing: the best split of a giant tour into trips (Prins 2004).
@family("permutation", 40)
def routing(rng, n):
    places = 100 * rng.random((n + 1, 2))  # the last is the depot
    distances, demands = _distances(places, places), rng.integers(1, 10, n)
    return lambda order: _split(order, distances, demands, 40)


@njit
def _split(order, distances, demands, capacity):
    least = np.full(len(order) + 1, np.inf)
    least[0] = 0
    for first in range(len(order)):
        load, length, at = 0, least[first], -1
        for last in range(first, len(order)):
            stop = order[last]
            load, length, at = load + demands[stop], length + distances[at, stop], stop
            if load > capacity:
                break
            least[last + 1] = min(least[last + 1], length + distances[at, -1])
    return least[-1]


# Linear ordering (Marti and Reinelt 2011) of skewed flows: the share of flow that runs backwards.
@family("permutation", 35)
def ordering(rng, n):
    flows = rng.lognormal(0, 1.5, (n, n)) * (1 - np.eye(n))
    flows *= 100 / flows.sum()
    return lambda order: _backwards(order, flows)


@njit
def _backwards(order, flows):
    total = 0.0
    for place, item in enumerate(order):
        for earlier in order[:place]:
            total += flows[item, earlier]
    return total


# Unrelated machines with sequence-dependent set-ups (Vallada and Ruiz 2011), as an order and a
# machine for each job, scored by weighted completion time.
@family("plan", 24, 4)
def flexible(rng, n, count):
    times, setups = rng.integers(1, 100, (n, count)), rng.integers(1, 50, (count, n + 1, n))
    weights = rng.integers(1, 11, n)
    return lambda point: _flexible(point["order"], point["choice"], times, setups, weights)


@njit
def _flexible(order, machines, times, setups, weights):
    clock, last, total = np.zeros(len(setups)), np.full(len(setups), -1), 0.0
    for job in order:
        machine = machines[job]
        clock[machine] += setups[machine, last[machine], job] + times[job, machine]
        last[machine] = job
        total += weights[job] * clock[machine]
    return total
