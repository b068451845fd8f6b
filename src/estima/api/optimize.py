"""Optimise a function in one call."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from estima._core.errors import SettingError
from estima._core.random import Seed
from estima.api.keywords import (
    AlgorithmLike,
    Constraints,
    NoSuchSetting,
    PathLike,
    SpaceLike,
    Workers,
)
from estima.api.known_structure import route
from estima.api.settings import Plan, keywords_of
from estima.problems.base import Problem
from estima.problems.foreign import as_problem
from estima.run.fast.addresses import addresses_work
from estima.run.fast.compiled import Call, Compiled, is_compiled, prepare_call
from estima.run.fast.path import FastPath
from estima.run.fast.python import PointByPoint, Vectorised
from estima.run.generation import Generation
from estima.run.loops import Parallel, serial, to_the_end
from estima.run.objective import Objective, Precautions, forgives
from estima.run.result import Result
from estima.run.run import Run
from estima.run.storage.fingerprint import fingerprint
from estima.run.trial import Trial
from estima.run.workers import open_workers
from estima.run.workers.local import Processes
from estima.spaces import as_space
from estima.spaces.description import undescribed
lazy from estima.run.progress import progress_bar  # Rich is slow to import


def minimize(
    objective: Callable[..., Any],
    space: SpaceLike | None = None,
    *,
    algorithm: AlgorithmLike | None = None,
    budget: float | None = None,
    target: float | None = None,
    time_limit: float | None = None,
    rng: Seed = None,
    x0: Any = None,
    prior: Result | PathLike | None = None,
    constraints: Constraints | None = None,
    repair: Callable[[Any], Any] | None = None,
    noisy: bool | None = None,
    cache: bool | None = None,
    batch_size: int | None = None,
    checkpoint: PathLike | None = None,
    callback: Callable[[Result], Any] | None = None,
    on_trial: Callable[[Trial], Any] | None = None,
    on_generation: Callable[[Generation], Any] | None = None,
    args: tuple[Any, ...] = (),
    vectorized: bool = False,
    progress: bool = False,
    workers: Workers | None = None,
    timeout: float | None = None,
    on_error: Literal["raise", "continue"] = "raise",
    **unknown: NoSuchSetting,
) -> Result:
    """Search `space` for the point x with the lowest `objective(x, *args)`.

    The objective is a Python function, an `@njit` function, or a problem that carries its space.
    Every setting is optional:

    - `algorithm`: one such as `UMDA(population=200)`, or its name. The default needs no tuning.
    - `budget`, `time_limit`, `target`: stop after so many evaluations, after so many seconds, or
      at a value that good. With neither of the first two, the run ends when progress stalls.
    - `rng`: a seed or a NumPy generator. The same seed gives the same run.
    - `x0`: a point, or a table of points, to evaluate first and learn from.
    - `prior`: the result or run file of a similar problem, whose lessons are checked and used.
    - `args`: further arguments of the objective.
    - `vectorized`: the objective takes one point a row and returns a value for each.
    - `batch_size`: how many trials go side by side. With it, workers are in lockstep, and the
      same seed gives the same run on any workers.
    - `cache`: never pay twice for a point. On, except for a compiled objective on a large space.
    - `callback`: gets the result so far after each sweep, and stops the run by returning True.
    - `on_trial`: gets each `Trial` as it finishes.
    - `on_generation`: gets each `Generation` of a textbook algorithm, once its model has learned.
    - `progress`: show a progress bar, on standard error or in a notebook.
    - `constraints`: a function of x, or a list of them; x is feasible where each is at most 0.
    - `repair`: a function that rewrites each point before it is scored.
    - `noisy`: whether the value is random; by default, up to two repeated points tell. The result
      of a noisy run is a fresh estimate.
    - `workers`: a number of processes, a `concurrent.futures` executor, or a Dask client.
    - `timeout`: end an evaluation after so many seconds, and count it as failed.
    - `on_error`: "continue" counts an exception as a failed evaluation, in place of raising it.
    - `checkpoint`: a run file that keeps every evaluation. The same call resumes from it.

    An objective that returns a vector is several objectives: see `result.front`. One that returns
    an `Outcome` can add constraints and extras to its value.

    Ctrl-C returns the best so far. An exception from the objective propagates, with the result so
    far as its attribute `result` and the point as `x`.
    """
    return _optimize(objective, space, False, keywords_of(locals(), "objective", "space"))


def _with_parameters_of[**P](model: Callable[P, Result]) -> Callable[[Any], Callable[P, Result]]:
    """For type checkers, and for editors that inspect a running function."""

    def declare(function: Any) -> Callable[P, Result]:
        function.__signature__ = inspect.signature(model)
        return function

    return declare


@_with_parameters_of(minimize)
def maximize(
    objective: Callable[..., Any], space: SpaceLike | None = None, **settings: Any
) -> Result:
    """Search `space` for the point with the highest value. The settings are those of `minimize`."""
    return _optimize(objective, space, True, settings)


def solve(
    problem: Problem | Callable[..., Any],
    *,
    algorithm: AlgorithmLike | None = None,
    budget: float | None = None,
    target: float | None = None,
    time_limit: float | None = None,
    rng: Seed = None,
    x0: Any = None,
    prior: Result | PathLike | None = None,
    constraints: Constraints | None = None,
    repair: Callable[[Any], Any] | None = None,
    noisy: bool | None = None,
    cache: bool | None = None,
    batch_size: int | None = None,
    checkpoint: PathLike | None = None,
    callback: Callable[[Result], Any] | None = None,
    on_trial: Callable[[Trial], Any] | None = None,
    on_generation: Callable[[Generation], Any] | None = None,
    progress: bool = False,
    workers: Workers | None = None,
    timeout: float | None = None,
    on_error: Literal["raise", "continue"] = "raise",
    **unknown: NoSuchSetting,
) -> Result:
    """Optimise a problem in its own space and sense. The settings are those of `minimize`."""
    settings = keywords_of(locals(), "problem")
    if not isinstance(problem := as_problem(problem), Problem):
        raise SettingError(f"solve takes a Problem; for {problem!r} use minimize or maximize")
    return _optimize(problem, None, problem.maximize, settings)


def _optimize(objective: Any, space: Any, maximize: bool, settings: Any) -> Result:
    if not callable(objective):
        raise SettingError(f"the objective comes first and must be callable, not {objective!r}")
    objective = as_problem(objective) if space is None else objective
    args, bound = settings.pop("args", ()), None
    args = args if isinstance(args, tuple) else (args,)
    vectorized, progress = settings.pop("vectorized", False), settings.pop("progress", False)
    workers, timeout = settings.pop("workers", None), settings.pop("timeout", None)
    forgiving = forgives(on_error := settings.pop("on_error", "raise"))
    name = getattr(objective, "identity", None) if settings.get("checkpoint") else None
    own: tuple[str, ...] = ("workers", "timeout", "on_error", "progress")
    if isinstance(objective, Problem):
        _check_problem(objective, space, maximize, bool(args or vectorized))
        space, args, bound = objective.space, objective.args, objective.bound
        settings = route(objective, settings)
        objective = objective.function
    else:
        own += ("args", "vectorized")
    space, caller = as_space(space), Objective(objective, args, vectorized, forgiving)
    call, compiled = None, not vectorized and is_compiled(objective, space, args)
    if compiled and addresses_work():  # if not, Python makes the calls of the same plan
        call = prepare_call(objective, space, args)
        compiled = call is not None
    plan = Plan(space, settings, maximize=maximize, compiled=compiled, bound=bound, own=own)
    identity = None
    if "checkpoint" in plan.given:
        digest = fingerprint(objective, (*args, *undescribed(space)))
        identity = {"objective": name, "fingerprint": digest}
        identity |= getattr(objective, "run_facts", {})
    with contextlib.ExitStack() as stack:
        pool = fast = None
        if workers not in (None, 1) or timeout is not None:
            if vectorized:
                raise SettingError(
                    "workers and timeout take one point at a time; leave out vectorized"
                )
            count = 1 if workers is None else workers
            pool = stack.enter_context(open_workers(bound_to(objective, args), count, timeout))
        evaluate = functools.partial(caller.outcome, space, workers=pool)
        run = plan.open(not pool or "batch_size" in plan.given, identity, evaluate)
        run.precautions = Precautions(on_error, timeout, isinstance(pool, Processes))
        if pool:
            loop: Callable[[], None] = Parallel(run, pool, forgiving)
        else:
            fast = _fast_path(run, caller, call) if plan.plain and not forgiving else None
            loop = functools.partial(serial, run, caller, fast)
        if progress:
            limits = settings.get("budget"), settings.get("time_limit")
            stack.enter_context(progress_bar((fast or run).progress, *limits))
        result = to_the_end(run, loop)
    return replace(result, objective=None if vectorized else bound_to(objective, args))


def _fast_path(run: Run, objective: Objective, call: Call | None) -> FastPath:
    if call:
        return Compiled(run, objective, call)
    return (Vectorised if objective.vectorized else PointByPoint)(run, objective)


def bound_to(objective: Callable[..., Any], args: tuple) -> Callable[[Any], Any]:
    return (lambda point: objective(point, *args)) if args else objective


def _check_problem(problem: Problem, space: Any, maximize: bool, sets_call: bool) -> None:
    name = problem.name or type(problem).__name__
    if problem.maximize != maximize:
        right = "maximize" if problem.maximize else "minimize"
        raise SettingError(f"{name} is a problem to {right}: call {right} or solve")
    if space is not None and repr(as_space(space)) != repr(problem.space):
        raise SettingError(
            f"{name} is defined on {problem.space}, not {space}; leave the space out"
        )
    if sets_call:
        raise SettingError(f"{name} knows how it is called; leave out args and vectorized")
