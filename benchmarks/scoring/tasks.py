"""What a task is, and which groups and budgets it is scored in. Every task is minimised."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit

DISCRETE_BUDGETS = (200, 1_000, 10_000)
NUMERIC_BUDGETS = (200, 2_000)
TUNING_BUDGETS = (30, 100)


class DiscreteTask(NamedTuple):
    """Points are int64 arrays. `kind` and `sizes` are one of:

    "bits" (n,), "categories" (n, choices), "subset" (n, k), "permutation" (n,), and "plan"
    (n, choices): a dict of an "order" of n items and a "choice" for each.
    """

    name: str
    kind: str
    sizes: tuple[int, ...]
    cost: Callable[[Any], float]
    constraint: Callable[[Any], float] | None = None  # it holds where at most 0


class Variable(NamedTuple):
    name: str
    kind: str  # "real", "integer" or "category"
    low: float
    high: float
    log: bool = False


class NumericTask(NamedTuple):
    """A point is a float array in natural units; a category is the index of its choice."""

    name: str
    variables: list[Variable]
    cost: Callable[[np.ndarray], float]  # always the true value
    budgets: tuple[int, int] = NUMERIC_BUDGETS
    constraints: Callable[[np.ndarray], np.ndarray] | None = None  # they hold where at most 0
    noise: Callable[[float, np.random.Generator], float] | None = None  # true value -> observed


def real(name, low, high, log=False):
    return Variable(name, "real", low, high, log)


def reals(names, low, high, log=False):
    """`names` is a count, or names with spaces between them."""
    names = [f"x{index}" for index in range(names)] if isinstance(names, int) else names.split()
    return [real(name, low, high, log) for name in names]


def integer(name, low, high, log=False):
    return Variable(name, "integer", low, high, log)


def category(name, choices):
    return Variable(name, "category", 0, len(choices) - 1)


def discrete_family(tasks, kind, *sizes, hidden=False):
    """Register in `tasks` a `build(rng, *sizes)` that returns a cost, or a cost and a constraint.

    Where the optimum has a special position, `hidden` relabels every variable's values at random.
    """

    def register(build):
        def make(seed):
            rng = np.random.default_rng([seed, *build.__name__.encode()])
            built = build(rng, *sizes)
            functions = built if isinstance(built, tuple) else (built,)
            if hidden:
                count = 2 if kind == "bits" else sizes[1]
                labels = rng.permuted(np.tile(np.arange(count), (sizes[0], 1)), axis=1)
                functions = [_behind_labels(function, labels) for function in functions]
            return DiscreteTask(build.__name__, kind, sizes, *functions)

        tasks[build.__name__] = make
        return make

    return register


def _behind_labels(function, labels):
    return lambda x: function(_relabelled(x, labels))


@njit
def _relabelled(x, labels):
    return np.array([labels[index, x[index]] for index in range(len(x))])


def groups_of(task):
    """In "paid design" the constraints come back with the value, so checking them costs."""
    if isinstance(task, DiscreteTask):
        return ["choices" if task.kind in ("bits", "categories") else "arrangements"]
    if task.constraints:
        return ["design", "paid design"]
    if task.noise:
        return ["noise"]
    return ["tuning" if task.budgets == TUNING_BUDGETS else "control"]


def cells_of(task):
    """Each (group, budget) that the task is scored in."""
    budgets = DISCRETE_BUDGETS if isinstance(task, DiscreteTask) else task.budgets
    return [(group, budget) for group in groups_of(task) for budget in budgets]
