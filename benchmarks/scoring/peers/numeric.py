"""Peers on numeric tasks. Each takes a `NumericMeter` and a seed, and runs until it is spent.

All but Optuna work in the unit cube, with integers and categories rounded. Local methods start
at the centre, and restart at random.
"""

import numpy as np
from scipy import optimize

FIRST_STEP = 0.2
LEAST_WHOLE_STEP = 0.2
"""Of the gap between two integers. With less, CMA-ES would stop trying the neighbours."""


def _starts(meter, rng):
    yield np.full(meter.width, 0.5)
    while True:
        yield rng.random(meter.width)


def random(meter, seed):
    rng = np.random.default_rng(seed)
    while True:
        meter.feasible_first(rng.random(meter.width))


def _suggested(trial, variable):
    name, kind, low, high, log = variable
    if kind == "category":
        return trial.suggest_categorical(name, range(high + 1))
    suggest = trial.suggest_float if kind == "real" else trial.suggest_int
    return suggest(name, low, high, log=log)


def _optuna(meter, sampler, seed):
    import optuna

    def objective(trial):
        x = np.array([_suggested(trial, variable) for variable in meter.task.variables], float)
        for index, value in enumerate(meter.check(x) if meter.task.constraints else ()):
            trial.set_constraint(str(index), value)  # Optuna 5 deprecates `constraints_func`
        return meter.pay(x)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    study.optimize(objective, meter.budget)


def tpe(meter, seed):
    _optuna(meter, "TPESampler", seed)


def gp(meter, seed):
    _optuna(meter, "GPSampler", seed)


def cma(meter, seed, lagrangian=False):
    """IPOP-CMA-ES. Under noise it recommends its mean."""
    import cma as pycma

    rng = np.random.default_rng(seed)
    floors = np.where(meter.whole, LEAST_WHOLE_STEP / (meter.high - meter.low + 1), 0)
    for run, start in enumerate(_starts(meter, rng)):
        options = {"bounds": [0, 1], "verbose": -9, "seed": int(rng.integers(1, 2**31))}
        options |= {"popsize_factor": 2**run, "minstd": floors}
        search, cost = pycma.CMAEvolutionStrategy(start, FIRST_STEP, options), meter.feasible_first
        if lagrangian:
            cost = pycma.ConstrainedFitnessAL(meter.cost, meter.constraints, logging=0)
        try:
            while not search.stop():
                search.tell(units := search.ask(), [cost(unit) for unit in units])
                if lagrangian:
                    cost.update(search)
        finally:
            if meter.task.noise:
                meter.x = meter.decode(search.result.xfavorite)


def cma_al(meter, seed):
    """With an augmented Lagrangian."""
    cma(meter, seed, lagrangian=True)


def de(meter, seed):
    """Differential evolution."""
    rng, bounds = np.random.default_rng(seed), [(0, 1)] * meter.width
    while True:
        optimize.differential_evolution(
            meter.feasible_first, bounds, rng=rng, polish=False, tol=1e-8
        )


def annealing(meter, seed):
    rng = np.random.default_rng(seed)
    while True:
        optimize.dual_annealing(meter.feasible_first, [(0, 1)] * meter.width, rng=rng)


def cobyqa(meter, seed):
    limits = []
    if meter.task.constraints:  # with a margin, since it may approach them from outside
        limits = optimize.NonlinearConstraint(meter.constraints, -np.inf, -1e-7)
    for start in _starts(meter, np.random.default_rng(seed)):
        optimize.minimize(
            meter.cost,
            start,
            method="COBYQA",
            bounds=[(0, 1)] * meter.width,
            constraints=limits,
            options={"initial_tr_radius": FIRST_STEP},
        )
