"""The EDAs that learn dependencies: overhead beside pateda, evaluations, and cost against n."""

import math
import statistics
import time

import numpy as np

import estima as es
from benchmarks.measure import best_seconds, peer, print_table

GENERATIONS = 5
BUDGET = 200_000
SEEDS = range(5)


def overhead(run):
    """CPU µs an evaluation of `run(objective)` on trap-5 50, less the objective's own time."""
    points = []

    def trap(x):
        ones = x.reshape(-1, 5).sum(axis=1)
        return float(np.where(ones == 5, 5, 4 - ones).sum())

    # A seeded run repeats itself, so the second one can be answered from a list at no cost.
    run(lambda x: points.append(trap(x)) or points[-1])
    times = []
    while len(times) < 5 and sum(times) < 1:
        answers, start = iter(points), time.process_time()
        run(lambda x, answers=answers: next(answers))
        times.append(time.process_time() - start)
    return min(times) / len(points) * 1e6


def beside_pateda(population):
    module, budget = peer("pateda.algorithms.discrete"), population * (GENERATIONS + 1)

    def ours(algorithm):
        settings = {"algorithm": algorithm, "budget": budget, "rng": 0}
        return overhead(lambda objective: es.maximize(objective, es.Bits(50), **settings))

    theirs = module and overhead(
        lambda objective: module.BOA(50, 2, objective, population, GENERATIONS, random_seed=0).run()
    )
    # pateda's rules: the better half, a whole new generation, three parents.
    alike = es.BOA(
        population, selection=es.Truncation(), replacement=es.ReplaceWorst(1), max_parents=3
    )
    default, same = ours(es.BOA(population)), ours(alike)
    ratios = [theirs and theirs / microseconds for microseconds in (default, same)]
    return [population, theirs, default, ratios[0], same, ratios[1]]


def evaluations(algorithm, problem):
    results = [es.solve(problem, algorithm=algorithm, budget=BUDGET, rng=seed) for seed in SEEDS]
    counts = [result.nfev if result.reason is es.Stop.TARGET else math.inf for result in results]
    median = statistics.median(counts)
    return "unsolved" if median == math.inf else median


def generation_milliseconds(algorithm, n):
    space = es.Bits(n)
    model, rows = algorithm.new_model(space), space.sample(500, np.random.default_rng(0))
    return best_seconds(lambda: model.fit(rows).sample(1000, 0), 3) * 1e3


def main():
    print_table(
        "BOA on trap-5 50, Python objective: overhead in µs per evaluation",
        ["Population", "pateda", "`BOA`", "Ratio", "`BOA` with pateda's rules", "Ratio"],
        map(beside_pateda, (500, 2_000)),
    )
    learners = {kind.__name__: kind() for kind in (es.MIMIC, es.ChowLiu, es.ECGA, es.BOA, es.HBOA)}
    times = {
        name: [generation_milliseconds(algorithm, n) for n in (100, 1_000)]
        for name, algorithm in learners.items()
    }
    print_table(
        "Fitting 500 random rows and sampling 1,000: ms",
        ["", "100 bits", "1,000 bits", "Ratio"],
        ([name, small, large, large / small] for name, (small, large) in times.items()),
    )
    traps = [es.problems.Trap(n, 5, shuffle=0) for n in (25, 50)]
    rows = {"FDA, true blocks": [es.FDA(blocks=trap.blocks) for trap in traps]}
    rows |= {name: [algorithm] * 2 for name, algorithm in learners.items()}
    rows["BOA, K2"] = [es.BOA(score="k2")] * 2
    print_table(
        f"Shuffled trap-5: median evaluations to the optimum, {len(SEEDS)} seeds, "
        f"at most {BUDGET:,}",
        ["", "25 bits", "50 bits"],
        (
            [name, *map(evaluations, algorithms, traps, strict=True)]
            for name, algorithms in rows.items()
        ),
    )
