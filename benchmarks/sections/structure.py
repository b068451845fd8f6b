"""Large problems of known structure at equal time, beside dwave-samplers.

A method takes the instance's arrays, the seconds that it has, and a seed, and returns the value
that it reached. Building its own form of the problem counts against those seconds.
"""

import time
from functools import partial

import numpy as np

import estima as es
from benchmarks import big_instances
from benchmarks.measure import peer, print_table

SECONDS, SEEDS = (1, 2), range(3)
WARM_UP_SECONDS = 0.5
VERTICES, BITS, VARIABLES = 10_000, 1_000, 2_000

BETA_RANGE = (0.3, 3)
"""The best of six ranges tried on another graph of this kind. The annealer's own range spends
nearly half of the sweeps too hot, and cuts about 25 edges fewer."""
CALIBRATION_SWEEPS = 3_000


def by_estima(build, instance, seconds, seed):
    start = time.perf_counter()
    problem = build(instance)
    _ = problem.structure  # made on first use, before a run's clock starts
    result = es.solve(problem, time_limit=seconds - (time.perf_counter() - start), rng=seed)
    return result.fun if problem.feasible(result.x) else np.inf


def annealed_cut(edges, sweeps, seed):
    """One read, which gets all the sweeps."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    couplings = (*edges.T, np.ones(len(edges)))
    model = dimod.BQM.from_numpy_vectors(np.zeros(VERTICES), couplings, 0, dimod.SPIN)
    found = SimulatedAnnealingSampler().sample(
        model, num_sweeps=sweeps, beta_range=BETA_RANGE, seed=seed
    )
    return (len(edges) - found.first.energy) / 2


def calibrated_annealer(edges):
    """It takes no time limit, so its sweeps are timed beforehand, off its clock."""
    fixed, whole = (
        min(timed(annealed_cut, edges, sweeps, seed)[1] for seed in SEEDS)
        for sweeps in (1, CALIBRATION_SWEEPS)
    )
    rate = CALIBRATION_SWEEPS / (whole - fixed)
    return lambda edges, seconds, seed: annealed_cut(edges, int(rate * (seconds - fixed)), seed)


def by_tabu_search(matrix, seconds, seed):
    """One read with restarts. Other tenures and earlier restarts do no better than its defaults."""
    import dimod
    from dwave.samplers import TabuSampler

    start = time.perf_counter()
    model = dimod.BQM(matrix.astype(float), dimod.BINARY)
    milliseconds = round(1_000 * (seconds - (time.perf_counter() - start)))
    return TabuSampler().sample(model, timeout=milliseconds, seed=seed).first.energy


def timed(method, *arguments):
    """The value, and the CPU seconds taken."""
    start = time.process_time()
    return method(*arguments), time.process_time() - start


def cells(method, instance):
    method(instance, WARM_UP_SECONDS, 0)  # compiles and imports
    for seconds in SECONDS:
        runs = [timed(method, instance, seconds, seed) for seed in SEEDS]
        value, taken = np.median(runs, axis=0)
        yield "infeasible" if value == np.inf else value
        yield f"{taken:.2f}"


def rows():
    has_peer = peer("dwave.samplers")

    name, edges = f"Max-Cut, {VERTICES:,} vertices (maximised)", big_instances.maxcut(VERTICES)
    estima = partial(by_estima, lambda edges: es.problems.MaxCut(VERTICES, edges))
    yield [name, "Estima", *cells(estima, edges)]
    if has_peer:
        yield [name, "dwave-samplers' annealer", *cells(calibrated_annealer(edges), edges)]

    name, matrix = f"Dense QUBO, {BITS:,}", big_instances.qubo(BITS)
    yield [name, "Estima", *cells(partial(by_estima, es.problems.QUBO), matrix)]
    if has_peer:
        yield [name, "dwave-samplers' tabu search", *cells(by_tabu_search, matrix)]

    name = f"Weighted MaxSAT with hard clauses, {VARIABLES:,}"
    estima = partial(by_estima, lambda parts: es.problems.MaxSat(VARIABLES, *parts))
    yield [name, "Estima", *cells(estima, big_instances.maxsat(VARIABLES))]


def main():
    header = ["Problem", "Method"]
    for seconds in SECONDS:
        header += [f"Value at {seconds} s", "CPU seconds"]
    print_table(f"Known structure, building included: medians of {len(SEEDS)}", header, rows())
