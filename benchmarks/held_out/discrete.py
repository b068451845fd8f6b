"""Held-out choices and arrangements."""

from functools import partial

import numpy as np
from numba import njit

from benchmarks.scoring.tasks import discrete_family

TASKS = {}
family = partial(discrete_family, TASKS)


# Thinning a symmetric line of antennas: the highest side lobe, in decibels.
@family("bits", 64, hidden=True)
def antennas(rng, n):
    places = 0.5 * (np.arange(n) + 0.5 + rng.uniform(-0.15, 0.15, n))
    fields = np.cos(2 * np.pi * np.outer(np.linspace(1.3 / n, 1, 300), places))

    def cost(x):
        return float(20 * np.log10(np.abs(fields @ x).max() / x.sum())) if x.any() else 0.0

    return cost


# Shrinking a test suite: the least running time that still reaches each of 120 branches.
@family("bits", 70, hidden=True)
def coverage(rng, n):
    reaches = rng.random((120, n)) < rng.uniform(0.04, 0.16, n)
    for branch in reaches:
        branch[rng.choice(n, 2, replace=False)] = True
    seconds, reaches = reaches.sum(axis=0) * rng.lognormal(0, 0.6, n), reaches.astype(float)
    return lambda x: float(seconds @ x), lambda x: float(np.count_nonzero(reaches @ x == 0))


# Choosing regressors among correlated ones, by the Bayesian information criterion.
@family("bits", 60, hidden=True)
def regressors(rng, n):
    rows = 150
    table = rng.normal(size=(rows, 8)) @ rng.normal(size=(8, n)) + rng.normal(size=(rows, n))
    target = table[:, rng.choice(n, 14, replace=False)] @ rng.normal(size=14)
    target += rng.normal(0, 1.5, rows)
    products, moments = table.T @ table, table.T @ target

    def cost(x):
        kept = np.flatnonzero(x)
        explained = moments[kept] @ np.linalg.solve(products[kept][:, kept], moments[kept])
        return float(rows * np.log((target @ target - explained) / rows) + len(kept) * np.log(rows))

    return cost


# Packing side chains on a fixed backbone: a rotamer for each residue; near ones may clash.
@family("categories", 30, 9)
def rotamers(rng, n, count):
    backbone = rng.normal(size=(n, 3)).cumsum(axis=0)
    gaps = np.linalg.norm(backbone[:, None] - backbone, axis=2)
    first, second = np.triu_indices(n, 1)
    contacts = gaps[first, second].argsort()[: 3 * n]
    first, second = first[contacts], second[contacts]
    own, shape = rng.normal(0, 0.7, (n, count)), (len(contacts), count, count)
    mutual = rng.normal(0, 0.4, shape) + (rng.random(shape) < 0.12) * rng.lognormal(1, 1, shape)
    residues, pairs = np.arange(n), np.arange(len(contacts))
    return lambda x: own[residues, x].sum() + mutual[pairs, x[first], x[second]].sum()


# A week of 8 nurses, each off or on one of three shifts: cover, rest, workload and wishes.
@family("categories", 56, 4, hidden=True)
def nurses(rng, n, count):
    needed = rng.integers([2, 1, 1], [4, 3, 2], (7, 3))
    dislikes = rng.integers(1, 4, (n // 7, 7, count)) * (rng.random((n // 7, 7, count)) < 0.25)
    return lambda x: _roster_penalty(x.reshape(-1, 7), needed, dislikes)


@njit
def _roster_penalty(roster, needed, dislikes):
    penalty, lacking = 0.0, needed.copy()
    for nurse, week in enumerate(roster):
        penalty += 3 * abs(np.count_nonzero(week) - 5)
        for day, shift in enumerate(week):
            penalty += dislikes[nurse, day, shift]
            if shift:
                lacking[day, shift - 1] -= 1
                penalty += 6 * (day > 0 and shift < week[day - 1])  # too little rest
    return penalty + 10 * np.maximum(lacking, 0).sum()


# A D-optimal experiment: the runs that best determine a quadratic in four factors.
@family("subset", 120, 18)
def experiment(rng, n, k):
    factors = np.c_[np.ones(n), rng.uniform(-1, 1, (n, 4))]
    first, second = np.triu_indices(5)
    terms = factors[:, first] * factors[:, second]
    return lambda chosen: -np.linalg.slogdet(terms[chosen].T @ terms[chosen])[1]


# Vaccinating a few people in a contact network: the pairs that can still infect each other.
@family("subset", 90, 12)
def vaccination(rng, n, k):
    contacts = [(0, 1)]
    for person in range(2, n):  # the well connected attract more contacts
        known = rng.choice(np.ravel(contacts), 1 + (rng.random() < 0.7))
        contacts += [(person, other) for other in known]
    contacts = rng.permutation(n)[np.array(contacts)]
    return lambda chosen: _connected_pairs(chosen, contacts, n)


@njit
def _connected_pairs(removed, contacts, n):
    parent, size, pairs = np.arange(n), np.ones(n), 0.0
    size[removed] = 0
    for first, second in contacts:
        if size[first] and size[second]:
            while parent[first] != first:
                first = parent[first]
            while parent[second] != second:
                second = parent[second]
            if first != second:
                pairs += size[first] * size[second]
                parent[second] = first
                size[first] += size[second]
    return pairs


# Ordering the scenes of a film: actors are paid from their first scene to their last.
@family("permutation", 30)
def film_shoot(rng, n):
    cast = rng.random((12, n)) < rng.uniform(0.1, 0.45, (12, 1))
    days, wages = rng.integers(1, 6, n), rng.lognormal(0, 0.8, 12)
    return lambda order: _idle_wages(order, cast, days, wages)


@njit
def _idle_wages(order, cast, days, wages):
    total = 0.0
    for actor, wage in enumerate(wages):
        arrived, waited = False, 0
        for scene in order:
            if cast[actor, scene]:
                total += wage * waited
                arrived, waited = True, 0
            elif arrived:
                waited += days[scene]
    return total


# Car sequencing: each option's station copes with so many cars in any stretch of the line.
@family("permutation", 48)
def assembly_line(rng, n):
    limits, stretches = np.array([1, 2, 1, 2, 1, 3]), np.array([2, 3, 3, 5, 5, 7])
    options = np.array([rng.permutation(n) < 0.95 * n * share for share in limits / stretches])
    return lambda order: _overloads(order, options, limits, stretches)


@njit
def _overloads(order, options, limits, stretches):
    total = 0.0
    for option, stretch in enumerate(stretches):
        load = 0
        for place, car in enumerate(order):
            load += options[option, car]
            if place >= stretch:
                load -= options[option, order[place - stretch]]
            total += max(load - limits[option], 0)
    return total


# Loading a ship: parcels drop in order into one of four holds, and pay for each parcel above them
# that leaves later, for waiting, and for holds of unequal weight.
@family("plan", 28, 4)
def stowage(rng, n, count):
    ports, weights = rng.integers(0, 7, n), rng.lognormal(0, 0.6, n)
    arrivals = rng.permutation(n)
    return lambda point: _stowage(point["order"], point["choice"], ports, weights, arrivals, count)


@njit
def _stowage(order, holds, ports, weights, arrivals, count):
    total, loads = 0.0, np.zeros(count)
    for place, parcel in enumerate(order):
        loads[holds[parcel]] += weights[parcel]
        total += 0.1 * max(arrivals[parcel] - place, 0)  # the crane waits for a late parcel
        for below in order[:place]:
            total += holds[below] == holds[parcel] and ports[below] < ports[parcel]
    return total + 2 * loads.std()
