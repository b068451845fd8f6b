"""Runs every algorithm on every problem with every seed."""

import contextlib
import itertools
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Any

import numpy as np

from estima._core.errors import SettingError, whole_number
from estima.algorithms.textbook.random_search import RandomSearch
from estima.api import maximize, minimize
from estima.api.settings import as_algorithm
from estima.comparison.table import Comparison, Run
from estima.problems import Problem
from estima.run.limits import Stop
from estima.run.result import Result
from estima.run.workers import open_workers
from estima.spaces import as_space


def compare(
    algorithms: Mapping[str, Any] | Iterable[Any],
    problems: Mapping[str, Any] | Iterable[Any] | Problem,
    *,
    budget: float,
    seeds: int | Iterable[int] = 11,
    workers: Any = None,
) -> Comparison:
    """Compare algorithms (None is the default) on problems, each treated as a black box.

    A problem is a `Problem`, or a pair (objective, space) to minimise. Dicts give them names.
    Random search is always included. `workers` is as in `minimize`, and takes whole runs.
    An exception has the runs that finished as its `comparison`.
    """
    budget = whole_number("budget", budget, 1)
    seeds = list(seeds if isinstance(seeds, Iterable) else range(whole_number("seeds", seeds, 1)))
    tasks = {
        name: _as_problem(name, given) for name, given in _named(problems, _problem_name).items()
    }
    methods = _named(algorithms, _algorithm_name)
    if not tasks or not seeds:
        raise SettingError("compare needs at least one problem and one seed")
    checked = [
        as_algorithm(m, as_space(p.space).genotypes)
        for m in methods.values()
        for p in tasks.values()
    ]
    if not any(isinstance(algorithm, RandomSearch) for algorithm in checked):
        methods["RandomSearch"] = RandomSearch()

    def run(job: tuple[str, str, int]) -> Run:
        problem, start = tasks[job[0]], time.perf_counter()
        result = (maximize if problem.maximize else minimize)(
            problem.function,
            problem.space,
            args=problem.args,
            algorithm=methods[job[1]],
            budget=budget,
            target=problem.bound,
            cache=True,  # so that compiled and Python objectives count alike
            rng=job[2],
        )
        if result.reason is Stop.INTERRUPTED:
            raise KeyboardInterrupt
        if result.front is not None:
            raise SettingError(f"{job[0]} has several objectives, and compare needs one")
        return Run(*job, result.fun, result.nfev, time.perf_counter() - start, *_curve(result))

    # Seeds vary slowest, so that an interrupted comparison is still a fair one.
    jobs = [(task, method, seed) for seed, task, method in itertools.product(seeds, tasks, methods)]
    runs: list[Run] = []
    goals = {name: (problem.maximize, problem.bound) for name, problem in tasks.items()}
    try:
        with contextlib.suppress(KeyboardInterrupt):
            if workers in (None, 1):
                runs.extend(map(run, jobs))
            else:
                with open_workers(run, workers) as pool:
                    _collect([pool.submit(job) for job in jobs], runs)
    except Exception as error:
        error.comparison = Comparison(runs, goals, budget, interrupted=True)  # type: ignore[attr-defined]
        error.add_note("Estima: the finished runs are in this exception's `comparison` attribute.")
        raise
    return Comparison(runs, goals, budget, interrupted=len(runs) < len(jobs))


def _collect(futures: list[Future], runs: list[Run]) -> None:
    """Also keeps the runs that overtook one that fails or is interrupted."""
    try:
        for future in futures:
            future.result()
    finally:
        ended = [future for future in futures if future.done() and not future.cancelled()]
        runs.extend(future.result() for future in ended if future.exception() is None)


def _curve(result: Result) -> tuple[np.ndarray, np.ndarray]:
    """The evaluations at which the best feasible value changed, and that value."""
    assert result.evaluations is not None
    table, history, sign = result.evaluations, result.history, -1 if result.maximize else 1
    times = np.append(table.order + 1, history.nfev)  # the history fills gaps in a long run's table
    order = times.argsort(kind="stable")
    best = np.fmin.accumulate(sign * np.append(table.feasible_values, history.fun)[order])
    changes = np.flatnonzero(best != np.append(np.nan, best[:-1]))
    changes = changes[~np.isnan(best[changes])]
    return times[order][changes], sign * best[changes]


def _named(given: Any, name_of: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return {str(name): item for name, item in given.items()}
    named: dict[str, Any] = {}
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        names = itertools.chain(
            [name := name_of(item)], (f"{name} ({n})" for n in itertools.count(2))
        )
        named[next(name for name in names if name not in named)] = item
    return named


def _algorithm_name(algorithm: Any) -> str:
    if algorithm is None or isinstance(algorithm, str):
        return algorithm or "default"
    return getattr(algorithm, "__name__", type(algorithm).__name__)


def _problem_name(problem: Any) -> str:
    if isinstance(problem, Problem):
        return problem.name or f"{type(problem).__name__}({problem.space.width})"
    return getattr(problem[0] if isinstance(problem, tuple) else problem, "__name__", "problem")


def _as_problem(name: str, given: Any) -> Problem:
    if isinstance(given, Problem):
        return given
    if not (isinstance(given, tuple) and len(given) == 2 and callable(given[0])):
        raise SettingError(
            f"{name}: problems must be a list of Problems or (objective, space) pairs"
        )
    return Problem(as_space(given[1]), given[0], maximize=False)
