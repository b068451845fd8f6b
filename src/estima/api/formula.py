"""`fit_formula`: a formula that predicts one column of a table from the others."""

import contextlib
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from estima._core.errors import SettingError, real_number, whole_number
from estima._core.kernel import Clocks
from estima._core.random import Seed
from estima.api.settings import as_seed
from estima.formulas.constants import Constant
from estima.formulas.front import FrontEntry, finish, only_the_mean
from estima.formulas.scoring import EXACT
from estima.formulas.search import FormulaSearch
from estima.formulas.table import Table
from estima.run.limits import Stop
from estima.run.threads import ONE_THREAD
from estima.spaces.programs.frames import in_order_of, labels_of
from estima.spaces.programs.functions import BUILT_IN, IF, as_functions
from estima.spaces.programs.program import Program
lazy from estima.run.progress import progress_bar

DEFAULT_FUNCTIONS = ("+", "-", "*", "/", "pow", "sqrt", "exp", "log", "sin", "cos", "tanh")
LARGEST_SIZE = 200
DEFAULT_WORK = 7.5e9
"""With no limits, a search without an exact fit ends after this work: some seconds on one core."""
SHRINKING_SHARE, SHRINKING_WORK = 0.5, 3e8
"""After an exact fit, this share of the work so far and this much more seek a shorter one."""
TIDYING_SHARE, TIDYING_SECONDS = 0.3, 1.0
"""Tidying the answer takes up to about a second, so a time limit keeps the less of these for it."""


@dataclass(frozen=True)
class FormulaResult:
    """`formula` is the entry of `front`, which is ordered by size, that should predict best."""

    formula: Program
    front: list[FrontEntry] = field(repr=False)
    nfev: int
    reason: Stop
    constants: list[Constant] = field(repr=False)
    """The numbers in `formula`, from left to right, with their standard errors."""

    def predict(self, X: Any) -> np.ndarray:
        """The formula on each row. A data frame that has the formula's names is read by name."""
        names = self.formula.names
        inputs = _numbers("X", in_order_of(names, X))
        return self.formula.on_table(inputs[:, None] if inputs.ndim == len(names) == 1 else inputs)


def fit_formula(
    X: Any,
    y: Any,
    *,
    names: Sequence[str] | None = None,
    sample_weight: Any = None,
    functions: Any = None,
    max_size: int = 40,
    budget: float | None = None,
    time_limit: float | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> FormulaResult:
    """Find a formula of at most `max_size` nodes that predicts `y` from the columns of `X`.

    It is built from `functions`, and minimises the squared errors, each times its `sample_weight`.
    `budget` counts the formulas tried, and `time_limit` about the seconds. Without either, it
    searches for some seconds. An exact fit ends it sooner, and Ctrl-C returns the best so far.
    """
    inputs, target, names = _checked_table(X, y, labels_of(X) if names is None else names)
    weights = _checked_weights(sample_weight, len(target))
    operations = _operations(DEFAULT_FUNCTIONS if functions is None else functions)
    max_size = whole_number("max_size", max_size, 5, LARGEST_SIZE)
    if time_limit is not None:
        time_limit = real_number("time_limit", time_limit, 0, above=True)
    if budget is not None:
        budget = whole_number("budget", budget, 1)
    most_work = DEFAULT_WORK if budget is None and time_limit in (None, math.inf) else math.inf
    generator = np.random.default_rng(as_seed(rng))
    with np.errstate(all="ignore"), ONE_THREAD:
        table = Table(inputs, target, weights, names, operations, generator)
        if not table.learnable:
            mean = only_the_mean(table)
            return FormulaResult(mean.formula, [mean], 0, Stop.CONVERGED, mean.constants)
        search = FormulaSearch(table, max_size, budget or math.inf, generator)
        with _progress_bar(search, table, budget, time_limit, progress):
            reason = _run(search, budget or math.inf, time_limit or math.inf, most_work)
        front, chosen = finish(search)
    return FormulaResult(chosen.formula, front, search.evaluations, reason, chosen.constants)


def _run(search: FormulaSearch, budget: float, time_limit: float, most_work: float) -> Stop:
    seconds = time_limit - min(TIDYING_SHARE * time_limit, TIDYING_SECONDS)
    deadline, enough = time.monotonic() - Clocks.compiling + seconds, math.inf
    try:
        for _ in search.turns():
            if search.error <= EXACT:
                enough = min(enough, (1 + SHRINKING_SHARE) * search.work + SHRINKING_WORK)
            if search.evaluations >= budget or search.work >= most_work:
                return Stop.BUDGET
            if search.work >= enough:
                break
            if time.monotonic() - Clocks.compiling >= deadline:
                return Stop.TIME_LIMIT
    except KeyboardInterrupt:
        return Stop.INTERRUPTED
    return Stop.CONVERGED


def _progress_bar(
    search: FormulaSearch, table: Table, budget: Any, time_limit: float | None, shown: bool
) -> Any:
    if not shown:
        return contextlib.nullcontext()
    variance = table.spread * table.spread
    return progress_bar(lambda: (search.evaluations, search.error * variance), budget, time_limit)


def _operations(given: Any) -> list[int]:
    functions = as_functions(given)
    if not functions or any(function.operation >= IF for function in functions):
        usable = " ".join(name for name, function in BUILT_IN.items() if function.operation < IF)
        raise SettingError(
            f"functions must be some of {usable}; for others, use minimize on a Programs space"
        )
    return [function.operation for function in functions]


def _numbers(name: str, given: Any) -> np.ndarray:
    try:
        if np.iscomplexobj(given := np.asarray(given)):
            raise TypeError("some are complex")
        return np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise SettingError(f"{name} must be an array of real numbers: {error}") from None


def _checked_table(X: Any, y: Any, names: Any) -> tuple[np.ndarray, np.ndarray, list[str]]:
    inputs, target = _numbers("X", X), _numbers("y", y)
    inputs = inputs[:, None] if inputs.ndim == 1 else inputs
    target = target[:, 0] if target.shape[1:] == (1,) else target
    if inputs.ndim != 2 or inputs.size == 0 or target.shape != inputs.shape[:1]:
        raise SettingError(
            "X must have shape (rows, columns) and y shape (rows,), with at least one of each, "
            f"not {inputs.shape} and {target.shape}"
        )
    count = inputs.shape[1]
    if names is None:
        names = [f"x{index}" for index in range(count)]
    listed = list(map(str, names)) if np.iterable(names) and not isinstance(names, str) else []
    if not len(listed) == len(set(listed)) == count:
        raise SettingError(f"names must be a list of {count} different names, not {names!r}")
    for labels, table in ((listed, inputs), (["y"], target[:, None])):
        if not (finite := np.isfinite(table)).all():
            row, column = np.unravel_index(finite.argmin(), table.shape)
            raise SettingError(
                f"{labels[column]} is {table[row, column]} in row {row}; fill in or drop such rows"
            )
    return inputs, target, listed


def _checked_weights(given: Any, rows: int) -> np.ndarray:
    weights = np.ones(rows) if given is None else _numbers("sample_weight", given)
    if weights.shape != (rows,):
        raise SettingError(f"sample_weight must have shape ({rows},), not {weights.shape}")
    if not (usable := (weights >= 0) & (weights < math.inf)).all():
        row = usable.argmin()
        raise SettingError(f"sample_weight is {weights[row]} in row {row}, but must be at least 0")
    if not weights.any():
        raise SettingError("sample_weight must have at least one weight that is not zero")
    return weights
