"""The default on reals and CMAES: BBOB targets and overheads, beside pycma and modcma."""

import contextlib
import itertools
import time

import numpy as np

import estima as es
from benchmarks.measure import peer, print_table

TARGETS = 10 ** np.linspace(2, -8, 51)
CHECKPOINTS = (100, 1000)
"""Evaluations for each variable."""
OTHER_SIZES = {2: (100, 1000), 5: (100, 1000), 20: (100, 500), 40: (100, 250)}
LEAST_TIMED_SECONDS = 1
"""A quick run is repeated for so long, since its overhead is the difference of two noisy times."""


class Finished(Exception):
    """The last target is reached, or the budget is used."""


def with_estima(algorithm=None):
    """A solver: it minimises over [−5, 5]^width until the objective raises `Finished`."""

    def solver(objective, width, budget, seed):
        es.minimize(objective, es.Reals(-5, 5, width), algorithm=algorithm, budget=budget, rng=seed)

    return solver


def with_pycma(cma, surrogate=False):
    def solver(objective, width, budget, seed):
        rng = np.random.default_rng(seed)
        starts = iter([np.zeros(width), *rng.uniform(-4, 4, (20, width))])
        options = {"bounds": [-5, 5], "seed": seed + 1, "verbose": -9}
        minimize = cma.fmin_lq_surr2 if surrogate else cma.fmin2
        minimize(objective, starts.__next__, 2, options, restarts=9)

    return solver


def with_modcma(modcma):
    def solver(objective, width, budget, seed):
        modcma.utils.set_seed(seed)
        modules = modcma.parameters.Modules()
        modules.active, modules.restart_strategy = True, modcma.options.RestartStrategy.IPOP
        settings = modcma.parameters.Settings(width, modules, sigma0=2.0, budget=budget)
        modcma.ModularCMAES(settings).run(objective)

    return solver


def values_seen(solver, function, width, budget, seed, target=-np.inf):
    values = []

    def objective(x):
        values.append(function(x))
        if values[-1] <= target or len(values) == budget:
            raise Finished
        return values[-1]

    with contextlib.suppress(Finished):
        solver(objective, width, budget, seed)
    return np.array(values)


def bbob_shares(solver, width=10, instances=(1, 2, 3), checkpoints=CHECKPOINTS, digits=None):
    """The share of targets reached over the 24 functions, in a run for each budget.

    With `digits`, the solver sees only so many significant digits of the gap to the optimum.
    """
    ioh, shares = peer("ioh"), []
    for number, instance in itertools.product(range(1, 25), instances):
        problem = ioh.get_problem(number, instance, width)
        optimum, seed = problem.optimum.y, 100 * instance + number
        seen, offset = problem, optimum
        if digits:
            seen, offset = lambda x, f=problem, o=optimum: float(f"{f(x) - o:.{digits}g}"), 0
        last = offset + TARGETS[-1]
        bests = [values_seen(solver, seen, width, c * width, seed, last).min() for c in checkpoints]
        shares.append([np.mean(best <= offset + TARGETS) for best in bests])
    return np.mean(shares, axis=0)


def overhead(solver, width, budget):
    """CPU microseconds an evaluation, less the objective's own, on a bowl of small steps.

    The steps rule out line searches and descents, so the default works with its surrogate.
    """
    weights = np.logspace(0, 2, width)

    def bowl(x):
        return float(np.floor(50 * np.log(weights @ np.cumsum(np.subtract(x, 0.3)) ** 2 + 1e-99)))

    def stepped(x):
        return np.exp(bowl(x) / 50)

    def idle(objective, width, budget, seed):
        for x in np.ones((budget, width)):
            objective(x)

    def microseconds(solver):
        values_seen(solver, stepped, width, min(budget, 300), 0)  # compiles
        times = []
        while sum(times) < LEAST_TIMED_SECONDS:
            start = time.process_time()
            count = len(values_seen(solver, stepped, width, budget, 1))
            times.append(time.process_time() - start)
        return min(times) / count * 1e6

    return microseconds(solver) - microseconds(idle)


def overhead_rows(solvers):
    for name, solver in solvers.items():
        budgets = {10: 1500} if name == "lq-CMA-ES" else {10: 3000, 100: 10_000}
        budgets |= {1000: 10_000} if name in ("Default", "CMAES") else {}
        cells = [overhead(solver, width, budget) for width, budget in budgets.items()]
        yield [name, *cells, *[None] * (3 - len(cells))]


def size_rows(solvers):
    for width, checkpoints in OTHER_SIZES.items():
        shares = [bbob_shares(solver, width, (4,), checkpoints) for solver in solvers.values()]
        for checkpoint, *cells in zip(checkpoints, *shares, strict=True):
            yield [str(width), f"{checkpoint}·D", *cells]


def main():
    solvers = {"Default": with_estima(), "CMAES": with_estima(es.CMAES())}
    timed = {}
    if cma := peer("cma"):
        solvers["pycma"], timed["lq-CMA-ES"] = with_pycma(cma), with_pycma(cma, surrogate=True)
    if modcma := peer("modcma.c_maes"):
        timed["modcma"] = with_modcma(modcma)
    header = ["Algorithm", "D = 10", "D = 100", "D = 1,000"]
    print_table("Reals: overhead in µs an evaluation", header, overhead_rows(solvers | timed))
    if peer("ioh"):
        header = [
            "Algorithm",
            *(f"{checkpoint}·D" for checkpoint in CHECKPOINTS),
            "100·D, six digits",
        ]
        rows = (
            [name, *bbob_shares(solver), *bbob_shares(solver, checkpoints=(100,), digits=6)]
            for name, solver in solvers.items()
        )
        print_table("Reals: share of BBOB targets, D = 10, instances 1 to 3", header, rows)
        header = ["D", "Evaluations", *solvers]
        print_table("Reals: share of BBOB targets, instance 4", header, size_rows(solvers))
